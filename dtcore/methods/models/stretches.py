"""The discrete state of a switched texture: a walk among stretches of the source."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from dtcore.methods.checks import Array

LONGEST_STRETCH = 48  # frames; the shortest is half as long
# The unit of cost is that of a jump at random.
TEMPERATURE = 0.05  # jumps whose costs differ by this much are about equally likely
VISIT_COST = 0.25  # of a stretch that has been shown once more than the average


def jump_costs(states: Array, exits: Array, entries: Array, fade: int) -> Array:
    """The mean squared distance between the ``fade`` frames from each exit and each entry.

    Returns
    -------
    array of shape (len(exits), len(entries))

    Examples
    --------
    >>> from dtcore.methods import jump_costs
    >>> jump_costs(np.array([[0], [1], [0], [1]]), np.array([0]), np.array([1, 2]), 2).tolist()
    [[1.0, 0.0]]
    """
    pairs = (cdist(states[exits + k], states[entries + k], "sqeuclidean") for k in range(fade))
    return np.asarray(sum(pairs) / fade)


def walk(states: Array, fade: int, seed: int, period: float = np.inf) -> Iterator[range]:
    """Stretches of frames, each of which ends much as the next begins.

    When their lengths add up to ``period``, a last one repeats the first ``fade`` frames.
    """
    rng, places = np.random.default_rng(seed), np.arange(len(states) - fade + 1)
    longest = min(LONGEST_STRETCH, len(places) // 2)
    shortest = longest // 2
    if period < 2 * shortest:  # room for one stretch only
        misfits = np.square(states[int(period) :] - states[: -int(period)]).sum(axis=1)
        first = int(np.convolve(misfits, np.ones(fade), "valid").argmin())
    else:
        first = int(rng.integers(len(places) - longest))
    homeward = jump_costs(states, places, np.array([first]), fade)[:, 0]
    homeward = np.pad(homeward, (0, longest), constant_values=np.inf)
    entries, visits = places[:-shortest], np.zeros(places[-1])
    entry, left = first, period
    while left >= 2 * shortest:
        exits = places[entry + shortest : entry + int(min(longest, left - shortest)) + 1]
        costs = jump_costs(states, exits, entries, fade)
        # A jump to nearly the same place would be a stutter, and no jump.
        costs[np.abs(exits[:, None] - entries) < shortest // 2] += 1e6
        # Without a price on frames shown often, the walk would stay where jumps are easy.
        price = np.append(0, np.cumsum(visits - visits.mean())) * VISIT_COST / shortest
        costs += price[exits, None] + price[entries + shortest] - price[entries]
        for row, rest in zip(costs, left - (exits - entry), strict=True):
            if rest < 2 * shortest:  # the next stretch is a loop's last, and must lead home
                row += homeward[entries + int(rest)]
        # The least cost after Gumbel noise is a draw with probability ∝ exp(-cost / TEMPERATURE).
        choice = np.argmin(costs - TEMPERATURE * rng.gumbel(size=costs.shape))
        stretch = range(entry, exits[choice // len(entries)])
        yield stretch
        visits[stretch] += 1
        entry, left = int(choice % len(entries)), left - len(stretch)
    yield range(entry, entry + int(left))
    yield range(first, first + fade)
