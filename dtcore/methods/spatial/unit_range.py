"""Moving a video of any dtype and scale onto 0-1 in float32, a part at a time."""

import numpy as np

from dtcore.methods.checks import Array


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
