"""Seeded videos of natural phenomena, made from their physics and not from a fitted model."""

from itertools import islice

import numpy as np
from PIL import Image, ImageOps

from dtcore.data.simulators import fire, foliage, ocean, river, smoke, vortex
from dtcore.methods.checks import Array, as_count, check_choice

SCENES = {
    "ocean": ocean.frames,
    "river": river.frames,
    "smoke": smoke.frames,
    "fire": fire.frames,
    "vortex": vortex.frames,
    "foliage": foliage.frames,
}
LARGEST_VIDEO = 4 * 2**30


def simulate(
    name: str,
    n_frames: int = 120,
    size: tuple[int, int] = (144, 176),
    *,
    seed: int = 0,
    gray: bool = False,
) -> Array:
    """Simulate a dynamic texture, filmed at 25 frames a second by a fixed camera.

    Parameters
    ----------
    name
        ``"ocean"``, ``"river"``, ``"smoke"``, ``"fire"`` (flames on black, so brightness is
        a matte), ``"vortex"`` (water draining from a basin) or ``"foliage"``.
    n_frames
        The length. The scene is steady from the first frame, and a longer video begins
        with the shorter one. A video over 4 GiB is refused.
    size
        ``(height, width)``. A larger size shows the same scene with more pixels.
    seed
        Another seed gives another take of the same phenomenon.
    gray
        Return brightness only.

    Returns
    -------
    numpy.ndarray
        ``uint8``, of shape ``(T, H, W, 3)``, or ``(T, H, W)`` with ``gray``.
    """
    check_choice(name, "name", SCENES)
    if np.shape(size) != (2,):
        raise ValueError(f"size must be (height, width), got {size!r}")
    height, width = (as_count(side, "each side of size") for side in size)
    n_frames = as_count(n_frames, "n_frames")
    if n_frames * height * width * (1 if gray else 3) > LARGEST_VIDEO:
        raise ValueError(f"{n_frames} frames of {height}x{width} exceed 4 GiB; ask for less")
    rng = np.random.default_rng(as_count(seed, "seed", minimum=0))

    # A small frame is drawn larger and reduced, as a lens would, so that fine detail cannot alias.
    rows = int(np.clip(height, 128, 480))
    columns = round(rows * np.clip(width / height, 0.5, 2.5))
    video = np.empty((n_frames, height, width) + (() if gray else (3,)), np.uint8)
    for t, picture in enumerate(islice(SCENES[name]((rows, columns), rng), n_frames)):
        picture = picture.convert("L") if gray else picture
        video[t] = np.asarray(ImageOps.fit(picture, (width, height), Image.Resampling.BICUBIC))
    return video
