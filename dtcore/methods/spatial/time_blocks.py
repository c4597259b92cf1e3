"""Reading a video of any dtype, scale and length as small float32 blocks of frames."""

from collections.abc import Iterator

import numpy as np

from dtcore.methods.checks import Array

BLOCK_VALUES = 2**21
SHORTEST_BLOCK = 32


def value_span(video: Array) -> tuple[float, float]:
    """The lowest value, and the distance from it to the highest (1 if they are equal)."""
    lowest = float(video.min())
    return lowest, float(video.max()) - lowest or 1.0


def unit_range(values: Array, lowest: float, span: float) -> Array:
    """A float32 copy moved onto 0-1, without losing small changes on a large offset."""
    precise = np.result_type(values.dtype, np.float32) if 1e-30 < span < 1e30 else np.float64
    scaled = np.subtract(values, lowest, dtype=precise, order="C")
    scaled *= 1 / span
    return scaled.astype(np.float32, copy=False)


def unit_blocks(video: Array, lowest: float, span: float) -> Iterator[Array]:
    """Consecutive ``(t, H, W)`` blocks of each colour channel in turn, through `unit_range`."""
    length = max(SHORTEST_BLOCK, BLOCK_VALUES // (video.shape[1] * video.shape[2]))
    for channel in [video] if video.ndim == 3 else np.moveaxis(video, 3, 0):
        for block in np.array_split(channel, max(1, len(video) // length)):
            yield unit_range(block, lowest, span)
