"""Writing a video as mp4 or GIF, a frame at a time."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from dtcore.atomic import FilePath, atomic_path
from dtcore.methods.checks import Array, as_video

FORMATS = {".mp4": "mp4", ".mov": "mov", ".gif": "gif"}
BT601 = 6  # FFmpeg's number for the colour matrix; untagged, players guess one from the size
LONGEST_SIDE = 16384  # of H.264
WHITES = {"bool": 1, "uint8": 255, "uint16": 65535}
TOP_OF_14_BITS = 2**14 - 1  # cameras store 10 to 14 bits in uint16, and leave it nearly black
FASTEST_GIF = 50  # browsers slow down anything faster


def video_format(path: FilePath) -> str:
    """The container that the ending of ``path`` asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise ValueError(f"cannot write {path}: the name must end in {', '.join(FORMATS)}")
    return FORMATS[suffix]


def white_level(video: Array) -> float | None:
    """The value of white, unless the video would look wrong with each of 1, 255 and 65535."""
    if video.dtype.name in ("bool", "uint8"):
        return WHITES[video.dtype.name]
    brightest = float(video.max())
    if video.dtype.name == "uint16":
        return None if 0 < brightest <= TOP_OF_14_BITS else WHITES["uint16"]
    step = 1 + min(video.shape[1:3]) // 64  # a sample of the pixels is enough
    sample = video[:, ::step, ::step]
    mean_frame = sample.mean(axis=0, dtype=float)
    if mean_frame.mean() < np.abs(sample).mean(dtype=float) / 3:  # the values lie about zero
        return None
    for white in (1, 255):
        # A synthesis overshoots far, but only now and then: its mean frame stays in range.
        outside = np.abs(mean_frame / white - 0.5) > 0.6
        if outside.mean() <= 0.05 and (white / 8 < brightest <= white * 8 or brightest == 0):
            return white
    return None


def _no_white(low: float, high: float, dtype: np.dtype[Any]) -> ValueError:
    return ValueError(
        f"the video's {dtype} values run from {low:.5g} to {high:.5g}, so it is not clear what is "
        "black and what is white. Scale them to 0-1, or give white=, such as 4095 for 12 bits"
    )


def to_bytes(frames: Array, white: float) -> Array:
    """``frames`` as ``uint8``, with ``white`` at 255."""
    if frames.dtype == np.uint8 and white == 255:
        return frames
    return np.rint(frames.clip(0, white) / white * 255).astype(np.uint8)


def viewable(video: Array) -> Array:
    """Any video as ``uint8``, with its contrast stretched if it has no `white_level`."""
    if white := white_level(video):
        if video.dtype == np.uint8:
            return video
        frames = (to_bytes(frame, white) for frame in video)
    else:
        low = np.float64(video.min())
        span = float(video.max() - low) or 1
        frames = (to_bytes(frame - low, span) for frame in video)
    # A frame at a time, since a whole video in floats may not fit in memory.
    return np.fromiter(frames, (np.uint8, video.shape[1:]), len(video))


def write_video(
    path: FilePath,
    video: Array | Iterable[Array],
    *,
    fps: float = 25,
    white: float | None = None,
    crf: int = 18,
    pixel_aspect: float = 1,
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
        The value shown as white; 0 is black. By default 255 for ``uint8``, 65535 for ``uint16``,
        and 1 or 255 for other types. A video that would then be nearly black, or much clipped,
        is refused. An iterator of those other types needs it given.
    crf
        H.264 compression, from 0 to 51. Raising it gives a smaller, coarser file.
    pixel_aspect
        The width over the height of a pixel, as `video_info` gives it. A GIF ignores it.

    Examples
    --------
    >>> dt.write_video("noise.gif", np.random.default_rng(0).random((5, 16, 16)), fps=10)
    """
    kind = video_format(path)
    if not 0.01 <= fps <= 10_000:
        raise ValueError(f"fps must be from 0.01 to 10000, got {fps!r}")
    if white is not None and not 0 < white < np.inf:
        raise ValueError(f"white must be a positive number, got {white!r}")
    if not 0 <= crf <= 51:
        raise ValueError(f"crf must be from 0 to 51, got {crf!r}")
    if not 0.1 <= pixel_aspect <= 10:
        raise ValueError(f"pixel_aspect must be from 0.1 to 10, got {pixel_aspect!r}")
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
            with av.open(scratch, "w", format=kind, options=options) as container:
                if kind == "gif":
                    _encode_gif(container, first, frames, min(rate, Fraction(FASTEST_GIF)))
                else:
                    _encode_h264(container, first, frames, rate, crf, pixel_aspect)
        except av.FFmpegError as error:
            raise OSError(f"cannot write {path}: {error.strerror}") from error


def _byte_frames(video: Array | Iterable[Array], white: float | None) -> Iterator[Array]:
    if not isinstance(video, Iterator):
        video = as_video(video)  # type: ignore[arg-type]
        white = white or white_level(video)
        if white is None:
            raise _no_white(video.min(), video.max(), video.dtype)
    shape, brightest = None, 0
    for index, frame in enumerate(video):
        frame = as_video(np.asarray(frame)[None])[0]
        shape = shape or frame.shape
        if frame.shape != shape:
            raise ValueError(f"frames of mixed size: {shape}, then {frame.shape} at frame {index}")
        if white is None and frame.dtype.name not in WHITES:
            raise ValueError(f"an iterator of {frame.dtype} frames needs white=, such as 1 or 255")
        if white is None and frame.dtype.name == "uint16":
            brightest = max(brightest, int(frame.max()))
        yield to_bytes(frame, white or WHITES[frame.dtype.name])
    if 0 < brightest <= TOP_OF_14_BITS:  # known only now, since a video may fade in
        raise _no_white(0, brightest, np.dtype(np.uint16))


def _picture(frame: Array) -> av.VideoFrame:
    layout = "gray" if frame.ndim == 2 else "rgb24"
    picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format=layout)
    picture.colorspace = BT601
    return picture


def _encode_h264(
    container: Any, first: Array, rest: Iterator[Array], rate: Fraction, crf: int, aspect: float
) -> None:
    padding = [(0, side % 2) for side in first.shape[:2]] + [(0, 0)] * (first.ndim - 2)
    stream = container.add_stream("libx264", rate, {"crf": str(crf), "preset": "veryfast"})
    encoder = stream.cctx
    encoder.height, encoder.width = (side + side % 2 for side in first.shape[:2])
    encoder.pix_fmt, encoder.colorspace, encoder.color_range = "yuv420p", BT601, 1
    encoder.sample_aspect_ratio = Fraction(float(aspect)).limit_denominator(1001)
    encoder.thread_type = "FRAME"
    converter = VideoReformatter()
    for index, frame in enumerate(chain([first], rest)):
        if frame.shape[:2] != (encoder.height, encoder.width):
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
    stream.cctx.height, stream.cctx.width = first.shape[:2]
    stream.cctx.pix_fmt = "pal8"
    # Pillow chooses each frame's colours. It could write the file too, but holds every frame.
    for index, frame in enumerate(chain([first], rest)):
        image = Image.fromarray(frame).quantize(method=Image.Quantize.MEDIANCUT)
        colours = np.reshape(image.getpalette() or [], (-1, 3))
        palette = np.full((256, 4), 255, np.uint8)  # alpha, red, green, blue
        palette[: len(colours), 1:] = colours
        planes: Any = (np.array(image), palette)
        picture = av.VideoFrame.from_ndarray(planes, format="pal8")
        picture.pts = index
        container.mux(stream.encode(picture))
    container.mux(stream.encode())
