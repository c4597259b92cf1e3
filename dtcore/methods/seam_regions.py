"""The default way to find fixed regions: by their seams if they have any, else by features."""

import numpy as np

from dtcore.methods.boundary_cuts import refine_boundaries
from dtcore.methods.checks import Array
from dtcore.methods.region_merging import merge_regions
from dtcore.methods.seams import Evidence, measure_evidence, neighbour_pairs

# Below this correlation neighbours are independent everywhere, so that seams say nothing.
LEAST_COHERENCE = 0.06
# The largest share of a boundary that may lack a seam, pixel by pixel and from further away.
SHARP_GAPS, SOFT_GAPS = 0.47, 0.33
SOFT_STEP = 4


def seam_regions(video: Array, n_regions: int) -> Array:
    """``(H, W)`` labels of ``n_regions`` regions, with no starting contour."""
    evidence = measure_evidence(video)
    if evidence.coherence > LEAST_COHERENCE:
        labels = refine_boundaries(merge_regions(evidence, n_regions), evidence, trust=0.3)
        if _share_of_gaps(labels, evidence) < SHARP_GAPS:
            return labels
        # A boundary blurred over a few pixels is sharp again between every fourth pixel.
        sparse = video[:, SOFT_STEP // 2 :: SOFT_STEP, SOFT_STEP // 2 :: SOFT_STEP]
        if min(sparse.shape[1:3]) >= 12:
            distant = measure_evidence(sparse)
            coarse = merge_regions(distant, n_regions)
            if _share_of_gaps(coarse, distant) < SOFT_GAPS:
                rows, columns = (np.arange(n) // SOFT_STEP for n in labels.shape)
                return _smooth(coarse.take(rows, 0, mode="clip").take(columns, 1, mode="clip"))
    return refine_boundaries(_cluster_features(evidence.features, n_regions), evidence, trust=1)


def _share_of_gaps(labels: Array, evidence: Evidence) -> float:
    first, second = neighbour_pairs(labels.shape)
    return float(evidence.gaps[labels.flat[first] != labels.flat[second]].mean())


def _smooth(labels: Array) -> Array:
    """Round off the staircase left by enlarging labels."""
    from scipy.ndimage import gaussian_filter

    votes = [gaussian_filter(1.0 * (labels == i), SOFT_STEP / 2) for i in range(labels.max() + 1)]
    return np.argmax(votes, axis=0)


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
