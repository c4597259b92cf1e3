"""A tree of groups of shots, by average linkage.

SciPy builds the same tree, but importing it takes as long as reading a short film.
"""

from collections.abc import Sequence

import numpy as np

from dtcore.methods.checks import Array

# For each group, in order: one of its two branches, and the mean distance to the other.
Branches = dict[tuple[int, ...], tuple[list[int], float]]


def average_linkage(distances: Array, items: Sequence[int]) -> Branches:
    """Keep joining two groups of ``items`` that are each other's nearest, until one is left."""
    between = distances[np.ix_(items, items)]
    np.fill_diagonal(between, np.inf)
    groups, branches, chain = [[item] for item in items], {}, [0]
    while len(groups[0]) < len(items):
        nearest = int(between[chain[-1]].argmin())
        if len(chain) == 1 or between[chain[-1], nearest] < between[chain[-1], chain[-2]]:
            chain.append(nearest)
            continue
        a, b = sorted(chain[-2:])
        chain, joined = chain[:-2] or [0], sorted(groups[a] + groups[b])
        branches[tuple(joined)] = groups[a], float(between[a, b])
        share = len(groups[a]) / len(joined)
        between[a] = between[:, a] = share * between[a] + (1 - share) * between[b]
        between[b] = between[:, b] = np.inf
        groups[a] = joined
    return branches
