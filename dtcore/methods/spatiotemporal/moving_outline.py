"""From a rigid shape on a coarse grid to a free outline in every frame."""

import numpy as np
from scipy import ndimage

from dtcore.methods.checks import Array
from dtcore.methods.spatiotemporal.cell_models import place_likelihood, region_likelihood
from dtcore.methods.spatiotemporal.tracking import LIMIT, cut

ROUNDS = 5
# Components in the models of the object and of its surroundings.
N_PARTS = 8
# Frames on either side that vote on an outline.
SPAN = 4
# Cells looked at around the ground that the shape covers.
MARGIN = 8
WITHIN_FRAME = np.pad(ndimage.generate_binary_structure(2, 1)[None], [(1, 1), (0, 0), (0, 0)])


def outline(features: Array, core: Array, path: Array, others: Array) -> Array:
    """``(T, h, w)`` evidence that is positive exactly on the object.

    ``core`` is a rough mask of it, ``path`` its ``(T, 2)`` position, and ``others`` marks the
    other objects, which are no sample of the background.
    """
    swept = ndimage.maximum_filter(core.any(0), 2 * MARGIN + 1)
    box = (slice(None), *ndimage.find_objects(swept.astype(int))[0])
    result = np.full(core.shape, -LIMIT, np.float32)
    features, core, others = np.ascontiguousarray(features[box]), core[box], others[box]
    mask, near = core, _dilated(core, 2)
    anchor = ndimage.maximum_filter1d(core, 3, axis=0)
    for last in np.arange(ROUNDS) == ROUNDS - 1:
        free = ~ndimage.maximum_filter(mask | others, 3)
        ring = _dilated(mask, 5) & free
        if not ring.any():
            return result
        # Ground that the object has crossed may bear its trail, and so is a poor sample of the
        # background. Only the last round is this bold: earlier, a mistake would feed on itself.
        fresh = np.where(np.logical_and.accumulate(free), 1, 0.05 * free) if last else free
        ratio = _likelihood_ratio(features, mask, fresh)
        # The threshold follows the background. Where that is like the object, the outline must
        # not leak; where it is very unlike, a faint limb or trail can safely be taken in.
        bias = np.float32(np.clip(-1 - np.quantile(ratio[ring], 0.85 if last else 0.9), -0.7, 3))
        ratio += np.where(near, min(bias, np.float32(0)), bias)
        ratio = ratio.clip(-LIMIT, LIMIT)
        evidence = _along_path(ratio, path)
        evidence = ndimage.gaussian_filter(evidence, (0, 0.5, 0.5), truncate=2)
        # Strong evidence may carry the object on into frames where the rigid shape lost it.
        strong = _joined(evidence > 0.8 * LIMIT, anchor, ndimage.generate_binary_structure(3, 1))
        mask = _filled(_joined(evidence > 0, anchor | strong, WITHIN_FRAME))
    # Neighbouring frames may shape an outline, but not put one where the frame itself shows none.
    mask[(ratio * mask).sum(axis=(1, 2)) <= 0] = False
    result[box] = np.where(mask, np.abs(evidence), -np.abs(evidence))
    return result


def _likelihood_ratio(features: Array, mask: Array, free: Array) -> Array:
    """Object against background, which is known both as a whole and place by place."""
    own, rest = (region_likelihood(features, region, N_PARTS) for region in (mask, ~mask))
    # A place that the object seldom uncovers says little about what lies behind it.
    trust = np.clip((free.sum(0, dtype=np.float32) - 5) / 20, 0, 0.5)
    return own - (1 - trust) * rest - trust * place_likelihood(features, free)


def _along_path(evidence: Array, path: Array) -> Array:
    """A weighted mean over nearby frames, each moved so that the object stands still."""
    total = evidence.copy()
    for lag in range(1, SPAN + 1):
        weight = 1 - lag / (SPAN + 1)
        moves = np.rint(path[lag:] - path[:-lag]).astype(int)
        total[:-lag] += weight * cut(evidence[lag:], moves, evidence.shape[1:])
        total[lag:] += weight * cut(evidence[:-lag], -moves, evidence.shape[1:])
    return total / (SPAN + 1)


def _joined(mask: Array, anchor: Array, neighbours: Array) -> Array:
    """The connected parts of ``mask`` that touch ``anchor``."""
    parts, count = ndimage.label(mask, neighbours)
    return (np.bincount(parts[anchor & mask], minlength=count + 1) > 0)[parts]


def _filled(mask: Array) -> Array:
    """``mask`` without holes: ``binary_fill_holes`` on each frame, in one pass."""
    border = np.ones_like(mask)
    border[:, 1:-1, 1:-1] = False
    return ~_joined(~mask, border, WITHIN_FRAME)


def _dilated(mask: Array, cells: int) -> Array:
    return ndimage.maximum_filter(mask, 2 * cells + 1, axes=(1, 2))
