"""Signatures: subspace angles between local models and a reference model (eqs. 20-22)."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from dtcore.methods.blocks import in_parallel, serial_blas
from dtcore.methods.checks import Array, as_count
from dtcore.methods.frames import to_gray
from dtcore.methods.matrices import solve_lyapunov
from dtcore.methods.spatial.level_sets import Regions, evolve
from dtcore.methods.spatial.patch_components import PATCH, patch_components
from dtcore.methods.spatial.time_blocks import unit_range, value_span

STRIDE = 4
TILE = (17, 33)  # rows and columns of patches that a thread takes at a time
# Each reference is fitted along a line between two (row, column) points, in fractions of the frame.
REFERENCES = {"centre": ((0.4, 0.4), (0.6, 0.6)), "top": ((0, 0), (0, 1)), "left": ((0, 0), (1, 0))}


def local_transitions(states: Array) -> Array:
    """``A`` for a stack of patches, from eq. 5's ``(order, T)`` states.

    It is the Yule-Walker estimate, since eq. 6 is often unstable and an unstable model has no
    subspace angles.
    """
    states = states.astype(float)
    energies = states @ states.mT
    energies += (1e-9 * energies[:, :1, :1] + 1e-30) * np.eye(states.shape[1])
    return np.linalg.solve(energies, states[..., :-1] @ states[..., 1:].mT).mT


def whitened(A: Array, products: Array) -> tuple[Array, Array]:
    """``A`` in the basis that makes each observability matrix orthonormal, and that basis.

    ``products`` is ``CᵀC``.
    """
    floor = 1e-10 * np.eye(A.shape[1])  # a patch may have fewer moving pixels than states
    root = np.linalg.cholesky(solve_lyapunov(A.mT, products + floor)).mT
    basis = np.linalg.inv(root)
    return root @ A @ basis, basis


def cosines(A: Array, A0: Array, products: Array) -> Array:
    """Cosines of the subspace angles from a stack of `whitened` models to one, largest first.

    ``products`` is ``CᵀC₀``.
    """
    cross = products.copy()
    while np.abs(A).max() * np.abs(A0).max() > 1e-6:
        cross += A.mT @ cross @ A0  # each step doubles the terms summed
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
    order, stride = as_count(order, "order"), as_count(stride, "stride")
    size = video.shape[1:3]
    if min(size) < PATCH:
        raise ValueError(f"signatures need frames of at least {PATCH} x {PATCH}, got {size}")
    lowest, span = value_span(video)

    def centred(rows: slice, columns: slice) -> Array:
        """``(columns, rows, T)``: a part of the video, less each pixel's mean."""
        part = to_gray(unit_range(video[:, rows, columns], lowest, span))
        part = part - part[0]  # so that a still pixel is exactly zero
        return np.ascontiguousarray((part - part.mean(axis=0)).T)

    def reference(place: str) -> tuple[Array, Array]:
        corners = reference_corners(size, place)
        parts = [centred(slice(r, r + PATCH), slice(c, c + PATCH)) for r, c in corners]
        patch = np.dstack(parts).reshape(1, PATCH**2, -1).astype(float)
        C = np.linalg.eigh(-patch @ patch.mT)[1][..., :order]
        A, basis = whitened(local_transitions(C.mT @ patch), C.mT @ C)
        return A[0], (C @ basis)[0]

    def fill(tile: tuple[Array, Array]) -> None:
        tops, lefts = rows[tile[0]], columns[tile[1]]
        read = partial(centred, columns=slice(lefts[0], lefts[-1] + PATCH))
        fits = [
            (local_transitions(states), C.mT @ C, C.mT @ images, states.any(axis=(1, 2)))
            for C, states in patch_components(read, tops, stride, order)
        ]
        A, own, mixed, moving = map(np.concatenate, zip(*fits, strict=True))
        A, basis = whitened(A, own)
        for grid, A0, products in zip(
            grids, transitions, np.split(mixed, len(grids), 2), strict=True
        ):
            found = cosines(A, A0, basis.mT @ products) * moving[:, None]
            grid[np.ix_(*tile)] = found.reshape(len(tops), len(lefts), order)

    rows, columns = (np.arange(0, n - PATCH + 1, stride) for n in size)
    grids = np.zeros((len(places), len(rows), len(columns), order))
    down, across = _interpolation(rows, size[0]), _interpolation(columns, size[1])
    with serial_blas():
        transitions, outputs = zip(*map(reference, places), strict=True)
        images = np.hstack(outputs).astype(np.float32)
        # The tiles are the same for any number of threads, and so is the result.
        in_parallel(fill, list(product(_runs(len(rows), TILE[0]), _runs(len(columns), TILE[1]))))
        return [across @ np.tensordot(down, grid, 1) for grid in grids]


def _runs(count: int, longest: int) -> list[Array]:
    return np.array_split(np.arange(count), -(-count // longest))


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
