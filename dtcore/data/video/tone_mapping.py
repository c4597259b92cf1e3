"""Tone mapping: HDR video (HLG and PQ, of ITU-R BT.2100) in the colours of ordinary video.

FFmpeg's own conversion takes seconds to build its table, and leaves the picture dull or clipped.
"""

from functools import cache

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc

from dtcore.methods.checks import Array

HLG, PQ = ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084
HLG_WHITE, PQ_WHITE = 0.75, 0.58  # the signal of white paper (BT.2408); highlights lie above it
KNEE = 0.75  # light up to this share of white is kept as it is
TOP = 65535
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def _hlg_light(signal: Array) -> Array:
    """The light in the scene: the inverse of HLG's transfer function."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, bright)


def _pq_light(signal: Array) -> Array:
    """The light of the display, in units of 10,000 cd/m²."""
    power = signal ** (1 / 78.84375)
    return ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


@cache
def _tables(transfer: int) -> tuple[Array, Array]:
    """For each 16-bit level: its light as an HDR signal, and its ordinary signal as a light."""
    levels = np.linspace(0, 1, TOP + 1)
    if transfer == HLG:  # scene light is encoded as a BT.709 camera would
        light = _hlg_light(levels) / _hlg_light(np.array(HLG_WHITE))
        signal = np.where(levels < 0.018, 4.5 * levels, 1.099 * levels**0.45 - 0.099)
    else:  # display light is encoded for a BT.1886 display
        light = _pq_light(levels) / _pq_light(np.array(PQ_WHITE))
        signal = levels ** (1 / 2.4)
    return light.astype(np.float32), np.rint(signal * TOP).astype(np.uint16)


def tone_map(frame: Array, transfer: int, primaries: int) -> Array:
    """A ``uint16`` RGB frame in HLG or PQ as BT.709, by one curve for all frames."""
    to_light, to_signal = _tables(transfer)
    light = to_light[frame]
    if primaries != ColorPrimaries.BT709:
        light = (light @ BT2020_TO_BT709.T).clip(0)
    # Reinhard's curve above the knee. One gain for the three channels keeps the hue.
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2]).clip(KNEE)
    squeezed = 1 - (1 - KNEE) ** 2 / (peak + 1 - 2 * KNEE)
    light *= (TOP * squeezed / peak)[..., None]
    return to_signal[np.rint(light).astype(np.uint16)]
