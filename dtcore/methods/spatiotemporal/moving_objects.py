"""The default of ``segment_moving``: regions that travel, known by their look or their outline."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from dtcore.methods.checks import Array
from dtcore.methods.frames import interpolation_matrix, shrink
from dtcore.methods.spatiotemporal.local_motion import CELL, cell_features
from dtcore.methods.spatiotemporal.moving_outline import outline
from dtcore.methods.spatiotemporal.moving_search import detect_objects

# Larger frames are reduced to this many pixels, but to no side under MIN_SIDE.
MAX_PIXELS, MIN_SIDE = 26_000, 16
# A long video is taken in pieces, each seen with some context, so memory does not grow with it.
PIECE, CONTEXT = 260, 20
# The search looks at no more frames of a piece than this.
SEARCH_FRAMES = 100
MIN_FRAMES = 8


@dataclass(frozen=True, eq=False)
class Detection:
    """An object in one piece: its frames, its evidence in each, and its features' statistics."""

    frames: Array
    evidence: Array
    mean: Array
    variance: Array


def object_labels(video: Array, n_regions: int) -> Array:
    """``(T, H, W)`` labels: 0 for the background, and up to ``n_regions - 1`` kinds of object."""
    n_frames, height, width = video.shape[:3]
    factor = min(int(np.ceil(np.sqrt(height * width / MAX_PIXELS))), min(height, width) // MIN_SIDE)
    detections = []
    for piece in np.array_split(np.arange(n_frames), -(-n_frames // PIECE)):
        first = max(piece[0] - CONTEXT, 0)
        frames = shrink(video[first : piece[-1] + 1 + CONTEXT], factor)
        for evidence, cells in _objects(frames, n_regions - 1):
            seen = piece[(evidence[piece - first] > 0).any(axis=(1, 2))]
            if len(seen):
                kept = evidence[seen - first].astype(np.float16)
                detections.append(Detection(seen, kept, cells.mean(0), cells.var(0)))

    labels = np.zeros(video.shape[:3], np.uint8)
    if not detections:
        return labels
    down, across = (
        interpolation_matrix((np.arange(cells) + 0.5) * factor * CELL - 0.5, np.arange(pixels))
        for cells, pixels in zip(detections[0].evidence.shape[1:], (height, width), strict=True)
    )
    # The most prominent object is drawn last, on top.
    for each, kind in zip(detections[::-1], _kinds(detections, n_regions - 1)[::-1], strict=True):
        for time, evidence in zip(each.frames, each.evidence, strict=True):
            labels[time][down @ evidence @ across.T > 0] = kind
    return labels


def _objects(video: Array, n_wanted: int) -> list[tuple[Array, Array]]:
    """For each object, its evidence at every cell and the features of its own cells."""
    if video.min() == video.max():
        return []
    features = cell_features(video)
    some = features.reshape(-1, features.shape[-1])[::7]
    level, spread = some.mean(0, dtype=float), some.std(0, dtype=float) + 1e-3
    features -= level.astype(np.float32)
    features /= spread.astype(np.float32)

    found = _by_appearance(features, 1 if video.ndim == 3 else 3, n_wanted)
    objects: list[tuple[Array, Array]] = []
    largest = 0.0
    for evidence in found:
        inside = evidence > 0
        area = inside.sum() / max(inside.any(axis=(1, 2)).sum(), 1)
        # Beyond the number asked for, something much smaller than the rest is background.
        if area > 0.4 * largest * (len(objects) >= n_wanted):
            largest = max(largest, area)
            objects.append((evidence, features[inside] * spread + level))
    return objects


def _by_appearance(features: Array, n_colours: int, n_wanted: int) -> list[Array]:
    """The evidence for each object whose features set it apart, the most prominent first."""
    stride = -(-len(features) // SEARCH_FRAMES)
    coarse = features[::stride].copy()
    # Colour is measured well in one cell; roughness and direction are noisy.
    noisy = coarse[..., n_colours:]
    noisy[:] = gaussian_filter(noisy, 0.7, axes=(1, 2), radius=1)
    coarse = shrink(coarse, 2)
    # Only the strength of the motion is kept, or the search would lose an object that turns back.
    coarse[..., -2:] = np.abs(coarse[..., -2:])
    found = detect_objects(coarse, n_wanted)

    frames = np.arange(len(features))
    nearest = np.minimum((frames + stride // 2) // stride, len(coarse) - 1)
    rows, columns = (np.minimum(np.arange(n) // 2, n // 2 - 1) for n in features.shape[1:3])
    masks = [each.mask[np.ix_(nearest, rows, columns)] for each in found]
    objects, taken = [], np.zeros(features.shape[:3], bool)
    for each, mask in zip(found, masks, strict=True):
        if taken[mask].mean() > 0.5:
            continue
        path = np.stack([np.interp(frames, frames[::stride], 2 * x) for x in each.path.T], axis=1)
        path = gaussian_filter1d(path, 1.5 * stride, axis=0, mode="nearest")
        objects.append(outline(features, mask, path, np.any(masks, axis=0) & ~mask))
        taken |= objects[-1] > 0
    return objects


def _kinds(detections: list[Detection], n_kinds: int) -> Array:
    """A label from 1 for each detection. Those that look alike share one; the largest kind is 1."""
    if len(detections) == 1 or n_kinds == 1:
        return np.ones(len(detections), int)
    from scipy.cluster.hierarchy import cut_tree, linkage

    tree = linkage([_difference(a, b) for a, b in combinations(detections, 2)], "complete")
    groups = cut_tree(tree, [min(n_kinds, 1 + np.sum(tree[:, 2] >= 1))])[:, 0]
    sizes = np.bincount(groups, [np.sum(each.evidence > 0) for each in detections])
    return np.argsort(np.argsort(-sizes))[groups] + 1


def _difference(a: Detection, b: Detection) -> float:
    """Under 1 if these could be one object: they look alike, and are never seen together."""
    together = np.intersect1d(a.frames, b.frames).size > 0
    return together + np.sqrt(np.mean((a.mean - b.mean) ** 2 / (a.variance + b.variance + 0.01)))
