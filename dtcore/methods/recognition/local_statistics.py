"""How the neighbourhood of a pixel behaves, wherever it is: the default metric for videos.

The paper's distances compare two videos pixel by pixel, so they need the same view. These
statistics are pooled over the frame, and do not depend on position, size, brightness or contrast.
"""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_video
from dtcore.methods.frames import to_gray

BLOCK = (36, 64, 64)  # frames, rows and columns taken at a time, roughly
MAX_BLOCKS = 48
SMALLEST_SIDE = 4
RING = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]
COVARIANCE_WEIGHT = 1 / 12  # so that it does not outweigh the patterns
LAGS = (1, 2, 4)
CORRELATION_WEIGHT = 2 / 3  # likewise


def texture_features(video: ArrayLike) -> Array:
    """A vector that describes a video's motion, to be compared by Euclidean distance.

    The video is made grey and each pixel's mean over time is removed. Three things are then
    pooled over the frame:

    - the covariance of the 27 values in a 3 x 3 x 3 neighbourhood, as a matrix logarithm;
    - how often each pattern of brighter and darker neighbours occurs in the three planes through
      a pixel (local binary patterns), in the video and in its frame-to-frame differences;
    - the canonical correlations of a 3 x 3 patch with itself 1, 2 and 4 frames later. They say
      how fast the picture is renewed, and depend little on blur or on the direction of motion.

    A large video is sampled at 48 blocks, so the cost is bounded.

    Parameters
    ----------
    video
        ``(T, H, W)`` or ``(T, H, W, 3)``, at least 4 x 4 x 4, and best from 35 x 32 x 32 up.

    Returns
    -------
    (1941,) array
        The three parts, in that order.

    Examples
    --------
    >>> from dtcore.methods.recognition import texture_features
    >>> texture_features(np.random.default_rng(0).random((10, 8, 8))).shape
    (1941,)
    """
    return np.concatenate(local_statistics(video), axis=None)


def local_statistics(video: ArrayLike) -> tuple[Array, Array, Array]:
    """The three parts of `texture_features`: covariance, patterns and correlations."""
    video = as_video(video, min_frames=SMALLEST_SIDE, varying=True)
    if min(video.shape[1:3]) < SMALLEST_SIDE:
        raise ValueError(f"frames must be at least 4 x 4 pixels, got {video.shape[1:3]}")
    covariance, patterns, used = np.zeros((27, 27)), np.zeros((6, 256)), 0
    lagged = np.zeros((1 + len(LAGS), 9, 9))
    for block in _blocks(video.shape[:3]):
        motion = to_gray(video[block]).astype(float)
        motion -= motion[0]  # so that a still pixel becomes exactly zero
        motion -= motion.mean(axis=0)
        if (size := np.abs(motion).max()) > 0:
            motion = (motion / size).astype(np.float32)
            values = sliding_window_view(motion, [n - 2 for n in motion.shape]).reshape(27, -1)
            covariance += size**2 * (values @ values.T)
            lagged += size**2 * _lagged_products(values[9:18], len(motion) - 2)
            # A pixel counts by how much it moves, so a still background or a black bar does not.
            activity = size * motion[:, 1:-1, 1:-1].std(axis=0).astype(float)
            patterns[:3] += _pattern_counts(motion, activity)
            patterns[3:] += _pattern_counts(np.diff(motion, axis=0), activity)
            if (used := used + 1) == MAX_BLOCKS:
                break
    if not (covariance.any() and patterns.any()):
        raise ValueError("the video's brightness is constant, or changes only along its border")
    shares = patterns / patterns.sum(axis=1, keepdims=True)
    logarithm = COVARIANCE_WEIGHT * _logarithm(covariance)
    correlations = CORRELATION_WEIGHT * _canonical_correlations(lagged)
    return logarithm, np.sqrt(shares).ravel(), correlations


def _blocks(shape: tuple[int, ...]) -> list[tuple[slice, ...]]:
    """Blocks that tile the video, shuffled so that the first few are a fair sample of it."""
    sides = []
    for length, usual in zip(shape, BLOCK, strict=True):
        edges = np.linspace(0, length, max(round(length / usual), 1) + 1).astype(int)
        sides.append(list(map(slice, edges[:-1], edges[1:])))
    blocks = list(product(*sides))
    return [blocks[k] for k in np.random.default_rng(0).permutation(len(blocks))]


def _pattern_counts(motion: Array, activity: Array) -> Array:
    """In each plane, how often each subset of a pixel's eight neighbours is brighter than it."""
    # The margin stops rounding errors from breaking ties.
    centre = motion[1:-1, 1:-1, 1:-1] + np.float32(1e-5)
    weights = np.broadcast_to(activity, centre.shape).ravel()
    counts = []
    for axis in range(3):
        codes = np.zeros(centre.shape, np.uint8)
        for place in RING:
            corner = (*place[:axis], 1, *place[axis:])
            neighbour = motion[
                tuple(slice(at, at + n) for at, n in zip(corner, centre.shape, strict=True))
            ]
            codes += codes
            codes += neighbour > centre
        counts.append(np.bincount(codes.ravel(), weights, minlength=256))
    return np.array(counts)


def _lagged_products(patches: Array, length: int) -> Array:
    """Sums of products of ``(9, length x places)`` patches, at lag 0 and at each of `LAGS`."""
    total = patches.shape[1]
    shifts = [min(lag, length - 1) * total // length for lag in (0, *LAGS)]
    sums = [patches[:, k:] @ patches[:, : total - k].T * (total / (total - k)) for k in shifts]
    return np.array(sums, float)


def _canonical_correlations(lagged: Array) -> Array:
    variances, axes = np.linalg.eigh(lagged[0])
    whiten = axes / np.sqrt(variances.clip(0) + (1e-5 * variances.mean() or 1))
    return np.linalg.svd(whiten.T @ lagged[1:] @ whiten, compute_uv=False)


def _logarithm(covariance: Array) -> Array:
    """The upper triangle of the matrix logarithm, less the part that only measures contrast."""
    variances, axes = np.linalg.eigh(covariance / covariance.diagonal().mean())
    logs = np.log(variances.clip(0) + 1e-5)
    logarithm = axes * (logs - logs.mean()) @ axes.T
    return np.concatenate([logarithm.diagonal(), np.sqrt(2) * logarithm[np.triu_indices(27, 1)]])
