"""The spatio-temporal autoregression of Szummer and Picard [29], fitted block by block.

Each pixel is a weighted sum of its neighbours in the last few frames, plus noise. A global model
needs a state for every ripple; this one needs only to know which way the ripples travel.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

import dtcore
from dtcore.atomic import FilePath
from dtcore.methods.blocks import in_parallel
from dtcore.methods.checks import Array, as_count, as_video
from dtcore.methods.models.em import QUIETEST_OUTPUT

SAMPLES_PER_WEIGHT = 400  # more would barely change the weights, so the frames are sampled
RIDGE = 1e-3  # of the variance of a step; it draws the weights towards repeating the last frame


@dataclass(frozen=True, eq=False, repr=False)
class LocalAR:
    """A local autoregression, as `fit_local_ar` returns it. Its arrays are read-only.

    Attributes
    ----------
    weights : (block rows, block columns, lags, side, side) array
        For each block, the weight of each neighbour in the last frame, the one before, and so on.
        The colours share them.
    block : int
        The side of a block, in pixels.
    mean : array shaped as a frame
        The mean frame, about which the weights act.
    variance, noise : arrays shaped as a frame
        Each pixel's variance about the mean, and about its prediction.

    Examples
    --------
    >>> video = np.random.default_rng(0).random((10, 8, 8))
    >>> dt.fit_local_ar(video).log_likelihood(video).shape
    (10, 8, 8)
    """

    weights: Array
    block: int
    mean: Array
    variance: Array
    noise: Array

    def __post_init__(self) -> None:
        for name in ("weights", "mean", "variance", "noise"):
            object.__setattr__(self, name, array := np.array(getattr(self, name), float))
            array.flags.writeable = False

    def __repr__(self) -> str:
        return f"LocalAR(frame_shape={self.mean.shape}, block={self.block})"

    def predict(self, video: ArrayLike) -> Array:
        """Each frame as those before it predict it, in floats and in the video's shape.

        The first frame is predicted by the mean, and is taken to have stood still until then.
        """
        return _predict(self._checked(video), self.weights, self.block, self.mean)

    def log_likelihood(self, video: ArrayLike) -> Array:
        """``(T, H, W)``: the Gaussian log density of each pixel, given the frames before it."""
        video = self._checked(video)
        densities = np.empty(video.shape[:3])
        for t, (frame, expected) in enumerate(zip(video, self.predict(video))):
            variance = self.noise if t else self.variance
            terms = (frame - expected) ** 2 / variance + np.log(2 * np.pi * variance)
            densities[t] = -np.atleast_3d(terms).sum(axis=2) / 2
        return densities

    def save(self, path: FilePath) -> None:
        """Write the model to a ``.npz`` or MATLAB ``.mat`` file, for `load_model`."""
        dtcore.save_model(path, self)

    def _checked(self, video: ArrayLike) -> Array:
        if (video := as_video(video)).shape[1:] != self.mean.shape:
            raise ValueError(
                f"the model's frames have shape {self.mean.shape}, got {video.shape[1:]}"
            )
        return video


def fit_local_ar(video: ArrayLike, *, lags: int = 2, radius: int = 2, block: int = 24) -> LocalAR:
    """Fit an autoregression on each pixel's neighbours in the frames before, by least squares.

    Parameters
    ----------
    video
        ``(T, H, W)`` or ``(T, H, W, 3)``, with at least ``lags + 2`` frames.
    lags
        How many past frames are used, up to 8. One gives a drift; two also give a rhythm.
    radius
        How far the neighbours reach, up to 7 pixels. Raising it follows faster motion.
    block
        The side of the squares that share weights. Raising it steadies them, and blurs where the
        motion changes. A block as large as the frame gives the stationary model of [29].

    Returns
    -------
    LocalAR

    Examples
    --------
    >>> t, _, column = np.mgrid[:30, :24, :24]
    >>> wave = np.sin(0.4 * column - 0.3 * t)
    >>> forecast = dt.fit_local_ar(wave[:20]).predict(wave)
    >>> bool(np.abs(forecast - wave)[20:].max() < 0.05)
    True
    """
    lags, block = as_count(lags, "lags", maximum=8), as_count(block, "block")
    radius = as_count(radius, "radius", minimum=0, maximum=7)
    video = as_video(video, min_frames=lags + 2, varying=True)
    mean, side = video.mean(axis=0, dtype=float), 2 * radius + 1
    rows, columns = (range(0, length, block) for length in video.shape[1:3])

    def fit_block(corner: tuple[int, int]) -> Array:
        # A block at the far edge reaches back, so that it has as many pixels as the others.
        tops = [max(min(at, length - block), 0) for at, length in zip(corner, mean.shape)]
        down, across = (
            np.arange(top - radius, min(top + block, length) + radius).clip(0, length - 1)
            for top, length in zip(tops, mean.shape)
        )
        per_frame = (len(down) - 2 * radius) * (len(across) - 2 * radius) * mean[0, 0].size
        count = min(-(-SAMPLES_PER_WEIGHT * lags * side**2 // per_frame), len(video) - lags)
        times = np.linspace(lags, len(video) - 1, count).astype(int) - np.arange(lags + 1)[:, None]
        patches = video[times[..., None, None], down[:, None], across] - mean[down][:, across]
        return _regress(patches, side)

    weights = np.reshape(
        in_parallel(fit_block, list(product(rows, columns))),
        (len(rows), len(columns), lags, side, side),
    )
    variance = sum((frame - mean) ** 2 for frame in video) / len(video)
    pairs = zip(video[lags:], _predict(video, weights, block, mean)[lags:])
    noise = sum(np.square(frame - guess, dtype=float) for frame, guess in pairs) / (
        len(video) - lags
    )
    floor = max(QUIETEST_OUTPUT * np.mean(noise), 1e-10 * np.mean(variance))
    return LocalAR(weights, block, mean, np.maximum(variance, floor), np.maximum(noise, floor))


def _regress(patches: Array, side: int) -> Array:
    """The weights that predict the middle of ``patches[0]`` from the neighbours in the rest."""
    windows = np.moveaxis(sliding_window_view(patches, (side, side), axis=(2, 3)), (-2, -1), (1, 2))
    past, middle = windows[1:].reshape((len(patches) - 1) * side**2, -1), side**2 // 2
    step = windows[0, side // 2, side // 2].ravel() - past[middle]
    weights = np.eye(len(past))[middle]
    if (ridge := RIDGE * (step @ step)) > 0:
        weights += np.linalg.solve(past @ past.T + ridge * np.eye(len(past)), past @ step)
    return weights


def _predict(video: Array, weights: Array, block: int, mean: Array) -> Array:
    (height, width), (lags, side, _) = mean.shape[:2], weights.shape[2:]
    precision = np.result_type(video.dtype, np.float32)
    # Each neighbour's weight at every pixel.
    maps = weights.astype(precision).transpose(2, 3, 4, 0, 1)
    maps = maps.take(np.arange(height) // block, 3).take(np.arange(width) // block, 4)
    predictions = np.empty(video.shape, precision)

    def fill(t: int) -> None:
        total = np.moveaxis(np.atleast_3d(mean), 2, 0).astype(precision, order="C")
        for lag in range(lags if t else 0):
            past = np.moveaxis(np.atleast_3d(video[max(t - 1 - lag, 0)] - mean), 2, 0)
            past = np.pad(
                past.astype(precision, order="C"), [(0, 0), *[(side // 2,) * 2] * 2], "edge"
            )
            for i, j in np.ndindex(side, side):
                total += maps[lag, i, j] * past[:, i : i + height, j : j + width]
        predictions[t] = np.moveaxis(total, 0, 2).reshape(mean.shape)

    in_parallel(fill, range(len(video)))
    return predictions
