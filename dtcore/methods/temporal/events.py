"""Segmenting a video in time (§IV-B)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_video, check_choice
from dtcore.methods.temporal.cuts import find_cuts, find_dissolves
from dtcore.methods.temporal.frame_summary import DownsampledVideo, summarise
from dtcore.methods.temporal.pace_splits import split_by_pace
from dtcore.methods.temporal.shot_distances import shot_distances
from dtcore.methods.temporal.switched_ar import identify_switched_ar, samples_needed

METHODS = ("auto", "gpca")
ODDS_PER_DISTANCE = 13  # turns a distance between shots into the log odds of two scenes
SURE = 4  # log odds past which a group is parted by looks without a thought for its pace
STEADY = 0.15  # doublings; a pace that keeps within this is parted only to make up a given number
MOST_GPCA_EVENTS = 6  # tried when their number is not given


@dataclass(frozen=True)
class Events:
    """``labels`` is ``(T,)``: the event of each frame, numbered from 0 as they first appear."""

    labels: Array

    @property
    def n_events(self) -> int:
        """The number of distinct labels. An event that comes back counts once."""
        return int(self.labels.max()) + 1

    @property
    def segments(self) -> list[tuple[int, int, int]]:
        """``(start, stop, label)`` for each run of one label; ``stop`` is the frame after it."""
        edges = [0, *(np.flatnonzero(np.diff(self.labels)) + 1).tolist(), len(self.labels)]
        return [(a, b, int(self.labels[a])) for a, b in zip(edges, edges[1:], strict=False)]


def segment_events(
    video: ArrayLike, n_events: int | None = None, *, method: str = "auto", order: int = 2
) -> Events:
    """Label each frame with its event: a scene moving in one way.

    Parameters
    ----------
    video
        ``(T, H, W)`` or ``(T, H, W, 3)``.
    n_events
        The number of distinct labels, not of cuts. ``None`` estimates it.
    method
        ``"auto"`` finds cuts and dissolves, gives shots of one scene one label, and parts a
        scene that changes speed. It is not in the paper. ``"gpca"`` is the paper's: a switched
        autoregression on three principal components, here refined by `identify_switched_ar`.
        It may leave some of its ``n_events`` models unused.
    order
        The order of the autoregressions of ``"gpca"``.
    """
    check_choice(method, "method", METHODS)
    n_events = None if n_events is None else as_count(n_events, "n_events")
    order = as_count(order, "order")
    video = as_video(video, varying=method == "gpca" or n_events not in (None, 1))
    if n_events and n_events > len(video):
        raise ValueError(f"n_events is {n_events}, but the video has only {len(video)} frames")
    labels = _by_gpca(video, n_events, order) if method == "gpca" else _by_scenes(video, n_events)
    _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
    return Events(np.argsort(np.argsort(first))[labels])


def _by_gpca(video: Array, n_events: int | None, order: int) -> Array:
    from dtcore.methods.pca import principal_components

    states = principal_components(video, 3).states
    channels = states.shape[1]
    if channels == 0:
        raise ValueError("the video's changes are too small to square; scale it up")
    counts = [n_events] if n_events else range(1, MOST_GPCA_EVENTS + 1)
    counts = [n for n in counts if samples_needed(order, n, channels) <= len(video)] or counts[:1]
    # Removing the mean frame leaves each event at a level of its own, hence the offsets.
    fits = [identify_switched_ar(states, order, n, offsets=True) for n in counts]
    # The Bayesian information criterion, with errors of a thousandth counted as none.
    criteria = [
        states.size * np.log(fit.error + 1e-3 * states.std())
        + np.count_nonzero(np.diff(fit.labels)) * np.log(len(video))
        + n * (order + channels) * np.log(states.size) / 2
        for n, fit in zip(counts, fits, strict=True)
    ]
    return fits[np.argmin(criteria)].labels


@serial_blas()
def _by_scenes(video: Array, n_events: int | None) -> Array:
    """Start from one event, and keep making the split that has the best odds."""
    splitter = Splitter(DownsampledVideo(video), least_range=0 if n_events else STEADY)
    groups = [np.arange(len(video))]
    splits = [splitter.best_split(groups[0])]
    while True:
        best = int(np.argmax([odds for _, odds in splits]))
        frames, (second, odds) = groups[best], splits[best]
        if len(groups) == n_events or (n_events is None and odds <= 0):
            break
        groups[best : best + 1] = parts = [frames[~second], frames[second]]
        splits[best : best + 1] = map(splitter.best_split, parts)
    # The first split by pace may have cut off only one of two stretches at the same speed.
    if odds > 0:
        finer = [*groups[:best], frames[~second], frames[second], *groups[best + 1 :]]
        groups = splitter.rejoined(finer, odds) or groups
    labels = np.empty(len(video), int)
    for label, frames in enumerate(groups):
        labels[frames] = label
    return labels


class Splitter:
    """The shots of a video, and the ways to part a group of its frames in two."""

    def __init__(self, video: DownsampledVideo, least_range: float = 0) -> None:
        self.summary, self.least_range = summarise(video), least_range
        thumbnails, times = self.summary.thumbnails, np.arange(len(video))
        cuts = find_cuts(video, thumbnails)
        middles, blended = find_dissolves(video, thumbnails, cuts)
        starts = np.union1d(cuts, middles)
        self.shot_of = np.searchsorted(starts, times, side="right")
        shots = [shot[~blended[shot]] for shot in np.split(times, starts)]
        self.distances = shot_distances(video, thumbnails, shots)
        # The pace of a frame is measured from two frames on either side.
        self.measured = np.zeros(len(video), bool)
        self.measured[np.concatenate([shot[2:-2] for shot in shots])] = True

    def best_split(self, frames: Array) -> tuple[Array, float]:
        """A mask of one part of ``frames``, and the log odds that it is an event of its own."""
        # Halving is the last resort, for when more events are asked for than can be found.
        splits = [(frames >= frames[len(frames) // 2], -100 - 1 / len(frames))]
        splits += self._by_looks(frames)
        if splits[-1][1] < SURE:
            splits += self._by_pace(frames)
        return max(splits, key=lambda split: split[1])

    def rejoined(self, groups: list[Array], limit: float) -> list[Array] | None:
        """After joining the likest pair that shares a shot, if its odds are under ``limit``."""
        shots, best = [set(self.shot_of[frames].tolist()) for frames in groups], None
        for i, j in combinations(range(len(groups)), 2):
            if shots[i] & shots[j]:
                both = np.union1d(groups[i], groups[j])
                if (odds := self.best_split(both)[1]) < limit:
                    limit, best = odds, [both, *groups[:i], *groups[i + 1 : j], *groups[j + 1 :]]
        return best

    def _by_looks(self, frames: Array) -> list[tuple[Array, float]]:
        shots, shot_of = np.unique(self.shot_of[frames], return_inverse=True)
        if len(shots) == 1:
            return []
        from scipy.cluster.hierarchy import linkage, to_tree  # slow to import

        between = self.distances[np.ix_(shots, shots)][np.triu_indices(len(shots), 1)]
        root = to_tree(linkage(between, "average"))
        return [(np.isin(shot_of, root.left.pre_order()), ODDS_PER_DISTANCE * (root.dist - 1))]

    def _by_pace(self, frames: Array) -> list[tuple[Array, float]]:
        times = frames[self.measured[frames]]
        split = split_by_pace(self.summary, times, self.least_range)
        if split is None:
            return []
        fast, odds = split
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, frames)
        return [(fast[nearest], odds)]
