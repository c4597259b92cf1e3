"""Videos in which an object travels over a dynamic texture, with its masks."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from dtcore.data.composites import blob_mask, standardise
from dtcore.data.datasets.clips import Clip, Origin, load_clip
from dtcore.data.datasets.registry import entries, fetch, use_real
from dtcore.data.simulators.bird import bird_on_water
from dtcore.data.video_source import DEFAULT_FPS
from dtcore.methods.checks import Array, as_video, check_choice
from dtcore.methods.frames import shrink

Point = tuple[float, float]
FOREGROUND = (
    "birds",
    "bottle",
    "cyclists",
    "freeway",
    "hockey",
    "ocean",
    "rain",
    "surfers",
    "zodiac",
)


def crossing(
    background: ArrayLike,
    foreground: ArrayLike,
    *,
    start: Point = (0.4, -0.3),
    end: Point = (0.6, 0.8),
    radius: float = 0.2,
    carried: bool = True,
    equalise: bool = False,
    seed: int | None = 0,
) -> tuple[Array, Array]:
    """A float32 video of a patch of ``foreground`` crossing ``background``, and its masks.

    The two videos have one shape; repeat a single frame to make a rigid object. The patch goes
    straight from ``start`` to ``end``, each a (row, column) in fractions of the frame, possibly
    outside it. ``radius`` is a fraction of the shorter side, and ``seed`` picks the outline.
    A ``carried`` patch takes its texture along; otherwise it is a moving hole through which
    ``foreground`` is seen. ``equalise`` first gives both videos one mean and variance.

    Returns
    -------
    video : array of the videos' shape
    masks : bool array of shape (T, H, W)

    Examples
    --------
    >>> from dtcore.data import crossing
    >>> video, masks = crossing(np.zeros((5, 20, 30)), np.ones((5, 20, 30)))
    >>> np.array_equal(video, masks)
    True
    """
    background, foreground = as_video(background), as_video(foreground)
    if background.shape != foreground.shape:
        raise ValueError(
            f"the background has shape {background.shape} and the foreground "
            f"{foreground.shape}; they must have one shape"
        )
    if equalise:
        background, foreground = standardise(background), standardise(foreground)
    video, size = background.astype(np.float32), background.shape[1:3]
    masks = np.empty(video.shape[:3], bool)
    for time, centre in enumerate(np.rint(np.linspace(start, end, len(video)) * size)):
        masks[time] = mask = blob_mask(size, centre=tuple(centre / size), radius=radius, seed=seed)
        shift = (centre - np.floor_divide(size, 2)).astype(int) * carried
        video[time, mask] = np.roll(foreground[time], shift, axis=(0, 1))[mask]
    return video, masks


def canoe_clip(
    source: str = "auto", *, size: tuple[int, int] = (120, 160), gray: bool = False, seed: int = 0
) -> tuple[Clip, Array]:
    """300 frames of a lake, the first 140 or so with nothing on it, and then a canoe.

    These are frames 700 to 999 of CDnet's clip. The stand-in is a dark patch on simulated water.

    Returns
    -------
    clip : Clip
    masks : bool array of shape (T, H, W)

    Examples
    --------
    >>> from dtcore.data import canoe_clip
    >>> clip, masks = canoe_clip("simulated", size=(24, 32))
    >>> bool(masks[100].any()), bool(masks[250].any())
    (False, True)
    """
    if use_real("canoe", source):
        files = [f"canoe/input/in{number:06}.jpg" for number in range(700, 1000)]
        video = _pictures(files, size, gray)
        # The masks start at frame 800, well before the canoe arrives.
        files = [f"canoe/groundtruth/gt{number:06}.png" for number in range(800, 1000)]
        masks = np.pad(_pictures(files, size, True) > 127, [(100, 0), (0, 0), (0, 0)])
        return Clip(video, DEFAULT_FPS, "canoe", Origin("real", "a canoe on a lake")), masks
    water = load_clip("sea", "simulated", size=size, n_frames=300, gray=gray, seed=seed).video
    hull = (water[:1] // 3).repeat(len(water), axis=0)
    video, masks = crossing(water, hull, start=(0.5, -1.0), end=(0.6, 0.8), seed=seed)
    origin = Origin("simulated", "a dark patch that arrives late on waves")
    return Clip(video.astype(np.uint8), DEFAULT_FPS, "patch", origin), masks


def foreground_clip(name: str, source: str = "auto", *, seed: int = 0) -> tuple[Clip, Array]:
    """A grey UCSD clip, such as ``"birds"`` or ``"bottle"``; or a bright patch on simulated water.

    Returns
    -------
    clip : Clip
    masks : bool array of shape (T, H, W)

    Examples
    --------
    >>> from dtcore.data import foreground_clip
    >>> foreground_clip("birds", "simulated")[1].shape
    (40, 96, 128)
    """
    check_choice(name, "name", FOREGROUND)
    if not use_real("foreground", source):
        water = load_clip("sea", "simulated", size=(96, 128), n_frames=40, gray=True, seed=seed)
        paint = 255 - water.video[:1].repeat(40, axis=0) // 2
        video, masks = crossing(water.video, paint, start=(0.4, 0.1), radius=0.15, seed=seed)
        origin = Origin("simulated", "a bright patch crossing waves")
        return Clip(video.astype(np.uint8), water.fps, "patch", origin), masks
    # The frames' numbers are not padded with zeros.
    video, masks = (
        _pictures(sorted(sorted(e.file for e in entries(folder)), key=len), None, True)
        for folder in (f"foreground/{name}/in/", f"foreground/{name}/groundtruth/")
    )
    return Clip(video, DEFAULT_FPS, name, Origin("real", f"UCSD's {name} clip")), masks > 127


def lost_and_found(source: str = "auto", *, seed: int = 0) -> tuple[Clip, Array]:
    """The scene of Fig. 10: 110 grey frames, in which a pan loses an object and finds it again.

    The real one is UCSD's floating bottle, played forwards and backwards, and seen through a
    window that slides. The stand-in is :func:`bird_on_water`.

    Returns
    -------
    clip : Clip
    masks : bool array of shape (T, H, W)

    Examples
    --------
    >>> from dtcore.data import lost_and_found
    >>> clip, masks = lost_and_found("simulated")
    >>> masks[[0, 60, 100]].any(axis=(1, 2)).tolist()
    [True, False, True]
    """
    if not use_real("foreground", source):
        video, masks = bird_on_water(seed=seed, gray=True)
        return Clip(video, DEFAULT_FPS, "bird", Origin("simulated", "a bird on waves")), masks
    clip, masks = foreground_clip("bottle", source)
    times = np.pad(np.arange(len(masks)), (0, 110 - len(masks)), mode="reflect")
    lefts = np.interp(np.arange(110), [25, 52, 68, 95], [20, 144, 144, 20]).astype(int)
    video, masks = (
        shrink(
            np.array([each[t, 10:170, x : x + 160] for t, x in zip(times, lefts, strict=True)]), 2
        )
        for each in (clip.video, masks)
    )
    origin = Origin("real", "a bottle on water, played to and fro, with a simulated pan")
    return Clip(video.round().astype(np.uint8), clip.fps, "bottle", origin), masks > 0.5


def _pictures(files: list[str], size: tuple[int, int] | None, gray: bool) -> Array:
    """Registered pictures as a video. The cache may hold any part of their folder."""
    frames = []
    for file in files:
        with Image.open(fetch(file)) as picture:
            frame = picture.convert("L" if gray else "RGB")
        frames.append(frame.resize(size[::-1], Image.Resampling.BOX) if size else frame)
    return np.array(frames)
