"""Making frames grey, or smaller."""

from math import prod

import numpy as np

from dtcore.methods.blocks import BLOCK_VALUES
from dtcore.methods.checks import Array

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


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
    height, width = video.shape[1] // factor, video.shape[2] // factor
    precision, channels = np.result_type(video.dtype, np.float32), prod(video.shape[3:])
    if factor == 1:
        return video.astype(precision)
    # Bytes add up exactly in 16 bits, and far faster than in floats.
    exact = np.uint16 if video.dtype == np.uint8 and factor <= 256 else precision
    averaging = np.tile(np.eye(channels, dtype=precision), (factor, 1))
    small = np.empty((len(video), height, width, *video.shape[3:]), precision)
    step = max(1, BLOCK_VALUES // max(1, prod(video.shape[1:])))
    for first in range(0, len(video), step):
        block = video[first : first + step, : height * factor, : width * factor]
        rows = block.reshape(len(block), height, factor, *block.shape[2:]).sum(axis=2, dtype=exact)
        sums = rows.reshape(-1, len(averaging)).astype(precision, copy=False) @ averaging
        np.divide(sums, factor**2, out=small[first : first + step].reshape(sums.shape))
    return small
