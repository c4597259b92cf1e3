"""Videos stored as separate pictures: GIF, TIFF stacks, .npy arrays, and folders of frames."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import Any

import av
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from dtcore.data.video.frame_folders import frame_files
from dtcore.data.video.movie_files import NO_PROBING
from dtcore.data.video.stretches import MOST_DECODERS, Advance, fill_at_once
from dtcore.data.video_source import DEFAULT_FPS, Frames, VideoInfo, View
from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array

WHITE_IS_ZERO, PALETTE = 0, 3  # what the values in a TIFF page mean
SMALLEST_SHARED = 25_000  # pixels; threads on smaller pictures only wait for the interpreter
DAMAGE = (EOFError, IndexError, OSError, RuntimeError, TokenError, ValueError, struct.error)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise ValueError(f"{path} is damaged, or its pictures are too large ({error})") from error
    except DAMAGE as error:
        raise ValueError(f"{path} is truncated, or is not {kind} ({error})") from error


class Stack:
    """Pictures of one size, of which ``load(start, stop)`` yields any run.

    It is ``divisible`` if its pictures are compressed one by one, so that threads can share them.
    """

    def __init__(
        self,
        names: list[str],
        load: Callable[[int, int], Iterator[Array]],
        durations: list[float] | None = None,
        divisible: bool = False,
    ) -> None:
        self.names, self.load, self.divisible = names, load, divisible
        first = self._picture(next(load(0, 1)), 0)
        self.shape = first.shape
        ends = np.cumsum(durations) if durations else np.arange(1, len(names) + 1) / DEFAULT_FPS
        self.info = VideoInfo(
            fps=round(len(names) / float(ends[-1]), 6),
            size=(first.shape[0], first.shape[1]),
            n_frames=len(names),
            gray=first.ndim == 2,
            dtype=first.dtype.newbyteorder("="),
            times=np.r_[0, ends[:-1]],
        )

    def _picture(self, array: Array, index: int) -> Array:
        """Grey or RGB, without any alpha channel."""
        channels = array.shape[2] if array.ndim == 3 else 1
        if array.ndim not in (2, 3) or channels > 4 or array.dtype.kind not in "biuf":
            raise ValueError(
                f"{self.names[index]} is not a grey or colour picture: "
                f"it has shape {array.shape} and dtype {array.dtype}"
            )
        if array.ndim == 2:
            return array
        return array[..., :3] if channels >= 3 else array[..., 0]

    def frames(self, view: View, rough: bool = False) -> Frames:
        """The frames of a view. There is no rougher way to decode these."""
        for index, array in enumerate(self.load(view.start, view.stop), view.start):
            frame = self._picture(array, index)
            if frame.shape != self.shape or frame.dtype.name != self.info.dtype.name:
                raise ValueError(
                    f"frames of mixed size or type: {self.names[0]} is {self.shape} "
                    f"{self.info.dtype}, but {self.names[index]} is {frame.shape} {frame.dtype}"
                )
            yield view.apply(frame)

    def read_at_once(self, view: View, video: Array, advance: Advance) -> bool:
        """Fill ``video`` on several threads. False if it is better read in order."""
        with serial_blas() as cores:
            if cores == 1 or not self.divisible or prod(self.info.size) < SMALLEST_SHARED:
                return False
        edges = np.linspace(view.start, view.stop, min(cores, MOST_DECODERS) + 1).astype(int)
        runs = [range(start, stop) for start, stop in pairwise(edges) if start < stop]
        parts = [(run, self.frames(replace(view, start=run.start, stop=run.stop))) for run in runs]
        return fill_at_once(video, view.start, parts, len(parts), advance)


def _numbered(path: Path, count: int) -> list[str]:
    return [f"frame {index} of {path}" for index in range(count)]


def open_npy(path: Path) -> Stack:
    """An array saved by NumPy, with time first."""
    with _reading(path, "a NumPy array of numbers"):
        array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (3, 4) or array.size == 0:
        raise ValueError(f"{path} has shape {array.shape}; a video is (T, H, W) or (T, H, W, 3)")
    return Stack(_numbered(path, len(array)), lambda start, stop: iter(array[start:stop]))


def _is_gray(picture: Image.Image) -> bool:
    if picture.mode == "L":
        return True
    colours: Any = picture.convert("RGB").getcolors(256)  # None if there are more
    return colours is not None and all(min(rgb) == max(rgb) for _, rgb in colours)


def _gif_delays(path: Path) -> list[float]:
    """Seconds for each frame. Pillow must decode a frame to tell; FFmpeg need not."""
    options = {**NO_PROBING, "min_delay": "1"}
    with av.open(str(path.resolve()), format="gif", options=options) as container:
        packets: Any = container.demux()
        return [float(packet.duration * packet.time_base) for packet in packets if packet.size]


def _survey(path: Path, animation: Any) -> tuple[list[float], bool]:
    """Each frame's delay in seconds, or 0, and whether all are grey; in one pass at most."""
    frames = ImageSequence.Iterator(animation)
    if animation.format == "GIF" and len(delays := _gif_delays(path)) == animation.n_frames:
        return delays, all(map(_is_gray, frames))
    delays, gray = [], True
    for frame in frames:
        frame.load()
        delays.append((frame.info.get("duration") or 0) / 1000)
        gray = gray and _is_gray(frame)
    return delays, gray


def open_gif(path: Path) -> Stack:
    """An animated GIF or WebP, which counts as grey if no frame has any colour."""
    reading = partial(_reading, path, "an animated picture")
    with reading(), Image.open(path) as gif:
        # Some sites append a little text after the marker.
        if gif.format == "GIF" and b"\0;" not in path.read_bytes().rstrip(b"\0")[-256:]:
            raise EOFError("its end marker is missing")
        delays, gray = _survey(path, gif)
    durations = [delay or 0.1 for delay in delays]  # as browsers do
    mode = "L" if gray else "RGB"

    def load(start: int, stop: int) -> Iterator[Array]:
        with reading(), Image.open(path) as gif:
            for index in range(start, stop):
                gif.seek(index)
                yield np.asarray(gif if gif.mode == mode else gif.convert(mode))

    return Stack(_numbered(path, len(durations)), load, durations)


def open_tiff(path: Path) -> Stack:
    """A TIFF file with a page for each frame."""
    import tifffile

    reading = partial(_reading, path, "a TIFF stack")
    with reading(), tifffile.TiffFile(path) as tiff:
        count = len(tiff.pages)
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        if any(tiff.filehandle.read(tiff.tiff.offsetsize)):
            raise EOFError(f"page {count + 1} is missing")
        series: Any = tiff.series[0]
        compressed = count > 1 and tiff.pages.first.compression != tifffile.COMPRESSION.NONE
        axes = [axis for axis, size in zip(series.axes, series.shape, strict=True) if size > 1]
        settings = tiff.imagej_metadata or {}
        fps = float(settings.get("fps", 0))
        interval = 1 / fps if fps else float(settings.get("finterval", 0))
        # ImageJ describes a long stack in one page, and tifffile stores 3 or 4 frames as one.
        packed = count == 1 and series.ndim > 2 and series.axes != "YXS"
        array = series.asarray(out="memmap") if packed else None
    if sum(axis not in "YXS" for axis in axes) > 1:
        raise ValueError(
            f"{path} is a hyperstack with axes {series.axes} and shape {series.shape}; "
            "save one channel and one plane over time, or convert it to RGB"
        )

    def load(start: int, stop: int) -> Iterator[Array]:
        if array is not None:
            yield from array[start:stop]
            return
        with reading(), tifffile.TiffFile(path) as tiff:
            for index in range(start, stop):
                yield _tiff_picture(tiff.pages[index])

    count = count if array is None else len(array)
    timed = 0.0001 <= interval <= 100  # a rate that write_video accepts
    return Stack(_numbered(path, count), load, [interval] * count if timed else None, compressed)


def _tiff_picture(page: Any) -> Array:
    array = page.asarray()
    if not page.parent.is_imagej:  # whose colour table only tints what was measured
        if page.photometric == PALETTE:
            colours = page.colormap.T
            return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)[array]
        if page.photometric == WHITE_IS_ZERO and array.dtype.kind in "bu":
            return array ^ array.dtype.type(2**page.bitspersample - 1)
    return np.moveaxis(array, 0, -1) if page.axes == "SYX" else array


def is_stack(path: Path) -> bool:
    """Whether this is an animated WebP, or a TIFF with more than a picture and its thumbnail."""
    if path.suffix.lower() == ".webp":
        with _reading(path, "a WebP file"), Image.open(path) as picture:
            return getattr(picture, "is_animated", False)
    if path.suffix.lower() not in (".tif", ".tiff"):
        return False
    from tifffile import TiffFile

    with _reading(path, "a TIFF file"), TiffFile(path) as tiff:
        return len(tiff.pages) > 2


def _still(path: Path) -> Array:
    with _reading(path, "a picture"):
        # Pillow would cut 16-bit colour to 8 bits.
        if path.suffix.lower() == ".png":
            from imagecodecs import png_decode

            return png_decode(path.read_bytes())
        if path.suffix.lower() in (".tif", ".tiff"):
            from tifffile import TiffFile

            with TiffFile(path) as tiff:
                return _tiff_picture(tiff.pages[0])
        with Image.open(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode == "I":  # a 16-bit PGM
                return np.asarray(image, np.uint16)
            return np.asarray(image.convert("RGB") if image.mode in ("P", "CMYK") else image)


def open_folder(path: Path) -> Stack:
    """The numbered pictures in a folder, in the order of their numbers."""
    files = frame_files(path)
    if is_stack(files[0]):
        raise ValueError(f"{files[0]} is a stack of frames, not one frame; give that file itself")
    return Stack(
        list(map(str, files)),
        lambda start, stop: map(_still, files[start:stop]),
        divisible=files[0].suffix.lower() not in (".bmp", ".pgm", ".ppm"),
    )
