"""Signatures: subspace angles between local models and one reference model (eqs. 20-22)."""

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


def signature_map(video: Array, order: int = 10, *, stride: int = STRIDE) -> Array:
    """``(H, W, order)`` signatures (eq. 20) of the 11 x 11 patch around each pixel.

    They are exact at every ``stride``-th patch and interpolated between, where patches mostly
    overlap. Pixels near the edge take the nearest whole patch. The reference is the first patch,
    in reading order, that moves. A still patch has no model, and its signature is zero.
    """
    height, width = video.shape[1:3]
    if min(height, width) < PATCH or order > min(len(video) - 1, PATCH**2):
        raise ValueError(
            f"signatures need frames of at least {PATCH} x {PATCH} and an order below the number "
            f"of frames and at most {PATCH**2}; got a video of shape {video.shape}, order {order}"
        )
    rows, columns = (np.unique([*range(0, n - PATCH, stride), n - PATCH]) for n in (height, width))
    lowest, span = value_span(video)
    grid, reference = np.zeros((len(rows), len(columns), order)), None
    for row, signatures in zip(rows, grid, strict=True):
        band = to_gray(unit_range(video[:, row : row + PATCH], lowest, span))
        band -= band[0].copy()  # so that a still pixel is exactly zero
        band = np.ascontiguousarray((band - band.mean(axis=0)).transpose(2, 1, 0))
        windows = np.moveaxis(sliding_window_view(band, PATCH, axis=0), 3, 1)
        moves = sliding_window_view(band.any(axis=(1, 2)), PATCH).any(axis=1)
        moving = np.flatnonzero(moves[columns])
        for first in range(0, len(moving), BATCH):
            batch = moving[first : first + BATCH]
            patches = windows[columns[batch]].reshape(len(batch), PATCH**2, -1)
            reference = reference or local_models(np.hstack(list(patches))[None], order)
            signatures[batch] = cosines(local_models(patches, order), reference)
    down, across = _interpolation(rows, height), _interpolation(columns, width)
    return across @ np.tensordot(down, grid, 1)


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
    signatures: Array, start: Array, n_regions: int, *, smoothness: float, max_iterations: int
) -> Regions:
    """Minimise eq. 21 from the labels ``start``, with λ in units of the signatures' variance."""
    return evolve(
        lambda regions: signature_misfits(signatures, regions),
        start,
        n_regions,
        weight=2 * smoothness * (signatures.var(axis=(0, 1)).sum() + 1e-12),
        max_iterations=max_iterations,
    )
