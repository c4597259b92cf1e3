"""Writing a video as mp4 or GIF, a frame at a time."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from dtcore.atomic import FilePath, atomic_path
from dtcore.data.video.palettes import with_palettes
from dtcore.methods.checks import Array, as_video

FORMATS = {".mp4": "mp4", ".mov": "mov", ".gif": "gif"}
BT601 = 6  # FFmpeg's number for the colour matrix; untagged, players guess one from the size
LONGEST_SIDE = 16384  # of H.264
FASTEST_GIF = 50  # browsers slow down anything faster


def video_format(path: FilePath) -> str:
    """The container that the ending of ``path`` asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise ValueError(f"cannot write {path}: the name must end in {', '.join(FORMATS)}")
    return FORMATS[suffix]


def white_level(video: Array) -> float | None:
    """The value of white: the top of an 8- or 16-bit dtype, or else 1 or 255 if the values fit."""
    if video.dtype.kind == "u" and video.itemsize <= 2:
        return float(np.iinfo(video.dtype).max)
    # A reconstruction overshoots its range a little.
    for white in (1.0, 255.0):
        if -white / 2 <= video.min() and video.max() <= 2 * white:
            return white
    return None


def to_bytes(frames: Array, white: float) -> Array:
    """``frames`` as ``uint8``, with ``white`` at 255."""
    if frames.dtype == np.uint8 and white == 255:
        return frames
    return np.rint(frames.clip(0, white) / white * 255).astype(np.uint8)


def viewable(video: Array, like: Array | None = None) -> Array:
    """Any video as ``uint8``, stretched if its range is unusual; or as ``like`` would be."""
    reference = video if like is None else like
    white = white_level(reference)
    # A 12-bit camera fills a sixteenth of uint16, and would show as black.
    if white and (reference.dtype == np.uint8 or reference.max() > white / 16):
        return to_bytes(video, white)
    low = float(reference.min())
    return to_bytes(video - np.float64(low), float(reference.max()) - low or 1)


def write_video(
    path: FilePath,
    video: Array | Iterable[Array],
    *,
    fps: float = 25,
    white: float | None = None,
    crf: int = 18,
) -> None:
    """Write a video as 8-bit H.264 (``.mp4``, ``.mov``) or as a GIF, whole or not at all.

    Frames are never resized, nor is their contrast stretched. H.264 needs even sides, so an odd
    one is padded by repeating the last row or column.

    Parameters
    ----------
    path
        The file to write.
    video
        ``(T, H, W)`` or ``(T, H, W, 3)``; or an iterator of frames, written in constant memory.
    fps
        Frames per second. A GIF shows at most 50.
    white
        The value shown as white. By default 255 for ``uint8`` and 65535 for ``uint16``; other
        types must lie in about 0-1 or 0-255. An iterator of such frames needs it given.
    crf
        H.264 compression, from 0 to 51. Raising it gives a smaller, coarser file.
    """
    kind = video_format(path)
    if not 0.01 <= fps <= 10_000:
        raise ValueError(f"fps must be from 0.01 to 10000, got {fps!r}")
    if white is not None and not 0 < white < np.inf:
        raise ValueError(f"white must be a positive number, got {white!r}")
    if not 0 <= crf <= 51:
        raise ValueError(f"crf must be from 0 to 51, got {crf!r}")
    frames = _byte_frames(video, white)
    first = next(frames, None)
    if first is None:
        raise ValueError("the video is empty: it has no frames")
    if max(first.shape[:2]) > LONGEST_SIDE:
        raise ValueError(f"frames are {first.shape[:2]}; a side may be at most {LONGEST_SIDE}")
    rate = Fraction(float(fps)).limit_denominator(1001)
    with atomic_path(path) as scratch:
        try:
            options = {} if kind == "gif" else {"movflags": "+faststart"}
            with av.open(str(scratch), "w", format=kind, options=options) as container:
                if kind == "gif":
                    _encode_gif(container, first, frames, min(rate, Fraction(FASTEST_GIF)))
                else:
                    _encode_h264(container, first, frames, rate, crf)
        except av.FFmpegError as error:
            raise OSError(f"cannot write {path}: {error.strerror}") from error


def _byte_frames(video: Array | Iterable[Array], white: float | None) -> Iterator[Array]:
    if not isinstance(video, Iterator):
        video = as_video(video)  # type: ignore[arg-type]
        white = white or white_level(video)
        if white is None:
            raise ValueError(
                f"the video's values run from {video.min():.3g} to {video.max():.3g}, which is "
                "neither 0-1 nor 0-255; scale them, or give the value of white as white="
            )
    shape = None
    for index, frame in enumerate(video):
        frame = as_video(np.asarray(frame)[None])[0]
        shape = shape or frame.shape
        if frame.shape != shape:
            raise ValueError(f"frames of mixed size: {shape}, then {frame.shape} at frame {index}")
        if white is None and frame.dtype not in (np.uint8, np.uint16, bool):
            raise ValueError(f"an iterator of {frame.dtype} frames needs white=, such as 1 or 255")
        yield to_bytes(frame, white or white_level(frame) or 1)


def _picture(frame: Array) -> av.VideoFrame:
    layout = "gray" if frame.ndim == 2 else "rgb24"
    picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format=layout)
    picture.colorspace = BT601
    return picture


def _encode_h264(
    container: Any, first: Array, rest: Iterator[Array], rate: Fraction, crf: int
) -> None:
    padding = [(0, side % 2) for side in first.shape[:2]] + [(0, 0)] * (first.ndim - 2)
    stream = container.add_stream("libx264", rate, {"crf": str(crf), "preset": "veryfast"})
    stream.height, stream.width = (side + side % 2 for side in first.shape[:2])
    stream.pix_fmt, stream.colorspace, stream.color_range = "yuv420p", BT601, 1
    stream.thread_type = "FRAME"
    converter = VideoReformatter()
    for index, frame in enumerate(chain([first], rest)):
        if frame.shape[:2] != (stream.height, stream.width):
            frame = np.pad(frame, padding, mode="edge")
        picture = converter.reformat(
            _picture(frame),
            format="yuv420p",
            src_color_range="JPEG",
            dst_color_range="MPEG",
            threads=1,
        )
        picture.pts = index
        container.mux(stream.encode(picture))
    container.mux(stream.encode())


def _encode_gif(container: Any, first: Array, rest: Iterator[Array], rate: Fraction) -> None:
    stream = container.add_stream("gif", rate, {"gifflags": "0", "global_palette": "0"})
    stream.height, stream.width = first.shape[:2]
    stream.pix_fmt = "pal8"
    palette = np.full((256, 4), 255, np.uint8)  # alpha, red, green, blue
    for index, (indices, colours) in enumerate(with_palettes(chain([first], rest))):
        palette[: len(colours), 1:] = colours
        planes: Any = (np.array(indices, order="C"), palette.copy())
        picture = av.VideoFrame.from_ndarray(planes, format="pal8")
        picture.pts = index
        container.mux(stream.encode(picture))
    container.mux(stream.encode())
