"""A video that is stored as separate pictures, whatever file holds them."""

import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np
from PIL import Image

from dtcore.data.video_source import DEFAULT_FPS, VideoInfo, View
from dtcore.methods.checks import Array

DAMAGE = (
    EOFError,
    IndexError,
    OSError,
    RuntimeError,
    TokenError,
    ValueError,
    struct.error,
    zlib.error,
)


@contextmanager
def reading(path: Path, kind: str, *faults: type[Exception]) -> Iterator[None]:
    """Report what a library raises on a bad file, and ``faults``, as one ValueError."""
    try:
        yield
    except Image.DecompressionBombError as error:
        raise ValueError(f"{path} is damaged, or its pictures are too large ({error})") from error
    except DAMAGE + faults as error:
        raise ValueError(f"{path} is truncated, or is not {kind} ({error})") from error


def numbered(path: Path, count: int) -> list[str]:
    """What to call each frame of one file in an error."""
    return [f"frame {index} of {path}" for index in range(count)]


class Stack:
    """Pictures of one size, of which ``load(start, stop)`` yields any run."""

    def __init__(
        self,
        names: list[str],
        load: Callable[[int, int], Iterator[Array]],
        fps: float = DEFAULT_FPS,
        times: Array | None = None,
    ) -> None:
        self.names, self.load = names, load
        first = self._picture(next(load(0, 1)), 0)
        self.shape = first.shape
        self.info = VideoInfo(
            fps=round(fps, 6),
            size=(first.shape[0], first.shape[1]),
            n_frames=len(names),
            gray=first.ndim == 2,
            dtype=np.dtype(first.dtype.name),  # in native byte order
            times=np.arange(len(names)) / fps if times is None else times,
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
