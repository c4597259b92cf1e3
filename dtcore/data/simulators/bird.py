"""The scene of Fig. 10: a bird on water, which leaves and returns as the camera moves."""

import numpy as np

from dtcore.data.simulators import simulate
from dtcore.methods.checks import Array
from dtcore.methods.frames import to_gray

SIZE = (96, 128)
N_FRAMES = 110
# The first frame without the bird, and the first with it again.
LEAVES, RETURNS = 51, 76
# The camera rises by one pixel a frame until the first, and falls again from the second.
STOPS, RESUMES = 56, 66
# Ellipses, from back to front: centre and half axes (row, column), tilt, colour.
PARTS = [
    ((18, -19), (3.5, 9), 0.5, (205, 203, 198)),  # tail
    ((23, -2), (9, 19), 0.0, (238, 236, 230)),  # body
    ((21, -5), (5.5, 13), 0.15, (176, 174, 176)),  # wing
    ((12, 12), (9, 4.2), 0.1, (240, 238, 232)),  # neck
    ((6, 21), (1.8, 5), 0.2, (232, 140, 30)),  # bill
    ((4.6, 14), (5, 5.8), 0.0, (244, 242, 238)),  # head
    ((3.6, 16), (1, 1), 0.0, (25, 25, 25)),  # eye
]


def bird_on_water(*, seed: int = 0, gray: bool = False) -> tuple[Array, Array]:
    """110 frames of 96 x 128 pixels as ``uint8``, and the exact ``(T, H, W)`` mask of the bird.

    The bird is absent from frame 51 to frame 75. The camera turns back at frame 66, so to return
    on time the bird has also drifted a little towards it.

    Returns
    -------
    video : array of shape (110, 96, 128, 3), or without the 3 if ``gray``
    masks : bool array of shape (110, 96, 128)

    Examples
    --------
    >>> from dtcore.data import bird_on_water
    >>> bool(bird_on_water(gray=True)[1][60].any())
    False
    """
    height, width = SIZE
    water = simulate("ocean", N_FRAMES, (height + STOPS, width), seed=seed)
    time = np.arange(N_FRAMES)
    risen = np.minimum(time, STOPS) - np.maximum(time - RESUMES, 0)
    drift = np.interp(time, [STOPS, RETURNS - 1], [0, RETURNS - 1 - RESUMES - (STOPS - LEAVES)])
    tops = np.rint(height - LEAVES + risen + drift).astype(int)
    lefts = np.rint(0.4 * width + 0.2 * time).astype(int)

    rng = np.random.default_rng(seed)
    rows, columns = np.indices(SIZE)
    video = np.stack([water[t, STOPS - risen[t] :][:height] for t in time]).astype(np.float32)
    masks = np.zeros(video.shape[:3], bool)
    for frame, mask, top, left in zip(video, masks, tops, lefts, strict=True):
        y, x = rows - top, columns - left
        feathers = 1 + 0.04 * np.sin(1.3 * y + 0.4 * x) * np.cos(0.5 * x)
        for (row, column), (tall, wide), tilt, colour in PARTS:
            turned = ((x - column) + 1j * (y - row)) * np.exp(-1j * tilt)
            inside = np.hypot(turned.real / wide, turned.imag / tall) < 1
            light = feathers * (0.92 - 0.1 * turned.imag / tall)
            frame[inside] = light[inside, None] * colour
            mask |= inside
    video += rng.normal(0, 1, masks.shape)[..., None]
    return np.rint(to_gray(video) if gray else video).clip(0, 255).astype(np.uint8), masks
