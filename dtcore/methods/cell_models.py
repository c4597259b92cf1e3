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
    best = np.full(len(flat), -np.inf, np.float32)
    for part in parts:
        mean = part.mean(0)
        # A few imaginary samples keep the model of a small seed wide enough to grow.
        covariance = ((part - mean).T @ (part - mean) + 3 * np.eye(len(mean))) / (len(part) + 3)
        weight = np.log(len(part) / len(samples))
        np.maximum(best, _log_density(flat - mean, covariance) + np.float32(weight), out=best)
    return best.reshape(features.shape[:-1])


def place_likelihood(features: Array, free: Array) -> Array:
    """Log-density of ``(T, h, w, d)`` features, each under the model of its own place.

    A place is fitted to the frames in which it is ``free``. Its spread is shared with its
    neighbours, because one place seldom shows all that it can do.
    """
    history = np.ascontiguousarray(np.moveaxis(features, 0, 2))
    weights = np.moveaxis(free, 0, 2)[:, :, None].astype(np.float32) + 1e-4
    counts = weights.sum(-1, keepdims=True)
    history -= weights @ history / counts
    scatter = (history.swapaxes(2, 3) * weights) @ history
    near = (3, 3, 1, 1)
    covariance = uniform_filter(scatter, near) / uniform_filter(counts, near)
    return np.moveaxis(_log_density(history, covariance), 2, 0)


def _log_density(deviations: Array, covariance: Array) -> Array:
    """Student's log-density, less a constant, of ``(..., n, d)`` under ``(..., d, d)``."""
    d = deviations.shape[-1]
    root = np.linalg.cholesky(covariance + RIDGE * np.eye(d))
    white = deviations @ np.linalg.inv(root).swapaxes(-1, -2).astype(np.float32)
    volume = np.log(np.diagonal(root, axis1=-2, axis2=-1)).sum(-1, keepdims=True)
    distance = np.einsum("...i,...i->...", white, white)
    return -(TAILS + d) / 2 * np.log1p(distance / TAILS) - volume.astype(np.float32)
