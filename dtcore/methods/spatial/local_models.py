"""A small dynamical model at every pixel, and the price of a boundary between neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter

from dtcore.methods.blocks import in_parallel
from dtcore.methods.checks import Array, as_count, as_video
from dtcore.methods.frames import shrink, to_gray
from dtcore.methods.spatial.unit_range import unit_range, value_span

BAND_ROWS, BLOCK_FRAMES = 24, 128  # read at a time
# As shares of a pixel's mean variance in time:
FAINT = 0.1  # errors smaller than this are all alike, so that thin smoke goes with what is still
NOISE = 0.005  # differences smaller than this are the camera's or the codec's
CHANCE = 0.15  # a correlation no larger than this says little
BREAK = 3  # a link this many times weaker than those beside it is cut at half price
LOWEST_PRICE = 0.003


@dataclass(frozen=True)
class LocalModels:
    """What `describe_pixels` measured."""

    errors: Array
    prices: Array


def describe_pixels(video: ArrayLike, factor: int = 1) -> LocalModels:
    """Describe each pixel by how well simple predictors do there, in grey.

    Parameters
    ----------
    video
        At least 5 frames of 3 x 3 pixels.
    factor
        Average over squares of this many pixels a side first.

    Returns
    -------
    LocalModels
        ``errors``, ``(H, W, 8)``, are log mean squared errors, over the mean variance in time.
        Four predict the pixel: by its mean, its last value, the line through its last two, and its
        value four frames ago. Four use the better neighbour, in the column and then in the row,
        to predict its value and its change. ``prices``, ``(2, H, W)``, are for parting a pixel from
        the one below and the one to the right: near 1, or near 0 where they move independently.

    Examples
    --------
    >>> from dtcore.methods.spatial import describe_pixels
    >>> describe_pixels(np.random.default_rng(0).random((20, 16, 24))).errors.shape
    (16, 24, 8)
    """
    video = as_video(video, min_frames=5, varying=True)
    factor = as_count(factor, "factor", maximum=min(video.shape[1:3]) // 3)
    temporal, strength, links = _moments(video, factor)
    variance = float(temporal[0].mean()) + 1e-20
    errors, prices = list(temporal), np.zeros((2, *strength.shape), np.float32)
    for axis in 0, 1:
        # From here on the links run down the columns, and the last row has none.
        value, change, shared = links[axis].swapaxes(1, 1 + axis)[:, :-1]
        for error in value, change:
            padded = np.pad(error, [(1, 1), (0, 0)], "edge")
            errors.append(np.minimum(padded[:-1], padded[1:]).swapaxes(0, axis))
        spread = np.sqrt(strength.swapaxes(0, axis) + np.sqrt(NOISE * variance))
        correlation = (shared / (spread[:-1] * spread[1:])).clip(0)
        weakness = _rise(value + NOISE * variance) * _rise(1 / (correlation + CHANCE))
        prices[axis].swapaxes(0, axis)[:-1] = LOWEST_PRICE + 1 / (1 + (weakness / BREAK) ** 4)
    logs = np.log(np.stack(errors, axis=-1) / variance + FAINT)
    # Where nothing moves, a difference of values is one sample, so pool a few.
    logs[..., [4, 6]] = uniform_filter(logs[..., [4, 6]], (3, 3, 1))
    return LocalModels(logs, prices)


def _rise(values: Array) -> Array:
    """Each value over the mean of those above and below it."""
    padded = np.pad(values, [(1, 1), (0, 0)], "reflect")
    return 2 * values.astype(float) / (padded[:-2] + padded[2:])


def _moments(video: Array, factor: int) -> tuple[Array, ...]:
    """The maps of `_block_moments`, averaged over blocks of frames."""
    extent = value_span(video)

    def measure(top: int) -> Array:
        band = video[:, top * factor : (top + BAND_ROWS + 1) * factor]
        blocks = np.array_split(band, -(-len(band) // BLOCK_FRAMES))
        small = (shrink(block, factor) if factor > 1 else block for block in blocks)
        total = sum(_block_moments(to_gray(unit_range(block, *extent))) for block in small)
        return np.divide(total, len(blocks))[:, :BAND_ROWS]

    maps = np.hstack(in_parallel(measure, range(0, video.shape[1] // factor, BAND_ROWS)))
    return maps[:4], maps[4], maps[5:].reshape(2, 3, *maps[0].shape)


def _block_moments(frames: Array) -> Array:
    """Eleven maps: four errors in time, the size of a change, and three for each link."""

    def product(a: Array, b: Array) -> Array:
        return np.einsum("tp,tp->p", a, b) / len(a)

    def square(a: Array) -> Array:
        return product(a, a)

    y, width = frames.reshape(len(frames), -1), frames.shape[2]
    change = np.diff(y, axis=0)
    # The root keeps a few large changes, such as a flame's, from deciding a correlation.
    tamed = change / np.sqrt(np.abs(change) + 1e-30)
    maps = [square(y - y.mean(axis=0)), square(change), square(np.diff(change, axis=0))]
    maps += [square(y[4:] - y[:-4]), square(tamed)]
    for step in width, 1:
        link = [square(x[:, step:] - x[:, :-step]) for x in (y, change)]
        maps += list(
            np.pad([*link, product(tamed[:, step:], tamed[:, :-step])], [(0, 0), (0, step)])
        )
    return np.reshape(maps, (-1, *frames.shape[1:]))
