"""Listing a movie's frames without decoding them, and refusing one that is cut short."""

import struct
from pathlib import Path
from typing import Any

import av
import numpy as np

from dtcore.methods.checks import Array

MISSING_SECONDS = 0.15  # headers round their duration, and count the padding of the sound


def frame_stamps(path: Path, container: Any, stream: Any) -> Array:
    """The time stamp of each frame, in the order stored, if the file is whole."""
    shown, ends, cut, picture = [], {stream.index: 0}, False, stream.index
    for packet in container.demux():
        if packet.size == 0:
            continue
        stamp = packet.pts if packet.pts is not None else packet.dts or 0
        track = packet.stream_index
        ends[track] = max(stamp + (packet.duration or 0), ends.get(track, 0))
        if track == picture:
            cut |= packet.is_corrupt
            if not packet.is_discard:
                shown.append(stamp)
    stamps, promised = np.array(shown, np.int64), (container.duration or 0) / av.time_base
    found = max(float(end * container.streams[track].time_base) for track, end in ends.items())
    if container.format.name == "avi":  # FFmpeg shortens the duration to suit the file
        promised = stream.frames * float(stream.time_base)
    # The last frame may be held for as long as any other, and its packet need not say so.
    held = np.diff(np.sort(stamps)).max(initial=0) * float(stream.time_base)
    listed = container.format.name.startswith("mov") and len(stream.index_entries)
    if listed:
        last = stream.index_entries[listed - 1]
        cut |= last.pos + last.size > path.stat().st_size or _ends_inside_a_box(path)
    if cut or (not listed and found < promised - held - MISSING_SECONDS):
        raise ValueError(
            f"{path} is truncated or damaged: its data stops after {len(stamps)} "
            "frames, short of what its header promises; copy or export it again"
        )
    return stamps


def _ends_inside_a_box(path: Path) -> bool:
    """Whether an mp4 stops part of the way through a fragment, which no index may mention."""
    with path.open("rb") as file:
        start, length = 0, path.stat().st_size
        while start + 8 <= length:
            file.seek(start)
            size, kind, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
            size = long_size if size == 1 else size
            if size < 8:
                break
            if (start := start + size) > length:
                return kind in (b"moof", b"mdat")  # a phone may append other data
    return False
