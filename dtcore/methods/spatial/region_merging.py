"""From pixels to regions: merge neighbours that no seam divides, then regroup the pieces.

Merging is quick but greedy: two textures that leak into each other through a gap in their seam
stay joined. So it is trusted only down to a number of small pieces. Its later merges merely suggest
groups of pieces, which a search moves between regions while the whole partition improves.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dtcore.methods.checks import Array
from dtcore.methods.spatial.seams import Evidence, neighbour_pairs

CELLS, COARSE, PIECES = 2000, 300, 160
NO_SEAM, SURE = -4, 8  # log-odds
SEARCHES = 6
# The amount of motion varies widely within one texture; the speed varies least.
FEATURE_WEIGHTS = np.array([3, 0.3, 1, 1, 1])


@dataclass(frozen=True)
class Graph:
    """Pieces of the frame and the borders between them. Every quantity adds up under merging."""

    first: Array  # the two pieces on either side of each border
    second: Array
    borders: Array  # rows: length, and the sums along it of seam strength, gaps and sure seam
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


def merge_regions(
    evidence: Evidence,
    n_regions: int,
    *,
    trust: float = 0.05,
    weights: Array = FEATURE_WEIGHTS,
    thoroughness: float = 0,
) -> Array:
    """``(H, W)`` labels of the partition whose borders follow the seams best.

    Raising ``trust`` favours regions whose features, each with its ``weights``, stand out. Raising
    ``thoroughness`` favours leaving no seam unused, such as the far side of a stripe.
    """
    size = evidence.features.shape[:2]
    pixels = size[0] * size[1]
    odds = evidence.odds
    borders = np.array([np.ones(len(odds)), 5 * np.tanh(odds / 5), evidence.gaps, odds > SURE])
    features = evidence.features.reshape(pixels, -1).T / pixels
    graph = Graph(*neighbour_pairs(size), borders, np.full(pixels, 1 / pixels), features)
    pieces = _seamless_cells(evidence)
    graph = graph.merged(pieces.ravel())
    while len(graph.areas) > PIECES:
        groups = _merge_once(graph, n_regions)
        graph, pieces = graph.merged(groups), groups[pieces]

    rest, greedy, moves = graph, np.arange(len(graph.areas)), []
    while len(rest.areas) > n_regions:
        moves.append(greedy == np.arange(len(rest.areas))[:, None])
        groups = _merge_once(rest, n_regions)
        rest, greedy = rest.merged(groups), groups[greedy]
    rim = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
    rims = np.bincount(rim, minlength=len(greedy))
    reward = thoroughness / (borders[3].sum() + min(size) / 2)
    search = Search(graph.standardised(), np.concatenate(moves), rims, trust, weights, reward)
    return search.best(greedy, n_regions)[pieces]


def _seamless_cells(evidence: Evidence) -> Array:
    """``(H, W)`` pieces to start from: whole cells where no seam is near, and pixels elsewhere."""
    height, width = evidence.features.shape[:2]
    side = int(np.sqrt(height * width / CELLS)) or 1
    cells = (np.arange(height) // side * width)[:, None] + np.arange(width) // side
    doubtful = np.zeros(height * width, bool)
    doubtful[cells.flat[neighbour_pairs((height, width))[0][evidence.odds > NO_SEAM]]] = True
    keys = np.where(doubtful[cells], np.arange(cells.size).reshape(cells.shape), cells + cells.size)
    return np.cumsum(np.bincount(keys.ravel()) > 0)[keys] - 1


def _merge_once(graph: Graph, n_regions: int) -> Array:
    """Groups made by letting the pieces that are cheapest to merge join their best neighbour."""
    a, b, areas, count = graph.first, graph.second, graph.areas, len(graph.areas)
    length, strength, gaps, _ = graph.borders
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


def _product(stack: Array, matrix: Array) -> Array:
    """``stack @ matrix`` as one product, which reads ``matrix`` only once."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], -1)


class Search:
    """Hill climbing over labellings of the pieces. A move gives one group of them one label.

    ``moves`` is ``(groups, pieces)`` and boolean. ``rims`` says how much of the frame's edge each
    piece holds. ``reward`` is paid for each pixel of sure seam along an outline.
    """

    def __init__(
        self, graph: Graph, moves: Array, rims: Array, trust: float, weights: Array, reward: float
    ) -> None:
        self.graph, self.perimeter = graph, rims.sum()
        self.trust, self.weights, self.reward = trust, weights, reward
        self.moves = np.array(list({move.tobytes(): move for move in moves}.values()))
        self.contents = np.vstack([rims, graph.areas, graph.features])
        self.holds = self.moves.T.astype(float, order="C")
        self.holds_both = self.holds[graph.first] * self.holds[graph.second]
        pieces = np.eye(len(rims))
        self.ends = pieces[graph.first], pieces[graph.second]
        self.visited: set[bytes] = set()

    def best(self, greedy: Array, n_regions: int) -> Array:
        """The best labelling reached from ``greedy`` and from the most promising groups."""
        starts = np.zeros((1, len(greedy)), int)
        for label in range(1, n_regions):
            groups = self.moves[np.argsort(-self.outcomes(starts[0], label + 1)[label])[:60]]
            shared = (groups * self.graph.areas) @ groups.T
            alike = shared > 0.7 * (shared.diagonal() + shared.diagonal()[:, None] - shared)
            fresh = ~np.tril(alike, -1).any(axis=1)  # near copies would climb the same hill
            starts = np.where(groups[fresh][:SEARCHES], label, starts[0])
        summits = [self.climb(start, n_regions) for start in [greedy, *starts]]
        return max(summits, key=lambda summit: summit[0])[1]

    def climb(self, labels: Array, n_regions: int) -> tuple[float, Array]:
        score = -np.inf
        while (scores := self.outcomes(labels, n_regions)).max() > score + 1e-6:
            label, move = np.unravel_index(scores.argmax(), scores.shape)
            score, labels = scores.max(), np.where(self.moves[move], label, labels)
            if labels.tobytes() in self.visited:  # an earlier climb went on from here
                break
            self.visited.add(labels.tobytes())
        return score, labels

    def outcomes(self, labels: Array, n_regions: int) -> Array:
        """``(n_regions, groups)`` scores of the partition after each possible move."""
        graph, inside = self.graph, 1.0 * (labels == np.arange(n_regions)[:, None])
        # A region either gains the group or loses it. Its outline is a quadratic in its members.
        change, inside = np.vstack([1 - inside, -inside]), np.vstack([inside, inside])
        a, b, borders = inside[:, graph.first], inside[:, graph.second], graph.borders[:, None]
        slope = _product(borders * (1 - 2 * b), self.ends[0])
        slope += _product(borders * (1 - 2 * a), self.ends[1])
        bend = borders * change[:, graph.first] * change[:, graph.second]
        outline = _product(slope * change, self.holds) - _product(2 * bend, self.holds_both)
        outline += (borders * (a != b)).sum(axis=2, keepdims=True)
        contents = (self.contents @ inside.T)[..., None]
        contents = contents + _product(self.contents[:, None] * change, self.holds)
        gaining, losing = np.split(self.scores(outline, contents), 2)
        return losing.sum(axis=0) - losing + gaining

    def scores(self, outline: Array, contents: Array) -> Array:
        """How good regions are, from the sums of ``borders`` round them and of their contents."""
        (length, _, gaps, sure), (rim, area), features = outline, contents[:2], contents[2:]
        rim = np.minimum(rim, self.perimeter - rim)
        # An outline could dodge a faint stretch of seam by running to the frame's edge for free.
        # So that costs a toll, though never more than its gaps: an unbroken outline dodged nothing.
        toll = np.minimum(0.2 * rim, gaps) + 1e-9
        balance = area * (1 - area) + 1e-9
        explained = features**2 / balance
        # The weights were chosen on a development set of composites.
        outline_is_seam = -3 * np.log(0.2 + (gaps + toll) / (length + toll))
        outline_is_seam += self.reward * sure
        is_enclosed = -0.45 * rim / self.perimeter
        is_no_speck = 0.7 * np.log(balance) - 0.013 / balance
        contrast = np.tensordot(self.weights, explained / (1.1 - explained), 1)
        return outline_is_seam + is_enclosed + is_no_speck + self.trust * np.log(0.3 + contrast)
