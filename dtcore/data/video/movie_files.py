"""Compressed video (mp4, mov, avi, webm and the like), decoded by FFmpeg through PyAV."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from dtcore.data.video.movie_index import index_frames
from dtcore.data.video_source import DEFAULT_FPS, Frames, VideoInfo, View
from dtcore.methods.checks import Array

TEXT_ART = ("ansi", "bintext", "idf", "xbin")  # FFmpeg will play a text file as one of these
MOST_THREADS = 16
# Codecs whose key frames are known to give the same pixels as reading from the start does.
DIVISIBLE = ("h264", "hevc", "vp9", "av1", "mpeg4", "msmpeg4v2", "mjpeg", "prores")
NO_PROBING = {"skip_frame": "all", "probesize": "32"}  # or opening a file decodes some of it


def _is_mirrored(frame: Any) -> bool:
    """Whether the frame is to be flipped top to bottom before it is turned, as a selfie may be."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False
    return bool(np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]) < 0)


def seek(container: Any, stream: Any, stamp: int) -> None:
    """Go from the start of the file to the last key frame at or before ``stamp``."""
    # Only the first packet names the encoder, whose known faults the decoder makes up for.
    if stream.codec.name in ("h264", "mpeg4"):
        stream.codec_context.skip_frame = "ALL"
        stream.decode(next(container.demux(stream)))
    container.seek(stamp, stream=stream)
    stream.codec_context.skip_frame = "DEFAULT"


def decode_only(stream: Any, packets: Iterable[Any], stamps: list[int]) -> Iterator[Any]:
    """The frames with these stamps. It decodes no packet past the last of them."""
    wanted, missing = set(stamps), set(stamps)
    for packet in packets:
        missing.discard(packet.pts)
        frames = stream.decode(packet) + ([] if missing else stream.decode(None))
        yield from (frame for frame in frames if frame.pts in wanted)
        if not missing:
            return


class Movie:
    """A compressed video file. Opening it reads the packets but decodes only one frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened("is not a video, or is truncated") as (container, stream):
            self.track = stream.index
            stamps, weights, is_key = index_frames(path, container, stream).T
            tick, nominal = float(stream.time_base), stream.guessed_rate or stream.average_rate
            broadcast = container.format.name in ("mpeg", "mpegts")
            # An AVI has no time stamps by which to put frames that it stores out of order.
            in_order = container.format.name == "avi" and not stream.codec_context.has_b_frames
            self.seekable = container.format.name.startswith(("mov", "matroska"))
            divisible = (self.seekable or in_order) and stream.codec.canonical_name in DIVISIBLE
        self.divisible = divisible and len(np.unique(stamps)) == len(stamps) > 0
        order = np.argsort(stamps)
        self.keys, self.weights = np.flatnonzero(is_key[order] * self.divisible), weights[order]
        first = self._first_frame(stamps)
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
    def _opened(self, fault: str, probing: bool = True) -> Iterator[tuple[Any, Any]]:
        try:
            name, options = str(self.path.resolve()), {} if probing else NO_PROBING
            with av.open(name, options=options) as container:
                # Which track is best is only known after probing.
                streams: Any = container.streams
                stream = streams.best("video") if probing else streams[self.track]
                if not stream or not stream.codec_context or stream.codec.name in TEXT_ART:
                    raise ValueError(f"{self.path} is not a video: it has no picture track")
                yield container, stream
        except (av.error.MemoryError, av.error.BlockingIOError) as error:  # no room for a thread
            raise MemoryError(f"there is too little memory to decode {self.path}") from error
        except av.FFmpegError as error:
            raise ValueError(f"{self.path} {fault} ({error.strerror})") from error

    @contextmanager
    def decoder(self, rough: bool, threads: int, probing: bool) -> Iterator[tuple[Any, Any]]:
        """The open file and its picture track. ``rough`` skips the deblocking filter."""
        with self._opened("is damaged", probing) as (container, stream):
            stream.thread_type, stream.thread_count = "AUTO", threads
            if rough:
                stream.codec_context.options = {"skip_loop_filter": "all"}
            yield container, stream

    def _first_frame(self, stamps: Array) -> Any:
        if self.divisible:
            with self.decoder(rough=True, threads=1, probing=False) as (container, stream):
                for frame in decode_only(stream, container.demux(stream), [stamps.min()]):
                    return frame
        with self._opened("is damaged") as (container, stream):
            return next(container.decode(stream), None)

    def frames(self, view: View, rough: bool = False) -> Iterator[Array]:
        """The frames of a view, in order."""
        return self.pictures(self._decoded(view.start, view.stop, rough), view)

    def pictures(self, frames: Iterable[Any], view: View) -> Frames:
        """Decoded frames as upright arrays, in the size and colours of a view."""
        deep = self.info.dtype == np.uint16
        layout = ("gray16le" if deep else "gray") if view.gray else ("rgb48le" if deep else "rgb24")
        height, width = view.size[::-1] if self.turns % 2 else view.size
        if view.crop:
            height, width = self.stored_size
        converter = VideoReformatter()
        for frame in frames:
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
        # Threads wait for the frames that theirs refer to, so more than one a core is faster.
        threads = min(4 * (os.cpu_count() or 1), MOST_THREADS)
        with self.decoder(rough, threads, probing=True) as (container, stream):
            seeking = start > 0 and self.seekable
            if seeking:
                seek(container, stream, int(self.stamps[max(start - 16, 0)]))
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
