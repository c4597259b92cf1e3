"""How fast one scene is moving.

The video calibrates its own speedometer: skipping every other frame shows what a doubling of
speed would do to each block of this scene.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.temporal.frame_summary import FrameSummary

MOST_DRIFTS = 400  # examples of how the blocks change of their own accord
CAUTION = 0.05  # patterns that make up a smaller share of those examples are left alone


def doubling(summary: FrameSummary, times: Array, shares: Array) -> Array:
    """The rise in each speed feature at twice the speed, averaged with ``shares`` of times."""
    return (shares @ (summary.doubled[times] - summary.speed_features[times])).clip(0)


def measure_pace(summary: FrameSummary, times: Array) -> Array:
    """The speed at each of ``times``, all in one scene, in doublings above the median.

    It trusts the blocks that answer most to speed and wander least. Blocks that wander together,
    as in a gust or a flare, are played off against each other.

    Returns
    -------
    ndarray, of the shape of ``times``

    Examples
    --------
    >>> from dtcore.methods.temporal import DownsampledVideo, measure_pace, summarise
    >>> shifts = np.cumsum(np.repeat([0.1, 0.2], 20))[:, None, None]
    >>> video = np.sin(np.random.default_rng(0).uniform(0, 7, (24, 24)) + shifts)
    >>> pace = measure_pace(summarise(DownsampledVideo(video)), np.arange(2, 38))
    >>> round(pace[-1] - pace[0])
    1
    """
    features = summary.speed_features[times]
    answer = doubling(summary, times, np.full(len(times), 1 / len(times), np.float32)) + 0.02
    smooth = features[:-2] + features[1:-1] + features[2:]
    step = 1 + 2 * len(times) // MOST_DRIFTS
    drifts = np.vstack([smooth[lag::step] - smooth[:-lag:step] for lag in (3, 6)]) / 3
    spread = np.sqrt(np.mean(drifts**2, axis=0) / 2 + 0.003)
    drifts /= spread
    drifts /= (np.linalg.norm(drifts, axis=1, keepdims=True) + 1e-9) * len(drifts) ** 0.5
    # Generalised least squares, with the covariance inverted by the Woodbury identity.
    overlaps = drifts @ drifts.T + CAUTION * np.eye(len(drifts), dtype=np.float32)
    weights = answer / spread
    weights = (weights - np.linalg.solve(overlaps, drifts @ weights) @ drifts) / spread
    pace = (features @ weights / (answer @ weights)).astype(float)
    return pace - np.median(pace)
