"""How fast one scene is moving, and whether it switches between a slow and a fast pace.

The video calibrates its own speedometer: skipping every other frame shows what a doubling of
speed would do to each block of this scene.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtcore.methods.checks import Array
from dtcore.methods.temporal.frame_summary import FrameSummary
from dtcore.methods.temporal.gpca import regressors
from dtcore.methods.temporal.viterbi import cheapest_path

SHORTEST = 10  # frames at one pace
DRIFT_ORDER = 3
PRICES = (1.0, 2.5, 6.0)  # of a switch when proposing one, in doublings times frames
SWITCH_COST = 6  # of a switch when choosing among proposals, in the units of `_misfits`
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


def _proposals(paces: list[Array], free: Array) -> Array:
    """Masks of the fast frames, for a range of thresholds and of prices for crossing them."""
    thresholds = [np.linspace(np.quantile(p, 0.03), np.quantile(p, 0.97), 14)[1:-1] for p in paces]
    excess = np.hstack([p[:, None] - t for p, t in zip(paces, thresholds, strict=True)])
    excess = excess.clip(-1, 1)  # so that a few wild frames cannot pay for a switch
    excess, price = np.tile(excess, len(PRICES)), np.repeat(PRICES, excess.shape[1])
    paths = cheapest_path(np.stack([excess, -excess], axis=2) / 2, ~free[:, None] * price)
    distinct = {fast.tobytes(): fast for fast in paths.T.astype(bool)}.values()
    return np.array([fast for fast in distinct if SHORTEST <= _shortest_run(fast) < len(fast)])


def _shortest_run(fast: Array) -> int:
    return int(np.diff([0, *np.flatnonzero(np.diff(fast)) + 1, len(fast)]).min())


def _misfits(residuals: Array, free: Array) -> Array:
    """Minus twice the log likelihood of each row as an autoregression, and partly as white noise.

    Any two levels lower the second. The first predicts a slow drift by itself, so only a sudden
    step lowers it.
    """
    unbroken = ~sliding_window_view(free[1:], DRIFT_ORDER).any(axis=1)
    points = regressors(residuals.T, DRIFT_ORDER)[unbroken].swapaxes(0, 1)
    moments = points.mT @ points / max(unbroken.sum(), 1) + 1e-3 * np.eye(DRIFT_ORDER + 1)
    # The last pivot of a Cholesky factor is the error of predicting the last variable.
    drifting = 2 * unbroken.sum() * np.log(np.linalg.cholesky(moments)[:, -1, -1])
    return drifting + 0.3 * len(free) * np.log(np.mean(residuals**2, axis=1) + 1e-3)


def _residuals(pace: Array, fast: Array) -> Array:
    levels = [(side @ pace / side.sum(axis=-1))[..., None] for side in (fast, ~fast)]
    return pace - np.where(fast, *levels)


def _odds(summary: FrameSummary, times: Array, pace: Array, fast: Array) -> float:
    """Unlike a gust, a change of speed is sudden, lasts, and acts on blocks as skipping does."""
    switches = np.flatnonzero(np.diff(fast)) + 1
    steps = np.array([pace[t + 1 : t + 5].mean() - pace[t - 5 : t - 1].mean() for t in switches])
    steps *= np.where(fast[switches], 1, -1)
    smooth = np.convolve(_residuals(pace, fast), np.ones(4) / 4, "valid")
    usual_step = np.median(np.abs(smooth[6:] - smooth[:-6])) + 0.03
    change = summary.haste[times[fast]].mean(axis=0) - summary.haste[times[~fast]].mean(axis=0)
    expected = _doubling(summary, times[~fast]) + 0.005
    ratios = (change / expected)[expected >= np.median(expected)]
    signs = (
        np.arcsinh(steps.mean() / usual_step),
        np.clip(steps.min(), 0, 1),
        np.log(min(_shortest_run(fast), 50)),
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
    # A scene that drifts may end as fast as it was when sped up, and defeat any one threshold.
    detrended = pace - np.polyval(np.polyfit(times, pace, 1), times)
    proposals = _proposals([pace, detrended], free)
    if len(proposals) == 0:
        return None
    switches = np.count_nonzero(np.diff(proposals) & ~free[1:], axis=1)
    costs = _misfits(_residuals(pace, proposals), free) + SWITCH_COST * switches
    fast = proposals[np.argmin(costs)]
    return fast, _odds(summary, times, pace, fast)
