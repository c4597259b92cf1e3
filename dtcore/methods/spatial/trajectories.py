"""Regions by GPCA on pixel trajectories (Vidal and Ravichandran, 2005).

A pixel of a dynamic texture is its row of ``C`` times the states. So the trajectories of one
texture's pixels lie in the subspace that its states span, and two textures give two subspaces.
"""

from math import comb

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.frames import to_gray
from dtcore.methods.pca import principal_components
from dtcore.methods.temporal.gpca import hyperplanes

MOST_MONOMIALS = 1000


def trajectory_regions(video: Array, n_regions: int, order: int) -> Array:
    """``(H, W)`` labels: the nearest hyperplane to each trajectory, in ``order + 1`` components."""
    if (size := comb(order + n_regions, order)) > MOST_MONOMIALS:
        raise ValueError(
            f"order {order} with {n_regions} regions needs a polynomial of {size} terms, and "
            f"GPCA takes at most {MOST_MONOMIALS}; lower the order"
        )
    gray = to_gray(video)
    points = principal_components(gray, min(order + 1, gray[0].size)).basis.astype(float)
    if points.shape[1] < 2:  # every pixel moves in step, as one texture of order 1
        return np.zeros(gray.shape[1:], int)
    distances = np.abs(points @ hyperplanes(points, n_regions).T)
    return distances.argmin(axis=1).reshape(gray.shape[1:])
