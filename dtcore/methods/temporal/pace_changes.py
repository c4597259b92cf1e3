"""Whether a scene switches between a slow and a fast pace, and when: a likelihood ratio test.

Unlike a gust, a change of speed is sudden, and acts on the blocks as skipping frames does. Each
of these two facts gives a log likelihood ratio against one speed, and they are added.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.temporal.frame_summary import GRID, FrameSummary
from dtcore.methods.temporal.hmm import redrawing, viterbi
from dtcore.methods.temporal.pace import doubling, measure_pace

SHORTEST = 10  # frames at one pace
RATES = np.array([0.5, 0.15, 0.005])  # of redrawing the speed, in the chains that make proposals
DRIFTS = np.array([0.005, 0.025, 0.125, 0.6])  # a frame's drift, over the noise, as variances
ECHOES = np.array([0.0, 0.6])  # correlations of the noise from one frame to the next
STEPS = np.arange(0.2, 2.6, 0.1)  # sizes of a change of pace, in doublings
LIKELY_STEP, STEP_SPREAD = 0.75, 0.25  # their log-normal prior; pace understates a doubling
PRECISION = 0.05  # doublings; no pace is trusted to less
INDEPENDENT = 18  # the features move together, and count as only this many measurements
NEW_LOOK = 24  # log odds lost if the mean picture changes by as much as its own contrast
RARITY, SWITCH = 8, 4  # minus the log prior odds of a second speed, and of each switch in a shot


def split_by_pace(summary: FrameSummary, times: Array) -> tuple[Array, float] | None:
    """Which of ``times`` are fast, and the log odds that the scene really has two speeds.

    ``times`` are the frames of one scene, without those next to a cut.
    """
    if len(times) < 2 * SHORTEST:
        return None
    pace, resumed = measure_pace(summary, times), np.diff(times, prepend=-2) > 1
    proposals = _propose(pace, resumed)
    if len(proposals) == 0:
        return None
    odds = _in_time(pace, proposals, times) + _across_blocks(summary, times, proposals)
    odds -= RARITY + SWITCH * np.sum(np.diff(proposals) & ~resumed[1:], axis=1)
    return _to_the_frame(proposals[odds.argmax()], pace, times), float(odds.max())


def _propose(pace: Array, resumed: Array) -> Array:
    """``(N, T)`` masks of fast frames, for a range of thresholds and of rates of crossing them."""
    # A scene that drifts may end as fast as it was when sped up, and defeat any one threshold.
    steps = np.arange(len(pace))
    paces = np.array([pace, pace - np.polyval(np.polyfit(steps, pace, 1), steps)])
    low, high = np.quantile(paces, [0.03, 0.97], axis=1)
    thresholds = np.linspace(low, high, 14)[1:-1]
    # Clipped, so that a few wild frames cannot pay for a switch.
    excess = (paces.T[:, None] - thresholds).reshape(len(pace), -1, 1).clip(-1, 1)
    densities = excess.repeat(len(RATES), axis=2)[..., None] * [0, 1]
    paths = viterbi(densities, redrawing(np.where(resumed[:, None, None], 1, RATES), 2))
    distinct = {fast.tobytes(): fast for fast in paths.reshape(len(pace), -1).T == 1}.values()
    runs = (np.diff(np.flatnonzero(np.diff(fast, prepend=2, append=2))) for fast in distinct)
    return np.array([fast for fast, n in zip(distinct, runs) if SHORTEST <= n.min() < len(pace)])


def _in_time(pace: Array, proposals: Array, times: Array) -> Array:
    """The log likelihood ratio of a step at each switch, if the pace also drifts by itself.

    A Kalman filter follows the drift. It is linear, so a step of size ``a`` takes ``a`` times the
    proposal's own innovations from those of the pace. All that is unknown is averaged over.
    """
    series, gaps = np.vstack([pace, proposals]).T[:, None], np.diff(times, prepend=-2)
    gaps[gaps > 1] += 2 * SHORTEST  # an edit may have dropped some frames
    before = np.where(gaps[:, None, None] > 1, series, np.roll(series, 1, axis=0))
    series = series - ECHOES[:, None] * before
    level, doubt = series[0], np.ones((len(DRIFTS), 1, 1))
    products = powers = log_spread = np.zeros(())
    for values, frames in zip(series[1:], gaps[1:], strict=True):
        variance = doubt + frames * DRIFTS[:, None, None] + 1
        innovations, doubt = values - level, 1 - 1 / variance
        level, scaled = level + doubt * innovations, innovations / variance
        products, powers = products + scaled * innovations[..., :1], powers + scaled * innovations
        log_spread = log_spread + np.log(variance) / 2
    sizes = np.append(0, STEPS).reshape(-1, 1, 1, 1)
    left = powers[..., :1] - 2 * sizes * products[..., 1:] + sizes**2 * powers[..., 1:]
    fits = -len(pace) / 2 * np.log(left / len(pace) + PRECISION**2) - log_spread
    fits = np.logaddexp.reduce(fits.reshape(len(sizes), -1, len(proposals)), axis=1)
    prior = np.exp(-((np.log(STEPS / LIKELY_STEP) / STEP_SPREAD) ** 2) / 2)
    return np.logaddexp.reduce(fits[1:] + np.log(prior / prior.sum())[:, None]) - fits[0]


def _across_blocks(summary: FrameSummary, times: Array, proposals: Array) -> Array:
    """The log likelihood ratio that the features changed as they do at twice the speed or more."""
    features, sides = summary.speed_features[times], np.array([proposals, ~proposals], np.float32)
    fast, slow = sides / sides.sum(axis=2, keepdims=True)
    spread = np.sqrt(np.mean((features[8:] - features[:-8]) ** 2, axis=0) + 0.01)
    change = (fast - slow) @ features / spread
    expected = (doubling(summary, times, slow) + 0.005) / spread
    doublings = np.maximum(np.vecdot(change, expected) / np.vecdot(expected, expected), 1)
    # Each kind of measure has its own variance, with and without the change.
    errors = np.array([change, change - doublings[:, None] * expected])
    without, within = np.log(np.mean(errors.reshape(2, len(fast), -1, GRID**2) ** 2, axis=3) + 1e-9)
    # Speed leaves the picture as it was, unlike a camera that turns or a car that drives in.
    pictures = summary.thumbnails[times]
    look = np.mean(((fast - slow) @ pictures) ** 2, axis=1) / (pictures.var(axis=1).mean() + 1e-3)
    return INDEPENDENT / 2 * np.mean(without - within, axis=1) - NEW_LOOK * look


def _to_the_frame(fast: Array, pace: Array, times: Array) -> Array:
    """``fast``, with each frame that arrives at one speed and leaves at another given the new."""
    fast = fast.copy()
    for t in np.flatnonzero(np.diff(fast) & (np.diff(times) == 1)):
        old, new = np.median(pace[max(t - 5, 0) : t]), np.median(pace[t + 2 : t + 7])
        # Such a frame's pace is half-way, so it is the one of these two that is nearer to that.
        if abs(2 * pace[t] - old - new) < abs(2 * pace[t + 1] - old - new):
            fast[t] = fast[t + 1]
    return fast
