"""Where to start looking for an object: the places and times that stand out."""

import numpy as np
from scipy.ndimage import gaussian_filter

from dtcore.methods.checks import Array

Seed = tuple[int, int, int]

# Seeds of one cue keep this many cells apart, unless they are far apart in time.
SPACING = 4
# Over this many frames a restless background forgets its state, and an object does not.
LAG = 4


def seeds(features: Array, per_cue: int) -> tuple[list[Seed], list[Seed]]:
    """The (time, row, column) of likely cells of a quick object, and of a slow one.

    No one cue finds every object, so three are used: a change that is large for its place, a
    change that lasts, and a lasting difference from the rest of the frame.
    """

    def blurred(maps: Array) -> Array:
        return gaussian_filter(maps, (1, 1.2, 1.2, 0), mode="constant", truncate=2.5)

    change = features - np.median(features, axis=0)
    # What a whole frame shares (flicker, a repeated frame, a camera's move) is no object.
    change -= np.median(change[:, ::2, ::2], axis=(1, 2), keepdims=True)
    look = blurred(features - np.median(features[:, ::2, ::2], axis=(1, 2), keepdims=True))
    restlessness, smooth_change = look[LAG:] - look[:-LAG], blurred(change)

    surprise = _squared_length(smooth_change, change)
    usual = gaussian_filter(np.median(surprise, axis=0), 1.5)
    cues = [
        surprise / (usual + usual.mean() + 1e-9),
        _squared_length(smooth_change, restlessness),
        _squared_length(look, restlessness),
    ]
    large, lasting, different = (_peaks(cue, per_cue) for cue in cues)
    return large + lasting[1::3], lasting[::3] + lasting[2::3] + different


def _squared_length(vectors: Array, reference: Array) -> Array:
    """Mahalanobis: the squared length of ``vectors`` in units of the spread of ``reference``."""
    flat = reference.reshape(-1, reference.shape[-1])
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    return np.square(vectors @ (axes / np.sqrt(variances + 0.003))).sum(-1)


def _peaks(cue: Array, count: int) -> list[Seed]:
    peaks, span = [], len(cue) // 8 + 1
    for _ in range(count):
        time, row, column = map(int, np.unravel_index(cue.argmax(), cue.shape))
        peaks.append((time, row, column))
        top, left = max(row - SPACING, 0), max(column - SPACING, 0)
        near = cue[:, top : row + SPACING + 1, left : column + SPACING + 1]
        near *= 0.6
        near[max(time - span, 0) : time + span + 1] = 0
    return peaks
