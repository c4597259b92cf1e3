"""Level-set descent on a Mumford-Shah energy: boundary length plus each region's misfit.

The two energies of §IV-A differ only in the misfit, and share one descent. As printed, that adds
the misfit and lets each region act alone. Here it is subtracted, measured against the best rival
region, and weighted by a smooth delta function, so the regions remain a partition.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array, as_count

# Fits one model to each of (N, H, W) boolean regions, and returns (N, H, W) misfits at all pixels.
Misfit = Callable[[Array], Array]

STEPS_PER_FIT = 10
NORMAL_STEP = 1 / 8  # the largest that is stable when phi takes steps of 1
FLAT = 0.05  # slopes of phi below this give a normal shorter than 1, which damps ripples
HEIGHT = 2.0  # phi is held within this, so that no pixel becomes too sure to change sides
SETTLED = 2e-3  # the mean change of phi in an iteration


@dataclass(frozen=True)
class Regions:
    """A partition of the frame, and how it was reached.

    Attributes
    ----------
    labels : ndarray of shape (H, W)
        The region of each pixel, numbered from 0.
    history : ndarray of shape (K, H, W)
        The labels at the start and after each iteration. Other methods than the level sets
        keep only their answer.
    energy : ndarray of shape (K,)
        Eq. 18 or 21 for each entry of ``history``. It never rises: an iteration that would raise it
        repeats the entry before. It is empty for the other methods.
    converged : bool
        False if the contour was still moving at the last iteration allowed.

    Examples
    --------
    >>> video = np.random.default_rng(0).random((20, 16, 16))
    >>> found = dt.segment_regions(video, method="ar")
    >>> bool(found.energy[-1] <= found.energy[0])
    True
    """

    labels: Array
    history: Array
    energy: Array
    converged: bool


def starting_circles(size: tuple[int, ...], n_regions: int = 2) -> Array:
    """``(H, W)`` labels: one circle in the middle, or a ring of ``n_regions - 1`` circles.

    Returns
    -------
    uint8 array of shape ``size``

    Examples
    --------
    >>> from dtcore.methods.spatial import starting_circles
    >>> starting_circles((8, 8))[4].tolist()
    [0, 0, 1, 1, 1, 1, 0, 0]
    """
    rows, columns = np.indices(size)
    place = (columns + 0.5 - size[1] / 2 + 1j * (rows + 0.5 - size[0] / 2)) / min(size)
    circles = as_count(n_regions, "n_regions", minimum=2, maximum=256) - 1
    ring, radius = (0, 0.3) if circles == 1 else (0.27, 0.23 * np.sin(np.pi / circles))
    labels = np.zeros(size, np.uint8)
    for i in range(circles):
        labels[np.abs(place - ring * np.exp(2j * np.pi * (i / circles + 1 / 8))) < radius] = i + 1
    return labels


def gradient(phi: Array) -> Array:
    """Differences to the pixel below and to the right, ``(2, ..., H, W)``; zero at the far edge.

    Returns
    -------
    (2, ..., H, W) array

    Examples
    --------
    >>> from dtcore.methods.spatial import gradient
    >>> gradient(np.array([[0, 1, 3]]))[1].tolist()
    [[1, 2, 0]]
    """
    slopes = np.zeros((2, *phi.shape), phi.dtype)
    np.subtract(phi[..., 1:, :], phi[..., :-1, :], out=slopes[0, ..., :-1, :])
    np.subtract(phi[..., 1:], phi[..., :-1], out=slopes[1, ..., :-1])
    return slopes


def divergence(field: Array) -> Array:
    """Minus the transpose of `gradient`. That of a contour's unit normal is its curvature.

    Returns
    -------
    (..., H, W) array

    Examples
    --------
    >>> from dtcore.methods.spatial import divergence, gradient
    >>> divergence(gradient(np.array([[0, 1, 0]]))).tolist()
    [[1, -2, 1]]
    """
    total = field[0] + field[1]
    total[..., 1:, :] -= field[0, ..., :-1, :]
    total[..., 1:] -= field[1, ..., :-1]
    return total


def mumford_shah_energy(regions: Array, misfits: Array, weight: float) -> float:
    """The energy of eq. 18 and eq. 21, for ``(N, H, W)`` boolean regions and their misfits."""
    down, right = gradient(regions.astype(np.int8)) != 0
    length = np.count_nonzero(down ^ right) + 2**0.5 * np.count_nonzero(down & right)
    return float(weight * length + np.vdot(misfits, regions))


def descend(phi: Array, normal: Array, lead: Array) -> Array:
    """``phi`` after a few steps of eq. 19 or eq. 22. ``lead`` is the misfit saved, over 2λ.

    ``normal`` stands for ``∇phi / |∇phi|``. Dividing is unstable where phi is flat, and softening
    the division undercharges for boundaries. So ``normal`` is turned towards the gradient at each
    step, in place, as in Chambolle and Pock's primal-dual method.

    Returns
    -------
    array shaped as ``phi``

    Examples
    --------
    >>> from dtcore.methods.spatial import descend
    >>> descend(-np.ones((1, 2)), np.zeros((2, 1, 2)), np.ones((1, 2))).tolist()
    [[2.0, 2.0]]
    """
    previous = phi
    for _ in range(STEPS_PER_FIT):
        normal += NORMAL_STEP * gradient(2 * phi - previous)
        normal /= np.maximum(np.sqrt(normal[0] ** 2 + normal[1] ** 2), 1 + NORMAL_STEP * FLAT)
        delta = 1 / (1 + (phi / HEIGHT) ** 2)
        previous, phi = phi, np.clip(phi + delta * (divergence(normal) + lead), -HEIGHT, HEIGHT)
    return phi


def evolve(
    misfit: Misfit, start: Array, n_regions: int, *, weight: float, max_iterations: int
) -> Regions:
    """Alternately fit the regions' models and move their boundaries, from the labels ``start``.

    ``weight`` is the paper's λ: the misfit that a pixel's length of boundary must save.
    """
    names = np.arange(n_regions)[:, None, None]
    # Two regions share one function (the paper's footnote 4): the other is its negative.
    owners = [1] if n_regions == 2 else list(range(n_regions))
    labels = start.astype(np.uint8)
    phi = np.where(labels == names[owners], HEIGHT, -HEIGHT).astype(np.float32)
    normal = np.zeros((2, *phi.shape), np.float32)
    history, energies, converged = [], [], False
    best, lowest = labels, np.inf
    while True:
        regions = labels == names
        misfits = misfit(regions)
        # A new island costs more than it saves until it has grown. The descent carries on
        # meanwhile, but the partition is taken only once it pays.
        if (energy := mumford_shah_energy(regions, misfits, weight)) <= lowest:
            best, lowest = labels, energy
        history.append(best)
        energies.append(lowest)
        if converged or len(history) > max_iterations:
            return Regions(best, np.array(history), np.array(energies), converged)
        saved = np.array([np.delete(misfits, i, axis=0).min(axis=0) - misfits[i] for i in owners])
        # No force need exceed what carries phi across in one step.
        lead = np.clip(saved / (2 * weight), -10, 10).astype(np.float32)
        before, phi = phi, descend(phi, normal, lead)
        labels = (phi[0] > 0 if n_regions == 2 else phi.argmax(axis=0)).astype(np.uint8)
        converged = bool(np.abs(phi - before).mean() < SETTLED)
