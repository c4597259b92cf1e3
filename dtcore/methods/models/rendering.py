"""Turning states into frames of the source's dtype, without losing contrast to clipping."""

from typing import Any

import numpy as np

from dtcore.methods.blocks import over_blocks
from dtcore.methods.checks import Array
from dtcore.methods.models.clipping import unclip

SAFE_DISTANCE = 3.0  # standard deviations from a limit at which clipping is negligible
SAFE_VARIANCE = 1e60  # states that vary more may overflow single precision


def dtype_limits(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The least and the greatest float that ``dtype`` holds."""
    if dtype.kind == "b":
        return 0.0, 1.0
    info: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    high = float(info.max)
    # A 64-bit limit rounds up, and would wrap.
    return float(info.min), float(np.nextafter(high, 0)) if high > info.max else high


def rounded(values: Array, dtype: np.dtype[Any]) -> Array:
    """``values`` rounded, if ``dtype`` holds whole numbers."""
    return values if dtype.kind == "f" else np.rint(values)


class Renderer:
    """``mean + gain C x``, rounded, and clipped to ``dtype`` and to any ``(2, ...)`` ``limits``.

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
        limits: Array | None = None,
    ) -> None:
        self.images, self.dtype, self.frame_shape = C.T, dtype, mean.shape
        self.precision = np.result_type(dtype, np.float32)
        if dtype.kind == "f" and gain * gain * variances.sum() > SAFE_VARIANCE:
            self.precision = np.result_type(dtype, np.float64)
        self.offset, self.gain = mean.ravel().copy(), np.full(len(C), gain)
        if limits is None:
            limits = np.repeat([-np.inf, np.inf], len(C))
            compensate &= dtype.kind != "f"
        self.limits = low, high = limits.reshape(2, -1).clip(*dtype_limits(dtype))
        if compensate:
            spread = gain * self._spread(variances)
            room = np.minimum(self.offset - low, high - self.offset)
            near = (room < SAFE_DISTANCE * spread) & (spread > 0) & (low < high)
            span = (high - low)[near]
            shift, boost = unclip((self.offset - low)[near] / span, spread[near] / span)
            self.offset[near] += shift * span
            self.gain[near] *= boost

    def _spread(self, variances: Array) -> Array:
        """Each pixel's standard deviation. Principal states are uncorrelated, or nearly."""
        variance, unit = np.empty(self.images.shape[1]), variances.max() or 1
        weights = (variances / unit).astype(self.images.dtype)

        def fill(share: list[slice]) -> None:
            for pixels in share:
                variance[pixels] = weights @ np.square(self.images[:, pixels])

        over_blocks(fill, self.images.shape)
        return np.asarray(np.sqrt(variance * unit))

    def render(self, states: Array) -> Array:
        """The frames of ``(T, n)`` states."""
        frames = np.empty((len(states), len(self.offset)), self.dtype)
        # A constant extra state adds the offset inside the product.
        inputs = np.column_stack([states, np.ones(len(states))]).astype(self.precision)
        gain = self.gain.astype(self.precision)
        # Casting truncates, so adding a half rounds unsigned values for free.
        offset = self.offset + 0.5 * (self.dtype.kind == "u")
        low, high = rounded(self.limits, self.dtype).astype(self.precision)

        def fill(share: list[slice]) -> None:
            for pixels in share:
                weights = np.empty((inputs.shape[1], pixels.stop - pixels.start), self.precision)
                np.multiply(self.images[:, pixels], gain[pixels], out=weights[:-1])
                weights[-1] = offset[pixels]
                for first in range(0, len(inputs), 512):
                    block = inputs[first : first + 512] @ weights
                    if self.dtype.kind in "bi":
                        np.rint(block, out=block)
                    np.minimum(np.maximum(block, low[pixels], out=block), high[pixels], out=block)
                    frames[first : first + 512, pixels] = block

        over_blocks(fill, (len(states), len(self.offset)))
        return frames.reshape(-1, *self.frame_shape)
