"""From pixels to regions: merge neighbours that no seam divides, then regroup the pieces.

Merging is quick but greedy: two textures that leak into each other through a gap in their seam
stay joined. So it is trusted only down to a number of small pieces. Its later merges merely suggest
groups of pieces, which a search moves between regions while the whole partition improves.
"""

from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.seams import Evidence, neighbour_pairs

COARSE, PIECES = 300, 160
SEARCHES = 6
# The amount of motion varies widely within one texture; the speed varies least.
FEATURE_WEIGHTS = np.array([3, 0.3, 1, 1, 1])


@dataclass(frozen=True)
class Graph:
    """Pieces of the frame and the borders between them. Every quantity adds up under merging."""

    first: Array  # the two pieces on either side of each border
    second: Array
    borders: Array  # rows: length, and the sums along it of seam strength and of gaps
    areas: Array  # fractions of the frame
    features: Array  # sums over each piece of its standardised features, times area

    def merged(self, groups: Array) -> "Graph":
        """The graph left when each piece ``i`` joins group ``groups[i]``."""
        count = int(groups.max()) + 1
        a, b = groups[self.first], groups[self.second]
        apart = np.flatnonzero(a != b)
        keys = np.minimum(a, b)[apart].astype(np.int64) * count + np.maximum(a, b)[apart]
        pairs, border = np.unique(keys, return_inverse=True)
        return Graph(
            pairs // count,
            pairs % count,
            np.array([np.bincount(border, row[apart]) for row in self.borders]),
            np.bincount(groups, self.areas),
            np.array([np.bincount(groups, row) for row in self.features]),
        )

    def standardised(self) -> "Graph":
        """With features of mean 0 and variance 1 between the pieces, each weighing its area."""
        centred = self.features - self.features.sum(axis=1, keepdims=True) * self.areas
        deviation = np.sqrt((centred**2 / self.areas).sum(axis=1, keepdims=True) + 1e-9)
        return Graph(self.first, self.second, self.borders, self.areas, centred / deviation)


def merge_regions(evidence: Evidence, n_regions: int) -> Array:
    """``(H, W)`` labels of the partition whose borders follow the seams best."""
    size = evidence.features.shape[:2]
    pixels = size[0] * size[1]
    borders = np.array([np.ones(len(evidence.odds)), 5 * np.tanh(evidence.odds / 5), evidence.gaps])
    features = evidence.features.reshape(pixels, -1).T / pixels
    graph = Graph(*neighbour_pairs(size), borders, np.full(pixels, 1 / pixels), features)
    pieces: Array = np.arange(pixels).reshape(size)
    while len(graph.areas) > PIECES:
        groups = _merge_once(graph, n_regions)
        graph, pieces = graph.merged(groups), groups[pieces]

    rest, greedy, moves = graph, np.arange(len(graph.areas)), []
    while len(rest.areas) > n_regions:
        moves.append(greedy == np.arange(len(rest.areas))[:, None])
        groups = _merge_once(rest, n_regions)
        rest, greedy = rest.merged(groups), groups[greedy]
    rim = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
    search = Search(
        graph.standardised(),
        np.unique(np.concatenate(moves), axis=0),
        np.bincount(rim, minlength=len(greedy)),
    )
    return search.best(greedy, n_regions)[pieces]


def _merge_once(graph: Graph, n_regions: int) -> Array:
    """Groups made by letting the pieces that are cheapest to merge join their best neighbour."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    a, b, areas, count = graph.first, graph.second, graph.areas, len(graph.areas)
    length, strength, gaps = graph.borders
    # Small pieces go first, and across long borders with no seam.
    cost = (
        strength / length
        + 0.6 * np.log(areas[a] * areas[b] / (areas[a] + areas[b]))
        - 0.3 * np.log(length)
    )
    coarse = count <= COARSE
    if coarse:  # the pieces are now large enough for their features to mean something
        means = graph.standardised().features / areas
        cost += (
            0.7 * np.log1p(FEATURE_WEIGHTS @ (means[:, a] - means[:, b]) ** 2) - 4 * gaps / length
        )
    cheapest = np.full(count, np.inf)
    np.minimum.at(cheapest, a, cost)
    np.minimum.at(cheapest, b, cost)
    wanted = np.flatnonzero((cost == cheapest[a]) | (cost == cheapest[b]))
    quota = max(1, int((count - n_regions) * (0.2 if coarse else 0.4)))
    chosen = wanted[np.argsort(cost[wanted], kind="stable")[:quota]]
    links = coo_array((np.ones(len(chosen)), (a[chosen], b[chosen])), shape=(count, count))
    return connected_components(links, directed=False)[1]


@dataclass(frozen=True)
class Search:
    """Hill climbing over labellings of the pieces. A move gives one group of them one label."""

    graph: Graph
    moves: Array  # (groups, pieces), boolean
    rims: Array  # how much of the frame's edge each piece holds

    def best(self, greedy: Array, n_regions: int) -> Array:
        """The best labelling reached from ``greedy`` and from the most promising groups."""
        starts = np.zeros((1, len(greedy)), int)
        for label in range(1, n_regions):
            options = np.where(self.moves, label, starts[0])
            starts = options[np.argsort(-self.scores(options, label + 1))[:SEARCHES]]
        summits = np.array([self.climb(start, n_regions) for start in [greedy, *starts]])
        return summits[self.scores(summits, n_regions).argmax()]

    def climb(self, labels: Array, n_regions: int) -> Array:
        while True:
            moved = [np.where(self.moves, label, labels) for label in range(n_regions)]
            options = np.concatenate([labels[None], *moved])
            scores = self.scores(options, n_regions)
            if scores.max() <= scores[0] + 1e-6:
                return labels
            labels = options[scores.argmax()]

    def scores(self, labellings: Array, n_regions: int) -> Array:
        """How good each row of ``labellings`` is: the sum of a score for each of its regions."""
        graph = self.graph
        inside = labellings.T[:, :, None] == np.arange(n_regions)
        inside = inside.reshape(len(inside), -1)
        length, strength, gaps = graph.borders @ (inside[graph.first] != inside[graph.second])
        # An outline could dodge a faint stretch of seam by running to the frame's edge for free.
        # So that costs a toll, though never more than its gaps: an unbroken outline dodged nothing.
        rim, perimeter = self.rims @ inside, self.rims.sum()
        toll = np.minimum(0.2 * np.minimum(rim, perimeter - rim), gaps) + 1e-9
        length, gaps = length + toll, gaps + toll
        area = graph.areas @ inside
        balance = area * (1 - area) + 1e-9
        explained = (graph.features @ inside) ** 2 / balance
        # The weights were chosen on a development set of composites.
        outline_is_seam = 0.3 * strength / length - 3 * np.log(0.2 + gaps / length)
        seam_is_long = 0.4 * np.log(0.1 + 4 * (length - gaps) / perimeter)
        is_no_speck = 0.3 * np.log(balance) - 0.012 / balance
        stands_out = 0.3 * np.log(0.3 + FEATURE_WEIGHTS @ (explained / (1.1 - explained)))
        score = outline_is_seam + seam_is_long + is_no_speck + stands_out
        return score.reshape(-1, n_regions).sum(axis=1)
