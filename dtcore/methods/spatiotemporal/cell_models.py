"""Heavy-tailed models of cell features: one for a whole region, or one for each place."""

import numpy as np
from scipy.ndimage import uniform_filter

from dtcore.methods.checks import Array

# Degrees of freedom of the Student distribution. Fewer forgive odd cells more.
TAILS = 8.0
# Features have unit variance; no direction is trusted below this.
RIDGE = 0.003
# More cells than this do not improve a fit.
MAX_SAMPLES = 4000
# Cells whitened at a time, so that they stay in the cache.
BLOCK = 4096


def region_likelihood(features: Array, region: Array, n_parts: int = 1) -> Array:
    """Log-density of ``(..., d)`` features under a mixture fitted to the cells of ``region``."""
    flat, cells = features.reshape(-1, features.shape[-1]), np.flatnonzero(region)
    samples = flat[cells[np.linspace(0, len(cells) - 1, min(len(cells), MAX_SAMPLES)).astype(int)]]
    # The components come from cutting the widest part in two, across its longest axis.
    parts = [samples]
    while len(parts) < n_parts and max(map(len, parts)) > 200:
        widest = parts.pop(np.argmax([len(p) * p.var(0).sum() * (len(p) > 200) for p in parts]))
        centred = widest - widest.mean(0)
        side = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
        parts += [part for part in (widest[side], widest[~side]) if len(part)]
        if side.all() or not side.any():
            break
    means = np.array([part.mean(0) for part in parts])
    # A few imaginary samples keep the model of a small seed wide enough to grow.
    scatter = [(p - mean).T @ (p - mean) for p, mean in zip(parts, means, strict=True)]
    counts = np.array([[len(part)] for part in parts], np.float32)
    whiten, volume = _whitening((scatter + 3 * np.eye(flat.shape[1])) / (counts[..., None] + 3))
    centres, weights = whiten @ means[..., None], np.log(counts / len(samples)) - volume
    best = np.empty(len(flat), np.float32)
    for start in range(0, len(flat), BLOCK):
        white = whiten @ flat[start : start + BLOCK].T
        white -= centres
        best[start : start + BLOCK] = (_log_student(white) + weights).max(0)
    return best.reshape(features.shape[:-1])


def place_likelihood(features: Array, free: Array) -> Array:
    """Log-density of ``(T, h, w, d)`` features, each under the model of its own place.

    A place is fitted to its frames, weighted by how ``free`` it is in each. Its spread is shared
    with its neighbours, because one place seldom shows all that it can do.
    """
    history = np.ascontiguousarray(np.moveaxis(features, 0, 2))
    weights = np.moveaxis(free, 0, 2)[:, :, None].astype(np.float32) + 1e-4
    counts = weights.sum(-1, keepdims=True)
    history -= weights @ history / counts
    scatter = (history.swapaxes(2, 3) * weights) @ history
    near = (3, 3, 1, 1)
    covariance = uniform_filter(scatter, near) / uniform_filter(counts, near)
    whiten, volume = _whitening(covariance)
    return np.moveaxis(_log_student(whiten @ history.swapaxes(2, 3)) - volume, 2, 0).copy()


def _whitening(covariance: Array) -> tuple[Array, Array]:
    """The matrices that turn ``(..., d, d)`` covariances to the identity, and their log-volumes."""
    root = np.linalg.cholesky(covariance + RIDGE * np.eye(covariance.shape[-1]))
    volume = np.log(np.diagonal(root, axis1=-2, axis2=-1)).sum(-1, keepdims=True)
    return np.linalg.inv(root).astype(np.float32), volume.astype(np.float32)


def _log_student(white: Array) -> Array:
    """Student's log-density, less a constant, of whitened ``(..., d, n)`` columns."""
    distance = np.einsum("...in,...in->...n", white, white)
    return -(TAILS + white.shape[-2]) / 2 * np.log(1 + distance / TAILS)
