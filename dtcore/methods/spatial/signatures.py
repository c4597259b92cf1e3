"""Signatures: subspace angles between local models and a reference model (eqs. 20-22)."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtcore.methods.blocks import in_parallel, serial_blas
from dtcore.methods.checks import Array
from dtcore.methods.frames import to_gray
from dtcore.methods.recognition.observability import own_gramians
from dtcore.methods.spatial.leading_vectors import leading_vectors
from dtcore.methods.spatial.level_sets import Regions, evolve
from dtcore.methods.spatial.time_blocks import unit_range, value_span

PATCH = 11
STRIDE = 4
TILE = (17, 33)  # rows and columns of patches that a thread takes at a time
SPARE = 6  # components beyond the order
# Each reference is fitted along a line between two (row, column) points, in fractions of the frame.
REFERENCES = {"centre": ((0.4, 0.4), (0.6, 0.6)), "top": ((0, 0), (0, 1)), "left": ((0, 0), (1, 0))}


def local_models(C: Array, states: Array) -> tuple[Array, Array]:
    """``(A, C)`` for a stack of patches, from eq. 5's ``C`` and ``(order, T)`` states.

    ``A`` is the Yule-Walker estimate, since eq. 6 is often unstable and an unstable model has no
    subspace angles.
    """
    states = states.astype(float)
    energies = states @ states.mT
    energies += (1e-9 * energies[:, :1, :1] + 1e-30) * np.eye(C.shape[2])
    return np.linalg.solve(energies, states[..., :-1] @ states[..., 1:].mT).mT, C.astype(float)


def whitened(A: Array, C: Array) -> tuple[Array, Array]:
    """The same models, in the bases that make their observability matrices orthonormal."""
    floor = 1e-10 * np.eye(A.shape[1])  # a patch may have fewer moving pixels than states
    root = np.linalg.cholesky(own_gramians(A, C.mT @ C + floor, None)).mT
    inverse = np.linalg.inv(root)
    return root @ A @ inverse, C @ inverse


def cosines(models: tuple[Array, Array], reference: tuple[Array, Array]) -> Array:
    """Cosines of the subspace angles from a stack of `whitened` models to one, largest first."""
    (A, C), (A0, C0) = models, reference
    cross = C.mT @ C0
    while np.abs(A).max() * np.abs(A0).max() > 1e-6:  # each step doubles the terms summed
        cross += A.mT @ cross @ A0
        A, A0 = A @ A, A0 @ A0
    return np.sqrt(np.linalg.eigvalsh(cross @ cross.mT)[:, ::-1].clip(0, 1))


def reference_corners(size: tuple[int, ...], place: str) -> list[tuple[int, int]]:
    """Top-left corners of the patches that one reference model is fitted to.

    A reference from a single patch would make that patch an outlier, with every cosine 1.
    """
    spans = np.linspace(REFERENCES[place][0], REFERENCES[place][1], 9) * np.subtract(size, PATCH)
    return [(row, column) for row, column in spans.astype(int)]


def signature_maps(
    video: Array,
    order: int = 10,
    places: Sequence[str] = tuple(REFERENCES),
    *,
    stride: int = STRIDE,
) -> list[Array]:
    """``(H, W, order)`` signatures (eq. 20) of the 11 x 11 patch at each pixel, for each reference.

    They are computed at every ``stride``-th patch and interpolated between, where patches mostly
    overlap. Pixels near the edge take the nearest whole patch. A still patch has no model, and its
    signature is zero.
    """
    size = video.shape[1:3]
    if min(size) < PATCH:
        raise ValueError(f"signatures need frames of at least {PATCH} x {PATCH}, got {size}")
    lowest, span = value_span(video)

    def centred(row: int, columns: slice) -> Array:
        """``(columns, PATCH, T)``: a band of the video, less each pixel's mean."""
        band = to_gray(unit_range(video[:, row : row + PATCH, columns], lowest, span))
        band = band - band[0]  # so that a still pixel is exactly zero
        return np.ascontiguousarray((band - band.mean(axis=0)).T)

    def reference(place: str) -> tuple[Array, Array]:
        parts = [centred(r, slice(c, c + PATCH)) for r, c in reference_corners(size, place)]
        patch = np.dstack(parts).reshape(1, PATCH**2, -1).astype(float)
        C = np.linalg.eigh(-patch @ patch.mT)[1][..., :order]
        return whitened(*local_models(C, C.mT @ patch))

    def fill(tile: tuple[Array, Array]) -> None:
        """Work down a tile of patches. Each one's states are the guess for the patch below."""
        corners = columns[tile[1]]
        noise = np.random.default_rng(0).standard_normal((order + SPARE, len(video)), np.float32)
        states = np.zeros_like(noise)
        width = corners[-1] + PATCH - corners[0]
        products = np.empty((width * PATCH, width * PATCH), np.float32)
        for i in tile[0]:
            band = centred(rows[i], slice(corners[0], corners[-1] + PATCH))
            patches, covariances = _patches(band, stride, products)
            guess = states + 1e-12 * noise  # there are no states above the tile or a still patch
            C = leading_vectors(covariances, patches @ guess.mT, order)
            states = C.mT @ patches
            moving = states.any(axis=(1, 2))
            if moving.any():
                models = whitened(*local_models(C[moving, :, :order], states[moving, :order]))
                grids[:, i, tile[1][moving]] = [cosines(models, other) for other in references]

    rows, columns = (np.arange(0, n - PATCH + 1, stride) for n in size)
    grids = np.zeros((len(places), len(rows), len(columns), order))
    down, across = _interpolation(rows, size[0]), _interpolation(columns, size[1])
    with serial_blas():
        references = [reference(place) for place in places]
        # The tiles are the same for any number of threads, and so is the result.
        in_parallel(fill, list(product(_runs(len(rows), TILE[0]), _runs(len(columns), TILE[1]))))
        return [across @ np.tensordot(down, grid, 1) for grid in grids]


def _runs(count: int, longest: int) -> list[Array]:
    return np.array_split(np.arange(count), -(-count // longest))


def _patches(band: Array, stride: int, products: Array) -> tuple[Array, Array]:
    """Views of a band's ``(pixels, T)`` patches and of their covariances.

    Patches overlap, so their covariances lie along the diagonal of one matrix, ``products``.
    """
    pixels, series = PATCH**2, band.reshape(-1, band.shape[2])
    step, group = PATCH * stride, max(1, PATCH // stride)
    for first in range(0, len(series) - pixels + 1, group * step):
        shared = slice(first, first + (group - 1) * step + pixels)
        np.matmul(series[shared], series[shared].T, out=products[shared, shared])
    blocks = sliding_window_view(products, (pixels, pixels)).diagonal()
    return sliding_window_view(series, pixels, axis=0).mT[::step], np.moveaxis(blocks, 2, 0)[::step]


def _interpolation(corners: Array, length: int) -> Array:
    """The matrix that spreads values at the patches' centres linearly over ``length`` pixels."""
    centres = corners + PATCH // 2
    return np.array([np.interp(np.arange(length), centres, one) for one in np.eye(len(centres))]).T


def signature_misfits(signatures: Array, regions: Array) -> Array:
    """``(N, H, W)`` squared distances from the mean signature of each of ``(N, H, W)`` regions."""
    flat, members = signatures.reshape(regions[0].size, -1), regions.reshape(len(regions), -1)
    means = members @ flat / members.sum(axis=1, keepdims=True).clip(1)
    distances = np.einsum("pn,pn->p", flat, flat) - 2 * means @ flat.T
    return (distances + (means**2).sum(axis=1, keepdims=True)).reshape(regions.shape)


def signature_regions(
    maps: Sequence[Array], start: Array, n_regions: int, *, smoothness: float, max_iterations: int
) -> Regions:
    """Minimise eq. 21 from the labels ``start``, on whichever of the ``maps`` it fits best.

    The paper leaves the reference open, and two textures can be equally far from any one. Maps
    are scaled to a variance of 1, so that their energies can be compared.
    """
    results = []
    for signatures in maps:
        scale = np.sqrt(signatures.var(axis=(0, 1)).sum() + 1e-12)
        misfit = partial(signature_misfits, signatures / scale)
        results.append(
            evolve(misfit, start, n_regions, weight=2 * smoothness, max_iterations=max_iterations)
        )
    return min(results, key=lambda result: result.energy[-1])
