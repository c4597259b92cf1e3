"""Making frames grey, or smaller."""

import numpy as np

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
    shape = (len(video), height, width, *video.shape[3:])
    small = np.zeros(shape, np.result_type(video.dtype, np.float32))
    for row, column in np.ndindex(factor, factor):
        small += video[:, row : height * factor : factor, column : width * factor : factor]
    small /= factor**2
    return small
