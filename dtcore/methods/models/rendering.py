"""Turning states into frames of the source's dtype, without losing contrast to clipping."""

from typing import Any

import numpy as np

from dtcore.methods.blocks import over_blocks
from dtcore.methods.checks import Array
from dtcore.methods.models.clipping import unclip

SAFE_DISTANCE = 3.0  # standard deviations from black and white at which clipping is negligible
SAFE_VARIANCE = 1e60  # states that vary more may overflow single precision


class Renderer:
    """``mean + gain C x``, rounded and clipped to ``dtype``.

    With ``compensate``, each pixel keeps the mean and variance that it had before clipping.
    """

    def __init__(
        self,
        C: Array,
        mean: Array,
        variances: Array,
        gain: float,
        dtype: np.dtype[Any],
        compensate: bool,
    ) -> None:
        self.images, self.dtype, self.frame_shape = C.T, dtype, mean.shape
        self.precision = np.result_type(dtype, np.float32)
        if dtype.kind == "f" and gain * gain * variances.sum() > SAFE_VARIANCE:
            self.precision = np.result_type(dtype, np.float64)
        self.offset, self.gain = mean.ravel().copy(), np.full(len(C), gain)
        if dtype.kind == "f":
            self.low, self.high = float(np.finfo(dtype).min), float(np.finfo(dtype).max)
            return
        limits = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        self.low, self.high = float(limits[0]), float(limits[1])
        if self.high > limits[1]:  # a 64-bit limit rounds up, and would wrap
            self.high = float(np.nextafter(self.high, 0))
        if not compensate:
            return
        span = self.high - self.low
        level = ((self.offset - self.low) / span).astype(np.float32)
        spread = self._spread(variances * (gain / span) ** 2)
        near = np.flatnonzero(
            (np.minimum(level, 1 - level) < SAFE_DISTANCE * spread) & (spread > 0)
        )
        if len(near):
            shift, boost = unclip(level[near], spread[near])
            self.offset[near] += shift * span
            self.gain[near] *= boost

    def _spread(self, variances: Array) -> Array:
        """Each pixel's standard deviation. Principal states are uncorrelated, or nearly."""
        variance = np.empty(self.images.shape[1], np.float32)
        weights = variances.astype(self.images.dtype)

        def fill(share: list[slice]) -> None:
            for pixels in share:
                variance[pixels] = weights @ np.square(self.images[:, pixels])

        over_blocks(fill, self.images.shape)
        return np.sqrt(variance)

    def render(self, states: Array) -> Array:
        """The frames of ``(T, n)`` states."""
        frames = np.empty((len(states), len(self.offset)), self.dtype)
        # A constant extra state adds the offset inside the product.
        inputs = np.column_stack([states, np.ones(len(states))]).astype(self.precision)
        gain = self.gain.astype(self.precision)
        # Casting truncates, so adding a half rounds unsigned values for free.
        offset = self.offset + 0.5 * (self.dtype.kind == "u")

        def fill(share: list[slice]) -> None:
            for pixels in share:
                weights = np.empty((inputs.shape[1], pixels.stop - pixels.start), self.precision)
                np.multiply(self.images[:, pixels], gain[pixels], out=weights[:-1])
                weights[-1] = offset[pixels]
                for first in range(0, len(inputs), 512):
                    block = inputs[first : first + 512] @ weights
                    if self.dtype.kind in "bi":
                        np.rint(block, out=block)
                    block.clip(self.low, self.high, out=block)
                    frames[first : first + 512, pixels] = block

        over_blocks(fill, (len(states), len(self.offset)))
        return frames.reshape(-1, *self.frame_shape)
