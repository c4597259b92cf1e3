"""What each pixel's motion looks like, and where neighbouring pixels stop moving together.

Within one texture, whatever surprises a pixel also surprises the pixel beside it. Across the
*seam* between two textures it does not, however alike their statistics are.
"""

from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.spatial.pixel_moments import Moments, pixel_moments

# Variances are in units of the video's own. Changes smaller than this count as stillness.
STILL = 6e-6
TINY = 1e-9
# Log-odds of a sharp and of a soft seam for each sign, from logistic regressions on composites.
WEIGHTS = {
    "constant": (-2.06, -3.29),
    "innovations agree": (-2.16, 0.28),
    "levels agree": (-2.46, -1.1),
    "levels differ": (0.14, 0.16),
    "dip in agreement": (3.11, -1.86),
    "dip two pixels apart": (-0.01, 2.54),
    "dip on the diagonals": (1.1, 1.19),
    "busy at different times": (1.65, 0.8),
    "ridge in difference": (0.72, 0.22),
    "ridge in contrast": (0.28, 0.42),
    "edge in the mean frame": (0.63, 0.17),
    "jump in amount": (0.11, 0.63),
    "slope in amount": (0.22, 0.67),
    "slope in speed": (0.68, 0.71),
    "slope in grain": (0.53, 0.88),
}


@dataclass(frozen=True)
class Evidence:
    """What `measure_evidence` finds in a video.

    ``odds`` holds the log-odds of a seam between each of the `neighbour_pairs`. ``features`` is
    ``(H, W, 5)``. ``coherence`` is the mean correlation between neighbours' innovations.
    """

    odds: Array
    features: Array
    coherence: float

    @property
    def gaps(self) -> Array:
        """For each pair of neighbours: 0 on a clear seam, rising to 1 where there is none."""
        return 0.5 - 0.5 * np.tanh(self.odds / 2 + 1)

    def seam_map(self) -> Array:
        """An ``(H, W)`` picture of the stronger seam to the right of or below each pixel, 0-1."""
        size = self.features.shape[:2]
        strength = np.zeros(size[0] * size[1])
        np.maximum.at(strength, neighbour_pairs(size)[0], 1 - self.gaps)
        return strength.reshape(size)


def neighbour_pairs(size: tuple[int, ...]) -> tuple[Array, Array]:
    """Flat indices of all pairs of pixels side by side, then of all pairs one above the other."""
    index = np.arange(size[0] * size[1]).reshape(size)
    return np.append(index[:, :-1], index[:-1]), np.append(index[:, 1:], index[1:])


def measure_evidence(video: Array, factor: int = 1) -> Evidence:
    """Seams and features of a grey or colour video, shrunk by ``factor`` to sharpen soft seams.

    A pixel's features are its speed, its amount of motion, the lag-one correlation of its
    innovations, and their grain: horizontal against vertical, and one diagonal against the other.
    """
    moments = pixel_moments(video, factor)
    transposed = {name: moment.T for name, moment in moments.items()}
    across, down = (
        sum(WEIGHTS[name][factor > 1] * sign for name, sign in seam_signs(*view).items())
        for view in [(moments, "right", "below"), (transposed, "below", "right")]
    )
    along_rows = _correlation(moments, "innovation", "right")
    along_columns = _correlation(transposed, "innovation", "below")
    features = [
        *_speed_and_amount(moments),
        moments["lagged"] / (moments["innovation"] + TINY),
        _beside(along_rows, np.maximum) - _beside(along_columns, np.maximum).T,
        np.pad(np.subtract(*_diagonals(moments)), ((0, 1), (0, 1)), mode="edge"),
    ]
    moving = np.mean(moments["innovation"] > TINY).clip(TINY)
    coherence = float(np.append(along_rows, along_columns).mean() / moving)
    return Evidence(np.append(across, np.transpose(down)), np.stack(features, axis=-1), coherence)


def seam_signs(moments: Moments, side: str, other_side: str) -> dict[str, Array]:
    """The signs of a seam between each column and the next, named as in ``WEIGHTS``."""
    from scipy.ndimage import uniform_filter

    level, innovation, activity = (
        _correlation(moments, name, side) for name in ("level", "innovation", "activity")
    )
    variance, step = moments["level"], moments[f"step {side}"]
    difference = (variance[:, 1:] + variance[:, :-1] - 2 * moments[f"level {side}"]).clip(0) + STILL
    spread = np.sqrt(variance + TINY)
    far = moments[f"far {side}"] / (spread[:, 2:] * spread[:, :-2])
    falling, rising = _diagonals(moments)
    speed, amount = _speed_and_amount(moments)
    transposed = {name: moment.T for name, moment in moments.items()}
    grain = _beside(_correlation(transposed, "innovation", other_side), np.add).T
    contrast = np.log(difference + step)
    return {
        "constant": np.ones_like(level),
        "innovations agree": np.abs(innovation),
        "levels agree": np.abs(level),
        "levels differ": np.log(difference),
        "dip in agreement": _dip(level),
        "dip two pixels apart": _beside(_dip(far), np.add),
        "dip on the diagonals": _beside((_dip(falling) + _dip(rising)).T, np.add).T,
        "busy at different times": uniform_filter(activity, 5) - activity,
        "ridge in difference": _ridge(np.log(difference)),
        "ridge in contrast": contrast - uniform_filter(contrast, 5),
        "edge in the mean frame": _ridge(_relative(np.sqrt(step))),
        "jump in amount": _change(amount, 0),
        "slope in amount": _change(amount, 1.5),
        "slope in speed": _change(speed, 1.5),
        "slope in grain": _change(grain, 1.5),
    }


def _correlation(moments: Moments, name: str, side: str) -> Array:
    spread = np.sqrt(moments[name] + TINY)
    return moments[f"{name} {side}"] / (spread[:, 1:] * spread[:, :-1])


def _diagonals(moments: Moments) -> tuple[Array, Array]:
    """Correlations of innovations across each square of four pixels."""
    spread = np.sqrt(moments["innovation"] + TINY)
    falling = moments["falling"] / (spread[1:, 1:] * spread[:-1, :-1])
    return falling, moments["rising"] / (spread[1:, :-1] * spread[:-1, 1:])


def _speed_and_amount(moments: Moments) -> tuple[Array, Array]:
    amount = np.log(moments["innovation"] + STILL)
    return amount - np.log(moments["level"] + STILL), amount


def _change(values: Array, blur: float) -> Array:
    """How fast blurred values change from each column to the next."""
    from scipy.ndimage import gaussian_filter

    return _relative(np.abs(np.diff(gaussian_filter(values, blur), axis=1)))


def _relative(sizes: Array) -> Array:
    return np.log1p(sizes / (sizes.mean() + TINY))


def _beside(between: Array, combine: np.ufunc) -> Array:
    """Values that lie between columns, combined from the left and right of each column."""
    padded = np.pad(between, ((0, 0), (1, 1)), mode="edge")
    return combine(padded[:, 1:], padded[:, :-1])


def _dip(correlation: Array) -> Array:
    """How far a correlation falls below those around it, counted where they are high."""
    from scipy.ndimage import uniform_filter

    return (uniform_filter(correlation, 5) - correlation) * uniform_filter(correlation, 9).clip(0)


def _ridge(values: Array) -> Array:
    """How far each value stands above the mean of those to its left and right."""
    padded = np.pad(values, ((0, 0), (1, 1)), mode="reflect")
    return values - (padded[:, :-2] + padded[:, 2:]) / 2
