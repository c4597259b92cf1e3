"""Covariances and Gramians. Each function also takes a stack of matrices."""

from collections.abc import Iterator

import numpy as np

from dtcore.methods.checks import Array

MAX_DOUBLINGS = 64


def symmetric(matrix: Array) -> Array:
    """A covariance without the asymmetry that rounding gave it."""
    return (matrix + matrix.mT) / 2


def square_root(covariance: Array) -> Array:
    """``B`` with ``B Bᵀ = covariance``. Unlike Cholesky's, it exists for a singular matrix."""
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(values.clip(0))[..., None, :]) @ vectors.mT


def pseudo_inverse(covariance: Array, tolerance: float = 1e-13) -> Array:
    """The inverse, whatever the units of the variables, leaving out any that are redundant."""
    spread = np.sqrt(covariance.diagonal())
    units = np.outer(*[np.where(spread > 0, spread, 1)] * 2)
    return np.linalg.pinv(covariance / units, tolerance, hermitian=True) / units


def check_covariance(matrix: Array, name: str) -> None:
    """Refuse a matrix that is not symmetric, or has a negative eigenvalue."""
    slack = 1e-6 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > slack or np.linalg.eigvalsh(matrix)[0] < -slack:
        raise ValueError(
            f"{name} is not a covariance: it must be symmetric, with no negative eigenvalue"
        )


def doublings(A: Array, horizon: int | None, negligible: float = 1e-9) -> Iterator[Array | None]:
    """The steps that build ``I, A, A², ...`` up to a horizon, or until the powers are negligible.

    A step is ``Aᵏ``, by which the ``k`` terms so far give the next ``k``; or ``None``, which
    stands for one more term. Nothing is diagonalised, so repeated poles need no special care.
    """
    power = A
    for digit in "0" * MAX_DOUBLINGS if horizon is None else f"{horizon:b}"[1:]:
        if horizon is None and not (np.abs(power) > negligible).any():
            return
        yield power
        power = power @ power
        if digit == "1":
            yield None
            power = power @ A


def solve_lyapunov(A: Array, Q: Array, horizon: int | None = None) -> Array:
    """``S = Σₜ Aᵗ Q (Aᵗ)ᵀ``, which for a stable ``A`` solves ``S = A S Aᵀ + Q``.

    It is the long-run covariance of ``x(t+1) = A x(t) + v(t)``.
    """
    S = Q
    for power in doublings(A, horizon):
        S = Q + A @ S @ A.mT if power is None else S + power @ S @ power.mT
    return symmetric(S)
