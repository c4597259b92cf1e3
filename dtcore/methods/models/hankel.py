"""A track, and the covariance of its sliding windows: the rows of its block Hankel matrix."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_real

# Values handled at a time, so that they stay in cache and a long track is never copied whole.
BLOCK_VALUES = 2**16


def as_track(track: ArrayLike, *, min_samples: int) -> Array:
    """``track`` as a ``(T, p)`` array that varies, in its own dtype and not copied."""
    array = as_real(track, "the track")
    if array.ndim not in (1, 2):
        raise ValueError(
            f"a track has shape (T, p) or (T,), got {array.shape}; "
            "flatten joints and axes with track.reshape(len(track), -1)"
        )
    if len(array) < min_samples:
        raise ValueError(
            f"too few samples: the track has {len(array)} (its shape is {array.shape}, "
            f"time first), this needs {min_samples}"
        )
    array = array.reshape(len(array), -1)
    if array.itemsize > 8:  # LAPACK has no extended precision
        array = array.astype(float)
    if (array[0] == array[1]).all() and (array.min(axis=0) == array.max(axis=0)).all():
        raise ValueError("the track is constant: every sample is the same, so it has no dynamics")
    return array


def as_inputs(inputs: ArrayLike, length: int) -> Array:
    """``inputs`` as ``(length, m)`` floats."""
    array = as_real(inputs, "inputs")
    if array.ndim not in (1, 2) or len(array) != length:
        raise ValueError(
            f"inputs need a row for each of the {length} samples, got shape {array.shape}"
        )
    return array.reshape(length, -1).astype(float)


def windows(track: Array, length: int) -> Array:
    """The block Hankel matrix: row ``t`` is ``y(t), ..., y(t + length - 1)``, end to end."""
    p = track.shape[1]
    return sliding_window_view(track.ravel(), length * p)[::p]


def window_covariance(track: Array, length: int, offset: Array, scale: Array) -> Array:
    """Covariance of the rows of ``windows((track - offset) / scale, length)``.

    It takes ``length`` products of the track with a delayed copy of itself, where the plain
    way takes ``length ** 2``, and the Hankel matrix is never built.
    """
    p, count = track.shape[1], len(track) - length + 1
    step = max(BLOCK_VALUES // p, length)
    lagged, total = np.zeros((length, p, p)), np.zeros(p)
    for start in range(0, len(track), step):
        block = (track[start : start + step + length - 1] - offset) / scale
        total += np.ones(len(block[:step])) @ block[:step]
        for lag in range(length):
            later = block[lag : lag + step]
            lagged[lag] += block[: len(later)].T @ later

    # Were the track padded with zeros, block (i, j) would depend on the lag j - i alone.
    by_lag = np.concatenate([lagged[:0:-1].transpose(0, 2, 1), lagged])
    lags = np.arange(length) - np.arange(length)[:, None]
    gram = by_lag[lags + length - 1].transpose(0, 2, 1, 3).reshape(length * p, -1)

    # So what remains is to take away the windows that hang over either end.
    head, tail = (track[: length - 1] - offset) / scale, (track[count:] - offset) / scale
    overhang = np.concatenate(
        [windows(np.vstack(end), length) for end in ([0 * head, head], [tail, 0 * tail])]
    )
    mean = (np.tile(total, length) - overhang.sum(axis=0)) / count
    return (gram - overhang.T @ overhang) / count - np.outer(mean, mean)
