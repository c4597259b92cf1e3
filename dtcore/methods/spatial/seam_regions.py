"""The default way to find fixed regions: by their seams if they have any, else by features."""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.spatial.boundary_cuts import refine_boundaries
from dtcore.methods.spatial.region_merging import merge_regions
from dtcore.methods.spatial.seams import measure_evidence, neighbour_pairs

# The largest share of a boundary that may lack a sharp seam, and a soft one.
SHARP_GAPS, SOFT_GAPS = 0.2, 0.33
CLEAR_QUARTER = 3.2  # log-odds that a quarter of a sharp seam passes, and few natural edges do
SOFT_SIDE = 56  # soft seams are sought in frames shrunk to no less than this side
# Soft seams suggest a natural scene, where the amount of motion tells moving from still.
SOFT_WEIGHTS = np.array([3, 2, 1, 1, 1])


def seam_regions(video: Array, n_regions: int) -> Array:
    """``(H, W)`` labels of ``n_regions`` regions, with no starting contour."""
    sharp = measure_evidence(video)
    labels = merge_regions(sharp, n_regions, thoroughness=16)
    labels = refine_boundaries(labels, sharp, trust=0.3)
    seam = _boundary(labels)
    if sharp.gaps[seam].mean() < SHARP_GAPS and np.quantile(sharp.odds[seam], 0.75) > CLEAR_QUARTER:
        return labels
    factor = max(1, min(labels.shape) // SOFT_SIDE)
    soft = measure_evidence(video, factor, soft=True)
    coarse = merge_regions(soft, n_regions, trust=0.2, weights=SOFT_WEIGHTS)
    coarse = refine_boundaries(coarse, soft, trust=0.3)
    if soft.gaps[_boundary(coarse)].mean() < SOFT_GAPS:
        return _enlarged(coarse, factor, labels.shape)
    return refine_boundaries(_cluster_features(sharp.features, n_regions), sharp, trust=1)


def _boundary(labels: Array) -> Array:
    first, second = neighbour_pairs(labels.shape)
    return labels.take(first) != labels.take(second)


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
