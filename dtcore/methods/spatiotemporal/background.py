"""Models of a background: of each place through time, and of the frame as a whole.

They describe a pixel by its *features*, ``(d, H, W)`` for a frame, each a level from 0 to 255.
"""

import numpy as np
from scipy.ndimage import gaussian_filter, uniform_filter

from dtcore.methods.camera import translate
from dtcore.methods.checks import Array
from dtcore.methods.frames import to_gray

NOISE = 0.03  # differences under this share of the scene's contrast count as none
# The bins of each feature in two histograms: of brightness and roughness, and of colour.
HISTOGRAMS = ({0: 16, 1: 8, 2: 8, 3: 8}, {4: 16, 5: 16})
LEAST_SCALE = np.array([1.5, 5, 5, 5, 2.5, 2.5], np.float32)[:, None, None]  # of each feature
NEAR, FAR = 5, 25  # sides of the squares that give a place its scale, and a hidden one its mean
SAMPLE = 32  # frames to which a background is fitted


def features(before: Array, frame: Array, after: Array, steps: Array) -> Array:
    """Brightness, roughness across, down and in time, and for a colour frame two chromas.

    The frames have mean 0 and contrast 1, and ``steps`` are the camera's two between them.
    Roughness is the log size of the innovation of the model y(t) = y(t-1), along that axis.
    """
    before, gray, after = (to_gray(each[None])[0] for each in (before, frame, after))
    edged = np.pad(gray, 1, mode="reflect")
    sides = [
        (edged[1:-1, :-2], edged[1:-1, 2:]),
        (edged[:-2, 1:-1], edged[2:, 1:-1]),
        (translate(before, steps[0]), translate(after, -steps[1])),
    ]
    # Beside an outline, the smaller innovation is the one from the pixel's own region.
    innovations = np.array([np.minimum(abs(gray - a), abs(gray - b)) for a, b in sides])
    # A closing fills the gaps in a texture, and unlike a blur does not widen it.
    closed = over_neighbours(np.minimum, over_neighbours(np.maximum, innovations))
    levels = [128 + 32 * gray, *(52 * np.log(1 + closed / NOISE))]
    if frame.ndim == 3:
        levels += [128 + 64 * (frame[..., channel] - gray) for channel in (0, 2)]
    return np.clip(levels, 0, 255).astype(np.uint8)


def over_neighbours(choose: np.ufunc, maps: Array) -> Array:
    """The least or greatest of each 3 x 3 square, several times faster than SciPy's filters."""
    for _ in range(2):
        chosen = maps.copy(order="K")
        choose(chosen[:, 1:], maps[:, :-1], out=chosen[:, 1:])
        choose(chosen[:, :-1], maps[:, 1:], out=chosen[:, :-1])
        maps = chosen.swapaxes(1, 2)
    return maps


def student_surprise(residuals: Array) -> Array:
    """Minus the log density, less its least, of ``(d, ...)`` Student-t residuals of 3 degrees.

    Returns
    -------
    array of shape (...)

    Examples
    --------
    >>> from dtcore.methods.spatiotemporal import student_surprise
    >>> student_surprise(np.array([[0.0, 3.0]])).round(2).tolist()
    [0.0, 2.77]
    """
    return 2 * np.log(np.prod(1 + residuals * residuals / 3, axis=0))


class Scene:
    """The ``(T, d, H, W)`` features of a video, and where in the scene each frame looks."""

    def __init__(self, frames: Array, path: Array) -> None:
        self.frames, self.path = frames, path
        self.sample = slice(0, len(frames), -(-len(frames) // SAMPLE))
        height, width = frames.shape[2:]
        corners = np.rint(path.max(0) - path).astype(int)
        self.views = [np.s_[..., y : y + height, x : x + width] for y, x in corners]
        self.size = corners.max(0) + frames.shape[2:]
        # A pixel's word is its bin in a histogram.
        self.words = np.zeros((1 + (frames.shape[1] > 4), len(frames), height, width), np.uint16)
        for words, histogram in zip(self.words, HISTOGRAMS, strict=False):
            for feature, bins in histogram.items():
                words *= bins
                words += frames[:, feature] // (256 // bins)

    def fit_places(self, weights: Array) -> tuple[Array, Array]:
        """Each place's weighted mean and scale in the sample. A hidden one has its neighbours'."""
        sample = list(zip(self.frames[self.sample], self.views[self.sample], weights, strict=True))
        count = np.zeros(self.size, np.float32)
        total, deviation = np.zeros((2, self.frames.shape[1], *self.size), np.float32)
        for frame, view, weight in sample:
            count[view] += weight
            total[view] += weight * frame
        around = _box(count, FAR) + 1e-3
        overall = total.sum(axis=(1, 2), keepdims=True) / (count.sum() + 1e-3)
        mean = (total + 0.02 * (_box(total, FAR) + 1e-3 * overall) / around) / (count + 0.02)
        for frame, view, weight in sample:
            deviation[view] += weight * abs(frame - mean[view])
        deviation = _box(deviation, NEAR) + 0.1 * _box(deviation, FAR) / around
        # A Gaussian's standard deviation is 1.25 of its mean absolute deviation.
        return mean, 1.25 * deviation / (_box(count, NEAR) + 0.1) + LEAST_SCALE[: len(mean)]

    def place_surprise(self, mean: Array, scale: Array, times: slice = slice(None)) -> Array:
        """``(T, H, W)``: how unlike its own place each pixel is."""
        pairs = zip(self.frames[times], self.views[times], strict=True)
        return np.array([student_surprise((x - mean[view]) / scale[view]) for x, view in pairs])

    def frame_surprise(self) -> Array:
        """``(T, H, W)``: how unlike the typical pixel each pixel is."""
        some = self.frames[self.sample, :, ::2, ::2].swapaxes(0, 1).astype(np.float32)
        middle = np.median(some, axis=(1, 2, 3), keepdims=True)
        # A Gaussian's standard deviation is 1.48 of its median absolute deviation.
        scale = 1.48 * np.median(abs(some - middle), axis=(1, 2, 3))[:, None, None]
        scale += LEAST_SCALE[: len(scale)]
        return np.array([student_surprise((x - middle[:, 0]) / scale) for x in self.frames])

    def log_density(self, where: Array, times: slice, flat: float) -> Array:
        """``(T, H, W)``, over a flat law's, under the histograms of ``where`` in ``times``.

        A ``flat`` share of each histogram is spread evenly, for what has not been seen.
        """
        total = np.zeros(self.words.shape[1:], np.float32)
        for words, histogram in zip(self.words, HISTOGRAMS, strict=False):
            shape = list(histogram.values())
            counts = np.bincount(words[times][where], minlength=np.prod(shape)).reshape(shape)
            density = gaussian_filter(counts * (counts.size / max(counts.sum(), 1)), 0.5).ravel()
            table = np.log((1 - flat) * density + flat).astype(np.float32)
            for frame, each in zip(total, words, strict=True):
                frame += table.take(each)
        return total


def _box(maps: Array, side: int) -> Array:
    return uniform_filter(maps, side, axes=(-2, -1))
