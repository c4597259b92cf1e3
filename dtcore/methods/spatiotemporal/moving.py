"""Segmentation in space and time at once (§IV-C): one set of regions for every frame."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from dtcore.methods.blocks import serial_blas
from dtcore.methods.camera import MIN_SIDE
from dtcore.methods.checks import Array, as_count, as_video, check_choice
from dtcore.methods.spatiotemporal.moving_gpca import batch_labels, recursive_labels
from dtcore.methods.spatiotemporal.moving_objects import MIN_FRAMES, find_moving
from dtcore.methods.spatiotemporal.moving_window import SMOOTHNESS, WINDOW, window_labels

METHODS = ("auto", "window", "gpca", "recursive")
# The polynomial of eq. 23 has C(n_regions + order, order) coefficients: 495 at these limits.
MAX_REGIONS, MAX_ORDER = 8, 4
GPCA_WINDOW = 5


@dataclass(frozen=True, eq=False)
class MovingSegmentation:
    """The result of :func:`segment_moving`.

    Attributes
    ----------
    labels : array of shape (T, H, W)
        The region of each pixel in each frame, as ``uint8``. The background is 0.
    scores : array of shape (T, H, W), or None
        How unlike the background each pixel is, as ``float32`` log-odds: objects are above 0.
        The paper's methods give None.

    Examples
    --------
    >>> found = dt.segment_moving(np.random.default_rng(0).random((8, 16, 16)))
    >>> found.scores.shape, bool(found.labels.any())
    ((8, 16, 16), False)
    """

    labels: Array
    scores: Array | None = None


@serial_blas()
def segment_moving(
    video: ArrayLike,
    n_regions: int = 2,
    *,
    method: str = "auto",
    window: int | None = None,
    order: int = 2,
    smoothness: float | None = None,
) -> MovingSegmentation:
    """Divide every frame into regions whose boundaries move.

    Parameters
    ----------
    video : array of shape (T, H, W) or (T, H, W, 3)
        At least 16 x 16 pixels, and for the default at least 8 frames.
    n_regions : int
        From 2 to 8 (12 for ``"window"``), the background included. For the default it is an upper
        limit: raising it gives different objects their own labels.
    method : {"auto", "window", "gpca", "recursive"}
        ``"auto"`` is not in the paper. It follows the camera, models the background, and labels
        what travels and is unlike it. A frame without an object is all background, and so is a
        video in which nothing travels. ``"window"`` minimises eq. 18
        around each frame, starting from the previous contour (Fig. 8): use it for a boundary that
        flickers in place. ``"gpca"`` and ``"recursive"`` are the batch and recursive methods of
        §IV-C (Fig. 10). They use brightness only and, unlike the paper, average each pixel's model
        over 5 x 5 pixels.
    window : int, optional
        Frames used for each frame by the paper's methods: 9 for ``"window"``, 5 for the other two.
        Raising it steadies the models and blurs a fast boundary. It is at least ``order + 3`` for
        ``"window"``, and ``order + 1`` for the other two.
    order : int
        The order of the AR models in the paper's methods, from 1 to 4 (30 for ``"window"``).
    smoothness : float, optional
        For ``"window"`` only: the price of a boundary, as in :func:`segment_regions`. The default
        is 2, since few frames give noisy misfits.

    Returns
    -------
    MovingSegmentation

    Examples
    --------
    >>> video = np.random.default_rng(0).normal(size=(20, 32, 64))
    >>> for t in range(20):
    ...     video[t, 12:20, 2 * t : 2 * t + 8] = 9
    >>> found = dt.segment_moving(video)
    >>> int(found.labels[10, 16, 24]), int(found.labels[10, 16, 50])
    (1, 0)
    """
    check_choice(method, "method", METHODS)
    if method == "window":
        window = WINDOW if window is None else window
        smoothness = SMOOTHNESS if smoothness is None else smoothness
        labels = window_labels(video, n_regions, window=window, order=order, smoothness=smoothness)
        return MovingSegmentation(labels)

    if smoothness is not None:
        raise ValueError(f"smoothness needs method='window', got method={method!r}")
    n_regions = as_count(n_regions, "n_regions", minimum=2, maximum=MAX_REGIONS)
    order = as_count(order, "order", maximum=MAX_ORDER)
    window = as_count(GPCA_WINDOW if window is None else window, "window", minimum=order + 1)
    video = as_video(video, min_frames=MIN_FRAMES if method == "auto" else window, varying=True)
    if min(video.shape[1:3]) < MIN_SIDE:
        raise ValueError(
            f"frames of {video.shape[1]}x{video.shape[2]} pixels are too small to segment; "
            f"each side must be at least {MIN_SIDE}"
        )
    if method == "auto":
        return MovingSegmentation(*find_moving(video, n_regions))
    by_gpca = batch_labels if method == "gpca" else recursive_labels
    return MovingSegmentation(by_gpca(video, n_regions, window, order))
