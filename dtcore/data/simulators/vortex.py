"""Water draining from a tiled basin: a free vortex around a sink, seen from above."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from dtcore.data.simulators.fields import Shape, coordinates, levels, paint, random_field, sampler
from dtcore.data.simulators.waves import wave_slopes

CELLS = 128
CORE = 0.16
SINK = 0.0016
SWIRL = 0.008
COLOURS = [(6, 16, 26), (36, 92, 122), (104, 168, 192), (182, 220, 230), (252, 254, 255)]


def frames(shape: Shape, rng: np.random.Generator) -> Iterator[Image.Image]:
    """Pictures of a whirlpool that turns clockwise, without end."""
    y, x = coordinates(shape)
    y = 1.15 * y
    radius = np.hypot(y, x) + 1e-6
    # The water turns at SWIRL / (r² + CORE²) radians a frame, and r² falls steadily as it drains.
    # So a drop keeps its place on these spirals, and the ripples that it carries are wound up.
    spiral = np.arctan2(y, x) + SWIRL / (2 * SINK) * np.log(radius**2 + CORE**2)
    around = spiral * CELLS / (2 * np.pi)
    funnel = CORE**2 / (radius**2 + CORE**2)
    hole = ((radius - 0.025) / 0.06).clip(0.2, 1)
    suds = random_field((2048, CELLS), (0.7, 0.6), rng)
    for t, slopes in enumerate(wave_slopes(CELLS, 20.0, 3.0, rng)):
        inward = 70 * (radius**2 + 2 * SINK * t)
        slope = sampler((CELLS, CELLS), inward, around)(slopes)
        tilt = slope.real * (0.7 + funnel)
        bend = 1 + 1.2 * funnel + 0.014 * tilt / (radius + 0.1)
        grout = np.maximum(np.cos(36 * x * bend), np.cos(36 * y * bend))
        floor = 0.66 - 0.12 * (8 * grout - 7).clip(0, 1)
        light = floor - 0.35 * funnel + 0.16 * tilt + 0.25 * funnel * (x + y) / (radius + 0.05)
        picture = paint(hole * light, COLOURS)
        foam = sampler(suds.shape, 2 * inward, around)(suds)
        picture.paste((250, 253, 255), mask=levels(hole * (foam + 0.5 * tilt - 1.7)))
        yield picture
