"""Regions by ARX models of Ising descriptors, after Ghoreyshi and Vidal (2006)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter

from dtcore.methods.checks import Array, as_video
from dtcore.methods.frames import to_gray
from dtcore.methods.spatial.ar_regions import ar_misfits, ar_weight
from dtcore.methods.spatial.level_sets import Regions, evolve, starting_circles

DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)
WINDOW, ORDER, ITERATIONS = 5, 2, 200
ALIKE = 1 / 8  # neighbours agree if they differ by less than this many standard deviations


def ising_regions(video: ArrayLike, start: Array | None = None) -> Regions:
    """Two regions by eqs. 18-19, from the labels ``start``, on texture in place of brightness.

    For each of four directions, a pixel's descriptor is the share of neighbouring pairs around it
    that agree. Each region has an AR(2) model of each descriptor, with a constant input.

    Returns
    -------
    Regions
        As from `segment_regions`.

    Examples
    --------
    >>> from dtcore.methods.spatial import ising_regions
    >>> ising_regions(np.random.default_rng(0).random((10, 16, 16))).labels.shape
    (16, 16)
    """
    y = to_gray(as_video(video, min_frames=ORDER + 3, varying=True)).astype(np.float32)
    products, tolerance = [], ALIKE * y.std()
    for direction in DIRECTIONS:
        agree = np.abs(y - np.roll(y, direction, axis=(1, 2))) < tolerance
        share = uniform_filter(agree, (1, WINDOW, WINDOW), np.float32)
        z = [share[ORDER - lag : len(y) - lag] for lag in range(ORDER + 1)]
        z.append(np.ones_like(z[0]))
        products.append(np.array([[np.einsum("thw,thw->hw", a, b) for b in z] for a in z], float))
    return evolve(
        lambda regions: np.sum([ar_misfits(part, regions) for part in products], axis=0),
        starting_circles(y.shape[1:]) if start is None else start,
        2,
        weight=sum(map(ar_weight, products)),
        max_iterations=ITERATIONS,
    )
