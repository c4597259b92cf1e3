"""Signatures: subspace angles between local models and a reference model (eqs. 20-22)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_video, check_choice
from dtcore.methods.frames import interpolation_matrix, to_gray
from dtcore.methods.models.dynamics import yule_walker_equations
from dtcore.methods.recognition.martin import pairwise_cosines
from dtcore.methods.recognition.systems import System
from dtcore.methods.spatial.level_sets import Regions, evolve
from dtcore.methods.spatial.unit_range import unit_range, value_span

PATCH, STRIDE = 11, 4
RIDGE = 1e-9  # of the first state's variance: a patch may have fewer moving pixels than states
# Each reference is fitted along a line between two (row, column) points, in fractions of the frame.
REFERENCES = {"centre": ((0.4, 0.4), (0.6, 0.6)), "top": ((0, 0), (0, 1)), "left": ((0, 0), (1, 0))}


def local_model(patch: Array, order: int) -> System:
    """The dynamic texture of a centred ``(pixels, T)`` patch.

    ``C`` is that of eq. 5. ``A`` is the Yule-Walker estimate, since eq. 6 is often unstable and
    an unstable model has no subspace angles.
    """
    pixels = len(patch)
    C = eigh(patch @ patch.T, subset_by_index=(pixels - order, pixels - 1))[1]
    states = (C.T @ patch).astype(float)
    S = states @ states.T
    A, _ = yule_walker_equations(
        S + RIDGE * S.max() * np.eye(order), states[:, 1:] @ states[:, :-1].T
    )
    return System(A, C, mean=np.zeros(pixels), K=None, x0=None)


def patch_signatures(patches: Sequence[Array], references: Sequence[System]) -> Array:
    """The signatures of eq. 20, ``(references, patches, order)``, largest cosine first.

    A still patch has no model, and its signature is zero.
    """
    models = [local_model(patch, order=len(references[0].A)) for patch in patches]
    moving = np.array([patch.any() for patch in patches])
    return pairwise_cosines(references, models) * moving[:, None]


def reference_corners(size: tuple[int, ...], place: str) -> list[tuple[int, int]]:
    """Top-left corners of the patches that one reference model is fitted to.

    A reference from a single patch would make that patch an outlier, with every cosine 1.
    """
    check_choice(place, "a place", REFERENCES)
    spans = np.linspace(REFERENCES[place][0], REFERENCES[place][1], 9) * np.subtract(size, PATCH)
    return [(row, column) for row, column in spans.astype(int)]


@serial_blas()
def signature_maps(
    video: ArrayLike,
    order: int = 10,
    places: Sequence[str] = tuple(REFERENCES),
    *,
    stride: int = STRIDE,
) -> list[Array]:
    """``(H, W, order)`` signatures of the 11 x 11 patch at each pixel, for each reference.

    They are computed at every ``stride``-th patch and interpolated between, where patches mostly
    overlap. Pixels near the edge take the nearest whole patch.

    Returns
    -------
    list of (H, W, order) arrays

    Examples
    --------
    >>> from dtcore.methods.spatial import signature_maps
    >>> video = np.random.default_rng(0).random((20, 16, 16))
    >>> signature_maps(video, 3, ["centre"])[0].shape
    (16, 16, 3)
    """
    order, stride = as_count(order, "order", maximum=PATCH**2), as_count(stride, "stride")
    frames = as_video(video, min_frames=2)
    size, extent = frames.shape[1:3], value_span(frames)
    if min(size) < PATCH:
        raise ValueError(f"signatures need frames of at least {PATCH} x {PATCH}, got {size}")

    def patches(top: int, lefts: Sequence[int] | Array) -> list[Array]:
        """``(pixels, T)`` grey patches of one row, less each pixel's mean."""
        band = to_gray(unit_range(frames[:, top : top + PATCH], *extent))
        band = band - band[0]  # so that a still pixel is exactly zero
        band = np.ascontiguousarray((band - band.mean(axis=0)).T)
        return [band[left : left + PATCH].reshape(PATCH**2, -1) for left in lefts]

    def reference(place: str) -> System:
        parts = [patches(top, [left])[0] for top, left in reference_corners(size, place)]
        return local_model(np.hstack(parts, dtype=float), order)

    references = [reference(place) for place in places]
    tops, lefts = (np.arange(0, n - PATCH + 1, stride) for n in size)
    rows = [patch_signatures(patches(top, lefts), references) for top in tops]
    down = interpolation_matrix(tops + PATCH // 2, np.arange(size[0]))
    across = interpolation_matrix(lefts + PATCH // 2, np.arange(size[1]))
    return [across @ np.tensordot(down, grid, 1) for grid in np.stack(rows, axis=1)]


def signature_misfits(signatures: Array, regions: Array) -> Array:
    """``(s(x) - sᵢ)²`` in eq. 21, ``(N, H, W)``, where ``sᵢ`` is the mean over region ``i``."""
    flat, members = signatures.reshape(regions[0].size, -1), regions.reshape(len(regions), -1)
    means = members @ flat / members.sum(axis=1, keepdims=True).clip(1)
    distances = np.einsum("pn,pn->p", flat, flat) - 2 * means @ flat.T
    return (distances + (means**2).sum(axis=1, keepdims=True)).reshape(regions.shape)


def signature_regions(
    maps: Sequence[Array], start: Array, n_regions: int, *, smoothness: float, max_iterations: int
) -> Regions:
    """Minimise eq. 21 by eq. 22 from the labels ``start``, on whichever map it fits best.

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
