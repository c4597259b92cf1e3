"""The cheapest sequence of labels when every change of label has a price."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array


def cheapest_path(costs: Array, price: ArrayLike) -> Array:
    """``(T, P)`` labels for ``P`` problems at once, by the Viterbi algorithm.

    ``costs[t, p, k]`` is the cost of label ``k`` at time ``t``. ``price``, broadcast to
    ``(T, P)``, is paid where the label differs from the one before.
    """
    prices = np.broadcast_to(price, costs.shape[:2])
    totals = np.array(costs.transpose(0, 2, 1), float, order="C")
    for t in range(1, len(totals)):
        totals[t] += np.minimum(totals[t - 1], totals[t - 1].min(axis=0) + prices[t])
    labels = totals.argmin(axis=1)
    stays = totals[:-1] <= totals[:-1].min(axis=1, keepdims=True) + prices[1:, None]
    problems = np.arange(costs.shape[1])
    for t in range(len(totals) - 2, -1, -1):
        np.copyto(labels[t], labels[t + 1], where=stays[t][labels[t + 1], problems])
    return labels
