"""How fast one scene is moving, and whether it switches between a slow and a fast pace.

The video calibrates its own speedometer: skipping every other frame shows what a doubling of
speed would do to each block of this scene.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.frame_summary import FrameSummary
from dtcore.methods.gpca import regressors
from dtcore.methods.viterbi import cheapest_path

SHORTEST = 10  # frames at one pace
PRICES = (1.0, 2.5, 6.0)  # of a switch when proposing one, in doublings times frames
SWITCH_COST = 16  # of a switch when choosing among proposals, in the units of `_misfits`
# The log odds that a proposal is a change of speed, from a logistic regression on splices.
BIAS, PER_EVIDENCE, PER_AGREEMENT, PER_NEW_PICTURE = -17.5, 0.27, 16.0, -4.0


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


def _proposals(pace: Array, free: Array) -> list[Array]:
    """Masks of the fast frames, for a range of thresholds and of prices for crossing them."""
    middles = np.linspace(*np.quantile(pace, [0.03, 0.97]), 14)[1:-1]
    middle, price = (grid.ravel() for grid in np.meshgrid(middles, PRICES))
    excess = pace[:, None] - middle
    paths = cheapest_path(np.stack([excess, -excess], axis=2) / 2, ~free[:, None] * price)
    proposals = {}
    for fast in paths.T.astype(bool):
        runs = np.diff([0, *np.flatnonzero(np.diff(fast)) + 1, len(fast)])
        if len(runs) > 1 and runs.min() >= SHORTEST:
            proposals[fast.tobytes()] = fast
    return list(proposals.values())


def _misfits(residual: Array) -> Array:
    """Minus twice the log likelihood as white noise, and as an autoregression.

    The first is lowered by any two levels. The second predicts a slow drift by itself, so only
    a sudden step lowers it.
    """
    points = regressors(residual, min(6, len(residual) // 10))
    errors = points[:, -1] - points[:, :-1] @ np.linalg.lstsq(points[:, :-1], points[:, -1])[0]
    return np.array([len(e) * np.log(np.mean(e**2) + 1e-3) for e in (residual, errors)])


def split_by_pace(summary: FrameSummary, times: Array) -> tuple[Array, float] | None:
    """Which of ``times`` are fast, and the log odds that the scene really has two speeds.

    ``times`` are the frames of one scene, without those next to a cut.
    """
    if len(times) < 2 * SHORTEST:
        return None
    pace, free = measure_pace(summary, times), np.diff(times, prepend=-2) > 1
    proposals = _proposals(pace, free)
    if not proposals:
        return None
    residuals = (pace - np.where(f, pace[f].mean(), pace[~f].mean()) for f in proposals)
    gains = _misfits(pace - pace.mean()) - [_misfits(residual) for residual in residuals]
    switches = np.count_nonzero(np.diff(proposals, axis=1) & ~free[1:], axis=1)
    best = np.argmax(gains.sum(axis=1) - SWITCH_COST * switches)
    fast, slow = times[proposals[best]], times[~proposals[best]]

    # A true change of speed is sudden, speeds up everything that moves, and keeps the picture.
    evidence = np.clip(gains[best] / (1 + switches[best]), -10, 25).sum()
    expected = _doubling(summary, slow) + 0.005
    change = summary.haste[fast].mean(axis=0) - summary.haste[slow].mean(axis=0)
    agreement = np.mean((change > 0.3 * expected)[expected >= np.median(expected)])
    shift = summary.thumbnails[fast].mean(axis=0) - summary.thumbnails[slow].mean(axis=0)
    new_picture = np.mean(shift**2) / (summary.thumbnails[times].var(axis=0).mean() + 1e-12)
    odds = PER_EVIDENCE * evidence + PER_AGREEMENT * agreement + PER_NEW_PICTURE * new_picture
    return proposals[best], float(BIAS + odds)
