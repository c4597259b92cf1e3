"""What each pixel's motion looks like, and where neighbouring pixels stop moving together.

Within one texture, whatever surprises a pixel also surprises the pixel beside it. Across the
*seam* between two textures it does not, however alike their statistics are.
"""

from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array, as_count
from dtcore.methods.spatial.pixel_moments import CELL, Moments, pixel_moments
from dtcore.methods.spatial.seam_network import seam_odds

# Variances are in units of the video's own. Changes smaller than this count as stillness.
STILL = 6e-6
TINY = 1e-9
BENEFIT = 1.5  # added to the log-odds, since a missed seam does more harm than a false one


@dataclass(frozen=True)
class Evidence:
    """What `measure_evidence` finds in a video.

    ``odds`` holds the log-odds of a seam between each of the `neighbour_pairs`. ``features`` is
    ``(H, W, 5)``.
    """

    odds: Array
    features: Array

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


def measure_evidence(video: Array, factor: int = 1, *, soft: bool = False) -> Evidence:
    """Seams and features of a grey or colour video, after shrinking it by ``factor``.

    With ``soft``, a boundary over which one texture fades into another is a seam too. A pixel's
    features are its speed, its amount of motion, the lag-one correlation of its innovations, and
    their grain: horizontal against vertical, and one diagonal against the other.
    """
    moments = pixel_moments(video, as_count(factor, "factor"))
    across, down = seam_odds(seam_signs(moments))[int(soft)] + BENEFIT
    along_rows, along_columns = _correlations(moments, "innovation")
    features = [
        *_pace(moments),
        _stronger(along_rows) - _stronger(along_columns.T).T,
        np.pad(np.subtract(*_diagonals(moments)), ((0, 1), (0, 1)), mode="edge"),
    ]
    return Evidence(np.append(across[:, :-1], down[:-1]), np.stack(features, axis=-1))


def seam_signs(moments: Moments) -> Array:
    """``(signs, H, W)`` maps that may betray a seam, each of about unit size."""
    variance = moments["level"]
    spread = np.sqrt(variance + TINY)
    correlations = [
        *_diagonals(moments),
        moments["far right"] / (spread[:, 2:] * spread[:, :-2]),
        moments["far below"] / (spread[2:] * spread[:-2]),
    ]
    for name in "level", "innovation", "change", "activity":
        correlations += _correlations(moments, name)
    for name in "onward", "backward":  # a frame apart, which follows a pattern that slides
        correlations += _correlations(moments, name, of="innovation")
    for name in "cell change", "cell activity":
        correlations += [c.repeat(CELL, 0).repeat(CELL, 1) for c in _correlations(moments, name)]
    sizes = [
        variance[:, 1:] + variance[:, :-1] - 2 * moments["level right"],
        variance[1:] + variance[:-1] - 2 * moments["level below"],
        moments["step right"],
        moments["step below"],
        moments["change"] ** 2,
    ]
    speed, amount, memory = _pace(moments)
    # Fisher's transform, arctanh, spreads out the high correlations of a smooth texture.
    signs = [np.log(2 / (1 - 0.995 * c.clip(-1, 1)) - 1) / 2 for c in correlations]
    signs += [np.log(size.clip(0) + STILL) / 3 + 2 for size in sizes]
    signs += [speed + 1, amount / 3 + 2, 3 * memory]
    maps = np.zeros((len(signs), *variance.shape), np.float32)
    for whole, sign in zip(maps, signs, strict=True):
        whole[: sign.shape[0], : sign.shape[1]] = sign
    return maps


def _correlations(moments: Moments, name: str, of: str | None = None) -> tuple[Array, Array]:
    """Of each pixel with the one to its right, and with the one below."""
    spread = np.sqrt(moments[of or name] + TINY)
    right = moments[f"{name} right"] / (spread[:, 1:] * spread[:, :-1])
    return right, moments[f"{name} below"] / (spread[1:] * spread[:-1])


def _diagonals(moments: Moments) -> tuple[Array, Array]:
    """Correlations of innovations across each square of four pixels."""
    spread = np.sqrt(moments["innovation"] + TINY)
    falling = moments["falling"] / (spread[1:, 1:] * spread[:-1, :-1])
    return falling, moments["rising"] / (spread[1:, :-1] * spread[:-1, 1:])


def _pace(moments: Moments) -> tuple[Array, Array, Array]:
    """Speed, amount of motion, and the lag-one correlation of the innovations."""
    amount = np.log(moments["innovation"] + STILL)
    speed = amount - np.log(moments["level"] + STILL)
    return speed, amount, moments["lagged"] / (moments["innovation"] + TINY)


def _stronger(between: Array) -> Array:
    """For each column, the larger of the values that lie to its left and to its right."""
    padded = np.pad(between, ((0, 0), (1, 1)), mode="edge")
    return np.maximum(padded[:, 1:], padded[:, :-1])
