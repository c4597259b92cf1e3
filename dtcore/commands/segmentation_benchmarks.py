"""The segmentation benchmarks of `evaluate`: their clips, their scores and their baselines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import dtcore as dt
from dtcore import data, methods
from dtcore.data.datasets.crossings import FOREGROUND
from dtcore.data.datasets.outlines import OUTLINES
from dtcore.methods.checks import Array, as_real
from dtcore.methods.spatial.level_sets import starting_circles

Case = tuple[str, Array, Array, data.Origin]  # a name, a clip, its true labels and its origin


@dataclass(frozen=True)
class Benchmark:
    """``cases`` takes a source of data. Each of ``methods`` takes a clip, and gives its labels."""

    cases: Callable[[str], Iterator[Case]]
    measure: str
    score: Callable[[Array, Array], float]
    methods: dict[str, Callable[[Array], Any]]


def _regions(source: str) -> Iterator[Case]:
    for name in ("canal", *OUTLINES):
        clip, mask = data.outlined_clip(name, source)
        yield name, clip.video, mask, clip.origin


def _circle(video: Array) -> Array:
    return starting_circles(video.shape[1:])


def _moving(source: str) -> Iterator[Case]:
    for seed, name in enumerate(FOREGROUND):
        clip, masks = data.foreground_clip(name, source, seed=seed)
        yield name, clip.video, masks, clip.origin


def _every_pixel(video: Array) -> Array:
    return np.ones(video.shape, bool)


def _tracks(load: Callable[[str], Any], source: str) -> Iterator[Case]:
    found = load(source)
    for number, (track, labels) in enumerate(zip(found.tracks, found.labels), 1):
        yield f"track {number}", track, labels, found.origin


def _equal_parts(track: Array) -> Array:
    return np.arange(len(track)) // 50


ON_TRACKS: dict[str, Any] = {"a change every 50 steps": _equal_parts, "default": dt.segment_events}
BENCHMARKS = {
    "regions": Benchmark(
        _regions,
        "matched IoU",
        methods.matched_iou,
        {"a circle": _circle, "default": dt.segment_regions},
    ),
    "moving": Benchmark(
        _moving,
        "F-measure",
        methods.f_measure,
        {"every pixel": _every_pixel, "default": dt.segment_moving},
    ),
    "exercises": Benchmark(
        partial(_tracks, data.load_exercises), "accuracy", methods.matched_accuracy, ON_TRACKS
    ),
    "bees": Benchmark(
        partial(_tracks, data.load_bees), "F1 of changes", methods.change_f1, ON_TRACKS
    ),
}


def labels_from(name: str, function: Callable[[Array], Any], clip: Array, truth: Array) -> Array:
    """What a method makes of a copy of the clip: an array, or the ``labels`` of a result."""
    result = function(clip.copy())
    labels = as_real(getattr(result, "labels", result), f"the result of {name}")
    if labels.shape != truth.shape or (labels % 1).any():
        raise ValueError(
            f"for a clip of shape {clip.shape}, {name} must return whole-number labels of shape "
            f"{truth.shape}, got {labels.dtype} of shape {labels.shape}"
        )
    return labels.astype(int)
