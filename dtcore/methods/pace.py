"""How fast one scene is moving, and whether it switches between a slow and a fast pace.

The video calibrates its own speedometer: skipping every other frame shows what a doubling of
speed would do to each block of this scene.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtcore.methods.checks import Array
from dtcore.methods.frame_summary import FrameSummary
from dtcore.methods.gpca import regressors
from dtcore.methods.viterbi import cheapest_path

SHORTEST = 10  # frames at one pace
PRICES = (1.0, 2.5, 6.0)  # of a switch when proposing one, in doublings times frames
SWITCH_COST = 6  # of a switch when choosing among proposals, in the units of `_misfit`
# Of the four signs in `_odds`, from a logistic regression on splices and on uncut shots.
BIAS, WEIGHTS = -18.9, (2.5, 2.4, 2.2, 7.8)


def _doubling(summary: FrameSummary, times: Array) -> Array:
    return (summary.doubled[times] - summary.haste[times]).mean(axis=0).clip(0)


def measure_pace(summary: FrameSummary, times: Array) -> Array:
    """The speed at each of ``times``, all in one scene, in doublings above the median."""
    haste, doubling = summary.haste[times], _doubling(summary, times) + 0.02
    # Trust the blocks that answer most to speed, and that wander least of their own accord.
    smooth = haste[: len(haste) // 4 * 4].reshape(-1, 4, haste.shape[1]).mean(axis=1)
    weights = doubling / (np.mean((smooth[2:] - smooth[:-2]) ** 2, axis=0) / 2 + 0.003)
    pace = (haste @ weights / (doubling @ weights)).astype(float)
    return pace - np.median(pace)


def _proposals(paces: list[Array], free: Array) -> list[Array]:
    """Masks of the fast frames, for a range of thresholds and of prices for crossing them."""
    excess = np.hstack(
        [pace[:, None] - np.linspace(*np.quantile(pace, [0.03, 0.97]), 14)[1:-1] for pace in paces]
    )
    excess, price = np.tile(excess, len(PRICES)), np.repeat(PRICES, excess.shape[1])
    paths = cheapest_path(np.stack([excess, -excess], axis=2) / 2, ~free[:, None] * price)
    proposals = {}
    for fast in paths.T.astype(bool):
        runs = np.diff([0, *np.flatnonzero(np.diff(fast)) + 1, len(fast)])
        if len(runs) > 1 and runs.min() >= SHORTEST:
            proposals[fast.tobytes()] = fast
    return list(proposals.values())


def _misfit(residual: Array, free: Array) -> float:
    """Minus twice the log likelihood as an autoregression, and in part as white noise.

    Any two levels lower the second. The first predicts a slow drift by itself, so only a sudden
    step lowers it.
    """
    order = min(3, len(residual) // 10)
    unbroken = ~sliding_window_view(free[1:], order).any(axis=1)
    points = regressors(residual, order)[unbroken]
    errors = points[:, -1] - points[:, :-1] @ np.linalg.lstsq(points[:, :-1], points[:, -1])[0]
    drifting, white = (len(e) * np.log(e @ e / max(len(e), 1) + 1e-3) for e in (errors, residual))
    return drifting + 0.3 * white


def _residual(pace: Array, fast: Array) -> Array:
    return pace - np.where(fast, pace[fast].mean(), pace[~fast].mean())


def _odds(summary: FrameSummary, times: Array, pace: Array, fast: Array) -> float:
    """Unlike a gust, a change of speed is sudden, lasts, and acts on blocks as skipping does."""
    switches = np.flatnonzero(np.diff(fast)) + 1
    steps = np.array([pace[t + 1 : t + 5].mean() - pace[t - 5 : t - 1].mean() for t in switches])
    steps *= np.where(fast[switches], 1, -1)
    smooth = np.convolve(_residual(pace, fast), np.ones(4) / 4, "valid")
    usual_step = np.median(np.abs(smooth[6:] - smooth[:-6])) + 0.03
    change = summary.haste[times[fast]].mean(axis=0) - summary.haste[times[~fast]].mean(axis=0)
    expected = _doubling(summary, times[~fast]) + 0.005
    ratios = (change / expected)[expected >= np.median(expected)]
    signs = (
        np.arcsinh(steps.mean() / usual_step),
        np.clip(steps.min(), 0, 1),
        np.log(min(np.diff([0, *switches, len(fast)]).min(), 50)),
        np.mean((ratios > 0.5) & (ratios < 2)),
    )
    return float(BIAS + np.dot(WEIGHTS, signs))


def split_by_pace(summary: FrameSummary, times: Array) -> tuple[Array, float] | None:
    """Which of ``times`` are fast, and the log odds that the scene really has two speeds.

    ``times`` are the frames of one scene, without those next to a cut.
    """
    if len(times) < 2 * SHORTEST:
        return None
    pace = measure_pace(summary, times)
    free = np.diff(times, prepend=-2) > 1  # a switch costs nothing where the scene was interrupted

    def cost(fast: Array) -> float:
        switches = np.count_nonzero(np.diff(fast) & ~free[1:])
        return _misfit(_residual(pace, fast), free) + SWITCH_COST * switches

    # A scene that drifts may end as fast as it was when sped up, and defeat any one threshold.
    detrended = pace - np.polyval(np.polyfit(times, pace, 1), times)
    fast = min(_proposals([pace, detrended], free), key=cost, default=None)
    return None if fast is None else (fast, _odds(summary, times, pace, fast))
