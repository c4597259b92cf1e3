"""Videos in which one texture or object travels over another, with exact masks."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.data.composites import blob_mask, standardise
from dtcore.data.datasets.clips import Clip, Origin, load_clip
from dtcore.data.datasets.registry import fetch, use_real
from dtcore.data.video_reading import read_video, video_info
from dtcore.methods.checks import Array, as_video

Point = tuple[float, float]


def crossing(
    background: ArrayLike,
    foreground: ArrayLike,
    *,
    start: Point = (0.4, -0.3),
    end: Point = (0.6, 0.8),
    radius: float = 0.2,
    carried: bool = True,
    equalise: bool = False,
    seed: int | None = 0,
) -> tuple[Array, Array]:
    """A float32 video of a patch of ``foreground`` crossing ``background``, and its masks.

    The two videos have one shape; repeat a single frame to make a rigid object. The patch goes
    straight from ``start`` to ``end``, each a (row, column) in fractions of the frame, possibly
    outside it. ``radius`` is a fraction of the shorter side, and ``seed`` picks the outline.
    A ``carried`` patch takes its texture along; otherwise it is a moving hole through which
    ``foreground`` is seen. ``equalise`` first gives both videos one mean and variance.
    """
    background, foreground = as_video(background), as_video(foreground)
    if background.shape != foreground.shape:
        raise ValueError(
            f"the background has shape {background.shape} and the foreground "
            f"{foreground.shape}; they must have one shape"
        )
    if equalise:
        background, foreground = standardise(background), standardise(foreground)
    video, size = background.astype(np.float32), background.shape[1:3]
    masks = np.empty(video.shape[:3], bool)
    for time, centre in enumerate(np.rint(np.linspace(start, end, len(video)) * size)):
        masks[time] = mask = blob_mask(size, centre=tuple(centre / size), radius=radius, seed=seed)
        shift = (centre - np.floor_divide(size, 2)).astype(int) * carried
        video[time, mask] = np.roll(foreground[time], shift, axis=(0, 1))[mask]
    return video, masks


def boat_clip(source: str = "auto", *, seed: int = 0) -> tuple[Clip, Array]:
    """The real boat at 120 x 160 pixels, and its masks; or a bright patch on simulated water."""
    size = (120, 160)
    if use_real("video", source):
        path = fetch("video/boat.mp4")
        video, origin = read_video(path, size=size), Origin("real", "a boat crossing a lake")
        # The mask is stored as a lossy video.
        masks = read_video(fetch("video/boat-mask.mp4"), size=size, gray=True) > 128
        return Clip(video, video_info(path).fps, "boat", origin), masks
    water = load_clip("sea", "simulated", size=size, n_frames=90, seed=seed)
    video, masks = crossing(water.video, 255 - water.video[:1].repeat(90, axis=0), seed=seed)
    origin = Origin("simulated", "a bright patch crossing waves")
    return Clip(video.astype(np.uint8), water.fps, "patch", origin), masks
