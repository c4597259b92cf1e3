"""A motorway from above, on which cars slow down as they crowd together."""

import numpy as np

from dtcore.methods.checks import Array

LANES = 4
FREE_SPEED = 0.09  # frame heights in each frame, on an empty road


def motorway(
    density: float, sun: float, pan: float, shape: tuple[int, int, int], rng: np.random.Generator
) -> Array:
    """A grey ``uint8`` video. ``density`` is 0 for an empty road and 1 for a standstill.

    ``sun`` moves a band of shadow across the frame, from 0 to 1, and ``pan`` moves the road.
    """
    time = np.arange(shape[0])[:, None, None]
    down, across = (np.linspace(0, 1, side) for side in shape[1:])
    cars = np.zeros(shape)
    for lane in pan + 0.3 + 0.1 * np.arange(LANES):
        speed = FREE_SPEED * (1 - density) ** 2 * rng.uniform(0.8, 1.2)
        places = np.arange(-speed * shape[0], 1, 0.12)
        places = places[rng.random(len(places)) < density]
        places += rng.uniform(-0.02, 0.02, len(places))
        shades = rng.choice([-1, 1], len(places)) * rng.uniform(40, 90, len(places))
        along = np.exp(-(((down[:, None] - places - speed * time) / 0.035) ** 2)) @ shades
        cars += along[..., None] * np.exp(-(((across - lane) / 0.03) ** 4))
    ground = np.where(np.abs(across - pan - 0.45) < 0.22, 150, 80)
    light = 1 - 0.5 * np.exp(-(((across + 0.3 * down[:, None] - 1.3 * sun) / 0.2) ** 2))
    return ((ground + cars) * light + rng.normal(0, 2, shape)).clip(0, 255).astype(np.uint8)
