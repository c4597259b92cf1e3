"""Videos stored as separate pictures: GIF, TIFF stacks, .npy arrays, and folders of frames."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from dtcore.data.video_source import DEFAULT_FPS, VideoInfo, View
from dtcore.methods.checks import Array

PICTURES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
DAMAGE = (EOFError, IndexError, OSError, RuntimeError, TokenError, ValueError, struct.error)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise ValueError(f"{path} is truncated, or is not {kind} ({error})") from error


class Stack:
    """Pictures of one size, of which ``load(start, stop)`` yields any run."""

    def __init__(
        self,
        names: list[str],
        load: Callable[[int, int], Iterator[Array]],
        durations: list[float] | None = None,
    ) -> None:
        self.names, self.load = names, load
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

    def frames(self, view: View, rough: bool = False) -> Iterator[Array]:
        """The frames of a view. There is no rougher way to decode these."""
        for index, array in enumerate(self.load(view.start, view.stop), view.start):
            frame = self._picture(array, index)
            if frame.shape != self.shape or frame.dtype.name != self.info.dtype.name:
                raise ValueError(
                    f"frames of mixed size or type: {self.names[0]} is {self.shape} "
                    f"{self.info.dtype}, but {self.names[index]} is {frame.shape} {frame.dtype}"
                )
            yield view.apply(frame)


def _numbered(path: Path, count: int) -> list[str]:
    return [f"frame {index} of {path}" for index in range(count)]


def open_npy(path: Path) -> Stack:
    """An array saved by NumPy, with time first."""
    with _reading(path, "a NumPy array of numbers"):
        array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (3, 4) or array.size == 0:
        raise ValueError(f"{path} has shape {array.shape}; a video is (T, H, W) or (T, H, W, 3)")
    return Stack(_numbered(path, len(array)), lambda start, stop: iter(array[start:stop]))


def open_gif(path: Path) -> Stack:
    """An animated GIF, which counts as grey if no frame has any colour."""
    gray, durations = True, []
    with _reading(path, "a GIF"), Image.open(path) as gif:
        for frame in ImageSequence.Iterator(gif):
            frame.load()
            durations.append((frame.info.get("duration") or 100) / 1000)  # as browsers do
            gray = gray and not np.diff(np.asarray(frame.convert("RGB"))).any()
        if not path.read_bytes().rstrip(b"\0\r\n").endswith(b";"):
            raise EOFError("its end marker is missing")

    def load(start: int, stop: int) -> Iterator[Array]:
        with Image.open(path) as gif:
            for index in range(start, stop):
                gif.seek(index)
                yield np.asarray(gif.convert("L" if gray else "RGB"))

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
        # ImageJ describes a long stack in one page, and tifffile stores 3 or 4 frames as one.
        if count == 1 and series.ndim > 2 and series.axes != "YXS":
            array = series.asarray(out="memmap")
            return Stack(_numbered(path, len(array)), lambda start, stop: iter(array[start:stop]))
        if series.ndim > 3 and "S" not in series.axes:
            raise ValueError(f"it has axes {series.axes}; save one channel and plane over time")

    def load(start: int, stop: int) -> Iterator[Array]:
        with reading(), tifffile.TiffFile(path) as tiff:
            for index in range(start, stop):
                yield _tiff_picture(tiff.pages[index])

    return Stack(_numbered(path, count), load)


def _tiff_picture(page: Any) -> Array:
    array = page.asarray()
    return np.moveaxis(array, 0, -1) if page.axes == "SYX" else array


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
            upright = ImageOps.exif_transpose(image)
            return np.asarray(upright.convert("RGB") if image.mode in ("P", "CMYK") else upright)


def open_folder(path: Path) -> Stack:
    """The numbered pictures in a folder, in the order of their numbers."""
    files = [
        file
        for file in path.iterdir()
        if file.suffix.lower() in PICTURES and not file.name.startswith(".") and file.is_file()
    ]
    # Beside numbered frames, a picture with no number is a thumbnail or the like.
    files = [file for file in files if re.search(r"\d", file.stem)] or files
    if not files:
        raise ValueError(f"{path} holds no frames: no file ends in {', '.join(sorted(PICTURES))}")
    files.sort(
        key=lambda file: [
            int(part) if index % 2 else part
            for index, part in enumerate(re.split(r"(\d+)", file.name.lower()))
        ]
    )
    return Stack(list(map(str, files)), lambda start, stop: map(_still, files[start:stop]))
