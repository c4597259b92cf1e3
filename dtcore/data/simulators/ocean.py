"""Wind-driven waves seen from a deck, lit by the sky that they reflect."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from dtcore.data.simulators.fields import Shape, coordinates, paint, sampler
from dtcore.data.simulators.waves import wave_slopes

CELLS = 256
COLOURS = [(4, 30, 56), (14, 72, 112), (66, 130, 172), (150, 190, 218), (244, 248, 252)]


def frames(shape: Shape, rng: np.random.Generator) -> Iterator[Image.Image]:
    """Pictures of the open sea, without end."""
    y, x = coordinates(shape)
    distance = 1 / (1 + 0.55 * y)
    read = sampler((CELLS, CELLS), -380 * distance, 125 * x * distance)
    for slopes in wave_slopes(CELLS, 14.0, 2.6, rng, wind=1.2, focus=2.0):
        slope = 0.2 * read(slopes)
        # Fresnel: a facet that leans away is seen at a grazing angle, and mirrors more sky.
        facing = (0.40 + 0.08 * y - slope.imag) / np.sqrt(1 + np.abs(slope) ** 2)
        grazing = 1 - facing.clip(0, 1)
        glint = np.exp(-(np.abs(slope - (0.22 + 0.25j)) ** 2) / 0.004)
        yield paint(0.06 + 0.85 * grazing * grazing * grazing + 0.35 * glint, COLOURS)
