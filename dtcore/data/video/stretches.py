"""Filling several stretches of a video at once, each from a reader of its own."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

from dtcore.data.video_source import Frames
from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array

MOST_DECODERS = 4  # each holds whole frames of its own

Advance = Callable[[], Any]
Part = tuple[range, Frames]


def fill_at_once(
    video: Array, start: int, parts: Sequence[Part], decoders: int, advance: Advance
) -> bool:
    """Put each part's frames in ``video``, which begins at ``start``, with ``advance`` after each.

    Any fault gives False, since only reading in order tells where the damage begins, if any does.
    """
    abandoned = Event()

    def fill(part: Part) -> None:
        try:
            for index, frame in zip(*part, strict=True):
                if abandoned.is_set():
                    return
                video[index - start] = frame
                advance()
        except ValueError:
            abandoned.set()
        finally:
            part[1].close()

    with serial_blas(), ThreadPoolExecutor(decoders) as pool:
        try:
            list(pool.map(fill, parts))
            return not abandoned.is_set()
        finally:
            abandoned.set()  # so that Ctrl-C does not wait for a long stretch
