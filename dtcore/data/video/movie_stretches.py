"""Decoding several stretches of a movie at once, each from its own key frame.

FFmpeg's threads wait for the frames that theirs refer to. Stretches wait for nothing.
"""

from collections.abc import Iterator
from itertools import dropwhile, pairwise
from typing import Any

import numpy as np
from av.video.frame import PictureType

from dtcore.data.video.movie_files import MOST_THREADS, Movie, decode_only, seek
from dtcore.data.video.stretches import MOST_DECODERS, Advance, fill_at_once
from dtcore.data.video_source import View
from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array

STRETCHES_PER_DECODER = 6
SHORTEST_STRETCH = 2_000_000  # pixels; fewer do not repay opening the file again


def read_in_stretches(
    movie: Movie, view: View, rough: bool, video: Array, advance: Advance
) -> bool:
    """Fill ``video``, calling ``advance`` for each frame. False if it must be read in order."""
    with serial_blas() as cores:
        decoders = min(cores, MOST_DECODERS)
    stretches = _stretches(movie, view, decoders * STRETCHES_PER_DECODER)
    if min(decoders, len(stretches)) < 2:
        return False
    # The largest go first. One that would outlast the others gets threads of its own.
    stretches.sort(key=lambda stretch: -movie.weights[stretch].sum())
    work = np.array([movie.weights[stretch].sum() for stretch in stretches])
    shares = np.maximum(work / np.cumsum(work[::-1])[::-1], 1 / decoders)
    threads = (np.rint(2 * cores * shares) - 1).clip(1, MOST_THREADS).astype(int).tolist()
    parts = [
        (stretch, movie.pictures(_decoded(movie, stretch, rough, count), view))
        for stretch, count in zip(stretches, threads, strict=True)
    ]
    return fill_at_once(video, view.start, parts, decoders, advance)


def _stretches(movie: Movie, view: View, most: int) -> list[range]:
    """The view's frames, parted at the key frames that are nearest to even steps."""
    keys = movie.keys[(movie.keys > view.start) & (movie.keys < view.stop)]
    if len(keys) == 0:
        return []
    pixels = (view.stop - view.start) * movie.stored_size[0] * movie.stored_size[1]
    even = np.linspace(view.start, view.stop, min(most, pixels // SHORTEST_STRETCH) + 1)[1:-1]
    nearest = np.unique(keys[np.abs(keys - even[:, None]).argmin(axis=1)])
    return [range(*ends) for ends in pairwise([view.start, *nearest.tolist(), view.stop])]


def _decoded(movie: Movie, stretch: range, rough: bool, threads: int) -> Iterator[Any]:
    """Exactly the frames of a stretch, or a ValueError."""
    key = int(movie.keys[movie.keys <= stretch.start].max(initial=0))
    stamps = movie.stamps[key : stretch.stop].tolist()
    with movie.decoder(rough, threads, probing=False) as (container, stream):
        packets = container.demux(stream)
        if key > 0:
            seek(container, stream, stamps[0])
            packets = dropwhile(lambda packet: packet.pts != stamps[0], packets)
        frames = decode_only(stream, packets, stamps)
        for index, (stamp, frame) in enumerate(zip(stamps, frames, strict=True), key):
            is_whole = frame.key_frame and frame.pict_type == PictureType.I
            if frame.is_corrupt or frame.pts != stamp or (index == key > 0 and not is_whole):
                raise ValueError("the stretch does not decode by itself")
            if index >= stretch.start:
                yield frame
