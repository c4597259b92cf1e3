"""A moving boundary, by minimising eq. 18 on a short window around each frame (Fig. 8)."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_positive, as_video
from dtcore.methods.spatial.ar_regions import ar_regions
from dtcore.methods.spatial.level_sets import starting_circles
from dtcore.methods.spatial.regions import MAX_ITERATIONS, MAX_ORDER, check_region_count

# The previous contour is nearly right, and the next frame carries on from where this one stops.
ITERATIONS_PER_FRAME = 7
WINDOW, SMOOTHNESS = 9, 2.0


@serial_blas()
def window_labels(
    video: ArrayLike,
    n_regions: int = 2,
    *,
    window: int = WINDOW,
    order: int = 2,
    smoothness: float = SMOOTHNESS,
) -> Array:
    """``(T, H, W)`` uint8 labels: one AR segmentation per frame, each begun from the one before.

    Parameters
    ----------
    video : array of shape (T, H, W) or (T, H, W, 3)
    n_regions : int
    window : int
        Frames in each window, centred where the video's ends allow. Raising it steadies the
        models and blurs a fast boundary.
    order, smoothness
        As in :func:`dtcore.segment_regions`.

    Returns
    -------
    array of shape (T, H, W)

    Examples
    --------
    >>> from dtcore.methods.spatiotemporal import window_labels
    >>> window_labels(np.random.default_rng(0).random((6, 16, 16))).shape
    (6, 16, 16)
    """
    order = as_count(order, "order", maximum=MAX_ORDER)
    window = as_count(window, "window", minimum=order + 3)
    video = as_video(video, min_frames=order + 3, varying=True)
    n_regions = check_region_count(n_regions, video)
    smoothness = as_positive(smoothness, "smoothness")
    labels = np.empty(video.shape[:3], np.uint8)
    start = starting_circles(video.shape[1:3], n_regions)
    for t in range(len(video)):
        first = max(0, min(t - window // 2, len(video) - window))
        labels[t] = start = ar_regions(
            video[first : first + window],
            start,
            n_regions,
            order=order,
            smoothness=smoothness,
            max_iterations=ITERATIONS_PER_FRAME if t else MAX_ITERATIONS,
        ).labels
        if len(np.unique(start)) < n_regions:  # a region that has vanished has no model to regrow
            start = starting_circles(video.shape[1:3], n_regions)
    return labels
