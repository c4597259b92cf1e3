"""Making frames grey, smaller or larger, and finding the picture inside a flat border."""

from math import prod

import numpy as np

from dtcore.methods.blocks import BLOCK_VALUES
from dtcore.methods.checks import Array, as_count

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
FLAT = 0.02  # a row or column that varies by less than this share of the most varied one is flat


def to_gray(video: Array) -> Array:
    """The luma of a colour video, as floats. A grey video is returned as it is."""
    if video.ndim == 3:
        return video
    gray = np.empty(video.shape[:3], np.result_type(video.dtype, np.float32))
    for frame, out in zip(video, gray, strict=True):
        np.matmul(frame, LUMA, out=out)
    return gray


def shrink(video: Array, factor: int) -> Array:
    """Means over ``factor`` x ``factor`` pixels. Leftover rows and columns are dropped."""
    factor = as_count(factor, "factor")
    height, width = video.shape[1] // factor, video.shape[2] // factor
    precision, channels = np.result_type(video.dtype, np.float32), prod(video.shape[3:])
    averaging = np.tile(np.eye(channels, dtype=precision), (factor, 1))
    small = np.empty((len(video), height, width, *video.shape[3:]), precision)
    step = max(1, BLOCK_VALUES // max(1, prod(video.shape[1:])))
    for first in range(0, len(video), step):
        block = video[first : first + step, : height * factor, : width * factor]
        rows = block.reshape(len(block), height, factor, *block.shape[2:]).sum(2, dtype=precision)
        sums = rows.reshape(-1, len(averaging)) @ averaging
        np.divide(sums, factor**2, out=small[first : first + step].reshape(sums.shape))
    return small


def interpolation_matrix(knots: Array, points: Array) -> Array:
    """The matrix that takes values at ``knots`` to ``points``: linear between, level beyond."""
    return np.column_stack([np.interp(points, knots, unit) for unit in np.eye(len(knots))])


def sample_frames(video: Array) -> Array:
    """Up to 16 frames, evenly spread from the first to the last."""
    return video[np.unique(np.linspace(0, len(video) - 1, 16).astype(int))]


def inside_border(video: Array) -> tuple[slice, slice]:
    """The rows and columns within any flat, unchanging border, such as letterbox bars."""
    sample = sample_frames(video)
    low, high = sample.min(axis=0), sample.max(axis=0)

    def inside(across: int) -> slice:
        spread = high.max(axis=across).astype(float) - low.min(axis=across)
        spread = spread.reshape(len(spread), -1).max(axis=1)
        varied = np.flatnonzero(spread >= FLAT * spread.max())
        return slice(int(varied[0]), int(varied[-1]) + 1)

    return inside(across=1), inside(across=0)
