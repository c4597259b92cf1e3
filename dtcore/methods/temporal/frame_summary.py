"""What event segmentation keeps of each frame: a thumbnail, and how its blocks are changing."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dtcore.methods.blocks import in_parallel
from dtcore.methods.checks import Array
from dtcore.methods.frames import inside_border, sample_frames, shrink, to_gray

WORKING_PIXELS = 6000  # larger frames are averaged down to about this many
GRID = 12  # blocks along each side of the frame
THUMBNAIL = 16  # pixels along each side
CHUNK = 32  # frames at a time, so that they stay in the processor's cache
NOISE = 0.002  # changes below this share of the video's contrast count as none


@lru_cache(maxsize=64)
def _averaging(length: int, blocks: int, channels: int = 1) -> Array:
    """The matrix that takes ``length`` pixels to ``blocks`` means, one channel after another."""
    edges = np.linspace(0, length, blocks + 1)
    shares = np.diff(np.clip(edges - np.arange(length)[:, None], 0, 1)) * (blocks / length)
    matrix = np.einsum("pb,cd->pcdb", shares, np.eye(channels))
    return matrix.reshape(length * channels, -1).astype(np.float32)


def block_means(frames: Array, blocks: int) -> Array:
    """The means of a ``blocks`` x ``blocks`` grid: ``(T, channels, blocks * blocks)``."""
    count, height, width = frames.shape[:3]
    rows = _averaging(height, blocks).T @ frames.reshape(count, height, -1)
    means = rows.reshape(count * blocks, -1) @ _averaging(width, blocks, rows.shape[2] // width)
    return means.reshape(count, blocks, -1, blocks).swapaxes(1, 2).reshape(count, -1, blocks**2)


class DownsampledVideo:
    """A video whose frames, when indexed, come small, without bars, and with a contrast of 1.

    Examples
    --------
    >>> from dtcore.methods.temporal import DownsampledVideo
    >>> DownsampledVideo(np.random.default_rng(0).random((5, 160, 160)))[:2].shape
    (2, 80, 80)
    """

    def __init__(self, video: Array) -> None:
        self.video = video[:, *inside_border(video)]
        height, width = self.video.shape[1:3]
        factor = round(np.sqrt(height * width / WORKING_PIXELS))
        self.factor = max(1, min(factor, height, width))
        small = shrink(sample_frames(self.video), self.factor)
        self.level = float(small.mean(dtype=float))
        self.contrast = float(small.std(dtype=float)) or abs(self.level) or 1.0

    def __len__(self) -> int:
        return len(self.video)

    def __getitem__(self, times: slice | Array) -> Array:
        frames = shrink(self.video[times], self.factor)
        frames -= self.level
        frames *= 1 / self.contrast
        return frames.astype(np.float32, copy=False)


@dataclass(frozen=True)
class FrameSummary:
    """One row per frame.

    ``speed_features`` holds logarithms that rise with each block's speed, whatever its contrast.
    ``doubled`` holds the same with every other frame skipped: the video at twice its speed.
    """

    thumbnails: Array
    speed_features: Array
    doubled: Array


def summarise(video: DownsampledVideo) -> FrameSummary:
    """Read the video once. The speed features next to a cut or an end mean nothing.

    Returns
    -------
    FrameSummary

    Examples
    --------
    >>> from dtcore.methods.temporal import DownsampledVideo, summarise
    >>> summarise(DownsampledVideo(np.ones((5, 32, 32)))).thumbnails.shape
    (5, 256)
    """
    features = np.empty((2, len(video), 4 * GRID**2), np.float32)

    def measure(start: int) -> Array:
        stop = min(start + CHUNK, len(video))
        first, last = max(start - 2, 0), min(stop + 2, len(video))
        frames, times = video[first:last], np.arange(start - 2, stop + 2).clip(first, last - 1)
        features[:, start:stop] = _speed_features(to_gray(frames)[times - first])
        return block_means(frames[start - first : stop - first], THUMBNAIL).reshape(
            stop - start, -1
        )

    thumbnails = in_parallel(measure, range(0, len(video), CHUNK))
    return FrameSummary(np.concatenate(thumbnails), features[0], features[1])


def _laplacian(gray: Array) -> Array:
    """Zero along the border. Shifting whole flattened frames is faster than shifting rows."""
    flat, width = gray.ravel(), gray.shape[2]
    total = flat * -4
    for shift in (1, width):
        total[shift:] += flat[:-shift]
        total[:-shift] += flat[shift:]
    detail = total.reshape(gray.shape)
    detail[:, [0, -1]] = detail[:, :, [0, -1]] = 0
    return detail


def _speed_features(gray: Array) -> list[Array]:
    """Four measures for all but the two frames at each end, at strides of 1 and of 2."""
    scratch = np.empty_like(gray)

    def size(values: Array) -> Array:
        return block_means(np.abs(values, out=scratch[: len(values)]), GRID)[:, 0]

    detail = _laplacian(gray)
    sharpness = size(detail)
    steps, bends = {}, {}
    for name, band in (("fine", detail), ("coarse", gray)):
        for lag in (1, 2, 4):
            step = band[lag:] - band[:-lag]
            if (name, lag) != ("fine", 1):
                steps[name, lag] = size(step)
            if lag < 4:
                bends[name, lag] = size(np.subtract(step[lag:], step[:-lag], scratch[2 * lag :]))

    measures = []
    for stride in (1, 2):
        before, now, after = (slice(2 + k, len(gray) - 2 + k) for k in (-stride, 0, stride))
        edges = (sharpness[before] + sharpness[now] + sharpness[after]) / 3
        moved = steps["coarse", stride]
        ratios = [
            # For a sinusoid of frequency ω, these two are tan(ω/2) whatever the amplitude.
            (bends["fine", stride][before], steps["fine", 2 * stride][before]),
            (bends["coarse", stride][before], steps["coarse", 2 * stride][before]),
            # For a pattern that slides, change over sharpness grows with its speed.
            (bends["coarse", stride][before], edges),
            (np.sqrt(moved[before] * moved[now]), edges),
        ]
        logs = np.hstack([np.log((a + NOISE) / (b + 4 * NOISE)) for a, b in ratios])
        # Repeated frames bend sharply, yet they mean slow motion. One alone is only a stutter.
        repeated = moved.max(axis=1) == 0
        recurs = stride > 1 or np.convolve(repeated, np.ones(4), "valid") > 1
        logs[(repeated[before] | repeated[now]) & recurs] -= 3
        measures.append(logs)
    return measures
