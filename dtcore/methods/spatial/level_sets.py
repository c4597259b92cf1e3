"""Level-set descent on a Mumford-Shah energy: boundary length plus each region's misfit.

Eqs. 18 and 21 differ only in the misfit, and eqs. 19 and 22 are the same descent. As printed those
add the misfit and let each region act alone. Here it is subtracted, measured against the best
rival region, and weighted by a smooth delta function, so the regions remain a partition.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array

# Fits one model to each of (N, H, W) boolean regions, and returns (N, H, W) misfits at all pixels.
Misfit = Callable[[Array], Array]

STEPS_PER_FIT = 10
TIME_STEP = 0.24  # an explicit curvature step is stable below 1/4
HEIGHT = 2.0  # phi is held within this, so that no pixel becomes too sure to change sides
SETTLED = 2e-4


@dataclass(frozen=True)
class Regions:
    """A partition of the frame, and how it was reached.

    Attributes
    ----------
    labels : ndarray of shape (H, W)
        The region of each pixel, numbered from 0.
    history : ndarray of shape (K, H, W)
        The labels at the start and after each iteration. The default method keeps only its answer.
    energy : ndarray of shape (K,)
        Eq. 18 or 21 for each entry of ``history``. It is empty for the default method.
    converged : bool
        False if the contour was still moving at the last iteration allowed.
    """

    labels: Array
    history: Array
    energy: Array
    converged: bool


def starting_circles(size: tuple[int, ...], n_regions: int = 2) -> Array:
    """``(H, W)`` labels: one circle in the middle, or a ring of ``n_regions - 1`` circles."""
    rows, columns = np.indices(size)
    place = (columns + 0.5 - size[1] / 2 + 1j * (rows + 0.5 - size[0] / 2)) / min(size)
    circles = n_regions - 1
    ring, radius = (0, 0.3) if circles == 1 else (0.27, 0.23 * np.sin(np.pi / circles))
    labels = np.zeros(size, np.uint8)
    for i in range(circles):
        labels[np.abs(place - ring * np.exp(2j * np.pi * (i / circles + 1 / 8))) < radius] = i + 1
    return labels


def curvature(phi: Array) -> Array:
    """The divergence of ``∇phi / |∇phi|`` over the last two axes, softened where phi is flat."""
    # Shifting the flattened array is faster than shifting each row.
    flat, width = phi.ravel(), phi.shape[-1]
    right, down = np.empty((2, flat.size), phi.dtype)
    np.subtract(flat[1:], flat[:-1], out=right[:-1])
    np.subtract(flat[width:], flat[:-width], out=down[:-width])
    right.reshape(phi.shape)[..., -1] = down.reshape(phi.shape)[..., -1, :] = 0
    slope = np.sqrt(1 + right * right + down * down)
    right /= slope
    down /= slope
    divergence = right + down
    divergence[1:] -= right[:-1]
    divergence[width:] -= down[:-width]
    return divergence.reshape(phi.shape)


def boundary_length(regions: Array) -> float:
    """The summed perimeters of ``(N, H, W)`` boolean regions, the frame's edge apart."""
    right, down = np.zeros_like(regions), np.zeros_like(regions)
    right[..., :-1] = regions[..., 1:] != regions[..., :-1]
    down[..., :-1, :] = regions[..., 1:, :] != regions[..., :-1, :]
    return float(np.count_nonzero(right ^ down) + 2**0.5 * np.count_nonzero(right & down))


def evolve(
    misfit: Misfit, start: Array, n_regions: int, *, weight: float, max_iterations: int
) -> Regions:
    """Alternately fit the regions' models and move their boundaries, from the labels ``start``.

    ``weight`` is the paper's λ: the misfit that a pixel's length of boundary must save.
    """
    names = np.arange(n_regions)[:, None, None]
    labels = start.astype(np.uint8)
    # Two regions share one function (the paper's footnote 4): the other is its negative.
    phi = np.where(labels == names[n_regions == 2 :], HEIGHT, -HEIGHT).astype(np.float32)
    history, energy, converged = [], [], False
    while True:
        regions = labels == names
        misfits = misfit(regions)
        history.append(labels)
        energy.append(weight * boundary_length(regions) + np.vdot(misfits, regions))
        if converged or len(history) > max_iterations:
            return Regions(labels, np.array(history), np.array(energy), converged)
        before = phi.copy()
        _descend(phi, (misfits - misfits.min(axis=0)) / (2 * weight))
        labels = (phi[0] > 0 if n_regions == 2 else phi.argmax(axis=0)).astype(np.uint8)
        converged = bool(np.abs(phi - before).mean() < SETTLED * STEPS_PER_FIT)


def _descend(phi: Array, misfits: Array) -> None:
    """A few steps of eq. 19 or 22, in place, with the models held fixed."""
    lead = np.array([_best_rival(misfits, i) - misfits[i] for i in range(len(misfits))])
    # No force need exceed what carries phi across in one step.
    lead = np.clip(lead[-len(phi) :], -10, 10).astype(np.float32)
    for _ in range(STEPS_PER_FIT):
        phi += TIME_STEP * (curvature(phi) + lead) / (1 + (phi / HEIGHT) ** 2)
        np.clip(phi, -HEIGHT, HEIGHT, out=phi)


def _best_rival(misfits: Array, region: int) -> Array:
    return np.delete(misfits, region, axis=0).min(axis=0)
