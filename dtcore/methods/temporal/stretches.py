"""Where EM starts: stretches of the tracks that one model explains, grouped by likeness."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage

from dtcore.methods.checks import Array
from dtcore.methods.temporal.regression import Regression

WINDOW = 10  # steps in a stretch before any are joined
MOST_STRETCHES = 150  # every pair of these is compared; EM labels the others


def group_stretches(data: Regression, count: int, fewest: int = 0) -> Array:
    """``(T, count)`` shares: 1 for each step's first model. ``fewest`` stretches are kept apart."""
    starts, moments = join_neighbours(data, least=max(count, fewest))
    sizes = np.diff(starts, append=len(data.rows))
    kept = np.unique(
        np.linspace(0, len(starts) - 1, max(MOST_STRETCHES, count)).round().astype(int)
    )
    n = sizes[kept]
    # For each step, or else long stretches would always look the least alike.
    losses = (sharing_losses(data, moments[kept], n) / np.add.outer(n, n))[
        np.triu_indices(len(n), 1)
    ]
    shares = np.zeros((len(starts), count))
    shares[kept, cut_tree(linkage(losses - losses.min(), "average"), count)[:, 0]] = 1
    return shares.repeat(sizes, axis=0)


def sharing_losses(data: Regression, moments: Array, n: Array) -> Array:
    """The log marginal likelihood that groups ``i < j`` of ``n`` steps lose by sharing a model."""
    alone, losses = data.evidence(moments, n), np.full((len(n), len(n)), np.inf)
    for j in range(1, len(n)):
        shared = data.evidence(moments[:j] + moments[j], n[:j] + n[j])
        losses[:j, j] = alone[:j] + alone[j] - shared
    return losses


def join_neighbours(data: Regression, least: int) -> tuple[Array, Array]:
    """The start and moments of each stretch, after joining while the marginal likelihood rises."""
    length = len(data.rows)
    starts = np.arange(0, length, min(WINDOW, length // least))
    weighted = data.rows * np.sqrt(data.weights)[:, None]
    moments = np.array([part.T @ part for part in np.split(weighted, starts[1:])])
    while len(starts) > least:
        n = np.diff(starts, append=length)
        alone = data.evidence(moments, n)
        gains = data.evidence(moments[:-1] + moments[1:], n[:-1] + n[1:]) - alone[:-1] - alone[1:]
        # Pairs that gain more than those beside them. The weaker ones wait for a later round.
        beside = np.pad(gains, 1)
        joined = np.flatnonzero((gains > 0) & (gains > beside[:-2]) & (gains >= beside[2:]))
        if len(joined) == 0:
            break
        joined = joined[np.argsort(-gains[joined])][: min(1 + len(joined) // 4, len(n) - least)]
        moments[joined] += moments[joined + 1]
        starts, moments = np.delete(starts, joined + 1), np.delete(moments, joined + 1, axis=0)
    return starts, moments
