"""Reading a video, whatever its format, cropped and resized as it is decoded."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache
from math import sqrt
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.video.memory import Work, check_fits
from dtcore.data.video.movie_files import Movie
from dtcore.data.video.movie_stretches import read_in_stretches
from dtcore.data.video_source import VideoInfo, View
from dtcore.methods.checks import Array, as_count

STACKS = {
    ".gif": "open_gif",
    ".webp": "open_gif",
    ".npy": "open_npy",
    ".tif": "open_tiff",
    ".tiff": "open_tiff",
}


@lru_cache(maxsize=8)
def _scanned(opener: Callable[[Path], Any], path: Path, *version: int) -> Any:
    """Asking for a file's facts and then its frames scans it once, unless it changed."""
    return opener(path)


def _open(name: FilePath) -> Any:
    path = Path(name).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist")
    stat = path.stat()
    version = stat.st_ino, stat.st_size, stat.st_ctime_ns
    if not path.is_dir():
        if stat.st_size == 0:
            raise ValueError(f"{path} is empty: it has 0 bytes")
        if path.suffix.lower() not in STACKS:
            return _scanned(Movie, path, *version)
    from dtcore.data.video import image_stacks

    opener = getattr(image_stacks, "open_folder" if path.is_dir() else STACKS[path.suffix.lower()])
    return _scanned(opener, path, *version) if opener is image_stacks.open_gif else opener(path)


def _numbers(values: Any, name: str, parts: Sequence[str]) -> Any:
    if np.shape(values) != (len(parts),):
        raise ValueError(f"{name} must be ({', '.join(parts)}), got {values!r}")
    return tuple(
        as_count(value, f"the {part} in {name}", minimum=int(part in ("height", "width")))
        for value, part in zip(values, parts, strict=True)
    )


def _view(info: VideoInfo, size: Any, gray: bool, start: int, stop: int | None, crop: Any) -> View:
    start = as_count(start, "start", minimum=0)
    if start >= info.n_frames:
        raise ValueError(f"start={start} is past the end: the video has {info.n_frames} frames")
    stop = info.n_frames if stop is None else as_count(stop, "stop", minimum=start + 1)
    if crop is not None:
        crop = _numbers(crop, "crop", ("top", "left", "height", "width"))
        if crop[0] + crop[2] > info.size[0] or crop[1] + crop[3] > info.size[1]:
            raise ValueError(
                f"crop (top, left, height, width) = {crop} reaches outside the frame, "
                f"whose (height, width) is {info.size}"
            )
    whole = crop[2:] if crop else info.size
    size = whole if size is None else _numbers(size, "size", ("height", "width"))
    return View(start, min(stop, info.n_frames), size, bool(gray) or info.gray, crop)


def video_info(path: FilePath) -> VideoInfo:
    """The frame rate, size and length of anything that `read_video` reads."""
    info: VideoInfo = _open(path).info
    return replace(info, times=info.times.copy())  # the original is kept for the next call


def iter_frames(
    path: FilePath,
    *,
    size: Sequence[int] | None = None,
    gray: bool = False,
    start: int = 0,
    stop: int | None = None,
    crop: Sequence[int] | None = None,
    rough: bool = False,
) -> Iterator[Array]:
    """The frames of `read_video` one at a time, in constant memory."""
    source = _open(path)
    return source.frames(_view(source.info, size, gray, start, stop, crop), rough)


def read_video(
    path: FilePath,
    *,
    size: Sequence[int] | None = None,
    gray: bool = False,
    start: int = 0,
    stop: int | None = None,
    crop: Sequence[int] | None = None,
    rough: bool = False,
    progress: bool = False,
) -> Array:
    """Read a video as ``(T, H, W, 3)``, or as ``(T, H, W)`` if it is grey.

    A phone's rotation is applied. 10- to 16-bit video comes as ``uint16`` over its whole range.
    A video that would not fit in the memory limit is refused before it is decoded.

    Parameters
    ----------
    path
        An mp4, mov, avi, webm, GIF, TIFF or ``.npy`` file, or a folder of numbered pictures.
    size
        ``(height, width)`` to resize to, after any crop.
    gray
        Convert colour to grey.
    start, stop
        The first frame, counting from 0, and the frame to stop before.
    crop
        ``(top, left, height, width)`` in pixels of the upright frame.
    rough
        Decode faster and a little less exactly, which a small ``size`` hides.
    progress
        Show a progress bar.
    """
    source = _open(path)
    view = _view(source.info, size, gray, start, stop, crop)
    check_fits(str(path), view.shape, source.info.dtype.itemsize, view.start)
    video, count = np.empty(view.shape, source.info.dtype), 0
    with _progress_bar(len(video), progress) as bar:
        if (
            read_in_stretches(source, view, rough, video, bar.update)
            if isinstance(source, Movie)
            else source.read_at_once(view, video, bar.update)
        ):
            return video
        bar.reset()
        for count, frame in enumerate(source.frames(view, rough), 1):
            video[count - 1] = frame
            bar.update()
    if count == 0:
        raise ValueError(f"{path} is damaged: it has no readable frame from {start} on")
    return video[:count]


def _progress_bar(total: int, shown: bool) -> Any:
    if not shown:  # importing tqdm takes as long as reading a small clip
        return nullcontext(SimpleNamespace(update=lambda: None, reset=lambda: None))
    from tqdm import tqdm

    return tqdm(desc="Reading", total=total, unit="frame")


def check_room(
    path: FilePath, info: VideoInfo, work: Work, *, gray: bool = False, **options: Any
) -> None:
    """Refuse what `read_video` would give with these options, if ``work`` on it would not fit."""
    view = _view(info, gray=gray, **options)
    check_fits(str(path), view.shape, info.dtype.itemsize, view.start, work)


def fitting_size(size: Sequence[int], max_pixels: int) -> tuple[int, int]:
    """``size``, reduced to even sides of the same shape if it has over ``max_pixels``."""
    scale = sqrt(max_pixels / (size[0] * size[1]))
    if scale >= 1:
        return size[0], size[1]
    height, width = (max(int(side * scale + 1e-9) // 2 * 2, 2) for side in size)
    return height, width
