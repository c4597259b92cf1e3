"""Regions as a mixture of local models, with a price on boundaries.

In each region the pixels' local models scatter as one Gaussian. A partition *gains* the
log-likelihood that it has over a single region, and *costs* the prices along its boundaries. The
best has the most `worth`. Merging small pieces proposes two partitions, and EM refines each.
"""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from dtcore.methods.checks import Array
from dtcore.methods.spatial.level_sets import NORMAL_STEP, divergence, gradient
from dtcore.methods.spatial.local_models import LocalModels, describe_pixels

MOST_PIXELS = 160_000  # larger frames are shrunk
PIECES, FEW_PIECES = 300, 16  # at first, and when pieces that do not touch may begin to merge
SCATTER = 0.5  # the least variance of a log error: any texture varies so much from place to place
BALANCE = 0.2  # the gain for each nat of entropy in a pixel's label, which disfavours specks
OVERHEAD = 0.03  # added to every cost, as a share of the frame's side
CHARGE = 0.3  # the share of its gain that a partition is charged for its boundaries
CLEAN = 0.35  # a boundary with a lower mean price is a break between two things that move apart
ITERATIONS, STEPS, SUREST = 5, 20, 5  # of EM; of descent in each; and the most nats for one pixel
# To choose their number: what a region, and a boundary across the frame, must gain for each pixel.
REGION_PRICE, BOUNDARY_PRICE = 0.13, 0.25


def misfit(moments: Array) -> Array:
    """Minus a region's log-likelihood, less a constant, from its sum of ``z zᵀ``.

    ``z`` is 1 followed by a pixel's errors, so the sum holds their count, mean and covariance.
    """
    count = moments[..., 0, 0]
    return count * (np.linalg.slogdet(_gaussian(moments))[1] / 2 + BALANCE * np.log(count))


def _gaussian(moments: Array) -> Array:
    return moments / moments[..., :1, :1] + np.diag([0] + [SCATTER] * (moments.shape[-1] - 1))


def worth(gain: float, cost: float, length: float, charge: float) -> float:
    """The objective. Near its peak it is ``gain - λ cost``, with ``λ = charge * gain / cost``.

    A clean break counts for more, so that it can part two textures that are almost alike.
    """
    return gain / cost**charge * max(1, CLEAN * length / cost) ** 2


class Frame:
    """The pixels' local models, and the graph of prices that links neighbours."""

    def __init__(self, models: LocalModels) -> None:
        self.prices, self.size = models.prices, models.prices.shape[1:]
        errors = models.errors.reshape(-1, models.errors.shape[-1])
        self.z = np.insert(errors - errors.mean(axis=0), 0, 1, axis=1).astype(float)
        self.side = len(errors) ** 0.5
        axis, self.first = np.nonzero(self.prices.reshape(2, -1))
        self.second = self.first + np.where(axis, 1, self.size[1])
        self.price = self.prices[self.prices > 0].astype(float)

    def moments(self, labels: Array) -> Array:
        """The sum of ``z zᵀ`` in each region."""
        order = np.argsort(labels.astype(np.uint16), kind="stable")
        return np.array(
            [z.T @ z for z in np.split(self.z[order], np.bincount(labels).cumsum()[:-1])]
        )

    def borders(self, labels: Array) -> Array:
        """The cost of the boundary between each two regions."""
        n = labels.max() + 1
        pairs = labels[self.first] * n + labels[self.second]
        costs = np.bincount(pairs, self.price, n * n).reshape(n, n)
        return (costs + costs.T) * (1 - np.eye(n))

    def boundary(self, labels: Array) -> tuple[float, float]:
        """The cost of all the boundaries, and their length."""
        cut = self.price[labels[self.first] != labels[self.second]]
        return cut.sum() + OVERHEAD * self.side, len(cut) + OVERHEAD * self.side

    def superpixels(self) -> Array:
        """Labels that give each pixel to the nearest of a grid of seeds. Cheap links are long."""
        step, count = max(2, round(self.side / PIECES**0.5)), len(self.z)
        rows, columns = (np.arange(min(step, n) // 2, n, step) for n in self.size)
        seeds = np.add.outer(rows * self.size[1], columns).ravel()
        ends = self.first.astype(np.int32), self.second.astype(np.int32)
        lengths = csr_array((self.price**-1.5, ends), shape=(count, count))
        nearest = dijkstra(lengths, False, seeds, return_predecessors=True, min_only=True)[2]
        return np.searchsorted(seeds, nearest)


class Pieces:
    """A partition of the superpixels, in which regions merge two at a time."""

    def __init__(self, frame: Frame, superpixels: Array) -> None:
        self.moments, self.borders = frame.moments(superpixels), frame.borders(superpixels)
        self.misfits, self.whole = misfit(self.moments), misfit(self.moments.sum(axis=0))
        self.owners, self.overhead = np.arange(len(self.moments)), OVERHEAD * frame.side
        self.ratios = np.full(self.borders.shape, np.inf)
        self._rate(*np.nonzero(np.triu(self.borders)))

    @property
    def gain(self) -> float:
        return float(self.whole - self.misfits.sum())

    @property
    def cost(self) -> float:
        return float(self.borders.sum() / 2 + self.overhead)

    def weakest_border(self) -> tuple[int, int]:
        """The neighbours whose boundary gains least for its cost."""
        return divmod(int(self.ratios.argmin()), len(self.ratios))

    def best_pair(self, by_ratio: bool) -> tuple[int, int]:
        """Of all regions, the two whose merging loses least for, or net of, the cost it saves."""
        names = np.unique(self.owners)
        i, j = (names[k] for k in np.triu_indices(len(names), 1))
        loss, saved = self._loss(i, j), self.borders[i, j] + self.overhead
        best = np.argmin(
            loss / saved if by_ratio else loss - CHARGE * self.gain / self.cost * saved
        )
        return i[best], j[best]

    def merge(self, i: int, j: int) -> None:
        """Give region ``j`` to region ``i``."""
        self.owners[self.owners == j] = i
        self.moments[i] += self.moments[j]
        self.misfits[[i, j]] = misfit(self.moments[i]), 0
        self.borders[i] += self.borders[j]
        self.borders[:, i] = self.borders[i]
        self.borders[j] = self.borders[:, j] = self.borders[i, i] = 0
        self.ratios[[i, j]] = self.ratios[:, [i, j]] = np.inf
        self._rate(i, np.flatnonzero(self.borders[i]))

    def _loss(self, i: int | Array, j: Array) -> Array:
        return misfit(self.moments[i] + self.moments[j]) - self.misfits[i] - self.misfits[j]

    def _rate(self, i: int | Array, j: Array) -> None:
        self.ratios[i, j] = self._loss(i, j) / self.borders[i, j]


def proposals(pieces: Pieces) -> Iterator[tuple[Array, float]]:
    """The superpixels' labels and their gain, twice for each small number of regions.

    Merging by ratio keeps cheap boundaries. Merging by difference joins like parts that lie apart.
    """
    for _ in range(len(pieces.owners) - FEW_PIECES):
        pieces.merge(*pieces.weakest_border())
    for by_ratio in True, False:
        rest = deepcopy(pieces)
        for _ in np.unique(rest.owners)[1:]:
            rest.merge(*rest.best_pair(by_ratio))
            yield np.unique(rest.owners, return_inverse=True)[1], rest.gain


def refine(frame: Frame, labels: Array, charge: float) -> tuple[float, Array]:
    """Alternately fit the Gaussians and move the boundaries: the best `worth`, and its labels."""
    names, whole = np.arange(labels.max() + 1)[:, None], misfit(frame.z.T @ frame.z)
    # Two regions share one function, as in `evolve`.
    owners = names[1:] if len(names) == 2 else names
    share = (labels == owners).reshape(-1, *frame.size).astype(np.float32)
    normal, prices = np.zeros((2, *share.shape), np.float32), frame.prices[:, None]
    visited = []
    for iteration in range(ITERATIONS + 1):
        moments, (cost, length) = frame.moments(labels), frame.boundary(labels)
        gain = whole - misfit(moments).sum()
        visited.append((worth(gain, cost, length, charge), labels))
        if iteration == ITERATIONS:
            break
        misfits = [
            (np.vecdot(frame.z @ np.linalg.inv(gaussian), frame.z) + np.linalg.slogdet(gaussian)[1])
            for gaussian in _gaussian(moments)
        ]
        saved = np.array([np.delete(misfits, i, axis=0).min(axis=0) - misfits[i] for [i] in owners])
        lead = (saved / 2).clip(-SUREST, SUREST) / (charge * gain / cost)
        lead, previous = lead.reshape(share.shape).astype(np.float32), share
        # The primal-dual steps of `descend`, with a price for each link and no delta function.
        for _ in range(STEPS):
            normal += NORMAL_STEP * gradient(2 * share - previous)
            np.maximum(np.minimum(normal, prices, out=normal), -prices, out=normal)
            previous, share = share, (share + divergence(normal) + lead).clip(0, 1)
        moved = (1 * (share[0] > 0.5) if len(names) == 2 else share.argmax(axis=0)).ravel()
        if not np.bincount(moved, minlength=len(names)).all():
            break
        labels = moved
    return max(visited, key=lambda result: result[0])


def mixture_regions(video: Array, counts: range, smoothness: float) -> Array:
    """``(H, W)`` labels of as many regions, among ``counts``, as pay their way best."""
    height, width = video.shape[1:3]
    factor = min(int(np.ceil((height * width / MOST_PIXELS) ** 0.5)), min(height, width) // 8)
    frame = Frame(describe_pixels(video, factor))
    superpixels = frame.superpixels()
    found = [p for p in proposals(Pieces(frame, superpixels)) if p[0].max() + 1 in counts]
    profits = [
        gain / len(frame.z)
        - REGION_PRICE * labels.max()
        - BOUNDARY_PRICE * frame.boundary(labels[superpixels])[0] / frame.side
        for labels, gain in found
    ]
    n_regions = found[np.argmax(profits)][0].max() + 1
    if n_regions == 1:
        return np.zeros((height, width), int)
    starts = np.unique([labels for labels, _ in found if labels.max() + 1 == n_regions], axis=0)
    results = [refine(frame, start[superpixels], smoothness * CHARGE) for start in starts]
    labels = max(results, key=lambda result: result[0])[1].reshape(frame.size)
    labels = labels.repeat(factor, axis=0).repeat(factor, axis=1)
    return np.pad(labels, [(0, height % factor), (0, width % factor)], "edge")
