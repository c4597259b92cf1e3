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

    Roughness is the logarithm of the residual of a fixed AR model: y(t) = y(t-1) along time, rows,
    columns and diagonals, and y(t) = 2y(t-1) - y(t-2) along the first three. The features do not
    depend on the units of ``video``, which holds floats and is not constant.
    """
    video = video / np.abs([video.min(), video.max()]).max()
    video = (video - video.dtype.type(video.mean(dtype=float))).astype(np.float32, copy=False)
    video /= np.float32(np.sqrt(np.square(video).mean(dtype=float)))
    gray = np.pad(to_gray(video), 2, mode="reflect")
    # A fixed, faint grain: without one, the models of a drawn or saturated area are too sharp.
    gray += 2 * FLOOR * np.random.default_rng(0).random(gray.shape, np.float32)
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
