"""Estimating ``A`` and ``Q`` in ``x(t+1) = A x(t) + v(t)`` from ``(T, n)`` states."""

from collections.abc import Sequence

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.matrices import symmetric

EXTRA_MOTION = 1.1  # how much more a stable model may move than its states did


def spectral_radius(A: Array) -> float:
    """The largest modulus of a pole. Below 1, the system is stable."""
    return float(np.abs(np.linalg.eigvals(A)).max())


def stabilise(A: Array, max_radius: float) -> Array:
    """``A`` with every pole beyond ``max_radius`` moved inside it, and the others unmoved."""
    if spectral_radius(A) <= max_radius:
        return A
    from scipy.linalg import schur

    # Unlike eigenvectors, the Schur form exists for repeated poles, which any trend gives.
    triangle, basis = schur(A)
    cuts = np.flatnonzero(np.diag(triangle, -1) == 0) + 1
    for start, stop in zip([0, *cuts], [*cuts, len(A)], strict=True):
        block = triangle[start:stop, start:stop]
        radius = spectral_radius(block)
        if radius > max_radius:
            block *= min(1 / radius, max_radius) / radius
    return basis @ triangle @ basis.T


def least_squares(clips: Sequence[Array]) -> tuple[Array, Array]:
    """The paper's ``A`` (eq. 6) and ``Q`` (eq. 8), from each clip's states. It may be unstable."""
    past, future = np.vstack([x[:-1] for x in clips]), np.vstack([x[1:] for x in clips])
    # Eq. 6 inverts VᵀD₂V, which is singular when n = T; lstsq is not.
    A = np.linalg.lstsq(past, future)[0].T
    residuals = future - past @ A.T
    return A, residuals.T @ residuals / len(residuals)


def yule_walker(states: Array) -> tuple[Array, Array]:
    """An ``A`` that is always stable, and the ``Q`` that keeps the variance of ``(..., T, n)``.

    This is eq. 6 for a sequence with a zero state before and after it. A system that must come
    to rest cannot be unstable.
    """
    length = states.shape[-2]
    later, earlier = states[..., 1:, :], states[..., :-1, :]
    return yule_walker_equations(states.mT @ states / length, later.mT @ earlier / length)


def yule_walker_equations(S: Array, S1: Array) -> tuple[Array, Array]:
    """``A = S₁ S⁻¹`` and ``Q = S - A S Aᵀ``, from the covariances at lags 0 and 1."""
    # A trace of noise on each state keeps S invertible when a state is constant or a copy.
    S = S + np.eye(S.shape[-1]) * (1e-12 * S + np.finfo(float).tiny)
    A = np.linalg.solve(S, S1.mT).mT
    return A, symmetric(S - A @ S1.mT)


def tapered(states: Array) -> Array:
    """The states, faded in and out just enough to hide `yule_walker`'s jumps from and to zero.

    In a short, slow clip those two jumps outweigh all the real motion, and a synthesis flickers.
    """
    length = len(states)
    allowed = EXTRA_MOTION * np.sum(np.diff(states, axis=0) ** 2) * length / (length - 1)
    from_end = np.minimum(np.arange(1, length + 1), np.arange(length, 0, -1))
    faded, ramp = states, 1
    while 8 * ramp <= length and np.sum(np.diff(faded, axis=0, prepend=0, append=0) ** 2) > allowed:
        ramp *= 2
        faded = states * np.minimum(from_end / ramp, 1)[:, None]
        faded *= np.linalg.norm(states) / np.linalg.norm(faded)
    return faded


def stable_dynamics(clips: Sequence[Array]) -> tuple[Array, Array, Array]:
    """The default ``A`` and ``Q`` from each clip's states, and the mean state that they act about.

    They are `yule_walker`'s for the `tapered` states. That mean is zero unless the fit was not
    centred, when a stable ``A`` would otherwise let the scene itself fade.
    """
    states = np.vstack(clips)
    mean = states.mean(axis=0)
    mean *= (np.abs(mean) > 1e-3 * states.std(axis=0)).any()
    # A zero state after each clip keeps it from leading into the next.
    joined = np.vstack([np.pad(tapered(x - mean), [(0, 1), (0, 0)]) for x in clips])
    A, Q = yule_walker(joined)
    return A, Q * len(joined) / len(states), mean
