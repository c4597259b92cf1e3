"""What each small cell of each frame looks like, and how it is changing."""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.frames import shrink, to_gray

# The side of a cell, in pixels.
CELL = 2
# Differences below this fraction of the video's standard deviation count as none.
FLOOR = 0.01
# Steps in (time, row, column) along which differences are taken.
STEPS = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 1), (0, 1, -1)]


def cell_features(video: Array) -> Array:
    """``(T, H // 2, W // 2, d)`` float32: colour, roughness in space and time, and direction.

    ``video`` has been scaled to unit variance. The roughness is the logarithm of the residual of
    two fixed AR models, y(t) = y(t-1) and y(t) = 2y(t-1) - y(t-2), run along time and along four
    directions in the image.
    """
    from scipy.ndimage import correlate1d

    gray = np.pad(to_gray(video), 2, mode="reflect")
    centre = _neighbour(gray, (0, 0, 0))
    slopes, maps = [], []
    for index, step in enumerate(STEPS):
        ahead, behind = _neighbour(gray, step), _neighbour(gray, step, -1)
        forward, backward = ahead - centre, centre - behind
        maps.append(_roughness(forward, backward))
        if index < 3:
            slopes.append(ahead - behind)
            maps.append(
                _roughness(
                    _neighbour(gray, step, 2) - ahead - forward,
                    behind - _neighbour(gray, step, -2) - backward,
                )
            )
    in_time, down, across = slopes
    in_time = in_time / (in_time**2 + down**2 + across**2 + 4 * FLOOR**2)
    maps += [shrink(in_time * down, CELL), shrink(in_time * across, CELL)]
    features = np.stack(maps, axis=-1)
    for axis in (1, 2):
        features = correlate1d(features, [0.25, 0.5, 0.25], axis)
    colour = shrink(video, CELL).reshape(*features.shape[:3], -1)
    return np.concatenate([colour, features], axis=-1)


def _neighbour(padded: Array, step: tuple[int, int, int], times: int = 1) -> Array:
    ranges = zip(step, padded.shape, strict=True)
    return padded[tuple(slice(2 + times * s, n - 2 + times * s) for s, n in ranges)]


def _roughness(one_side: Array, other_side: Array) -> Array:
    # Beside an outline, the smaller difference is the one that stays within the pixel's region.
    least = np.minimum(np.abs(one_side), np.abs(other_side))
    least += FLOOR
    return shrink(np.log(least, out=least), CELL)
