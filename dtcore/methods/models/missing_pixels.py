"""Filling a video's masked pixels, so that principal components can be found."""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.pca import principal_components

ROUNDS = 20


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
    # Only the rest of its frame can improve a guess, so a frame that is lost whole keeps its line.
    unknown = missing[:, gappy] & ~missing.all(axis=1, keepdims=True)
    # The rank grows slowly, or one component would simply memorise the first guess.
    for rank in np.geomspace(1, order, ROUNDS).round().astype(int) if unknown.any() else []:
        parts = principal_components(filled, rank)
        expected = parts.states @ parts.basis[gappy].T + parts.mean[gappy]
        filled[:, gappy] = np.where(unknown, expected, filled[:, gappy])
    return filled
