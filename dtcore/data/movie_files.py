"""Compressed video (mp4, mov, avi, webm and the like), decoded by FFmpeg through PyAV."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from dtcore.data.video_source import DEFAULT_FPS, VideoInfo, View
from dtcore.methods.checks import Array

TEXT_ART = ("ansi", "bintext", "idf", "xbin")  # FFmpeg will play a text file as one of these
MISSING_SECONDS = 0.15  # headers round their duration, and count the padding of the sound


def _is_mirrored(frame: Any) -> bool:
    """Whether the frame is to be flipped top to bottom before it is turned, as a selfie may be."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False
    return bool(np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]) < 0)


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


class Movie:
    """A compressed video file. Opening it reads the packets but decodes only one frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened("is not a video, or is truncated") as (container, stream):
            stamps = self._stamps(container, stream)
            tick, nominal = float(stream.time_base), stream.guessed_rate or stream.average_rate
            broadcast = container.format.name in ("mpeg", "mpegts")
            self.seekable = container.format.name.startswith(("mov", "matroska"))
        with self._opened("is damaged") as (container, stream):
            first = next(container.decode(stream), None)
        if first is None or len(stamps) == 0:
            raise ValueError(f"{path} holds no frames: it is empty or truncated")
        if broadcast and first.pts is not None:  # a recording may start before its first key frame
            stamps = stamps[np.argmax(stamps == first.pts) :]
        self.stamps = np.sort(stamps)
        self.stored_size, self.turns = (first.height, first.width), round(first.rotation / 90) % 4
        self.mirrored = _is_mirrored(first)
        times = (self.stamps - self.stamps[0]) * tick
        fps = float(nominal or DEFAULT_FPS)
        if times[-1] == 0:
            times = np.arange(len(times)) / fps
        elif abs(times[-1] * fps - (len(times) - 1)) > 0.25:
            fps = (len(times) - 1) / float(times[-1])
        deep = max(part.bits for part in first.format.components) > 8
        self.info = VideoInfo(
            fps=fps,
            size=self.stored_size[::-1] if self.turns % 2 else self.stored_size,
            n_frames=len(times),
            gray=first.format.name.startswith(("gray", "ya", "mono")),
            dtype=np.dtype(np.uint16 if deep else np.uint8),
            times=times,
        )

    @contextmanager
    def _opened(self, fault: str) -> Iterator[tuple[Any, Any]]:
        try:
            with av.open(str(self.path.resolve()), metadata_errors="ignore") as container:
                stream: Any = container.streams.best("video")
                if not stream or not stream.codec_context or stream.codec.name in TEXT_ART:
                    raise ValueError(f"{self.path} is not a video: it has no picture track")
                yield container, stream
        except (av.error.MemoryError, av.error.BlockingIOError) as error:  # no room for a thread
            raise MemoryError(f"there is too little memory to decode {self.path}") from error
        except av.FFmpegError as error:
            raise ValueError(f"{self.path} {fault} ({error.strerror})") from error

    def _stamps(self, container: Any, stream: Any) -> Array:
        """The time stamps of the frames as stored, once the file is known to be whole."""
        stamps, ends, cut = [], {stream.index: 0.0}, False
        for packet in container.demux():
            if packet.size == 0:
                continue
            stamp = packet.pts if packet.pts is not None else packet.dts or 0
            end = float((stamp + (packet.duration or 0)) * packet.time_base)
            ends[packet.stream.index] = max(end, ends.get(packet.stream.index, 0))
            if packet.stream.index == stream.index:
                cut |= packet.is_corrupt
                if not packet.is_discard:
                    stamps.append(stamp)
        found, promised = max(ends.values()), (container.duration or 0) / av.time_base
        if container.format.name == "avi":  # FFmpeg shortens the duration to suit the file
            promised = stream.frames * float(stream.time_base)
        # The last frame may be held for as long as any other, and its packet need not say so.
        held = np.diff(np.sort(stamps)).max(initial=0) * float(stream.time_base)
        listed = container.format.name.startswith("mov") and len(stream.index_entries)
        if listed:
            last = stream.index_entries[listed - 1]
            cut |= last.pos + last.size > self.path.stat().st_size or _ends_inside_a_box(self.path)
        if cut or (not listed and found < promised - held - MISSING_SECONDS):
            raise ValueError(
                f"{self.path} is truncated or damaged: its data stops after {len(stamps)} "
                "frames, short of what its header promises; copy or export it again"
            )
        return np.array(stamps)

    def frames(self, view: View, rough: bool = False) -> Iterator[Array]:
        """The frames of a view. ``rough`` skips the decoder's deblocking filter."""
        deep = self.info.dtype == np.uint16
        layout = ("gray16le" if deep else "gray") if view.gray else ("rgb48le" if deep else "rgb24")
        height, width = view.size[::-1] if self.turns % 2 else view.size
        if view.crop:
            height, width = self.stored_size
        converter = VideoReformatter()
        for frame in self._decoded(view.start, view.stop, rough):
            if (frame.height, frame.width) != self.stored_size:
                raise ValueError(
                    f"{self.path} has frames of mixed size: {self.stored_size}, "
                    f"then {(frame.height, frame.width)}"
                )
            picture = converter.reformat(
                frame,
                width,
                height,
                layout,
                interpolation="AREA",
                src_color_range=frame.color_range,
                dst_color_range="JPEG",
                threads=1,
            )
            stored = picture.to_ndarray()
            yield view.apply(np.rot90(stored[::-1] if self.mirrored else stored, self.turns))

    def _decoded(self, start: int, stop: int, rough: bool) -> Iterator[Any]:
        with self._opened("is damaged") as (container, stream):
            # Threads wait for the frames that theirs refer to, so more than one a core is faster.
            stream.thread_type, stream.thread_count = "AUTO", min(4 * (os.cpu_count() or 1), 16)
            if rough:
                stream.codec_context.options = {"skip_loop_filter": "all"}
            seeking = start > 0 and self.seekable
            if seeking:
                container.seek(int(self.stamps[max(start - 16, 0)]), stream=stream)
            index = 0
            for frame in container.decode(stream):
                if seeking:
                    index, seeking = int(np.searchsorted(self.stamps, frame.pts)), False
                if frame.is_corrupt:
                    raise ValueError(f"{self.path} is damaged at frame {index}")
                if index >= start:
                    yield frame
                index += 1
                if index >= stop:
                    return
