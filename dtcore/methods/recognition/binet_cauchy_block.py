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
from dtcore.methods.matrices import solve_lyapunov
from dtcore.methods.recognition.binet_cauchy import binet_cauchy_distance, free_response
from dtcore.methods.recognition.observability import cross_gramians
from dtcore.methods.recognition.systems import System

NEGLIGIBLE = 1e-12  # the share of an output's energy that may be left out
LONGEST_RUN = 512
OUTPUTS_AT_ONCE = 64


@dataclass(frozen=True)
class BinetCauchyGroup:
    """Systems of one order, with the work that concerns each alone already done."""

    systems: Sequence[System]
    means: Array  # (N, outputs): one more column of each C
    A: Array  # (N, n + 1, n + 1), discounted
    first: Array  # (N, n + 1) first states
    products: Array  # (N, n + 1, n + 1) CᵀC
    energies: Array  # (N,) each model's kernel with itself
    discount: float
    horizon: int | None
    mean: bool


def binet_cauchy_group(
    systems: Sequence[System],
    *,
    origin: Array,
    discount: float,
    horizon: int | None,
    mean: bool,
) -> BinetCauchyGroup:
    """Prepare systems for `binet_cauchy_block`, with means measured from ``origin``."""
    means = np.array([(system.mean - origin) * bool(mean) for system in systems])
    responses = [free_response(s, m, discount, horizon) for s, m in zip(systems, means)]
    A, first = map(np.array, zip(*responses))
    products = np.array([C.T @ C for C in map(_with_mean, systems, means)])
    with np.errstate(all="ignore"):
        energies = np.einsum("ia,iab,ib->i", first, solve_lyapunov(A.mT, products, horizon), first)
    return BinetCauchyGroup(systems, means, A, first, products, energies, discount, horizon, mean)


def binet_cauchy_block(rows: BinetCauchyGroup, columns: BinetCauchyGroup) -> Array:
    """The distances from each of ``rows`` to each of ``columns``; in one group, the upper half."""
    with np.errstate(all="ignore"):
        groups = [rows] if rows is columns else [rows, columns]
        states = _short_states(groups) if rows.A.shape[1] == columns.A.shape[1] else None
        kernel = _by_sylvester(rows, columns) if states is None else _by_outputs(groups, states)
        own = rows.energies[:, None] + columns.energies
        squared = own - 2 * kernel
        # Between near twins the difference is mostly error, so they are done again one by one.
        reliable = (squared >= 1e-4 * own) & np.isfinite(squared)
    distances = np.sqrt(np.where(reliable, squared, 0))
    for i, j in np.argwhere(np.triu(~reliable, 1) if rows is columns else ~reliable):
        a, b = rows.systems[i], columns.systems[j]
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


def _with_mean(system: System, mean: Array) -> Array:
    return np.vstack([mean, system.C.T]).T


def _by_outputs(groups: list[BinetCauchyGroup], states: Array) -> Array:
    systems = [system for group in groups for system in group.systems]
    means = np.concatenate([group.means for group in groups])
    n_rows, n_columns = len(groups[0].systems), len(groups[-1].systems)

    def add_up(share: list[slice]) -> Array:
        kernel = np.zeros((n_rows, n_columns))
        for part in share:
            C = np.zeros((len(systems), states.shape[2], part.stop - part.start))
            C[:, 0] = means[:, part]
            for slot, system in zip(C, systems, strict=True):
                slot[1:] = system.C[part].T
            for at in range(0, C.shape[2], OUTPUTS_AT_ONCE):
                vectors = (states @ C[..., at : at + OUTPUTS_AT_ONCE]).reshape(len(systems), -1)
                kernel += vectors[:n_rows] @ vectors[-n_columns:].T
        return kernel

    return np.sum(over_blocks(add_up, (len(systems) * states.shape[2], means.shape[1])), axis=0)


def _by_sylvester(rows: BinetCauchyGroup, columns: BinetCauchyGroup) -> Array:
    """The kernel ``x₁(0)ᵀ Q x₂(0)`` of eq. 15, for every pair."""
    C1, C2 = (list(map(_with_mean, group.systems, group.means)) for group in (rows, columns))
    Q = cross_gramians(rows.A, C1, columns.A, C2, rows.horizon)
    return np.einsum("ia,ijab,jb->ij", rows.first, Q, columns.first)
