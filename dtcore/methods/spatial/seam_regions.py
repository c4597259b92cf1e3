"""The default way to find fixed regions: by their seams if they have any, else by features."""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.spatial.boundary_cuts import refine_boundaries
from dtcore.methods.spatial.region_merging import merge_regions
from dtcore.methods.spatial.seams import Evidence, measure_evidence, neighbour_pairs

# Below this correlation neighbours are independent everywhere, so that seams say nothing.
LEAST_COHERENCE = 0.06
# The largest share of a boundary that may lack a seam: a sharp one, and any at all.
SHARP_GAPS, MOST_GAPS = 0.27, 0.4
# A soft boundary is sharp again in frames shrunk to about this side, if they are not tiny.
SOFT_SIDE, SMALLEST_SIDE = 48, 12
# Soft seams suggest a natural scene, where the amount of motion tells moving from still.
SOFT_WEIGHTS = np.array([3, 2, 1, 1, 1])
CODEC_BLOCK = 8


def seam_regions(video: Array, n_regions: int) -> Array:
    """``(H, W)`` labels of ``n_regions`` regions, with no starting contour."""
    sharp = measure_evidence(video)
    if sharp.coherence > LEAST_COHERENCE:
        labels = refine_boundaries(merge_regions(sharp, n_regions), sharp, trust=0.3)
        gaps = 1.0 if _follows_blocks(labels) else _share_of_gaps(labels, sharp)
        factor = max(2, round(min(labels.shape) / SOFT_SIDE))
        if gaps > SHARP_GAPS and min(labels.shape) >= factor * SMALLEST_SIDE:
            soft = measure_evidence(video, factor)
            coarse = merge_regions(soft, n_regions, trust=0.4, weights=SOFT_WEIGHTS)
            if _share_of_gaps(coarse, soft) < min(gaps, MOST_GAPS):
                return _enlarged(coarse, factor, labels.shape)
        if gaps < MOST_GAPS:
            return labels
    return refine_boundaries(_cluster_features(sharp.features, n_regions), sharp, trust=1)


def _share_of_gaps(labels: Array, evidence: Evidence) -> float:
    first, second = neighbour_pairs(labels.shape)
    return float(evidence.gaps[labels.flat[first] != labels.flat[second]].mean())


def _follows_blocks(labels: Array) -> bool:
    """Whether the boundary is a staircase along a codec's blocks, whose edges are seams too."""
    on_grid = total = lines = 0
    for view in labels, labels.T:
        lengths = np.count_nonzero(np.diff(view, axis=1), axis=0)
        grid = max((lengths[first::CODEC_BLOCK] for first in range(CODEC_BLOCK)), key=np.sum)
        on_grid, total = on_grid + grid.sum(), total + lengths.sum()
        lines += int(np.count_nonzero(grid >= CODEC_BLOCK // 2))
    return bool(on_grid > 0.5 * total and lines > 6)  # a rectangle has only four


def _enlarged(labels: Array, factor: int, size: tuple[int, ...]) -> Array:
    """Labels ``factor`` times as large, with their slivers and staircases rounded off."""
    from scipy.ndimage import gaussian_filter

    rows, columns = (np.arange(n) // factor for n in size)
    large = labels.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    votes = [gaussian_filter(1.0 * (large == i), factor) for i in range(labels.max() + 1)]
    smooth = np.argmax(votes, axis=0)
    return smooth if len(np.unique(smooth)) == len(votes) else large


def _cluster_features(features: Array, n_regions: int) -> Array:
    """k-means on the features, blurred so that those which are only noise fade."""
    from scipy.cluster.vq import kmeans, vq
    from scipy.ndimage import gaussian_filter

    height, width, count = features.shape
    scaled = (features - features.mean(axis=(0, 1))) / (features.std(axis=(0, 1)) + 1e-6)
    blur = min(height, width) / 32
    scaled = gaussian_filter(scaled, (blur, blur, 0))
    sample = scaled[:: 1 + height // 48, :: 1 + width // 48].reshape(-1, count)
    centres, _ = kmeans(sample, n_regions, seed=0)
    return vq(scaled.reshape(-1, count), centres)[0].reshape(height, width)
