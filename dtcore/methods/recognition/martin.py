"""Subspace angles between models, and the Martin distance (eqs. 10-13).

Each step works on all the pairs of two groups at once. Two models are two groups of one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtcore.methods.checks import Array, as_count
from dtcore.methods.matrices import solve_lyapunov
from dtcore.methods.recognition.observability import cross_gramians
from dtcore.methods.recognition.square_root_method import orthonormal_overlap
from dtcore.methods.recognition.systems import System, as_systems

WORST_CONDITION = 1e5  # of a Gramian; past it, too few digits are left


def martin_from_cosines(cosines: Array) -> Array:
    """The ``d`` of eq. 10, ``d² = -ln ∏ cos² θᵢ``, over the last axis.

    `martin_distance`, `distance_matrix` and the classifier all end here.
    """
    return np.sqrt(np.log(cosines.clip(1e-16) ** -2).sum(axis=-1))


def subspace_angles(a: Any, b: Any, *, horizon: int | None = None, zeros: bool = True) -> Array:
    """The angles between the observability spaces of two models, in radians, smallest first.

    Parameters
    ----------
    a, b
        Models with as many outputs: from `fit_texture` or `n4sid`, or any objects that have the
        matrices ``A`` and ``C``, and perhaps ``K``.
    horizon
        Stack ``C, CA, ..., CAʰ⁻¹``. A longer horizon gives the dynamics more weight against
        ``C``. The default is infinite, which needs stable, minimum-phase models.
    zeros
        Include the inverse systems, as eqs. 10-13 do, for as many angles as the two orders
        together. With ``False``, or for a model without ``K`` such as a texture, only ``(A, C)``
        is compared: the orders must then be equal, and there are that many angles.

    Returns
    -------
    array
        The angles.

    Notes
    -----
    Where a pole of one model is a zero of the other, the printed procedure loses a dimension.
    This returns the limit as the two approach each other, which is what eq. 9 gives.

    Examples
    --------
    >>> a, b = dt.StateSpace(0.5, 0.5, 1), dt.StateSpace(0.9, 0.9, 1)
    >>> dt.subspace_angles(a, b, zeros=False).round(3)
    array([0.814])
    """
    return np.arccos(_pair_cosines(a, b, horizon, zeros))


def martin_distance(a: Any, b: Any, *, horizon: int | None = None, zeros: bool = True) -> float:
    """The Martin distance ``d``, where ``d² = -ln ∏ cos² θᵢ`` over the subspace angles (eq. 10).

    The arguments are those of `subspace_angles`. The mean, the first state and the size of the
    noise play no part. A cosine below 1e-16 counts as 1e-16, so the distance is always finite.

    Returns
    -------
    float
        The distance, not its square.

    Examples
    --------
    >>> a, b = dt.StateSpace(0.5, 0.5, 1), dt.StateSpace(0.9, 0.9, 1)
    >>> round(dt.martin_distance(a, b) ** 2, 4)
    0.7527
    """
    return float(martin_from_cosines(_pair_cosines(a, b, horizon, zeros)))


def uses_zeros(systems: Sequence[System], zeros: bool) -> bool:
    """Whether the inverse systems take part. Without them, the orders must be equal."""
    if zeros and all(system.K is not None for system in systems):
        return True
    if len(orders := sorted({len(system.A) for system in systems})) > 1:
        raise ValueError(
            f"the models have unequal orders, {orders}, and on (A, C) only the smaller "
            "number of angles exists; fit them at one order, as fit_models does"
        )
    return False


@dataclass(frozen=True)
class MartinGroup:
    """Systems of one order, each joined with its inverse if zeros count, and its own Gramian."""

    systems: Sequence[System]
    A: Array
    C: Sequence[Array]
    gramians: Array
    horizon: int | None
    zeros: bool


def martin_group(systems: Sequence[System], *, horizon: int | None, zeros: bool) -> MartinGroup:
    """Do the work that concerns each system alone."""
    from scipy.linalg import block_diag

    if horizon is None:
        for system in systems:
            system.check_stable(zeros)
    # Each model gives two of the blocks of eq. 12, and two of eq. 13.
    A = np.array([block_diag(s.A, s.inverse) if zeros else s.A for s in systems])
    C = [np.hstack([s.C, -s.C]) if zeros else s.C for s in systems]
    products = np.array([exact.T @ exact for exact in (np.asarray(c, float) for c in C)])
    with np.errstate(all="ignore"):
        return MartinGroup(systems, A, C, solve_lyapunov(A.mT, products, horizon), horizon, zeros)


def martin_block(rows: MartinGroup, columns: MartinGroup) -> Array:
    """The distances from each of ``rows`` to each of ``columns``; in one group, the upper half."""
    distances = np.zeros((len(rows.A), len(columns.A)))
    for (i, j), cosines in _block_cosines(rows, columns):
        distances[i, j] = martin_from_cosines(cosines)
    return distances


def pairwise_cosines(first: Sequence[System], second: Sequence[System]) -> Array:
    """``(N₁, N₂, n)`` cosines of the subspace angles between stable ``(A, C)`` of one order."""
    groups = [martin_group(systems, horizon=None, zeros=False) for systems in (first, second)]
    result = np.empty((len(first), len(second), len(first[0].A)))
    for (i, j), cosines in _block_cosines(*groups):
        result[i, j] = cosines
    return result


def gramian_cosines(Q11: Array, Q12: Array, Q22: Array) -> Array:
    """The cosines of the subspace angles, from the blocks of eq. 11 if ``C`` is orthonormal."""
    return _cosines(_whitener(Q11, np.inf) @ Q12 @ _whitener(Q22, np.inf).mT)


def _pair_cosines(a: Any, b: Any, horizon: int | None, zeros: bool) -> Array:
    systems = as_systems([a, b])
    horizon = None if horizon is None else as_count(horizon, "horizon")
    zeros = uses_zeros(systems, zeros)
    groups = [martin_group([system], horizon=horizon, zeros=zeros) for system in systems]
    return np.concatenate([cosines.ravel() for _, cosines in _block_cosines(*groups)])


def _block_cosines(rows: MartinGroup, columns: MartinGroup) -> list[tuple[Any, Array]]:
    """The indices of some pairs, with the cosines of their subspace angles, until all are done."""
    wanted = np.ones((len(rows.A), len(columns.A)), bool)
    wanted = np.triu(wanted, 1) if rows is columns else wanted
    with np.errstate(all="ignore"):
        Q11, Q12, Q22 = _lyapunov_blocks(rows, columns)
        # The overlap of orthonormal bases of the two spaces. Its singular values are the
        # eigenvalues that the paper asks for below eq. 13.
        overlap = _whitener(Q11) @ Q12 @ _whitener(Q22).mT
        # This is NaN for a nearly singular Gramian. Near twins need more digits too.
        sound = np.einsum("...ij,...ij", overlap, overlap) < overlap.shape[-1] - 1e-4
    quick = np.nonzero(wanted & sound)
    found: list[tuple[Any, Array]] = [(quick, _cosines(overlap[quick]))]
    for i, j in np.argwhere(wanted & ~sound):
        pair = rows.systems[i], columns.systems[j]
        found.append(((i, j), _cosines(orthonormal_overlap(*pair, rows.horizon, rows.zeros))))
    return found


def _lyapunov_blocks(rows: MartinGroup, columns: MartinGroup) -> tuple[Array, Array, Array]:
    """``Q₁₁``, ``Q₁₂`` and ``Q₂₂`` of eq. 11, for every pair."""
    cross = cross_gramians(rows.A, rows.C, columns.A, columns.C, rows.horizon)
    one, other = rows.gramians[:, None], columns.gramians[None]
    if not rows.zeros:
        return one, cross, other
    one, other = (np.broadcast_to(own, cross.shape[:2] + own.shape[2:]) for own in (one, other))
    Q = np.block([[one, cross], [cross.mT, other]])
    # Eqs. 12-13 put each model beside the inverse of the other.
    n1, n2 = one.shape[-1] // 2, other.shape[-1] // 2
    model1, inverse1, model2, inverse2 = np.split(np.arange(Q.shape[-1]), [n1, 2 * n1, 2 * n1 + n2])
    left, right = np.r_[model1, inverse2], np.r_[model2, inverse1]
    return Q[..., left[:, None], left], Q[..., left[:, None], right], Q[..., right[:, None], right]


def _whitener(Q: Array, worst: float = WORST_CONDITION) -> Array:
    """``W`` with ``W Q Wᵀ = I``, or NaN where ``Q`` is too nearly singular."""
    scale = np.sqrt(Q.diagonal(axis1=-2, axis2=-1))[..., None, :]
    values, vectors = np.linalg.eigh(np.nan_to_num(Q / scale / scale.mT, posinf=0, neginf=0))
    values[values[..., 0] * worst <= values[..., -1]] = np.nan
    return vectors.mT / np.sqrt(values)[..., None] / scale


def _cosines(overlap: Array) -> Array:
    cosines = np.linalg.svd(overlap, compute_uv=False)
    return np.where(cosines > 1 - 1e-14, 1.0, cosines)  # or rounding would part two equal models
