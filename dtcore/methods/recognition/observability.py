"""Sums over the observability matrix ``[C; CA; CA²; ...]``, which is never formed."""

from collections.abc import Sequence

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.matrices import doublings

OUTPUTS_AT_ONCE = 2500  # so that the memory for a block of models does not grow with the frame


def cross_gramians(
    A1: Array, C1: Sequence[Array], A2: Array, C2: Sequence[Array], horizon: int | None
) -> Array:
    """Solve ``A₁ᵀ Q A₂ - Q = -C₁ᵀC₂`` (eq. 16, and each block of eq. 11) for every pair.

    The solution is ``Q = Σₜ (A₁ᵗ)ᵀ C₁ᵀC₂ A₂ᵗ``. The result is ``(N₁, N₂, n₁, n₂)``, for stacks
    of ``N₁`` and ``N₂`` systems. If both are one stack, nothing below the diagonal is solved.
    """
    return solve_stein(A1, A2, output_products(C1, C2), horizon, upper=C1 is C2)


def solve_stein(A1: Array, A2: Array, products: Array, horizon: int | None, upper: bool) -> Array:
    """`cross_gramians` from every ``C₁ᵀC₂``, which are overwritten."""
    n_rows = len(A1)
    side = max(A1.shape[1], A2.shape[1])
    both = np.concatenate([np.pad(A, [(0, 0), *[(0, side - A.shape[1])] * 2]) for A in (A1, A2)])
    steps = list(doublings(both, horizon))
    # One row of pairs at a time stays in the processor's cache.
    for row, pairs in enumerate(products):
        first = row * upper
        Q = start = np.ascontiguousarray(pairs[first:])
        n1, n2 = Q.shape[1:]
        for step in steps:
            power, head = (both, start) if step is None else (step, Q)
            Q = head + power[row, :n1, :n1].T @ Q @ power[n_rows + first :, :n2, :n2]
        pairs[first:] = Q
    return products


def output_products(C1: Sequence[Array], C2: Sequence[Array]) -> Array:
    """``C₁ᵀC₂`` for every pair, from one large product."""

    def part(outputs: Sequence[Array], start: int) -> Array:
        return np.vstack([C[start : start + OUTPUTS_AT_ONCE].T for C in outputs], dtype=float)

    def product(start: int) -> Array:
        rows = part(C1, start)
        return rows @ (rows if C1 is C2 else part(C2, start)).T

    total = product(0)
    for start in range(OUTPUTS_AT_ONCE, len(C1[0]), OUTPUTS_AT_ONCE):
        total += product(start)
    return total.reshape(len(C1), C1[0].shape[1], len(C2), -1).swapaxes(1, 2)


def observability_root(A: Array, C: Array, horizon: int | None) -> Array:
    """A short matrix whose columns have the lengths and angles of those of ``[C; CA; ...]``.

    It is a square root of the solution of eq. 11, and keeps the digits that squaring would lose.
    """
    from scipy.linalg import matrix_balance, schur

    balanced, (units, _) = matrix_balance(A, permute=False, separate=True)
    # Powers of a triangular matrix stay accurate when poles repeat near the unit circle.
    triangular, basis = schur(balanced)
    root = first = np.linalg.qr(C, mode="r") * units @ basis
    with np.errstate(over="ignore", invalid="ignore"):
        for power in doublings(triangular, horizon, 1e-18):
            rows = [first, root @ triangular] if power is None else [root, root @ power]
            root = np.linalg.qr(np.vstack(rows), mode="r")
    if not np.abs(root).max() < 1e150:
        raise ValueError("a model is so unstable that its outputs overflow; shorten the horizon")
    return root @ basis.conj().T / units
