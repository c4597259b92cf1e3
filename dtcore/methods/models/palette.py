"""Giving each pixel of a Gaussian synthesis the source's colour of the same rank in brightness.

A Gaussian is symmetric, so a pixel that a flame sometimes turns orange would as often turn blue.
Matching each pixel's histogram to the source's rules that out.
"""

from typing import Any

import numpy as np
from scipy.special import ndtr

from dtcore.methods.blocks import over_blocks
from dtcore.methods.checks import Array
from dtcore.methods.frames import LUMA
from dtcore.methods.models.rendering import dtype_limits, rounded

LEVELS = 48  # colours kept for each pixel
WIDTH = 0.12  # of a level, in standard deviations of a Gaussian
SCORES = (np.arange(LEVELS) - (LEVELS - 1) / 2) * WIDTH


def palette_of(video: Array, mean: Array) -> Array:
    """Each pixel's colours from darkest to brightest, less the mean. Grey needs only those two."""
    dtype = np.result_type(video, np.int8)
    base = rounded(mean.reshape(video.shape[1:]), video.dtype).astype(dtype)
    if video.ndim < 4:
        return np.stack([video.min(axis=0), video.max(axis=0)]) - base
    colours, base = video.reshape(len(video), -1, 3), base.reshape(-1, 3)
    ranks = (ndtr(SCORES) * len(video)).astype(int)
    palette = np.empty((LEVELS, *base.shape), dtype)

    def fill(share: list[slice]) -> None:
        for pixels in share:
            block = np.ascontiguousarray(colours[:, pixels])
            brightness = (block.reshape(-1, 3) @ LUMA).reshape(len(block), -1)
            brightness -= brightness.min(axis=0)
            brightness /= brightness.max() or 1
            times = _argsort(brightness.T.astype(np.float32, order="C"))
            palette[:, pixels] = _looked_up(block, times[:, ranks].T) - base[pixels]

    over_blocks(fill, (3 * len(video), len(base)))
    palette.flags.writeable = False  # so that a model need not copy it
    return palette.reshape(LEVELS, *video.shape[1:])


def _argsort(rows: Array) -> Array:
    """A fast `np.argsort` of float32 values, none negative, which sort as their bits do."""
    last_bits = 2 ** rows.shape[1].bit_length() - 1  # given up, to carry the index
    keys = rows.view(np.int32) & ~last_bits | np.arange(rows.shape[1], dtype=np.int32)
    return np.sort(keys) & last_bits


def _looked_up(colours: Array, levels: Array) -> Array:
    """From ``(levels, pixels, 3)`` colours, those at ``(T, pixels)`` levels."""
    count = colours.shape[1]
    return colours.reshape(-1, 3).take(levels * count + np.arange(count), axis=0)


class PaletteRenderer:
    """The colours ``base + scale * palette``, ranked by the brightness of ``gain C x``."""

    def __init__(
        self, C: Array, gain: float, palette: Array, base: Array, scale: float, dtype: np.dtype[Any]
    ) -> None:
        self.frame_shape = base.shape
        precision = np.result_type(dtype, float if dtype.kind == "f" else np.float32)
        palette, base = palette.reshape(LEVELS, -1, 3), base.reshape(-1, 3).astype(precision)
        self.colours = np.empty(palette.shape, dtype)
        self.images = np.empty((C.shape[1], len(base)), precision)
        chances = np.diff(ndtr(SCORES[1:] - WIDTH / 2), prepend=0, append=1).astype(precision)

        def fill(share: list[slice]) -> None:
            for pixels in share:
                offsets = palette[:, pixels].astype(precision)
                colours = (base[pixels] + scale * offsets).clip(*dtype_limits(dtype))
                self.colours[:, pixels] = rounded(colours, dtype)
                brightness = offsets @ LUMA
                spread = np.sqrt(chances @ np.square(brightness - chances @ brightness))
                images = C[3 * pixels.start : 3 * pixels.stop].T.reshape(C.shape[1], -1, 3) @ LUMA
                self.images[:, pixels] = images * gain / np.where(spread, spread * WIDTH, np.inf)

        over_blocks(fill, (3 * LEVELS, len(base)))

    def render(self, states: Array) -> Array:
        """The frames of ``(T, n)`` states."""
        frames = np.empty((len(states), *self.colours.shape[1:]), self.colours.dtype)
        states = states.astype(self.images.dtype)

        def fill(share: list[slice]) -> None:
            for pixels in share:
                levels = (states @ self.images[:, pixels] + LEVELS / 2).clip(0, LEVELS - 1)
                frames[:, pixels] = _looked_up(self.colours[:, pixels], levels.astype(np.int32))

        over_blocks(fill, (3 * len(states), frames.shape[1]))
        return frames.reshape(-1, *self.frame_shape)
