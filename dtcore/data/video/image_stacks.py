"""Videos stored as pictures: animated GIF and WebP, and folders of frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from dtcore.data.video.frame_folders import frame_files
from dtcore.data.video.stack import Stack, numbered, reading
from dtcore.data.video.tiff_files import first_page, has_many_pages
from dtcore.methods.checks import Array

PAUSE = 3  # a frame that is shown over this many times as long as most is a pause


def _is_gray(picture: Image.Image) -> bool:
    if picture.mode == "L":
        return True
    colours: Any = picture.convert("RGB").getcolors(256)  # None if there are more
    return colours is not None and all(min(rgb) == max(rgb) for _, rgb in colours)


def _gif_delays(path: Path) -> list[float]:
    """Seconds for each frame. Pillow must decode a frame to tell; FFmpeg need not."""
    options = {"skip_frame": "all", "probesize": "32", "min_delay": "1"}
    with av.open(path.resolve(), format="gif", options=options) as container:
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


def open_animation(path: Path) -> Stack:
    """An animated GIF or WebP, which counts as grey if no frame has any colour."""
    with reading(path, "an animated picture"), Image.open(path) as gif:
        # Some sites append a little text after the marker.
        if gif.format == "GIF" and b"\0;" not in path.read_bytes().rstrip(b"\0")[-256:]:
            raise EOFError("its end marker is missing")
        delays, gray = _survey(path, gif)
    mode = "L" if gray else "RGB"

    def load(start: int, stop: int) -> Iterator[Array]:
        with reading(path, "an animated picture"), Image.open(path) as gif:
            for index in range(start, stop):
                gif.seek(index)
                yield np.asarray(gif if gif.mode == mode else gif.convert(mode))

    durations = np.array([delay or 0.1 for delay in delays])  # as browsers do
    steps = durations[: max(len(durations) - 1, 1)]  # the last is a wait before the loop
    fps = 1 / float(steps[steps <= PAUSE * np.median(steps)].mean())
    return Stack(numbered(path, len(durations)), load, fps, np.r_[0, durations[:-1].cumsum()])


def is_stack(path: Path) -> bool:
    """Whether this is an animated WebP, or a TIFF with more than a picture and its thumbnail."""
    if path.suffix.lower() == ".webp":
        with reading(path, "a WebP file"), Image.open(path) as picture:
            return getattr(picture, "is_animated", False)
    return path.suffix.lower() in (".tif", ".tiff") and has_many_pages(path)


def _still(path: Path) -> Array:
    if is_stack(path):
        raise ValueError(f"{path} is a stack of frames, not one frame; give that file itself")
    with reading(path, "a picture"):
        # Pillow would cut 16-bit colour to 8 bits.
        if path.suffix.lower() == ".png":
            from imagecodecs import png_decode

            return png_decode(path.read_bytes())
        if path.suffix.lower() in (".tif", ".tiff"):
            return first_page(path)
        with Image.open(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode == "I":  # a 16-bit PGM
                return np.asarray(image, np.uint16)
            return np.asarray(image.convert("RGB") if image.mode in ("P", "CMYK") else image)


def open_folder(path: Path) -> Stack:
    """The numbered pictures in a folder, in the order of their numbers."""
    files = frame_files(path)
    return Stack(list(map(str, files)), lambda start, stop: map(_still, files[start:stop]))
