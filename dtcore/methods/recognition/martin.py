"""Subspace angles between two models, and the Martin distance (eqs. 10-13)."""

from collections.abc import Sequence

import numpy as np

from dtcore.methods.checks import Array, as_count
from dtcore.methods.models.dynamics import spectral_radius
from dtcore.methods.models.state_space import StateSpace
from dtcore.methods.recognition.observability import Model, check_comparable, observability_root

ROUNDING = 1e-13  # a length this small, beside one of 1, is rounding error


def subspace_angles(a: Model, b: Model, *, horizon: int | None = None, zeros: bool = True) -> Array:
    """The angles between the observability spaces of two models, in radians, smallest first.

    Parameters
    ----------
    a, b
        Models from `fit_texture` or `n4sid`, or `StateSpace` systems, with outputs of one shape.
    horizon
        Stack ``C, CA, ..., CAʰ⁻¹``. A longer horizon gives the dynamics more weight against
        ``C``. The default is infinite, which needs stable, minimum-phase models.
    zeros
        Include the inverse systems, as eqs. 10-13 do, for as many angles as the two orders
        together. With ``False``, or for a model without ``K`` such as a texture, only ``(A, C)``
        is compared: the orders must then be equal, and there are that many angles.

    Notes
    -----
    Where a pole of one model is a zero of the other, the printed procedure loses a dimension.
    This returns the limit as the two approach each other, which is what eq. 9 gives.
    """
    cosines, sines = _cosines_and_sines(a, b, horizon, zeros)
    return np.arctan2(sines, cosines)


def martin_distance(a: Model, b: Model, *, horizon: int | None = None, zeros: bool = True) -> float:
    """The Martin distance ``d``, where ``d² = -ln ∏ cos² θᵢ`` over the subspace angles (eq. 10).

    The arguments are those of `subspace_angles`. The mean, the first state and the size of the
    noise play no part. A cosine below 1e-16 counts as 1e-16, so the distance is always finite.
    """
    cosines, sines = _cosines_and_sines(a, b, horizon, zeros)
    # -ln cos² = ln(1 + tan²), which is accurate for small angles too.
    return float(np.sqrt(np.log1p((sines / np.maximum(cosines, 1e-16)) ** 2).sum()))


def martin_systems(models: Sequence[Model], zeros: bool) -> list[list[Array]]:
    """For each model, ``[A]``, or ``[A, A - KC]`` if the inverse systems take part."""
    if zeros and len(with_gain := [m for m in models if isinstance(m, StateSpace)]) == len(models):
        systems = [[model.A, model.A - model.K @ model.C] for model in with_gain]
    else:
        systems = [[np.asarray(model.A, float)] for model in models]
        if len(orders := sorted({model.order for model in models})) > 1:
            raise ValueError(
                f"the models have unequal orders, {orders}, and on (A, C) only the smaller "
                "number of angles exists; fit them at one order, as fit_models does"
            )
    return systems


def check_stable(systems: list[list[Array]]) -> None:
    """Refuse any of `martin_systems` whose infinite observability matrix does not exist."""
    for A, *inverse in systems:
        if (radius := spectral_radius(A)) > 1 - ROUNDING:
            raise ValueError(
                f"a model is unstable: it has a pole of modulus {radius:.6g}, and an infinite "
                "horizon needs less than 1; fit it with stable=True, or give a finite horizon"
            )
        if inverse and (radius := spectral_radius(inverse[0])) > 1 - ROUNDING:
            raise ValueError(
                f"a model is not minimum phase: it has a zero of modulus {radius:.6g}, so its "
                "inverse is unstable; pass zeros=False, or give a finite horizon"
            )


def _cosines_and_sines(a: Model, b: Model, horizon: int | None, zeros: bool) -> tuple[Array, Array]:
    check_comparable([a, b])
    one, other = martin_systems([a, b], zeros)
    if horizon is None:
        check_stable([one, other])
    else:
        as_count(horizon, "horizon")
    if len(one) == 1:
        spaces = _spaces([(one[0], a.C), (other[0], b.C)], horizon)
    elif len(a.C) == 1:
        roots = [
            np.concatenate([np.linalg.eigvals(poles), np.linalg.eigvals(inverse)])
            for poles, inverse in [(one[0], other[1]), (other[0], one[1])]
        ]
        spaces = _spaces([_all_pass(part) for part in roots], horizon)
    else:
        spaces = _spaces_with_inverses(one, a.C, other, b.C, horizon)
    narrow, wide = sorted(spaces, key=lambda space: space.shape[1])
    overlap = wide.conj().T @ narrow
    cosines = np.linalg.svd(overlap, compute_uv=False)
    sines = np.linalg.svd(narrow - wide @ overlap, compute_uv=False)[::-1]
    identical = all(map(np.array_equal, [*one, a.C], [*other, b.C]))
    return cosines, np.where(identical | (sines < ROUNDING), 0.0, sines)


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


def _spaces_with_inverses(
    one: list[Array], C1: Array, other: list[Array], C2: Array, horizon: int | None
) -> list[Array]:
    """The two spaces of eq. 10, in the order of eqs. 12-13."""
    # If a pole and a zero coincide, move the zeros a hair and take the limit.
    for nudge in (0.0, 1e-8):
        inverse1, inverse2 = (
            (1 - nudge) * Z + nudge / np.pi * np.eye(len(Z)) for Z in (one[1], other[1])
        )
        parts = _spaces([(one[0], C1), (inverse2, C2), (other[0], C2), (inverse1, C1)], horizon)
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
