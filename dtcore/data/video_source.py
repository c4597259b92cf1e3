"""What every kind of video file has in common: its facts, and the view of it that is asked for."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.frames import to_gray

DEFAULT_FPS = 25.0


@dataclass(frozen=True, eq=False)
class VideoInfo:
    """The facts of a video file.

    Attributes
    ----------
    fps : float
        Frames per second: the average if it varies, without the pauses of an animation; 25 if
        the format records none.
    size : (int, int)
        Height and width, after any rotation, and after making pixels square.
    n_frames : int
        Its length.
    gray : bool
        Whether it is stored as grey.
    dtype
        The dtype that `read_video` gives.
    times : (T,) array
        When each frame is shown, in seconds from the first.
    pixel_aspect : float
        The width over the height of the pixels that `read_video` gives. It is from 0.9 to 1.1,
        since only those are left as they are stored.

    Examples
    --------
    >>> dt.write_video("grey.mp4", np.full((10, 32, 48), 128, np.uint8), fps=20)
    >>> dt.video_info("grey.mp4").size
    (32, 48)
    """

    fps: float
    size: tuple[int, int]
    n_frames: int
    gray: bool
    dtype: np.dtype[Any]
    times: Array = field(repr=False)
    pixel_aspect: float = 1


@dataclass(frozen=True)
class View:
    """The frames ``start`` to ``stop``, cropped and then resized."""

    start: int
    stop: int
    size: tuple[int, int]
    gray: bool
    crop: tuple[int, int, int, int] | None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array that holds all its frames."""
        return (self.stop - self.start, *self.size, *(() if self.gray else (3,)))

    def apply(self, frame: Array) -> Array:
        """One upright frame as this view sees it, in the same dtype."""
        dtype = frame.dtype
        if self.crop:
            top, left, height, width = self.crop
            frame = frame[top : top + height, left : left + width]
        if self.gray:
            frame = to_gray(frame[None])[0]
        if frame.shape[:2] != self.size:
            frame = _resized(frame, self.size)
        if frame.dtype != dtype and dtype.kind != "f":
            frame = np.rint(frame)
        return frame.astype(dtype, copy=False)


def _resized(frame: Array, size: tuple[int, int]) -> Array:
    from PIL import Image

    if frame.ndim == 3 and frame.dtype != np.uint8:
        return np.dstack([_resized(frame[..., channel], size) for channel in range(3)])
    if not np.can_cast(frame.dtype, np.float32):
        # Pillow works in single precision, which would lose a large offset, or overflow.
        finite = frame[np.isfinite(frame)].astype(float)
        low, span = (finite.min(), np.ptp(finite) or 1) if finite.size else (0, 1)
        return low + span * _resized(((frame - low) / span).astype(np.float32), size).astype(float)
    image = Image.fromarray(frame if frame.dtype == np.uint8 else frame.astype(np.float32))
    return np.asarray(image.resize(size[::-1], Image.Resampling.BILINEAR))
