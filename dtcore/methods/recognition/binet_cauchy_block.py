"""The Binet-Cauchy distance between all the pairs of two groups of models at once.

Discounted outputs fade, and all are mixtures of much the same few functions of time. Written in
those functions, each model is one vector and the kernel is a dot product. Outputs that fade too
slowly for this go through eq. 16.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtcore.methods.blocks import over_blocks
from dtcore.methods.checks import Array
from dtcore.methods.recognition.binet_cauchy import binet_cauchy_distance, free_responses
from dtcore.methods.recognition.modes import cross_gramians, find_modes, stack_padded
from dtcore.methods.recognition.observability import Model, own_gramians

NEGLIGIBLE = 1e-12  # the share of an output's energy that may be left out
LONGEST_RUN = 512
OUTPUTS_AT_ONCE = 64


@dataclass(frozen=True)
class BinetCauchyGroup:
    """Some models, with the work that concerns each alone already done."""

    models: Sequence[Model]
    means: Array  # (N, outputs): one more column of each C
    A: Array  # (N, n + 1, n + 1), discounted
    first: Array  # (N, n + 1) first states
    products: Array  # (N, n + 1, n + 1) CᵀC
    energies: Array  # (N,) each model's kernel with itself
    discount: float
    horizon: int | None
    mean: bool


def binet_cauchy_group(
    models: Sequence[Model],
    order: int,
    *,
    origin: Array,
    discount: float,
    horizon: int | None,
    mean: bool,
) -> BinetCauchyGroup:
    """Prepare models for `binet_cauchy_block`, with means measured from ``origin``."""
    means = np.array([(model.mean - origin).ravel() * bool(mean) for model in models], float)
    transitions, states = zip(*free_responses(models, discount, horizon, list(means)), strict=True)
    A, first = stack_padded(transitions, order + 1), stack_padded(states, order + 1)
    outputs = map(_with_mean, models, means)
    products = stack_padded([C.T @ C for C in outputs], order + 1)
    with np.errstate(all="ignore"):
        energies = np.einsum("ia,iab,ib->i", first, own_gramians(A, products, horizon), first)
    return BinetCauchyGroup(models, means, A, first, products, energies, discount, horizon, mean)


def binet_cauchy_block(rows: BinetCauchyGroup, columns: BinetCauchyGroup | None) -> Array:
    """The distances from each of ``rows`` to each of ``columns``, or above the diagonal."""
    other = columns or rows
    with np.errstate(all="ignore"):
        groups = [rows, columns] if columns else [rows]
        states = _short_states(groups)
        kernel = _by_sylvester(rows, other) if states is None else _by_outputs(groups, states)
        own = rows.energies[:, None] + other.energies
        squared = own - 2 * kernel
        # Between near twins the difference is mostly error, so they are done again one by one.
        reliable = (squared >= 1e-4 * own) & np.isfinite(squared)
    distances = np.sqrt(np.where(reliable, squared, 0))
    for i, j in np.argwhere(~reliable if columns else np.triu(~reliable, 1)):
        a, b = rows.models[i], other.models[j]
        distances[i, j] = binet_cauchy_distance(
            a, b, discount=rows.discount, horizon=rows.horizon, mean=rows.mean
        )
    return distances


def _short_states(groups: list[BinetCauchyGroup]) -> Array | None:
    """Every model's states in shared functions of time, ``(N, r, n)``, if they fade soon enough."""
    A, first, products, energies = (
        np.concatenate([getattr(group, name) for group in groups])
        for name in ("A", "first", "products", "energies")
    )
    weights = products / np.where(energies > 0, energies, np.inf)[:, None, None]
    states, power = first[:, None], A.mT
    while states.shape[1] < min(groups[0].horizon or LONGEST_RUN, LONGEST_RUN):
        states, power = np.concatenate([states, states @ power], axis=1), power @ power
    states = states[:, : groups[0].horizon]
    weighted = states @ weights
    still_to_come = (energies > 0)[:, None] - np.einsum("itn,itn->it", weighted, states).cumsum(1)
    (complete,) = np.nonzero(np.abs(still_to_come).max(axis=0) < NEGLIGIBLE)
    if not complete.size:
        return None
    weighted, states = weighted[:, : complete[0] + 1], states[:, : complete[0] + 1]
    shares, functions = np.linalg.eigh(np.tensordot(weighted, states, axes=((0, 2), (0, 2))))
    return functions[:, shares.cumsum() > NEGLIGIBLE * len(A)].T @ states


def _with_mean(model: Model, mean: Array) -> Array:
    return np.vstack([mean, model.C.T]).T


def _by_outputs(groups: list[BinetCauchyGroup], states: Array) -> Array:
    models = [model for group in groups for model in group.models]
    means = np.concatenate([group.means for group in groups])
    n_rows, n_columns = len(groups[0].models), len(groups[-1].models)

    def add_up(share: list[slice]) -> Array:
        kernel = np.zeros((n_rows, n_columns))
        for part in share:
            C = np.zeros((len(models), states.shape[2], part.stop - part.start))
            C[:, 0] = means[:, part]
            for slot, model in zip(C, models, strict=True):
                slot[1 : model.order + 1] = model.C[part].T
            for at in range(0, C.shape[2], OUTPUTS_AT_ONCE):
                vectors = (states @ C[..., at : at + OUTPUTS_AT_ONCE]).reshape(len(models), -1)
                kernel += vectors[:n_rows] @ vectors[-n_columns:].T
        return kernel

    return np.sum(over_blocks(add_up, (len(models) * states.shape[2], means.shape[1])), axis=0)


def _by_sylvester(rows: BinetCauchyGroup, columns: BinetCauchyGroup) -> Array:
    """Eqs. 15-16. A model whose modes are nearly dependent gets NaN."""
    modes, first = [], []
    for group in (rows, columns):
        modes.append(find_modes([group.A], list(map(_with_mean, group.models, group.means))))
        vectors = modes[-1].vectors
        first.append(np.linalg.pinv(vectors) @ group.first[..., None])
        first[-1][np.linalg.cond(vectors) > 1e4] = np.nan
    Q = cross_gramians(modes[0], modes[1], rows.horizon)
    return (first[0].mT[:, None] @ Q @ first[1])[..., 0, 0]
