"""The default of ``segment_moving``: regions that look unlike their surroundings, and travel."""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.frames import shrink
from dtcore.methods.local_motion import CELL, cell_features
from dtcore.methods.moving_outline import outline
from dtcore.methods.moving_search import travellers

# Larger frames are reduced to this many pixels.
MAX_PIXELS = 26_000
# Longer videos are taken in pieces, so that memory does not grow with their length.
MAX_FRAMES = 240
# The search looks at no more frames of a piece than this.
SEARCH_FRAMES = 80


def object_labels(video: Array, n_regions: int) -> Array:
    """``(T, H, W)`` labels: 0 for the background, and up to ``n_regions - 1`` kinds of object."""
    height, width = video.shape[1:3]
    factor = int(np.ceil(np.sqrt(height * width / MAX_PIXELS)))
    factor = min(factor, min(height, width) // 16)
    pieces = np.array_split(np.arange(len(video)), -(-len(video) // MAX_FRAMES))
    times, evidences, looks = [], [], []
    for piece in pieces:
        for evidence, look in _objects(shrink(video[piece[0] : piece[-1] + 1], factor)):
            times.append(piece)
            evidences.append(evidence.astype(np.float16))
            looks.append(look)

    labels = np.zeros(video.shape[:3], np.uint8)
    if not looks:
        return labels
    kinds = _kinds(np.array(looks), [np.sum(each > 0) for each in evidences], n_regions - 1)
    down = _interpolation(height, evidences[0].shape[1], factor * CELL)
    across = _interpolation(width, evidences[0].shape[2], factor * CELL)
    for piece, evidence, kind in reversed(list(zip(times, evidences, kinds, strict=True))):
        for time, cells in zip(piece, evidence, strict=True):
            labels[time][down @ cells @ across.T > 0] = kind
    return labels


def _objects(video: Array) -> list[tuple[Array, Array]]:
    """The evidence for each object at every cell, and the object's mean features."""
    from scipy.ndimage import gaussian_filter1d

    level, contrast = video.mean(dtype=float), video.std(dtype=float)
    if contrast == 0:
        return []
    video -= level
    video /= contrast
    raw = cell_features(video.astype(np.float32, copy=False))
    flat = raw.reshape(-1, raw.shape[-1])[::7]
    features = (raw - flat.mean(0)) / (flat.std(0) + 1e-3)
    stride = -(-len(video) // SEARCH_FRAMES)
    found = travellers(shrink(features[::stride], 2))

    frames = np.arange(len(video))
    seen = frames[::stride]
    nearest = np.minimum((frames + stride // 2) // stride, len(seen) - 1)
    rows, columns = (np.minimum(np.arange(n) // 2, n // 2 - 1) for n in features.shape[1:3])
    masks = [each.mask[np.ix_(nearest, rows, columns)] for each in found]
    objects = []
    for each, mask in zip(found, masks, strict=True):
        path = np.stack([np.interp(frames, seen, 2 * axis) for axis in each.path.T], axis=1)
        path = gaussian_filter1d(path, 1.5 * stride, axis=0, mode="nearest")
        evidence = outline(features, mask, path, np.any(masks, axis=0) & ~mask)
        if (evidence > 0).any():
            objects.append((evidence, raw[evidence > 0].mean(0)))
    return objects


def _kinds(looks: Array, sizes: list[int], n_kinds: int) -> Array:
    """A label from 1 for each object. Those that look alike share one; the largest kind is 1."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(looks) == 1 or n_kinds == 1:
        return np.ones(len(looks), int)
    groups = fcluster(linkage(looks, "average"), n_kinds, "maxclust") - 1
    return np.argsort(np.argsort(-np.bincount(groups, sizes)))[groups] + 1


def _interpolation(n_pixels: int, n_cells: int, side: int) -> Array:
    """The matrix that interpolates linearly from the centres of cells to pixels."""
    positions = np.clip((np.arange(n_pixels) + 0.5) / side - 0.5, 0, n_cells - 1)
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(n_cells)), 0).astype(np.float32)
