"""Changing the sampling rate of a track or a video."""

from fractions import Fraction

import numpy as np

from dtcore.methods.checks import Array


def resample(clip: Array, stride: Fraction) -> Array:
    """``clip`` at every ``stride``-th sample, which may fall between two, in its own dtype.

    Rhythms too quick for the new rate are filtered out, or they would alias to slow ones.
    """
    if stride == 1 or len(clip) < 2:
        return clip
    from scipy.signal import resample_poly

    # The filter's gain ripples a little, which would turn a large offset into a rhythm.
    mean = clip.mean(axis=0).astype(np.result_type(clip, np.float32))
    # Mirroring through each end continues its value and its slope.
    new = resample_poly(clip - mean, stride.denominator, stride.numerator, padtype="antireflect")
    new = new[: (len(clip) - 1) // stride + 1] + mean
    if clip.dtype.kind in "iu":
        new = new.round().clip(np.iinfo(clip.dtype).min, np.iinfo(clip.dtype).max)
    return new.astype(clip.dtype, copy=False)


def resample_video(video: Array, stride: Fraction) -> Array:
    """As `resample`, but a whole stride only drops frames, as a slower camera would."""
    return video[:: int(stride)] if stride.denominator == 1 else resample(video, stride)
