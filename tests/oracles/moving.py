"""Scenes with known moving regions."""

import numpy as np
from scipy.signal import lfilter


def ar_texture(coefficients, shape, seed):
    """Independent pixels of unit variance that follow one AR model."""
    noise = np.random.default_rng(seed).standard_normal((shape[0] + 100, *shape[1:]))
    video = lfilter([1], np.r_[1, -np.array(coefficients)], noise, axis=0)[100:]
    return video / video.std()


def disc(shape, start, end, radius):
    """Masks of a disc whose centre goes straight from one (row, column) to another."""
    rows, columns = np.indices(shape[1:])
    centres = np.linspace(start, end, shape[0])
    return np.array([np.hypot(rows - y, columns - x) < radius for y, x in centres])
