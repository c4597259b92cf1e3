"""Videos with known regions, made by cutting textures out with masks.

Each clip is first scaled to one mean and variance, so that brightness and contrast alone do not
give the regions away.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count, as_real, as_video

MEAN, DEVIATION = 128.0, 40.0
FLAME_LEVEL = 60  # darker pixels are the background or its glow


def standardise(video: ArrayLike) -> Array:
    """``video`` in float32 with mean 128 and standard deviation 40, over all its values.

    Returns
    -------
    array shaped as ``video``

    Examples
    --------
    >>> from dtcore.data import standardise
    >>> video = np.random.default_rng(0).random((20, 16, 16))
    >>> round(float(standardise(video).std()))
    40
    """
    video = as_video(video, varying=True)
    mean, deviation = video.mean(dtype=float), video.std(dtype=float)
    return ((video - mean) * (DEVIATION / deviation) + MEAN).astype(np.float32)


def rotated(video: ArrayLike) -> Array:
    """Every frame turned a quarter turn anticlockwise. Height and width swap.

    Returns
    -------
    (T, W, H) or (T, W, H, 3) array

    Examples
    --------
    >>> from dtcore.data import rotated
    >>> rotated(np.zeros((2, 4, 6))).shape
    (2, 6, 4)
    """
    return np.rot90(as_video(video), axes=(1, 2))


def double_speed(video: ArrayLike) -> Array:
    """Every second frame: the same scene, twice as fast and half as long.

    Returns
    -------
    array
        A view of ``video``.

    Examples
    --------
    >>> from dtcore.data import double_speed
    >>> len(double_speed(np.zeros((10, 4, 6))))
    5
    """
    return as_video(video)[::2]


def compose(videos: Sequence[ArrayLike], labels: ArrayLike) -> Array:
    """A float32 video that shows ``videos[i]``, standardised, wherever ``labels`` is ``i``.

    ``labels`` is ``(H, W)`` for fixed regions or ``(T, H, W)`` for moving ones. The videos have
    that frame size, are all grey or all colour, and are cut to the length of the shortest.

    Returns
    -------
    (T, H, W) or (T, H, W, 3) array

    Examples
    --------
    >>> from dtcore.data import compose
    >>> video = np.random.default_rng(0).random((20, 16, 16))
    >>> compose([video, video[::2]], np.tri(16)).shape
    (10, 16, 16)
    """
    clips, labels = [as_video(video) for video in videos], as_real(labels, "labels")
    if labels.ndim not in (2, 3) or not np.isin(labels, np.arange(len(clips))).all():
        raise ValueError(
            f"labels must be (H, W) or (T, H, W) and number the {len(clips)} videos from 0, got "
            f"shape {labels.shape} and values from {labels.min()} to {labels.max()}"
        )
    shapes = {clip.shape[1:] for clip in clips}
    if len(shapes) > 1 or clips[0].shape[1:3] != labels.shape[-2:]:
        raise ValueError(f"frames must all have the labels' size {labels.shape[-2:]}, got {shapes}")
    n_frames = min(map(len, [*clips, labels] if labels.ndim == 3 else clips))
    if labels.ndim == 3:
        labels = labels[:n_frames]
    if clips[0].ndim == 4:
        labels = labels[..., None]
    composite = standardise(clips[0][:n_frames])
    for index, clip in enumerate(clips[1:], start=1):
        np.copyto(composite, standardise(clip[:n_frames]), where=labels == index)
    return composite


def blob_mask(
    size: tuple[int, int],
    *,
    centre: tuple[float, float] = (0.45, 0.58),
    radius: float = 0.28,
    seed: int | None = 0,
) -> Array:
    """A boolean ``(H, W)`` mask of a rounded, irregular shape, which ``seed`` picks.

    ``centre`` (row, column) is in fractions of the frame, and ``radius`` of its shorter side.

    Returns
    -------
    bool array of shape ``size``

    Examples
    --------
    >>> from dtcore.data import blob_mask
    >>> mask = blob_mask((32, 32))
    >>> bool(mask[14, 18]), bool(mask[0, 0])
    (True, False)
    """
    rows, columns = np.indices(size)
    offset = (columns - centre[1] * size[1]) + 1j * (rows - centre[0] * size[0])
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, 3)
    lobes = sum(0.3 / k * np.cos(k * np.angle(offset) + p) for k, p in enumerate(phases, start=2))
    return np.abs(offset) < radius * min(size) * (1 + lobes)


def region_layout(size: tuple[int, int], n_regions: int, *, seed: int | None = 0) -> Array:
    """``(H, W)`` labels of ``n_regions`` unequal sectors with wavy borders, meeting off centre.

    Returns
    -------
    int array of shape ``size``

    Examples
    --------
    >>> from dtcore.data import region_layout
    >>> np.unique(region_layout((32, 32), 3)).tolist()
    [0, 1, 2]
    """
    n_regions = as_count(n_regions, "n_regions", minimum=2)
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(size)
    row, column = rng.uniform(0.38, 0.62, 2)
    offset = (columns / size[1] - column) + 1j * (rows / size[0] - row)
    wave = 0.25 * np.sin(12 * np.abs(offset) + rng.uniform(0, 2 * np.pi))
    turn = ((np.angle(offset) + wave) / (2 * np.pi) + rng.uniform()) % 1
    ends = np.cumsum(rng.uniform(1, 1.5, n_regions))
    return np.searchsorted(ends[:-1] / ends[-1], turn)


def flames_over(
    background: ArrayLike, flames: ArrayLike, *, sweep: float = 0.0
) -> tuple[Array, Array]:
    """Flames filmed on black (grey, 0-255) laid over ``background``, and their ``(T, H, W)`` masks.

    With ``sweep``, the fire also travels that fraction of the width from left to right.

    Returns
    -------
    video, masks : (T, H, W) arrays

    Examples
    --------
    >>> from dtcore.data import flames_over
    >>> video = np.random.default_rng(0).random((20, 16, 16))
    >>> flames_over(video, 100 * video)[1].shape
    (20, 16, 16)
    """
    from scipy.ndimage import gaussian_filter

    background, flames = as_video(background), as_video(flames)
    if flames.ndim != 3:
        raise ValueError(f"flames must be a grey (T, H, W) video, got shape {flames.shape}")
    flames = flames[: len(background)]
    width = flames.shape[2]
    shifts = np.rint(np.linspace(-sweep / 2, sweep / 2, len(flames)) * width).astype(int)
    wide = np.pad(flames, ((0, 0), (0, 0), (width, width)))
    flames = np.array([f[:, width - s : 2 * width - s] for f, s in zip(wide, shifts, strict=True)])
    masks = gaussian_filter(flames.astype(np.float32), (0, 1, 1)) > FLAME_LEVEL
    return compose([background, flames], masks), masks
