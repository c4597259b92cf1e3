"""The spaces of eq. 10 for a pair whose Gramian (eq. 11) is too nearly singular to use.

Forming a Gramian squares a condition number. Working with its square root is slower, and keeps
the digits.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.recognition.observability import observability_root
from dtcore.methods.recognition.systems import ROUNDING, System


def orthonormal_overlap(a: System, b: System, horizon: int | None, zeros: bool) -> Array:
    """``UᵀV``, where ``U`` and ``V`` are orthonormal bases of the two spaces."""
    if not zeros:
        U, V = _spaces([(a.A, a.C), (b.A, b.C)], horizon)
        if U.shape != V.shape:
            raise ValueError(
                f"a model is not observable: its outputs show only {min(U.shape[1], V.shape[1])} "
                f"of its {len(a.A)} states, so some angles do not exist; lower the order"
            )
    elif len(a.C) == 1:
        roots = [
            np.r_[np.linalg.eigvals(p.A), np.linalg.eigvals(q.inverse)] for p, q in [(a, b), (b, a)]
        ]
        U, V = _spaces([_all_pass(part) for part in roots], horizon)
    else:
        U, V = _spaces_with_inverses(a, b, horizon)
    return U.conj().T @ V


def _spaces(systems: list[tuple[Array, Array]], horizon: int | None) -> list[Array]:
    """Orthonormal bases of the observability spaces of some ``(A, C)``, in shared coordinates."""
    from scipy.linalg import block_diag

    transitions, outputs = zip(*systems, strict=True)
    if not all(C.any() for C in outputs):
        raise ValueError("a model has C = 0, so its output says nothing about its state")
    joint_output = np.hstack(outputs, dtype=np.result_type(float, *outputs))
    root = observability_root(block_diag(*transitions), joint_output, horizon)
    edges = np.cumsum([len(A) for A in transitions[:-1]])
    return [_basis(columns) for columns in np.split(root, edges, axis=1)]


def _basis(columns: Array, tolerance: float = ROUNDING) -> Array:
    norms = np.linalg.norm(columns, axis=0)
    seen = norms > ROUNDING * norms.max()
    vectors, lengths, _ = np.linalg.svd(columns[:, seen] / norms[seen], full_matrices=False)
    return vectors[:, lengths > tolerance * lengths[0]]


def _spaces_with_inverses(a: System, b: System, horizon: int | None) -> list[Array]:
    """The two spaces of eq. 10, in the order of eqs. 12-13."""
    # If a pole and a zero coincide, move the zeros a hair and take the limit.
    for nudge in (0.0, 1e-8):
        inverse1, inverse2 = (
            (1 - nudge) * Z + nudge / np.pi * np.eye(len(Z)) for Z in (a.inverse, b.inverse)
        )
        parts = _spaces([(a.A, a.C), (inverse2, b.C), (b.A, b.C), (inverse1, a.C)], horizon)
        halves = [np.hstack(parts[:2]), np.hstack(parts[2:])]
        if horizon or all(_basis(half, 1e-10).shape == half.shape for half in halves):
            break
    return [_basis(half) for half in halves]


def _all_pass(roots: Array) -> tuple[Array, Array]:
    """A scalar ``(A, C)`` with these poles, whose observability matrix has orthonormal columns.

    With one output the space depends on the poles alone. A chain of first-order all-pass filters
    spans it with no loss of dimension, however often a pole repeats.
    """
    chain = np.eye(len(roots) + 1, dtype=complex)
    for k, root in enumerate(roots, start=1):
        gain = np.sqrt(max(1 - abs(root) ** 2, ROUNDING))
        chain[:, [0, k]] = chain[:, [0, k]] @ np.array([[-np.conj(root), gain], [gain, root]])
    return chain[1:, 1:], chain[:1, 1:]
