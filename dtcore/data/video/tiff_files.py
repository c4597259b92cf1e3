"""TIFF stacks, as ImageJ, microscopes (OME) and scripts write them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from dtcore.data.video.stack import Stack, numbered, reading
from dtcore.data.video_source import DEFAULT_FPS
from dtcore.methods.checks import Array

WHITE_IS_ZERO, PALETTE = 0, 3  # what the values in a page mean
MOST_CHANNELS = 7  # of an ImageJ composite. More are frames that tifffile was not told to call so.
SECONDS = {
    **dict.fromkeys(["us", "usec", "µs", "μs", r"\u00b5s", "microsecond"], 1e-6),
    **dict.fromkeys(["ms", "msec", "millisecond"], 1e-3),
    **dict.fromkeys(["s", "sec", "second"], 1.0),
    **dict.fromkeys(["min", "minute"], 60.0),
    **dict.fromkeys(["h", "hr", "hour"], 3600.0),
}


def _opened(path: Path) -> Any:
    from tifffile import TiffFile  # slow to import, and most videos have no need of it

    return TiffFile(path)


def open_tiff(path: Path) -> Stack:
    """A TIFF file with a page for each frame."""
    with reading(path, "a TIFF stack", ElementTree.ParseError), _opened(path) as tiff:
        count = len(tiff.pages)
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        if any(tiff.filehandle.read(tiff.tiff.offsetsize)):
            raise EOFError(f"page {count + 1} is missing")
        series: Any = tiff.series[0]
        # ImageJ describes a long stack in one page, and tifffile stores 3 or 4 frames as one.
        packed = count == 1 and series.ndim > 2 and series.axes != "YXS"
        array = series.asarray(out="memmap") if packed else None
        count = count if array is None else len(array)
        fault, fps = _why_not_one_clip(tiff.series, count), _frame_rate(tiff)
    if fault:
        raise ValueError(f"{path} {fault}")

    def load(start: int, stop: int) -> Iterator[Array]:
        if array is not None:
            yield from array[start:stop]
            return
        with reading(path, "a TIFF stack"), _opened(path) as tiff:
            for index in range(start, stop):
                yield _picture(tiff.pages[index])

    return Stack(numbered(path, count), load, fps)


def _why_not_one_clip(all_series: list[Any], count: int) -> str | None:
    """What keeps the ``count`` pages from being the frames of one video, if anything does."""
    first = all_series[0]
    # A script that appends frames makes a series of each; "generic" ones are tifffile's guess.
    appended = first.kind == "shaped" and len(all_series) == count
    if len(all_series) > 1 and not appended and first.kind != "generic":
        named = (f"{s.name or f'series {n}'} {s.shape}" for n, s in enumerate(all_series[:3]))
        return (
            f"holds {len(all_series)} series, among them {' and '.join(named)}; "
            "save each in a file of its own"
        )
    sizes = dict(zip(first.axes, first.shape, strict=True))
    axes = [axis for axis, size in zip(first.axes, first.shape, strict=True) if size > 1]
    if sum(axis not in "YXS" for axis in axes) > 1 or 1 < sizes.get("C", 1) <= MOST_CHANNELS:
        return (
            f"is a hyperstack with axes {first.axes} and shape {first.shape}; "
            "save one channel and one plane over time, or convert it to RGB"
        )
    if len(first) > count:
        return f"holds {count} of the {len(first)} frames of its series; save them in one file"
    return None


def _frame_rate(tiff: Any) -> float:
    """ImageJ's playback rate, or else the rate of recording, if `write_video` accepts it."""
    settings = tiff.imagej_metadata or {}
    interval, unit = settings.get("finterval", 0), settings.get("tunit", "s")
    if tiff.is_ome and not interval:
        for pixels in ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels"):
            interval, unit = pixels.get("TimeIncrement", 0), pixels.get("TimeIncrementUnit", "s")
    unit = str(unit).lower()
    seconds = float(interval) * SECONDS.get(unit, SECONDS.get(unit.removesuffix("s"), 0))
    fps = float(settings.get("fps", 0)) or (seconds and 1 / seconds)
    return fps if 0.01 <= fps <= 10_000 else DEFAULT_FPS


def _picture(page: Any) -> Array:
    array = page.asarray()
    if not page.parent.is_imagej:  # whose colour table only tints what was measured
        if page.photometric == PALETTE:
            colours = page.colormap.T
            return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)[array]
        if page.photometric == WHITE_IS_ZERO and array.dtype.kind in "bu":
            return array ^ array.dtype.type(2**page.bitspersample - 1)
    return np.moveaxis(array, 0, -1) if page.axes == "SYX" else array


def first_page(path: Path) -> Array:
    """The picture in a TIFF file of one frame."""
    with _opened(path) as tiff:
        return _picture(tiff.pages[0])


def has_many_pages(path: Path) -> bool:
    """Whether a TIFF file holds more than a picture and its thumbnail."""
    with reading(path, "a TIFF file"), _opened(path) as tiff:
        pages = tiff.pages
        return len(pages) > 2 or (len(pages) == 2 and pages[0].shape == pages[1].shape)
