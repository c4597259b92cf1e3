"""How fast one scene is moving.

The video calibrates its own speedometer: skipping every other frame shows what a doubling of
speed would do to each block of this scene.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.temporal.frame_summary import FrameSummary

MOST_WANDERINGS = 400  # examples of how the blocks change of their own accord
CAUTION = 0.05  # patterns that make up a smaller share of those examples are left alone


def doubling(summary: FrameSummary, times: Array, shares: Array) -> Array:
    """The rise in each measure of haste at twice the speed, averaged with ``shares`` of times."""
    return (shares @ (summary.doubled[times] - summary.haste[times])).clip(0)


def measure_pace(summary: FrameSummary, times: Array) -> Array:
    """The speed at each of ``times``, all in one scene, in doublings above the median.

    It trusts the blocks that answer most to speed and wander least. Blocks that wander together,
    as in a gust or a flare, are played off against each other.
    """
    haste = summary.haste[times]
    answer = doubling(summary, times, np.full(len(times), 1 / len(times), np.float32)) + 0.02
    smooth = haste[:-2] + haste[1:-1] + haste[2:]
    step = 1 + 2 * len(times) // MOST_WANDERINGS
    wanderings = np.vstack([smooth[lag::step] - smooth[:-lag:step] for lag in (3, 6)]) / 3
    spread = np.sqrt(np.mean(wanderings**2, axis=0) / 2 + 0.003)
    wanderings /= spread
    wanderings /= (np.linalg.norm(wanderings, axis=1, keepdims=True) + 1e-9) * len(
        wanderings
    ) ** 0.5
    # Generalised least squares, with the covariance inverted by the Woodbury identity.
    overlaps = wanderings @ wanderings.T + CAUTION * np.eye(len(wanderings), dtype=np.float32)
    weights = answer / spread
    weights = (weights - np.linalg.solve(overlaps, wanderings @ weights) @ wanderings) / spread
    pace = (haste @ weights / (answer @ weights)).astype(float)
    return pace - np.median(pace)
