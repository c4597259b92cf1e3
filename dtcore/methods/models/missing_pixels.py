"""Filling a video's masked pixels, so that principal components can be found."""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.pca import principal_components

ROUNDS = 10


def fill_missing(frames: Array, missing: Array, order: int) -> Array:
    """``(T, m)`` frames whose missing values are those that ``order`` components expect.

    Each starts on the line between its pixel's nearest values in time. A pixel that is never
    seen stays 0.
    """
    filled = np.where(missing, 0, frames).astype(np.result_type(frames.dtype, np.float32))
    times = np.arange(len(frames))
    gappy = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    for pixel in gappy:
        seen = ~missing[:, pixel]
        filled[:, pixel] = np.interp(times, times[seen], filled[seen, pixel])
    for _ in range(ROUNDS if len(gappy) else 0):
        parts = principal_components(filled, order)
        expected = parts.states @ parts.basis[gappy].T + parts.mean[gappy]
        filled[:, gappy] = np.where(missing[:, gappy], expected, filled[:, gappy])
    return filled
