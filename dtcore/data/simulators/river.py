"""A shallow river from above: the current carries ripples and foam over a bed of pebbles."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from dtcore.data.simulators.fields import (
    FRAME_TIME,
    Shape,
    coordinates,
    levels,
    paint,
    random_field,
    sampler,
)
from dtcore.data.simulators.waves import wave_slopes
from dtcore.methods.checks import Array

CELLS = 192
LENGTH = 4.0
CURRENT = 0.6
BED = [(14, 44, 52), (30, 72, 76), (62, 100, 90), (120, 130, 100)]


def frames(shape: Shape, rng: np.random.Generator) -> Iterator[Image.Image]:
    """Pictures of a river that flows to the right, without end."""
    y, x = coordinates(shape)
    tile = (CELLS, CELLS)
    across = 150 * (y + 0.035 * np.sin(5 * x + rng.uniform(0, 2 * np.pi)))
    read = sampler(tile, across, 60 * x)
    bed = _pebbles(rng)
    streaks = random_field((CELLS, 2048), (1.8, 14), rng)
    bubbles = random_field((CELLS, 2048), (0.6, 0.8), rng)
    for t, slopes in enumerate(wave_slopes(CELLS, LENGTH, 0.8, rng, focus=0.5, current=CURRENT)):
        slope = read(slopes)
        refracted = sampler(bed.shape, 190 * y + 1.6 * slope.imag, 190 * x + 1.6 * slope.real)
        picture = paint(refracted(bed) * (1 + 0.2 * slope.real), BED)
        sky = (0.45 + 0.24 * slope.imag + 0.1 * slope.real).clip(0, 1)
        picture.paste((168, 204, 226), mask=levels(1.2 * sky * sky))
        drift = 2 * CURRENT * t * FRAME_TIME * CELLS / LENGTH
        carried = sampler(streaks.shape, across + 1.5 * slope.imag, 120 * x - drift)
        foam = carried(streaks + 0.4 * bubbles) + 0.35 * slope.real
        picture.paste((240, 246, 244), mask=levels(0.55 * (foam - 1.0)))
        yield picture


def _pebbles(rng: np.random.Generator) -> Array:
    """The brightness of a periodic bed of rounded stones, lit from the top left."""
    y, x = np.mgrid[-16:17, -16:17]
    bed = np.full((256, 512), 0.1, np.float32)
    for _ in range(1300):
        row, column = rng.integers(bed.shape)
        radius = np.hypot(y / rng.uniform(6, 11), (x + rng.normal(0, 0.3) * y) / rng.uniform(7, 14))
        dome = np.sqrt(np.maximum(1 - radius**2, 0))
        stone = rng.uniform(0.4, 1) * (0.25 + 0.7 * dome - 0.015 * (x + y))
        patch = np.ix_((row + y[:, 0]) % 256, (column + x[0]) % 512)
        bed[patch] = np.where(radius < 1, stone, bed[patch])
    return bed
