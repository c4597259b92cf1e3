"""Each pixel's variances, and its covariances with its neighbours, in one pass over a video."""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.frames import shrink
from dtcore.methods.spatial.time_blocks import in_parallel, unit_blocks, value_span

Moments = dict[str, Array]

BAND_ROWS = 28
REACH = 2  # the farthest neighbour


def pixel_moments(video: Array, factor: int = 1) -> Moments:
    """Maps of moments, averaged over blocks of frames and channels, as if the variance were 1.

    The frames are first shrunk by ``factor``. A pixel's *level* is its value less its mean, and
    its *innovations* are the errors of its own AR(1) model.
    """
    extent = value_span(video)

    def measure(top: int) -> Moments:
        totals: Moments = {}
        count = 0
        band = video[:, top * factor : (top + BAND_ROWS + REACH) * factor]
        for block in unit_blocks(band, *extent):
            count += 1
            for name, moment in _moments(shrink(block, factor) if factor > 1 else block).items():
                totals[name] = totals.get(name, 0) + moment[:BAND_ROWS]
        return {name: total / count for name, total in totals.items()}

    bands = in_parallel(measure, range(0, video.shape[1] // factor, BAND_ROWS))
    moments = {name: np.vstack([band[name] for band in bands]) for name in bands[0]}
    variance = moments["level"].mean() + moments.pop("mean").var() or 1
    return {name: m / variance ** (0.5 if "activity" in name else 1) for name, m in moments.items()}


def _mean_product(a: Array, b: Array) -> Array:
    return np.einsum("thw,thw->hw", a, b) / len(a)


def _moments(level: Array) -> Moments:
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
        "mean": mean,
        "step right": np.diff(mean, axis=1) ** 2,
        "step below": np.diff(mean, axis=0) ** 2,
        "far right": _mean_product(level[:, :, REACH:], level[:, :, :-REACH]),
        "far below": _mean_product(level[:, REACH:], level[:, :-REACH]),
        "lagged": _mean_product(innovation[1:], innovation[:-1]),
        "falling": _mean_product(innovation[:, 1:, 1:], innovation[:, :-1, :-1]),
        "rising": _mean_product(innovation[:, 1:, :-1], innovation[:, :-1, 1:]),
    }
    for name, series in ("level", level), ("innovation", innovation), ("activity", activity):
        moments[name] = _mean_product(series, series)
        moments[f"{name} right"] = _mean_product(series[:, :, 1:], series[:, :, :-1])
        moments[f"{name} below"] = _mean_product(series[:, 1:], series[:, :-1])
    return moments
