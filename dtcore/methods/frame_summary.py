"""What event segmentation keeps of each frame: a thumbnail, and how its blocks are changing."""

from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.frames import shrink, to_gray

WORKING_PIXELS = 6000  # larger frames are averaged down to about this many
GRID = 12  # blocks along each side of the frame
THUMBNAIL = 16  # pixels along each side
CHUNK = 64  # frames at a time, so that they stay in the processor's cache
FLAT = 0.02  # a border that varies by less than this share of the video's range is a bar
NOISE = 0.002  # changes below this share of the video's contrast count as none


def block_means(frames: Array, blocks: int) -> Array:
    """``(..., H, W)`` frames as the means of a ``blocks`` x ``blocks`` grid."""

    def averaging(length: int) -> Array:
        edges = np.linspace(0, length, blocks + 1)
        covered = np.clip(edges[:, None] - np.arange(length), 0, 1)
        return (np.diff(covered, axis=0) * (blocks / length)).astype(np.float32)

    height, width = frames.shape[-2:]
    columns = frames.reshape(-1, width) @ averaging(width).T
    return averaging(height) @ columns.reshape(*frames.shape[:-1], blocks)


class Reduced:
    """A video whose frames, when indexed, come small, without bars, and with a contrast of 1."""

    def __init__(self, video: Array) -> None:
        sample = np.unique(np.linspace(0, len(video) - 1, 16).astype(int))
        low = np.min([video[t] for t in sample], axis=0).astype(float)
        high = np.max([video[t] for t in sample], axis=0).astype(float)
        self.video = video[:, _inside_bars(low, high, 0), _inside_bars(low, high, 1)]
        height, width = self.video.shape[1:3]
        factor = round(np.sqrt(height * width / WORKING_PIXELS))
        self.factor = max(1, min(factor, height, width))
        small = shrink(self.video[sample], self.factor)
        self.level = float(small.mean(dtype=float))
        self.contrast = float(small.std(dtype=float)) or abs(self.level) or 1.0

    def __len__(self) -> int:
        return len(self.video)

    def __getitem__(self, times: slice | Array) -> Array:
        frames = shrink(self.video[times], self.factor)
        frames -= self.level
        frames /= self.contrast
        return frames.astype(np.float32, copy=False)


def _inside_bars(low: Array, high: Array, axis: int) -> slice:
    """The rows or columns left when flat, unchanging ones are taken off both ends."""
    spread = (high.max(axis=1 - axis) - low.min(axis=1 - axis)).reshape(low.shape[axis], -1)
    alive = np.flatnonzero(spread.max(axis=1) > FLAT * spread.max())
    return slice(alive[0], alive[-1] + 1) if len(alive) else slice(None)


@dataclass(frozen=True)
class FrameSummary:
    """One row per frame.

    ``haste`` holds logarithms that rise with the speed of each block, whatever its contrast.
    ``doubled`` holds the same with every other frame skipped: the video at twice its speed.
    """

    thumbnails: Array
    haste: Array
    doubled: Array


def summarise(video: Reduced) -> FrameSummary:
    """Read the video once. The rows of ``haste`` next to a cut or an end mean nothing."""
    thumbnails = []
    haste = np.empty((2, len(video), 4 * GRID**2), np.float32)
    for start in range(0, len(video), CHUNK):
        stop = min(start + CHUNK, len(video))
        frames = video[np.arange(start - 2, stop + 2).clip(0, len(video) - 1)]
        planes = np.moveaxis(frames[2:-2], 3, 1) if frames.ndim == 4 else frames[2:-2]
        thumbnails.append(block_means(planes, THUMBNAIL).reshape(stop - start, -1))
        haste[:, start:stop] = _haste(to_gray(frames))
    return FrameSummary(np.concatenate(thumbnails), haste[0], haste[1])


def _haste(gray: Array) -> Array:
    around = np.pad(gray, ((0, 0), (1, 1), (1, 1)), mode="edge")
    detail = around[:, :-2, 1:-1] + around[:, 2:, 1:-1]
    detail += around[:, 1:-1, :-2]
    detail += around[:, 1:-1, 2:]
    detail -= 4 * gray

    def size(values: Array) -> Array:
        return block_means(np.abs(values), GRID).reshape(len(values), -1)

    sharpness, strides = size(detail), []
    for stride in (1, 2):
        before, now, after = (slice(2 + k, len(gray) - 2 + k) for k in (-stride, 0, stride))
        bends, slopes = [], []
        for band in (detail, gray):
            steps = band[stride:] - band[:-stride]
            bends.append(size(steps[now] - steps[before]))
            slopes.append(size(band[after] - band[before]))
        # For a sinusoid of frequency ω, bend over slope is tan(ω/2) whatever the amplitude.
        moved = size(steps)
        edges = (sharpness[before] + sharpness[now] + sharpness[after]) / 3
        above = np.hstack([*bends, bends[1], np.sqrt(moved[before] * moved[now])])
        below = np.hstack([*slopes, edges, edges])
        strides.append(np.log((above + NOISE) / (below + 4 * NOISE)))
    return np.array(strides)
