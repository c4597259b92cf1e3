"""From a rigid shape on a coarse grid to a free outline in every frame."""

import numpy as np

from dtcore.methods.cell_models import place_likelihood, region_likelihood, sample
from dtcore.methods.checks import Array
from dtcore.methods.tracking import cut

ROUNDS = 3
N_PARTS = 4
LIMIT = 4.0
# Frames on either side that vote on an outline.
SPAN = 4
TRUST = 0.5
BIAS = 0.0


def outline(features: Array, mask: Array, path: Array, others: Array) -> Array:
    from scipy import ndimage

    core = mask
    for _ in range(ROUNDS):
        free = ~ndimage.maximum_filter(mask | others, 3)
        own = region_likelihood(features, sample(features, mask), N_PARTS)
        rest = region_likelihood(features, sample(features, ~mask), N_PARTS)
        by_place = place_likelihood(features, free)
        trust = TRUST * np.clip(free.sum(0, dtype=np.float32) / 10 - 0.5, 0, 1)
        evidence = (
            (1 - trust) * np.clip(own - rest, -LIMIT, LIMIT)
            + trust * np.clip(own - by_place, -LIMIT, LIMIT)
            - BIAS
        )
        evidence = ndimage.gaussian_filter(_along_path(evidence, path), (0, 0.8, 0.8))
        mask = _attached(evidence > 0, core)
        if not mask.any():
            break
    return np.where(mask, np.abs(evidence), -np.abs(evidence))


def _along_path(evidence: Array, path: Array) -> Array:
    total = evidence.copy()
    for lag in range(1, min(SPAN + 1, len(evidence))):
        weight = 1 - lag / (SPAN + 1)
        moves = np.rint(path[lag:] - path[:-lag]).astype(int)
        total[:-lag] += weight * cut(evidence[lag:], moves, evidence.shape[1:])
        total[lag:] += weight * cut(evidence[:-lag], -moves, evidence.shape[1:])
    return total


def _attached(mask: Array, core: Array) -> Array:
    from scipy import ndimage

    in_frame = np.zeros((3, 3, 3), bool)
    in_frame[1] = ndimage.generate_binary_structure(2, 1)
    parts, count = ndimage.label(mask)
    keep = np.bincount(parts[core], minlength=count + 1) > 0
    keep[0] = False
    gaps, count = ndimage.label(~keep[parts], in_frame)
    outside = np.zeros(count + 1, bool)
    outside[gaps[:, [0, -1]]] = outside[gaps[:, :, [0, -1]]] = True
    outside[0] = False
    return ~outside[gaps]
