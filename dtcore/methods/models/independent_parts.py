"""Splitting a frame into parts that move independently, by normalised cuts (Shi and Malik)."""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from dtcore.methods.checks import Array

CHANCE = 3.0  # standard errors within which a correlation is taken for none
LAGS = 4  # frames after which a change in one cell may show in another, as a wave's does
WEAKEST_LINK = 0.15  # the largest normalised cut that still counts as independence
MOST_ALIKE = 0.2  # the largest `_recurrence` that still does
SMALLEST_PART = 0.15  # of all the affinity
SMOOTHING = 2.0  # cells


def independent_parts(cells: Array) -> Array:
    """Labels from 0 for the cells of a small, centred ``(T, h, w, channels)`` video."""
    changes = np.diff(cells, axis=0).reshape(len(cells) - 1, -1, cells.shape[3])
    # Each cell's liveliest channel: red moving over blue hardly changes the brightness.
    changes = changes[:, np.arange(changes.shape[1]), changes.std(axis=0).argmax(axis=1)]
    sizes = changes.std(axis=0)
    active = np.flatnonzero(sizes > 0.1 * sizes.max())  # quieter cells show mostly noise
    if len(active) < 2:
        return np.zeros(cells.shape[1:3], int)
    affinity = _dependence(changes[:, active] / sizes[active])
    affinity *= np.outer(sizes[active], sizes[active])
    sample = cells[:: len(cells) // 300 + 1]
    sample = sample.reshape(len(sample), -1, cells.shape[3])
    parts = _split(affinity, active, sample, SMALLEST_PART * affinity.sum())
    # Each cell joins the part with most activity nearby, which leaves no specks or gaps.
    places = np.indices(cells.shape[1:3]).reshape(2, -1).T
    votes = [
        logsumexp(-cdist(places, places[part], "sqeuclidean") / SMOOTHING**2, 1, sizes[part])
        for part in parts
    ]
    return np.unique(np.argmax(votes, axis=0), return_inverse=True)[1].reshape(cells.shape[1:3])


def _dependence(changes: Array) -> Array:
    """Each pair's largest squared correlation over the lags, less what chance would give."""
    length = len(changes)
    squares = np.square([changes[lag:].T @ changes[: length - lag] for lag in range(LAGS + 1)])
    squares /= length**2
    # Most pairs are unrelated, so their median shows the standard error. A Gaussian's median
    # square is 0.455 of its variance. The cap is for a scene in which every pair is related.
    chance = min(CHANCE**2 * float(np.median(squares[-1])) / 0.455, 0.25)
    largest = squares.max(axis=0)
    return np.asarray((np.maximum(largest, largest.T) - chance).clip(1e-9), float)


def _split(affinity: Array, cells: Array, video: Array, smallest: float) -> list[Array]:
    """Cut ``cells`` in two where their link is weakest, and again, while it is weak enough."""
    degree = affinity.sum(axis=1)
    if len(cells) < 2 or degree.sum() < 2 * smallest:
        return [cells]
    normalised = affinity / np.sqrt(np.outer(degree, degree))
    second = eigh(normalised, subset_by_index=[len(cells) - 2] * 2)[1][:, 0]
    order = np.argsort(second / np.sqrt(degree))
    # Each way of cutting that order in two: the first side's volume, and what crosses the cut.
    volume = degree[order].cumsum()[:-1]
    crossing = volume - affinity[np.ix_(order, order)].cumsum(0).cumsum(1).diagonal()[:-1]
    cuts = crossing / volume + crossing / (degree.sum() - volume)
    cuts[np.minimum(volume, degree.sum() - volume) < smallest] = np.inf
    sides = np.split(order, [cuts.argmin() + 1])
    if cuts.min() > WEAKEST_LINK or _recurrence(*(video[:, cells[s]] for s in sides)) > MOST_ALIKE:
        return [cells]
    halves = (_split(affinity[np.ix_(s, s)], cells[s], video, smallest) for s in sides)
    return [part for half in halves for part in half]


def _recurrence(*sides: Array) -> float:
    """How far two centred videos repeat themselves at the same times: Mantel's correlation.

    The two edges of a flag share few correlated pixels, yet each pose of one fixes the other's.
    """
    apart = np.triu_indices(len(sides[0]), 3 * LAGS)  # nearer frames are alike in any video
    grams = [np.tensordot(side, side, ((1, 2), (1, 2)))[apart] for side in sides]
    return float(np.corrcoef(grams)[0, 1])
