"""Reading a video, whatever its format, cropped and resized as it is decoded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from math import sqrt
from pathlib import Path
from typing import Any

import numpy as np

from dtcore.atomic import FilePath
from dtcore.data.video.array_files import open_mat, open_npy
from dtcore.data.video.image_stacks import open_animation, open_folder
from dtcore.data.video.memory import check_fits
from dtcore.data.video.movie_files import Movie
from dtcore.data.video.stack import Stack
from dtcore.data.video.tiff_files import open_tiff
from dtcore.data.video_source import VideoInfo, View
from dtcore.methods.checks import Array, as_count

Source = Movie | Stack
ARRAYS = {".mat": open_mat, ".npy": open_npy, ".tif": open_tiff, ".tiff": open_tiff}


@lru_cache(maxsize=8)
def _scanned(opener: Callable[[Path], Source], path: Path, *version: int) -> Source:
    """Asking for a file's facts and then its frames scans it once, unless it changed."""
    return opener(path)


def _open(name: FilePath) -> Source:
    path = Path(name).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist")
    if path.is_dir():
        return open_folder(path)
    stat, suffix = path.stat(), path.suffix.lower()
    if stat.st_size == 0:
        raise ValueError(f"{path} is empty: it has 0 bytes")
    if suffix in ARRAYS:  # not cached, since they hold their pixels or keep the file open
        return ARRAYS[suffix](path)
    opener = open_animation if suffix in (".gif", ".webp") else Movie
    # On Windows, ctime is when the file was created.
    return _scanned(opener, path, stat.st_ino, stat.st_size, stat.st_ctime_ns, stat.st_mtime_ns)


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
    """The frame rate, size and length of anything that `read_video` reads.

    Returns
    -------
    VideoInfo

    Examples
    --------
    >>> dt.write_video("grey.mp4", np.full((10, 32, 48), 128, np.uint8), fps=20)
    >>> dt.video_info("grey.mp4").fps
    20.0
    """
    info = _open(path).info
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

    A phone's rotation is applied, anamorphic video is widened, and HDR is tone-mapped. 10- to
    16-bit video comes as ``uint16`` over its whole range.
    A video that would not fit in the memory limit is refused before it is decoded.

    Parameters
    ----------
    path
        An mp4, mov, avi, webm, GIF, WebP, TIFF, ``.npy`` or MATLAB ``.mat`` file, or a folder of
        numbered pictures.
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

    Returns
    -------
    (T, H, W, 3) or (T, H, W) array

    Examples
    --------
    >>> dt.write_video("grey.mp4", np.full((10, 32, 48), 128, np.uint8), fps=20)
    >>> dt.read_video("grey.mp4", size=(16, 24), gray=True, stop=4).shape
    (4, 16, 24)
    """
    source = _open(path)
    view = _view(source.info, size, gray, start, stop, crop)
    check_fits(str(path), view.shape, source.info.dtype.itemsize, view.start)
    video, count = np.empty(view.shape, source.info.dtype), 0
    frames: Any = source.frames(view, rough)
    if progress:
        from tqdm import tqdm

        frames = tqdm(frames, "Reading", len(video), unit="frame")
    for count, frame in enumerate(frames, 1):
        video[count - 1] = frame
    if count == 0:
        raise ValueError(f"{path} is damaged: it has no readable frame from {start} on")
    return video[:count]


def fitting_size(size: Sequence[int], max_pixels: int) -> tuple[int, int]:
    """``size``, reduced to even sides of the same shape if it has over ``max_pixels``."""
    scale = sqrt(max_pixels / (size[0] * size[1]))
    if scale >= 1:
        return size[0], size[1]
    height, width = (max(int(side * scale + 1e-9) // 2 * 2, 2) for side in size)
    return height, width
