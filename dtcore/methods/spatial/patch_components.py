"""Eq. 5 for every patch of an area, without an SVD each: neighbours share most of the work."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtcore.methods.checks import Array
from dtcore.methods.spatial.leading_vectors import leading_vectors

PATCH = 11
SPARE = 6  # components beyond the order


def patch_components(
    read: Callable[[slice], Array], tops: Array, stride: int, order: int
) -> Iterator[tuple[Array, Array]]:
    """For each row of patches: ``(N, PATCH², order)`` images and ``(N, order, T)`` states.

    ``read`` gives some rows of the area as ``(columns, rows, T)``, centred and in single
    precision. Patches are ``stride`` apart, and their rows start at ``tops``.
    """
    band = read(slice(tops[0], tops[0] + PATCH))
    pixels, series = PATCH**2, band.reshape(-1, band.shape[2])
    step, group = PATCH * stride, max(1, PATCH // stride)
    # Patches overlap, so their covariances lie along the diagonal of one matrix.
    products = np.empty((len(series), len(series)), np.float32)
    diagonal = sliding_window_view(products, (pixels, pixels)).diagonal()
    covariances = np.moveaxis(diagonal, 2, 0)[::step]
    patches = sliding_window_view(series, pixels, axis=0).mT[::step]
    # Each patch's states are the guess for the patch below. Above the first, or below a still
    # one, there are none.
    noise = 1e-12 * np.random.default_rng(0).standard_normal(
        (order + SPARE, band.shape[2]), np.float32
    )
    states = np.zeros_like(noise)
    for top in tops:
        if top > tops[0]:
            fresh = read(slice(max(top, top + PATCH - stride), top + PATCH))
            band[:] = np.hstack([band[:, stride:], fresh])
        for first in range(0, len(series) - pixels + 1, group * step):
            shared = slice(first, first + (group - 1) * step + pixels)
            np.matmul(series[shared], series[shared].T, out=products[shared, shared])
        C = leading_vectors(covariances, patches @ (states + noise).mT, order)
        states = C.mT @ patches
        yield C[..., :order], states[:, :order]
