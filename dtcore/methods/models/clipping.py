"""What clipping does to a Gaussian pixel, and how to make up for it in advance.

Black and white are here a pixel's own limits. A flame pixel is black most of the time and bright
now and then. A Gaussian with its mean and variance spends much of its time below black, and
clipping there removes variance. Centred lower and made wider, the Gaussian has the right mean and
variance after clipping.
"""

from functools import cache

import numpy as np
from scipy.special import ndtr

from dtcore.methods.checks import Array

TABLE_SIZE = 48
HIGHEST_SPREAD = 0.9  # of the standard deviation of a pixel that is only ever black or white


def clipped_moments(centre: Array, width: Array) -> tuple[Array, Array, Array]:
    """A Gaussian clipped to 0-1: its mean, its standard deviation, and the share not clipped."""
    z = np.stack([centre, centre - 1]) / width
    share, density = ndtr(z), np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    # The first two moments of the excess over black, and over white.
    first, second = width * (z * share + density), width**2 * ((z**2 + 1) * share + z * density)
    mean = first[0] - first[1]
    return mean, np.sqrt(second[0] - second[1] - 2 * first[1] - mean**2), share[0] - share[1]


@cache
def _table() -> tuple[Array, Array]:
    """The shift, in standard deviations, and the gain; indexed as in `unclip`."""
    near_black, near_white = np.meshgrid(*[np.linspace(0, 1, TABLE_SIZE)] * 2, indexing="ij")
    ratio = 1 / (1 / near_black.clip(0.05, 0.85) - 1)
    mean = 1 / (1 + (ratio / (near_white.clip(0.01) * HIGHEST_SPREAD)) ** 2)
    mean = mean.clip(max=0.5)
    spread = ratio * mean
    centre, width = mean, spread
    for _ in range(20):
        found_mean, _, inside = clipped_moments(centre, width)
        centre = centre + (mean - found_mean) / inside
        growth = spread / clipped_moments(centre, width)[1]
        # Widening about the mean would brighten a dark pixel; about this pivot it hardly does.
        pivot = mean * 2 * mean
        centre, width = pivot + (centre - pivot) * growth, width * growth
    return ((centre - mean) / spread).astype(np.float32), (width / spread).astype(np.float32)


def unclip(mean: Array, spread: Array) -> tuple[Array, Array]:
    """The shift and gain with which Gaussian pixels, clipped to 0-1, have these moments."""
    dark = np.minimum(mean, 1 - mean).clip(1e-6)  # bright pixels are the mirror image
    highest = HIGHEST_SPREAD * np.sqrt(dark * (1 - dark))
    possible = np.minimum(spread, highest)
    near_black, near_white = possible / (dark + possible), possible / highest
    rows, columns = (
        (axis * (TABLE_SIZE - 1) + 0.5).astype(int) for axis in (near_black, near_white)
    )
    shift, gain = (table.take(rows * TABLE_SIZE + columns) for table in _table())
    return np.where(mean > 0.5, -shift, shift) * possible, gain * possible / spread
