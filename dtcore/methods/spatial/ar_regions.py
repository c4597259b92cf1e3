"""Regions that each follow one autoregressive (AR) model at every pixel (eqs. 17-19).

A pixel's squared prediction error is a quadratic form in the AR coefficients. Its matrix, the lag
products, is computed once, so an iteration costs the same however long the video is.
"""

import numpy as np

from dtcore.methods.blocks import in_parallel
from dtcore.methods.checks import Array, as_count
from dtcore.methods.spatial.level_sets import Regions, evolve

BAND_VALUES = 2**19  # in a band of rows: it fits the cache, and is worth handing to a thread


def lag_products(video: Array, order: int) -> Array:
    """``(order + 1, order + 1, H, W)`` sums of ``y(t - i) y(t - j)`` over time and channels.

    Each pixel's mean is removed first.

    Returns
    -------
    (order + 1, order + 1, H, W) array

    Examples
    --------
    >>> from dtcore.methods.spatial import lag_products
    >>> video = np.random.default_rng(0).random((20, 16, 16))
    >>> lag_products(video, 2).shape
    (3, 3, 16, 16)
    """
    n_frames, height, width = video.shape[:3]
    order = as_count(order, "order", maximum=n_frames - 1)
    products = np.empty((order + 1, order + 1, height, width))
    rows = max(1, BAND_VALUES // video[:, 0].size)

    def fill(top: int) -> None:
        # Smooth footage is predicted so well that float32 would lose the errors.
        y = video[:, top : top + rows].astype(float, order="C")
        y -= y.mean(axis=0)
        lagged = [y[order - lag : n_frames - lag] for lag in range(order + 1)]
        for i, j in zip(*np.triu_indices(order + 1), strict=True):
            sums = np.einsum("thw...,thw...->hw...", lagged[i], lagged[j])
            sums = sums if video.ndim == 3 else sums.sum(axis=-1)
            products[i, j, top : top + rows] = products[j, i, top : top + rows] = sums

    in_parallel(fill, range(0, height, rows))
    return products


def ar_misfits(products: Array, regions: Array) -> Array:
    """The squared prediction errors of eq. 17, ``(N, H, W)``, from the `lag_products`.

    Each of the ``(N, H, W)`` boolean regions gets its least-squares model, which is then tried at
    every pixel.

    Returns
    -------
    (N, H, W) array

    Examples
    --------
    >>> from dtcore.methods.spatial import ar_misfits, lag_products
    >>> video = np.random.default_rng(0).random((20, 16, 16))
    >>> ar_misfits(lag_products(video, 2), np.ones((1, 16, 16), bool)).shape
    (1, 16, 16)
    """
    size = len(products)
    flat = products.reshape(size * size, -1)
    pooled = np.array([flat @ region.ravel() for region in 1.0 * regions]).reshape(-1, size, size)
    coefficients = np.linalg.pinv(pooled[:, 1:, 1:], hermitian=True) @ pooled[:, 1:, :1]
    filters = np.insert(-coefficients, 0, 1, axis=1)
    return ((filters @ filters.mT).reshape(len(regions), -1) @ flat).reshape(regions.shape)


def ar_weight(products: Array) -> float:
    """The usual λ: four times what a typical pixel would save by having a model of its own.

    Returns
    -------
    float

    Examples
    --------
    >>> from dtcore.methods.spatial import ar_weight, lag_products
    >>> video = np.random.default_rng(0).random((20, 16, 16))
    >>> ar_weight(lag_products(video, 2)) > 0
    True
    """
    moving = products[:, :, products[0, 0] > 1e-15 * products[0, 0].max()]
    sample = moving[:, :, :: 1 + moving.shape[2] // 1500]
    if not sample.size:
        return 1.0
    shared = ar_misfits(sample, np.ones((1, sample.shape[2])))[0]
    own = np.moveaxis(sample, 2, 0)
    past = own[:, 1:, 1:] + 1e-10 * own[:, :1, :1] * np.eye(len(products) - 1)
    alone = own[:, :1, :1] - own[:, :1, 1:] @ np.linalg.solve(past, own[:, 1:, :1])
    return 4 * float(max(np.median(shared - alone.ravel()), 1e-9 * sample[0, 0].mean()))


def ar_regions(
    video: Array,
    start: Array,
    n_regions: int,
    *,
    order: int,
    smoothness: float,
    max_iterations: int,
) -> Regions:
    """Minimise eq. 18 by eq. 19, from the labels ``start``."""
    products = lag_products(video, order)
    return evolve(
        lambda regions: ar_misfits(products, regions),
        start,
        n_regions,
        weight=smoothness * ar_weight(products),
        max_iterations=max_iterations,
    )
