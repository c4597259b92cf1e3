"""Signatures: subspace angles between local models and a reference model (eqs. 20-22)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtcore.methods.checks import Array
from dtcore.methods.frames import to_gray
from dtcore.methods.level_sets import Regions, evolve
from dtcore.methods.observability import own_gramians
from dtcore.methods.time_blocks import unit_range, value_span

PATCH = 11
STRIDE = 4
BATCH = 32
# Each reference is fitted along a line between two (row, column) points, in fractions of the frame.
REFERENCES = {"centre": ((0.4, 0.4), (0.6, 0.6)), "top": ((0, 0), (0, 1)), "left": ((0, 0), (1, 0))}


def local_models(patches: Array, order: int) -> tuple[Array, Array]:
    """``A`` and ``C`` for each of a stack of centred ``(pixels, T)`` patches.

    ``C`` is eq. 5's. ``A`` is the Yule-Walker estimate, since eq. 6 is often unstable and an
    unstable model has no subspace angles.
    """
    from scipy.linalg.lapack import ssyevr

    covariances = patches @ patches.mT
    pixels = covariances.shape[1]
    leading = [
        ssyevr(c.T, range="I", il=pixels - order + 1, iu=pixels, lower=1)[1] for c in covariances
    ]
    C = np.array(leading)
    states = (C.mT @ patches).astype(float)
    energies = (states**2).sum(axis=2)[:, None]
    floor = 1e-9 * energies.max(axis=2, keepdims=True) + 1e-30
    return states[..., 1:] @ states[..., :-1].mT / (energies + floor), C.astype(float)


def cosines(models: tuple[Array, Array], reference: tuple[Array, Array]) -> Array:
    """Cosines of the subspace angles from each of a stack of ``(A, C)`` to one, largest first."""
    (A, C), (A0, C0) = models, reference
    count, order = A.shape[:2]
    # Side by side, two models have one Gramian that holds their own and the one between them.
    joint = np.zeros((count, 2 * order, 2 * order))
    joint[:, :order, :order], joint[:, order:, order:] = A, A0
    outputs = np.concatenate([C, np.broadcast_to(C0, C.shape)], axis=2)
    gramian = own_gramians(joint, outputs.mT @ outputs, None)
    own = np.linalg.inv(np.linalg.cholesky(gramian[:, :order, :order]))
    other = np.linalg.inv(np.linalg.cholesky(gramian[0, order:, order:]))
    return np.linalg.svd(own @ gramian[:, :order, order:] @ other.T, compute_uv=False).clip(0, 1)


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

    They are exact at every ``stride``-th patch and interpolated between, where patches mostly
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

    references = []
    for place in places:
        parts = [centred(r, slice(c, c + PATCH)) for r, c in reference_corners(size, place)]
        references.append(local_models(np.dstack(parts).reshape(1, PATCH**2, -1), order))

    rows, columns = (np.unique([*range(0, n - PATCH, stride), n - PATCH]) for n in size)
    grids = np.zeros((len(places), len(rows), len(columns), order))
    for i, row in enumerate(rows):
        band = centred(row, slice(None))
        windows = np.moveaxis(sliding_window_view(band, PATCH, axis=0), 3, 1)
        moves = sliding_window_view(band.any(axis=(1, 2)), PATCH)[columns]
        moving = np.flatnonzero(moves.any(axis=1))
        for first in range(0, len(moving), BATCH):
            batch = moving[first : first + BATCH]
            models = local_models(windows[columns[batch]].reshape(len(batch), PATCH**2, -1), order)
            grids[:, i, batch] = [cosines(models, reference) for reference in references]
    down, across = _interpolation(rows, size[0]), _interpolation(columns, size[1])
    return [across @ np.tensordot(down, grid, 1) for grid in grids]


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
