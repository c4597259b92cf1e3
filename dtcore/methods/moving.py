"""Segmentation in space and time at once (§IV-C): one set of regions for every frame."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count, as_video, check_choice
from dtcore.methods.moving_objects import object_labels


@dataclass(frozen=True)
class MovingSegmentation:
    """The result of :func:`segment_moving`."""

    labels: Array


def segment_moving(
    video: ArrayLike, n_regions: int = 2, *, method: str = "auto"
) -> MovingSegmentation:
    """Label every pixel of every frame: 0 is the background."""
    check_choice(method, "method", ("auto",))
    video = as_video(video, min_frames=8, varying=True)
    return MovingSegmentation(object_labels(video, as_count(n_regions, "n_regions", minimum=2)))
