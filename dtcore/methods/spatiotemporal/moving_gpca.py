"""The paper's segmentation in space and time (§IV-C): an AR model at every pixel, by GPCA.

Both methods take each pixel's model from the gradient of a polynomial (eq. 24), and group a
frame's models by k-means. The batch method starts afresh at every frame; the recursive one carries
the polynomial and the groups' centres forward.
"""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.ndimage import uniform_filter

from dtcore.methods.checks import Array
from dtcore.methods.frames import to_gray
from dtcore.methods.temporal.gpca import fit_polynomial, gradients, regressors
from dtcore.methods.temporal.recursive_gpca import initial_polynomial, update_polynomial

# The side of the square of pixels whose models are averaged.
NEIGHBOURHOOD = 5
# More points than this improve neither a polynomial nor k-means.
MAX_POINTS = 3000
# How far the recursive method's polynomial, and its centres, follow each new frame.
GAIN, RATE = 1.0, 0.05


def batch_labels(video: Array, n_regions: int, window: int, order: int) -> Array:
    """``(T, H, W)`` labels, each frame from its own window. The largest group is 0."""
    labels = np.empty(video.shape[:3], np.uint8)
    for frame, points in zip(labels, _windows(video, window, order), strict=True):
        models = pixel_models(fit_polynomial(_some(points), n_regions), points, n_regions)
        frame.flat = vq(models, _centres(models, n_regions))[0]
    return labels


def recursive_labels(video: Array, n_regions: int, window: int, order: int) -> Array:
    """``(T, H, W)`` labels from a running polynomial. The largest group overall is 0."""
    labels = np.empty(video.shape[:3], np.uint8)
    polynomial, centres = initial_polynomial(order, n_regions), np.empty(0)
    for frame, points in zip(labels, _windows(video, window, order), strict=True):
        starting = len(centres) < n_regions
        # One bold step stands in for the frames that were never seen.
        gain = 1e4 if starting else GAIN
        polynomial = update_polynomial(polynomial, _some(points), n_regions, gain)
        models = pixel_models(polynomial, points, n_regions)
        if starting:
            centres = _centres(models, n_regions)
        frame.flat = groups = vq(models, centres)[0]
        for group in np.unique(groups):
            centres[group] += RATE * (models[groups == group].mean(0) - centres[group])
    sizes = sum(np.bincount(frame.ravel(), minlength=n_regions) for frame in labels)
    return np.argsort(np.argsort(-sizes)).astype(np.uint8)[labels]


def pixel_models(polynomial: Array, points: Array, degree: int) -> Array:
    """One row per pixel, from ``(t, H, W, K)`` regressors: the local mean of ``b bᵀ``.

    ``b`` is the unit gradient. Its sign is arbitrary, and the product does not depend on it.
    """
    normals = _unit(gradients(polynomial, points, degree))
    rows, columns = np.triu_indices(points.shape[-1])
    products = (normals[..., rows] * normals[..., columns]).mean(0)
    return uniform_filter(products, NEIGHBOURHOOD, axes=(0, 1)).reshape(-1, len(rows))


def _windows(video: Array, window: int, order: int) -> Iterator[Array]:
    """For each frame, the unit regressors of the window centred on it, about the mean grey."""
    level = np.mean([to_gray(frame[None]).mean(dtype=float) for frame in video])
    for time in range(len(video)):
        first = max(0, min(time - window // 2, len(video) - window))
        gray = to_gray(video[first : first + window]) - level
        yield _unit(regressors(gray, order)).astype(np.float32)


def _unit(vectors: Array) -> Array:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1)


def _some(points: Array) -> Array:
    flat = points.reshape(-1, points.shape[-1])
    return flat[np.linspace(0, len(flat) - 1, min(len(flat), MAX_POINTS)).astype(int)].astype(float)


def _centres(models: Array, n_regions: int) -> Array:
    """Up to ``n_regions`` k-means centres, the largest group's first."""
    sample = _some(models)
    centres, _ = kmeans(sample, n_regions, iter=3, seed=0)
    return centres[np.argsort(-np.bincount(vq(sample, centres)[0], minlength=len(centres)))]
