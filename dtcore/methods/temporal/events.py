"""Segmenting a video or a track in time (§IV-B)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_real, as_video, check_choice
from dtcore.methods.models.hankel import as_track
from dtcore.methods.temporal.cuts import find_cuts, find_dissolves, find_freezes
from dtcore.methods.temporal.frame_summary import DownsampledVideo, summarise
from dtcore.methods.temporal.gpca import lines
from dtcore.methods.temporal.hmm import first_seen
from dtcore.methods.temporal.pace_changes import split_by_pace
from dtcore.methods.temporal.shot_distances import shot_distances
from dtcore.methods.temporal.switched_ar import identify_switched_ar, samples_needed

METHODS = ("auto", "gpca", "ar")
ODDS_PER_DISTANCE = 13  # turns a distance between shots into the log odds of two scenes
SURE = 4  # log odds past which a group is parted by looks without a thought for its pace
EDITED = 5  # log odds that a change of speed gains where the scene has had one already
FREEZE = 20  # log odds that frozen frames are another event than moving ones
LINE_PRICE = 0.002  # the mean squared sine of the frames' angles that one more line must save
MOST_LINES = 20  # polynomials of higher degree are lost in rounding
MOST_GPCA_EVENTS = 6  # tried when their number is not given


@dataclass(frozen=True)
class Events:
    """``labels`` is ``(T,)``: the event of each frame, numbered from 0 as they first appear.

    Examples
    --------
    >>> dt.Events(np.array([0, 0, 1, 0])).segments
    [(0, 2, 0), (2, 3, 1), (3, 4, 0)]
    """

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
    video: ArrayLike, n_events: int | None = None, *, method: str = "auto", order: int | None = None
) -> Events:
    """Label each frame with its event: a scene, or a body, moving in one way.

    Parameters
    ----------
    video
        ``(T, H, W)`` or ``(T, H, W, 3)``; or a track, ``(T, p)`` or ``(T,)``.
    n_events
        The number of distinct labels, not of cuts. ``None`` estimates it.
    method
        ``"auto"`` finds cuts and dissolves, gives shots of one scene one label, and parts a
        scene that changes speed. On a track it is `fit_switching`. The other two work on three
        principal components. ``"gpca"`` made the paper's Fig. 9: it takes each frame as a point,
        and each event as a line. ``"ar"`` is what the paper's text describes: a switched
        autoregression, here refined by `identify_switched_ar`. Only ``"auto"`` is sure to
        use all ``n_events`` labels.
    order
        The order of the autoregressions: by default 2 for ``"ar"``, and chosen for ``"auto"``.

    Returns
    -------
    Events
        The label of each frame, and the runs of one label.

    Examples
    --------
    >>> first, second = np.random.default_rng(0).random((2, 24, 32))
    >>> dt.segment_events([first] * 10 + [second] * 15 + [first] * 5).segments
    [(0, 10, 0), (10, 25, 1), (25, 30, 0)]
    """
    check_choice(method, "method", METHODS)
    n_events = None if n_events is None else as_count(n_events, "n_events")
    order = None if order is None else as_count(order, "order")
    data = as_real(video, "the video or track")
    if is_track := data.ndim in (1, 2):
        data = as_track(data, min_samples=3)
    else:
        data = as_video(data, varying=method != "auto" or n_events not in (None, 1))
    if n_events and n_events > len(data):
        raise ValueError(f"n_events is {n_events}, but there are only {len(data)} frames")
    if method == "gpca":
        labels = _by_lines(_components(data, center=False), n_events)
    elif method == "ar":
        labels = _by_autoregression(_components(data, center=True), n_events, order or 2)
    elif is_track:
        from dtcore.methods.temporal.switching import fit_switching  # SciPy is slow to import

        labels = fit_switching(data, n_events, order=order).labels
        while len(used := np.unique(labels)) < (n_events or 1):  # as for a video, halve the longest
            longest = np.flatnonzero(labels == np.bincount(labels).argmax())
            labels[longest[len(longest) // 2 :]] = np.setdiff1d(range(len(used) + 1), used)[0]
    else:
        labels = _by_scenes(data, n_events)
    return Events(np.argsort(first_seen(labels, labels.max() + 1))[labels])


def _components(data: Array, center: bool) -> Array:
    from dtcore.methods.pca import principal_components

    states = principal_components(data, 3, center).states
    if states.shape[1] == 0:
        raise ValueError("the data's changes are too small to square; scale it up")
    return states


def _by_lines(states: Array, n_events: int | None) -> Array:
    if n_events and n_events > MOST_LINES:
        raise ValueError(f'"gpca" can find at most {MOST_LINES} events, but n_events is {n_events}')
    counts = [n_events] if n_events else range(1, MOST_GPCA_EVENTS + 1)
    units = states / (np.linalg.norm(states, axis=1, keepdims=True) + np.finfo(float).tiny)
    sines = [1 - (units @ lines(states, n).T) ** 2 for n in counts]
    return min(sines, key=lambda s: s.min(axis=1).mean() + LINE_PRICE * s.shape[1]).argmin(axis=1)


def _by_autoregression(states: Array, n_events: int | None, order: int) -> Array:
    length, channels = states.shape
    counts = [n_events] if n_events else range(1, MOST_GPCA_EVENTS + 1)
    counts = [n for n in counts if samples_needed(order, n, channels) <= length] or counts[:1]
    # Removing the mean frame leaves each event at a level of its own, hence the offsets.
    fits = [identify_switched_ar(states, order, n, offsets=True) for n in counts]
    # The Bayesian information criterion, with errors of a thousandth counted as none.
    criteria = [
        states.size * np.log(fit.error + 1e-3 * states.std())
        + np.count_nonzero(np.diff(fit.labels)) * np.log(length)
        + n * (order + channels) * np.log(states.size) / 2
        for n, fit in zip(counts, fits, strict=True)
    ]
    return fits[np.argmin(criteria)].labels


@serial_blas()
def _by_scenes(video: Array, n_events: int | None) -> Array:
    """Start from one event, and keep making the split that has the best odds."""
    splitter = Splitter(DownsampledVideo(video))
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

    def __init__(self, video: DownsampledVideo) -> None:
        self.summary = summarise(video)
        thumbnails, times = self.summary.thumbnails, np.arange(len(video))
        cuts = find_cuts(video, thumbnails)
        middles, blended = find_dissolves(video, thumbnails, cuts)
        starts = np.union1d(cuts, middles)
        self.shot_of = np.searchsorted(starts, times, side="right")
        shots = [shot[~blended[shot]] for shot in np.split(times, starts)]
        self.distances = shot_distances(video, thumbnails, shots)
        self.frozen = find_freezes(thumbnails)
        # The pace of a frame is measured from two frames on either side.
        self.measured = np.zeros(len(video), bool)
        self.measured[np.concatenate([shot[2:-2] for shot in shots])] = True
        self.measured &= np.convolve(self.frozen, np.ones(5))[2:-2] == 0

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
        # Order the shots by their first principal coordinate; cut where the sides differ most.
        between = self.distances[np.ix_(shots, shots)]
        centred = between - between.mean(axis=0) - between.mean(axis=1)[:, None] + between.mean()
        rank = np.linalg.eigh(centred)[1][:, 0].argsort().argsort()
        sides = rank >= np.arange(1, len(shots))[:, None]
        apart = np.vecdot(sides @ between, ~sides) / (sides.sum(axis=1) * (~sides).sum(axis=1))
        return [(sides[apart.argmax(), shot_of], ODDS_PER_DISTANCE * (apart.max() - 1))]

    def _by_pace(self, frames: Array) -> list[tuple[Array, float]]:
        if 0 < self.frozen[frames].sum() < len(frames):
            return [(self.frozen[frames], FREEZE)]
        times = frames[self.measured[frames]]
        split = split_by_pace(self.summary, times)
        if split is None:
            return []
        fast, odds = split
        if np.isin(self.shot_of, self.shot_of[frames])[~self.frozen].sum() > len(frames):
            odds += EDITED
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, frames)
        return [(fast[nearest], odds)]
