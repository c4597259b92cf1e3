"""What each pixel's motion looks like, and where neighbouring pixels stop moving together.

Within one texture, whatever surprises a pixel also surprises the pixel beside it. Across the
*seam* between two textures it does not, however alike their statistics are.
"""

from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.time_blocks import unit_blocks

# Variances are in units of the video's own. Changes smaller than this count as stillness.
STILL = 6e-6
TINY = 1e-9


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


def measure_evidence(video: Array) -> Evidence:
    """Seams and features of a grey or colour video, which is read a block of frames at a time.

    A pixel's *innovations* are the errors of its own AR(1) model. Its features are its speed, its
    amount of motion, the lag-one correlation of its innovations, and their grain: horizontal
    against vertical, and one diagonal against the other.
    """
    moments = _average_moments(video)
    across, along_rows = _seam_odds(moments, "right")
    down, along_columns = _seam_odds({name: m.T for name, m in moments.items()}, "below")
    innovation = moments["innovation"]
    spread = np.sqrt(innovation + TINY)
    falling = moments["falling"] / (spread[1:, 1:] * spread[:-1, :-1])
    rising = moments["rising"] / (spread[1:, :-1] * spread[:-1, 1:])
    # A texture with a slanting grain shows its seams best along a diagonal.
    slant = 10 * (_dip(falling) + _dip(rising))
    across += _beside(slant.T, np.add).T / 2
    down += _beside(slant, np.add).T / 2
    features = [
        np.log((innovation + STILL) / (moments["level"] + STILL)),
        np.log(innovation + STILL),
        moments["lagged"] / spread**2,
        _beside(along_rows, np.maximum) - _beside(along_columns, np.maximum).T,
        np.pad(falling - rising, ((0, 1), (0, 1)), mode="edge"),
    ]
    coherence = np.append(along_rows, along_columns).mean() / np.mean(innovation > TINY).clip(TINY)
    return Evidence(np.append(across, down.T), np.stack(features, axis=-1), float(coherence))


def _average_moments(video: Array) -> dict[str, Array]:
    """`_moments` over all blocks and channels, as if the video had a variance of 1."""
    moments: dict[str, Array] = {}
    blocks = 0
    for block in unit_blocks(video):
        blocks += 1
        for name, moment in _moments(block).items():
            moments[name] = moments.get(name, 0) + moment
    variance = (moments["level"].mean() + moments["contrast"]) / blocks or 1
    return {
        name: total / blocks / variance ** (0.5 if "activity" in name else 1)
        for name, total in moments.items()
    }


def _mean_product(a: Array, b: Array) -> Array:
    return np.einsum("thw,thw->hw", a, b) / len(a)


def _moments(level: Array) -> dict[str, Array]:
    """Variances at each pixel, and covariances with its neighbours, of three time series."""
    mean = level.mean(axis=0)
    level -= mean
    past, future = level[:-1], level[1:]
    innovation = past * (-_mean_product(future, past) / (_mean_product(past, past) + 1e-20))
    innovation += future
    # When a pixel is busy, whichever way it changes. The root tames the rare large changes.
    activity = future - past
    np.sqrt(np.abs(activity, out=activity), out=activity)
    activity -= activity.mean(axis=0)
    moments = {
        "contrast": mean.var(),
        "step right": np.diff(mean, axis=1) ** 2,
        "step below": np.diff(mean, axis=0) ** 2,
        "lagged": _mean_product(innovation[1:], innovation[:-1]),
        "falling": _mean_product(innovation[:, 1:, 1:], innovation[:, :-1, :-1]),
        "rising": _mean_product(innovation[:, 1:, :-1], innovation[:, :-1, 1:]),
    }
    for name, series in ("level", level), ("innovation", innovation), ("activity", activity):
        moments[name] = _mean_product(series, series)
        moments[f"{name} right"] = _mean_product(series[:, :, 1:], series[:, :, :-1])
        moments[f"{name} below"] = _mean_product(series[:, 1:], series[:, :-1])
    return moments


def _seam_odds(moments: dict[str, Array], side: str) -> tuple[Array, Array]:
    """Log-odds of a seam between each column and the next, and their innovations' correlation."""
    from scipy.ndimage import uniform_filter

    def compare(name: str) -> tuple[Array, Array]:
        """The neighbours' correlation, and their mean squared difference."""
        first, second = moments[name][:, :-1], moments[name][:, 1:]
        covariance = moments[f"{name} {side}"]
        correlation = covariance / np.sqrt(first + TINY) / np.sqrt(second + TINY)
        return correlation, np.maximum(first + second - 2 * covariance, 0) + STILL

    level, level_difference = compare("level")
    innovation, innovation_difference = compare("innovation")
    activity, _ = compare("activity")
    # The weights are those of a logistic regression on composites, rounded.
    odds = (
        -2.4
        - 5.5 * np.abs(innovation)  # the two pixels are surprised independently,
        + 0.45 * np.log(innovation_difference)  # and not merely because both are still;
        + 4.3 * _ridge(-level)  # they agree less than the pairs on either side,
        + 1.35 * _ridge(np.log(level_difference + moments[f"step {side}"]))  # differ more,
        + 4.0 * (uniform_filter(activity, 5) - activity)  # and are busy at different times
    )
    return odds, innovation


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
