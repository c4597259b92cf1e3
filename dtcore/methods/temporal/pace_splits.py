"""Whether a scene switches between a slow and a fast pace, and when.

Unlike a gust, a change of speed is sudden, lasts, and acts on the blocks as skipping frames does.
"""

from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtcore.methods.checks import Array
from dtcore.methods.temporal.frame_summary import FREQUENCY, FrameSummary
from dtcore.methods.temporal.gpca import regressors
from dtcore.methods.temporal.pace import doubling, measure_pace
from dtcore.methods.temporal.viterbi import cheapest_path

SHORTEST = 10  # frames at one pace
PRICES = (1.0, 2.5, 6.0)  # of a switch when proposing one, in doublings times frames
STEPS = 4  # the sharpest steps, which are proposed in every combination
DRIFT_ORDER = 3
FORGETTING = (0.03, 0.1, 0.25, 0.5)  # rates for a running mean that follows the drift
# Weights of the signs for choosing among proposals, and in the chosen one's log odds.
# `training/pace.py` fits both.
CHOICE = {"explained": 3.21, "sudden": 2.31, "at cuts": 3.6, "evidence": 4.18, "switches": -1.36}
ODDS = {
    "constant": -17.9,
    "explained": 1.9,
    "sudden": 1.24,
    "lasting": 2.17,
    "pattern": 1.42,
    "share": 5.06,
    "at cuts": 0.97,
    "frequency": 2.71,
    "new look": -0.56,
    "turnover": 2.05,
    "length": 1.23,
}


def split_by_pace(
    summary: FrameSummary, times: Array, least_range: float = 0
) -> tuple[Array, float] | None:
    """Which of ``times`` are fast, and the log odds that the scene really has two speeds.

    ``times`` are the frames of one scene, without those next to a cut. A scene whose pace
    spans less than ``least_range`` doublings is not searched.
    """
    pace, proposals, signs = propose(summary, times, least_range)
    if len(proposals) == 0:
        return None
    best = np.argmax(sum(weight * signs[name] for name, weight in CHOICE.items()))
    odds = sum(weight * signs[name][best] for name, weight in ODDS.items())
    return _to_the_frame(proposals[best], pace, times), float(odds)


def _to_the_frame(fast: Array, pace: Array, times: Array) -> Array:
    """``fast``, with each frame that arrives at one speed and leaves at another given the new."""
    fast = fast.copy()
    for t in np.flatnonzero(np.diff(fast) & (np.diff(times) == 1)):
        old, new = np.median(pace[max(t - 5, 0) : t]), np.median(pace[t + 2 : t + 7])
        # Such a frame's pace is half-way, so it is the one of these two that is nearer to that.
        if abs(2 * pace[t] - old - new) < abs(2 * pace[t + 1] - old - new):
            fast[t] = fast[t + 1]
    return fast


def propose(
    summary: FrameSummary, times: Array, least_range: float = 0
) -> tuple[Array, Array, dict[str, Array]]:
    """The pace, ``(N, T)`` masks of the frames that may be fast, and the signs for each."""
    if len(times) < 2 * SHORTEST:
        return np.empty(0), np.empty(0), {}
    pace = measure_pace(summary, times)
    if np.ptp(np.convolve(pace, np.ones(SHORTEST), "valid")) < least_range * SHORTEST:
        return pace, np.empty(0), {}
    free = np.diff(times, prepend=-2) > 1  # a switch costs nothing where the scene was interrupted
    # A scene that drifts may end as fast as it was when sped up, and defeat any one threshold.
    detrended = pace - np.polyval(np.polyfit(times, pace, 1), times)
    masks = [*_by_thresholds([pace, detrended], free), *_by_steps(pace)]
    distinct = {fast.tobytes(): fast for fast in masks}.values()
    proposals = np.array(list(distinct))
    shortest = _shortest_runs(proposals)
    proposals = proposals[(shortest >= SHORTEST) & (shortest < len(times))]
    if len(proposals) == 0:
        return pace, proposals, {}
    return pace, proposals, _timing(pace, proposals, free) | _likeness(summary, times, proposals)


def _by_thresholds(paces: list[Array], free: Array) -> Array:
    """Masks for a range of thresholds, and of prices for crossing them."""
    low, high = np.quantile(paces, [0.03, 0.97], axis=1)
    thresholds = np.linspace(low, high, 14)[1:-1].T
    excess = np.hstack([p[:, None] - t for p, t in zip(paces, thresholds, strict=True)])
    excess = excess.clip(-1, 1)  # so that a few wild frames cannot pay for a switch
    excess, price = np.tile(excess, len(PRICES)), np.repeat(PRICES, excess.shape[1])
    paths = cheapest_path(np.stack([excess, -excess], axis=2) / 2, ~free[:, None] * price)
    return paths.T.astype(bool)


def _by_steps(pace: Array) -> list[Array]:
    """Masks that switch at some of the sharpest steps, up and down in turn."""
    steps = np.convolve(pace, np.repeat([1, -1], 5))[4:-5]
    times = np.arange(len(pace))
    sizes = np.abs(steps) * (times >= SHORTEST) * (times <= len(pace) - SHORTEST)
    sharpest: list[int] = []
    while len(sharpest) < STEPS and sizes.any():
        sharpest.append(int(sizes.argmax()))
        sizes[np.abs(times - sharpest[-1]) < SHORTEST] = 0
    choices = (list(c) for n in range(STEPS) for c in combinations(sorted(sharpest), n + 1))
    return [
        np.searchsorted(switches, times, "right") % 2 == (steps[switches[0]] > 0)
        for switches in choices
        if np.diff(steps[switches] > 0).all()
    ]


def _shortest_runs(masks: Array) -> Array:
    begins = np.diff(masks, prepend=~masks[:, :1])
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=masks.size)
    return np.minimum.reduceat(lengths, np.flatnonzero(starts % masks.shape[1] == 0))


def _timing(pace: Array, proposals: Array, free: Array) -> dict[str, Array]:
    """How much two levels help to explain the pace, under three models of what is left.

    Any two levels help against white noise. An autoregression or a running mean predicts a slow
    drift by itself, so only a sudden step helps against those.
    """
    levels = [(side @ pace / side.sum(axis=1))[:, None] for side in (proposals, ~proposals)]
    residuals = np.vstack([pace - pace.mean(), pace - np.where(proposals, *levels)])
    white = np.log(np.mean(residuals**2, axis=1) + 1e-3)
    drifting, evidence = _autoregression_misfits(residuals, free), _step_evidence(pace, proposals)
    switches = np.diff(proposals)
    count, inside_shots = switches.sum(axis=1), (switches & ~free[1:]).sum(axis=1)
    sudden = np.arcsinh((drifting[0] - drifting[1:]) / (10 * count))
    return {
        "constant": np.ones(len(proposals)),
        "explained": white[0] - white[1:],
        "sudden": sudden,
        "evidence": evidence / 30,
        "lasting": np.arcsinh(evidence / (10 * count)),
        "switches": inside_shots,
        "at cuts": inside_shots == 0,
        "length": np.log(_shortest_runs(proposals).clip(max=40)),
    }


def _autoregression_misfits(series: Array, free: Array) -> Array:
    """Minus twice the log likelihood of each row."""
    unbroken = ~sliding_window_view(free[1:], DRIFT_ORDER).any(axis=1)
    points = regressors(series.T, DRIFT_ORDER)[unbroken].swapaxes(0, 1)
    moments = points.mT @ points / max(unbroken.sum(), 1) + 1e-3 * np.eye(DRIFT_ORDER + 1)
    # The last pivot of a Cholesky factor is the error of predicting the last variable.
    return 2 * unbroken.sum() * np.log(np.linalg.cholesky(moments)[:, -1, -1])


def _step_evidence(pace: Array, proposals: Array) -> Array:
    """Twice the log likelihood ratio of each proposal, if a running mean follows the drift."""
    series, rates = np.vstack([pace, proposals]).T[:, None], np.array(FORGETTING)[:, None]
    surprises = np.empty((len(pace), len(rates), series.shape[2]))
    mean = series[:6].mean(axis=0)
    for t, values in enumerate(series):
        surprises[t] = values - mean
        mean = mean + rates * surprises[t]
    power = np.mean(surprises**2, axis=0)
    shared = np.mean(surprises[..., :1] * surprises[..., 1:], axis=0).clip(0)
    left = power[:, :1] - shared**2 / power[:, 1:]
    return len(pace) * np.log((power[:, 0].min() + 1e-3) / (left.min(axis=0) + 1e-3))


def _likeness(summary: FrameSummary, times: Array, proposals: Array) -> dict[str, Array]:
    """How far the fast frames differ from the slow ones as doubling would, and in nothing else."""
    features, pictures = summary.speed_features[times], summary.thumbnails[times]
    sides = np.array([proposals, ~proposals], np.float32)
    fast, slow = sides / sides.sum(axis=2, keepdims=True)
    spread = np.sqrt(np.mean((features[8:] - features[:-8]) ** 2, axis=0) + 0.01)
    change = (fast - slow) @ features / spread
    expected = doubling(summary, times, slow) + 0.005
    answering = expected >= np.median(expected, axis=1, keepdims=True)
    expected /= spread
    lengths = np.linalg.norm(change, axis=1) * np.linalg.norm(expected, axis=1) + 1e-9
    as_expected = (change > expected / 2) & (change < 2 * expected)

    def doublings(measures: slice) -> Array:
        return np.vecdot(change[:, measures], expected[:, measures]) / np.vecdot(
            expected[:, measures], expected[:, measures]
        )

    new_look = np.mean(((fast - slow) @ pictures) ** 2, axis=1)
    turnover = np.mean(np.diff(pictures, axis=0) ** 2) / (pictures.var(axis=0).mean() + 1e-6)
    return {
        "pattern": -np.log(1.02 - np.vecdot(change, expected) / lengths),
        "share": np.mean(as_expected, axis=1, where=answering),
        # A stronger gust moves things farther, but a faster film also raises their frequency.
        "frequency": np.clip(doublings(FREQUENCY) / (abs(doublings(slice(None))) + 0.05), 0, 2),
        "new look": np.log(new_look / (pictures.var(axis=1).mean() + 1e-3) + 1e-3),
        # A scene that renews itself quickly is a steady texture, and seldom changes pace itself.
        "turnover": np.full(len(proposals), np.log(turnover + 1e-3)),
    }
