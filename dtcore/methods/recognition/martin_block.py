"""The Martin distance between all the pairs of two groups of models at once.

The product of the cosines of eq. 10 is a ratio of determinants of the blocks of eq. 11:
``d² = ln det Q₁₁ + ln det Q₂₂ - 2 ln |det Q₁₂|``. A pair for which that would lose too many
digits is passed to `martin_distance`, which is slower and does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.recognition.martin import (
    ROUNDING,
    check_stable,
    martin_distance,
    martin_systems,
)
from dtcore.methods.recognition.modes import (
    Modes,
    cross_gramians,
    find_modes,
    modal_gramians,
    stack_padded,
)
from dtcore.methods.recognition.observability import Model

WORST_CONDITION = 1e7


@dataclass(frozen=True)
class MartinGroup:
    """Some models, with the work that concerns each alone already done."""

    models: Sequence[Model]
    modes: Modes  # n of them, or 2n with the inverse system
    gramians: Array  # each model against itself, in its modes
    reliable: Array  # (N,) whether determinants will do
    horizon: int | None
    zeros: bool


def martin_group(
    models: Sequence[Model], order: int, *, horizon: int | None, zeros: bool
) -> MartinGroup:
    """Prepare models for `martin_block`. Lower orders are filled out to ``order``."""
    systems = martin_systems(models, zeros)
    halves = [slice(k * order, (k + 1) * order) for k in range(len(systems[0]))]
    transitions = [stack_padded(half, order) for half in zip(*systems, strict=True)]
    modes = find_modes(transitions, [model.C for model in models])
    if horizon is None and np.abs(modes.poles).max() > 1 - ROUNDING:
        check_stable(systems)
    # States that only fill out the order get unit length, and so add nothing to a determinant.
    filling = np.eye(order) - stack_padded([np.eye(model.order) for model in models], order)
    with np.errstate(all="ignore"):
        gramians = modal_gramians(modes, horizon)
        gramians += modes.vectors.mT @ filling @ modes.vectors
        scale = np.sqrt(gramians.diagonal(axis1=1, axis2=2))
        cosines = gramians / scale[:, :, None] / scale[:, None, :]
    cosines[~np.isfinite(cosines).all(axis=(1, 2))] = 0
    spectra = np.linalg.eigvalsh([cosines[:, half, half] for half in halves])
    reliable = (spectra[..., 0] * WORST_CONDITION - spectra[..., -1]).min(axis=0) > 0
    return MartinGroup(models, modes, gramians, reliable, horizon, zeros)


def martin_block(rows: MartinGroup, columns: MartinGroup | None) -> Array:
    """The distances from each of ``rows`` to each of ``columns``, or above the diagonal."""
    other = columns or rows
    with np.errstate(all="ignore"):
        cross = cross_gramians(rows.modes, other.modes, rows.horizon)
        one, two = rows.gramians[:, None], other.gramians[None]
        if rows.zeros:
            squared, reliable = _with_inverses(one, two, cross)
        else:
            squared, reliable = _log_det(one) + _log_det(two), np.array(True)
            for row in range(len(cross)):
                wanted = slice(0 if columns else row, None)
                squared[row, wanted] -= 2 * _log_det(cross[row, wanted])
        # Outside these bounds the answer is a difference, or a determinant, of rounding errors.
        reliable = reliable & (squared > 1e-4) & (squared < 30 * cross.shape[-1])
    reliable &= np.outer(rows.reliable, other.reliable)
    distances = np.sqrt(np.where(reliable, squared, 0))
    for i, j in np.argwhere(~reliable if columns else np.triu(~reliable, 1)):
        distances[i, j] = martin_distance(
            rows.models[i], other.models[j], horizon=rows.horizon, zeros=rows.zeros
        )
    return distances


def _log_det(matrices: Array) -> Array:
    return np.linalg.slogdet(matrices).logabsdet


def _with_inverses(one: Array, two: Array, cross: Array) -> tuple[Array, Array]:
    """``d²`` in the arrangement of eqs. 12-13, and where no pole is too close to a zero."""
    n = cross.shape[-1] // 2
    model, inverse = slice(n), slice(n, None)

    def determinant(*blocks: Array) -> Array:
        a, b, c, d = np.broadcast_arrays(*blocks)
        return _log_det(np.block([[a, b], [c, d]]))

    def volume(own: Array, mixed: Array, others: Array) -> tuple[Array, Array]:
        joint = determinant(own, mixed, mixed.mT, others)
        return joint, joint - _log_det(own) - _log_det(others) > -np.log(WORST_CONDITION)

    Q11, apart1 = volume(one[..., model, model], cross[..., model, inverse], two[..., n:, n:])
    Q22, apart2 = volume(two[..., model, model], cross[..., inverse, model].mT, one[..., n:, n:])
    Q12 = determinant(
        cross[..., model, model],
        one[..., model, inverse],
        two[..., inverse, model],
        cross[..., inverse, inverse].mT,
    )
    return Q11 + Q22 - 2 * Q12, apart1 & apart2
