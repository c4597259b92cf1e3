"""Dividing the frame into fixed regions of different dynamics (§IV-A)."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_positive, as_real, as_video, check_choice
from dtcore.methods.frames import inside_border
from dtcore.methods.spatial.ar_regions import ar_regions
from dtcore.methods.spatial.level_sets import Regions, starting_circles
from dtcore.methods.spatial.mixture_regions import mixture_regions
from dtcore.methods.spatial.signatures import signature_maps, signature_regions
from dtcore.methods.spatial.trajectories import trajectory_regions

METHODS = ("auto", "ar", "signature", "gpca")
ORDERS = {"ar": 2, "signature": 10, "gpca": 3}
MAX_REGIONS, MAX_ORDER, MAX_ITERATIONS = 12, 30, 200
MIN_FRAMES, MIN_SIDE = 5, 8


@serial_blas()
def segment_regions(
    video: ArrayLike,
    n_regions: int | None = 2,
    *,
    method: str = "auto",
    order: int | None = None,
    smoothness: float = 1.0,
    start: ArrayLike | None = None,
    max_iterations: int = MAX_ITERATIONS,
) -> Regions:
    """Divide the frame into regions that move differently and keep their place.

    Parameters
    ----------
    video : array of shape (T, H, W) or (T, H, W, 3)
        At least 5 frames of 8 x 8 pixels; 35 frames or more give reliable answers.
    n_regions : int or None
        From 2 to 12. A region may have several parts. With ``None``, the default method
        estimates the number, which may be 1.
    method : {"auto", "ar", "signature", "gpca"}
        ``"auto"`` fits a mixture of local models, with a price on boundaries. ``"ar"``
        (eqs. 18-19) and ``"signature"`` (eqs. 20-22) are the paper's level-set methods. They depart
        from it in removing each pixel's mean, and in making regions compete for pixels. ``"gpca"``
        fits a subspace to each region's pixel trajectories, with no price on boundaries. These
        three may leave a region empty.
    order : int, optional
        Of the AR models (2 by default), the signatures' models (10) or the subspaces (3). Raising
        it describes richer dynamics and needs more frames.
    smoothness : float
        The price λ of a boundary, relative to one scaled to the video. Raising it shortens the
        boundaries, and in the end leaves a level-set method with one region.
    start : array of shape (H, W), optional
        The labels that a level-set method starts from, instead of a circle.
    max_iterations : int
        The most times that a level-set method refits its models.

    Returns
    -------
    Regions
        ``labels`` of shape ``(H, W)``, the contour's ``history`` and ``energy``, and ``converged``.
        Letterbox bars take the label of the picture beside them.

    Examples
    --------
    >>> video = np.random.default_rng(0).normal(size=(40, 32, 32))
    >>> video[:, :, 24:] = video[:, :, 24:].cumsum(axis=0)  # this side has a memory
    >>> dt.segment_regions(video).labels[16, 20:28]
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """
    check_choice(method, "method", METHODS)
    video = as_video(video, min_frames=MIN_FRAMES, varying=True)
    if n_regions is None and method != "auto":
        raise ValueError(f"method {method!r} needs n_regions; only the default can estimate it")
    count = check_region_count(MAX_REGIONS if n_regions is None else n_regions, video)
    smoothness = as_positive(smoothness, "smoothness")
    max_iterations = as_count(max_iterations, "max_iterations")
    rows, columns = _inside_letterbox(video)
    picture = video[:, rows, columns]
    if method == "auto" and (order is not None or start is not None):
        raise ValueError("order and start need method='ar' or method='signature'")
    if method == "gpca" and (smoothness != 1 or start is not None):
        raise ValueError("method='gpca' has no contour, so it takes no smoothness and no start")
    if method == "auto":
        counts = range(1 if n_regions is None else count, count + 1)
        found = _without_history(mixture_regions(picture, counts, smoothness))
    elif method == "gpca":
        order = _check_order(order, method, len(video))
        found = _without_history(trajectory_regions(picture, count, order))
    else:
        order = _check_order(order, method, len(video))
        if start is None:
            first = starting_circles(picture.shape[1:3], count)
        else:
            first = _check_start(start, video, count)[rows, columns]
        if method == "ar":
            found = ar_regions(
                picture,
                first,
                count,
                order=order,
                smoothness=smoothness,
                max_iterations=max_iterations,
            )
        else:
            found = signature_regions(
                signature_maps(picture, order),
                first,
                count,
                smoothness=smoothness,
                max_iterations=max_iterations,
            )
    bars = (rows.start, video.shape[1] - rows.stop), (columns.start, video.shape[2] - columns.stop)
    history = np.pad(found.history, ((0, 0), *bars), mode="edge")
    return Regions(history[-1].astype(int), history, found.energy, found.converged)


def check_region_count(n_regions: int, video: Array) -> int:
    """``n_regions`` as an ``int``, if ``video`` can be divided into so many."""
    n_regions = as_count(n_regions, "n_regions", minimum=2, maximum=MAX_REGIONS)
    if min(video.shape[1:3]) < MIN_SIDE:
        raise ValueError(f"frames must be at least {MIN_SIDE} x {MIN_SIDE}, got {video.shape[1:3]}")
    return n_regions


def _check_order(order: int | None, method: str, n_frames: int) -> int:
    order = ORDERS[method] if order is None else as_count(order, "order")
    highest = min(MAX_ORDER, n_frames - 3)
    if order > highest:
        raise ValueError(f"order must be at most {highest} with {n_frames} frames, got {order}")
    return order


def _check_start(start: ArrayLike, video: Array, n_regions: int) -> Array:
    labels = as_real(start, "start")
    if labels.shape != video.shape[1:3] or set(np.unique(labels)) != set(range(n_regions)):
        raise ValueError(
            f"start must have shape {video.shape[1:3]} and use every label from 0 to "
            f"{n_regions - 1}, got shape {labels.shape} and labels {np.unique(labels)[:15]}"
        )
    return labels


def _inside_letterbox(video: Array) -> tuple[slice, slice]:
    """The rows and columns between letterbox bars: flat, still, equal and on just two sides.

    Any other flat border is a background, and so a region.
    """
    whole, inside = [slice(0, n) for n in video.shape[1:3]], inside_border(video)
    for axis, length in enumerate(video.shape[1:3]):
        before, after = inside[axis].start, length - inside[axis].stop
        roomy = length - before - after >= max(MIN_SIDE, length / 4)
        if (
            inside[1 - axis] == whole[1 - axis]
            and abs(before - after) <= 2 + length // 50
            and roomy
        ):
            return inside
    return whole[0], whole[1]


def _without_history(labels: Array) -> Regions:
    """Renumbered from the largest region down, so that 0 is usually the background."""
    labels = np.argsort(np.argsort(-np.bincount(labels.ravel()))).astype(np.uint8)[labels]
    return Regions(labels, labels[None], np.empty(0), True)
