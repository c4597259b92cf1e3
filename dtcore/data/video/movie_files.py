"""Compressed video (mp4, mov, avi, webm and the like), decoded by FFmpeg through PyAV."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from dtcore.data.video.movie_index import frame_stamps
from dtcore.data.video.tone_mapping import HLG, PQ, tone_map
from dtcore.data.video_source import DEFAULT_FPS, VideoInfo, View
from dtcore.methods.checks import Array

TEXT_ART = ("ansi", "bintext", "idf", "xbin")  # FFmpeg will play a text file as one of these
MOST_THREADS = 16
NEARLY_SQUARE = 0.1  # such pixels, as of CIF video, are not worth the blur of resampling
REORDERED = 16  # the furthest that a frame is stored from where it is shown


def _is_mirrored(frame: Any) -> bool:
    """Whether the frame is to be flipped top to bottom before it is turned, as a selfie may be."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False
    return bool(np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]) < 0)


def _seek(container: Any, stream: Any, stamp: int) -> None:
    """Go from the start of the file to the last key frame at or before ``stamp``."""
    # Only the first packet names the encoder, whose known faults the decoder makes up for.
    if stream.cctx.name in ("h264", "mpeg4"):
        stream.cctx.skip_frame = "ALL"
        stream.decode(next(container.demux(stream)))
    container.seek(stamp, stream=stream)
    stream.cctx.skip_frame = "DEFAULT"


class Movie:
    """A compressed video file. Opening it reads the packets but decodes only one frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened("is not a video, or is truncated") as (container, stream):
            stamps = frame_stamps(path, container, stream)
            tick, nominal = float(stream.time_base), stream.guessed_rate or stream.average_rate
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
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
        self.transfer, self.primaries = first.color_trc, first.color_primaries
        self.hdr = self.transfer in (HLG, PQ)
        times = (self.stamps - self.stamps[0]) * tick
        fps = float(nominal or DEFAULT_FPS)
        if times[-1] == 0:
            times = np.arange(len(times)) / fps
        elif abs(times[-1] * fps - (len(times) - 1)) > 0.25:
            fps = (len(times) - 1) / float(times[-1])
        deep = self.hdr or max(part.bits for part in first.format.components) > 8
        size = self.stored_size
        if abs(pixel_aspect - 1) > NEARLY_SQUARE:
            size, pixel_aspect = (first.height, max(round(first.width * pixel_aspect), 1)), 1
        self.info = VideoInfo(
            fps=fps,
            size=size[::-1] if self.turns % 2 else size,
            n_frames=len(times),
            gray=first.format.name.startswith(("gray", "ya", "mono")),
            dtype=np.dtype(np.uint16 if deep else np.uint8),
            times=times,
            pixel_aspect=1 / pixel_aspect if self.turns % 2 else pixel_aspect,
        )

    @contextmanager
    def _opened(self, fault: str) -> Iterator[tuple[Any, Any]]:
        """The open file and its picture track. FFmpeg's errors are reported as ``fault``."""
        try:
            with av.open(self.path.resolve()) as container:
                stream: Any = container.streams.best("video")
                if not stream or not stream.cctx or stream.cctx.name in TEXT_ART:
                    raise ValueError(f"{self.path} is not a video: it has no picture track")
                yield container, stream
        except (av.error.MemoryError, av.error.BlockingIOError) as error:  # no room for a thread
            raise MemoryError(f"there is too little memory to decode {self.path}") from error
        except av.FFmpegError as error:
            raise ValueError(f"{self.path} {fault} ({error.strerror})") from error

    def frames(self, view: View, rough: bool = False) -> Iterator[Array]:
        """The frames of a view, upright and in order. ``rough`` skips the deblocking filter."""
        gray, deep = view.gray and not self.hdr, self.info.dtype == np.uint16
        layout = ("gray16le" if deep else "gray") if gray else ("rgb48le" if deep else "rgb24")
        size = self.info.size if view.crop else view.size
        height, width = size[::-1] if self.turns % 2 else size
        converter = VideoReformatter()
        for frame in self._decoded(view.start, view.stop, rough):
            stored = converter.reformat(
                frame,
                width,
                height,
                layout,
                interpolation="AREA",
                src_color_range=frame.color_range,
                dst_color_range="JPEG",
                threads=1,
            ).to_ndarray()
            picture = np.rot90(stored[::-1] if self.mirrored else stored, self.turns)
            if self.hdr:  # tone mapping needs colour, and is quicker once the frame is small
                small = replace(view, gray=False).apply(picture)
                yield replace(view, crop=None).apply(tone_map(small, self.transfer, self.primaries))
            else:
                yield view.apply(picture)

    def _decoded(self, start: int, stop: int, rough: bool) -> Iterator[Any]:
        with self._opened("is damaged") as (container, stream):
            # Threads wait for the frames that theirs refer to, so more than one a core is faster.
            stream.cctx.thread_count = min(4 * (os.cpu_count() or 1), MOST_THREADS)
            stream.cctx.thread_type = "AUTO"
            if rough:
                stream.cctx.options = {"skip_loop_filter": "all"}
            seeking = start > 0 and self.seekable
            if seeking:
                _seek(container, stream, int(self.stamps[max(start - REORDERED, 0)]))
            index = 0
            for frame in container.decode(stream):
                if seeking:
                    index, seeking = int(np.searchsorted(self.stamps, frame.pts)), False
                if frame.is_corrupt:
                    raise ValueError(f"{self.path} is damaged at frame {index}")
                if (frame.height, frame.width) != self.stored_size:
                    raise ValueError(
                        f"{self.path} has frames of mixed size: {self.stored_size}, "
                        f"then {(frame.height, frame.width)}"
                    )
                if index >= start:
                    yield frame
                index += 1
                if index >= stop:
                    return
        # Not an error: a sound file may hold packets that are no picture, or half of one.
        warnings.warn(
            f"{self.path} lists {len(self.stamps)} frames, but only {index} can be decoded",
            stacklevel=1,
        )
