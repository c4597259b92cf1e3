"""Water draining from a tiled basin: a free vortex around a sink, seen from above."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from dtcore.data.simulators.fields import Shape, coordinates, paint, sampler
from dtcore.data.simulators.waves import wave_slopes
from dtcore.methods.checks import Array

CELLS = 128
# Each frame a drop turns by SWIRL / (r² + CORE²) radians, and its r² falls by SINK.
CORE, SWIRL, SINK = 0.16, 0.009, 0.002
OBLIQUE = 1.15
COLOURS = [(6, 16, 26), (36, 92, 122), (104, 168, 192), (182, 220, 230), (252, 254, 255)]


def frames(shape: Shape, rng: np.random.Generator) -> Iterator[Image.Image]:
    """Pictures of a whirlpool that turns clockwise, without end."""
    y, x = coordinates(shape)
    y = OBLIQUE * y
    squared = y**2 + x**2
    radius = np.sqrt(squared)
    streamline = np.arctan2(y, x) + _winding(squared)
    funnel = CORE**2 / (squared + CORE**2)
    shading = 0.66 - funnel * (0.35 - 0.25 * (x + y) / (radius + 0.05))
    drain = ((radius - 0.025) / 0.06).clip(0.2, 1)
    rim = float(squared.max())
    bubbles = rng.random((2, round(260 * rim)))
    for t, slopes in enumerate(wave_slopes(CELLS, 40.0, 6.0, rng)):
        # A drop keeps its streamline and its starting r², so ripples placed by them ride the flow.
        start = squared + SINK * t
        around = (streamline - 13 * start) * CELLS / (2 * np.pi)
        tilt = sampler((CELLS, CELLS), 50 * start, around)(slopes).real * (0.7 + funnel)
        refraction = 36 * (1 + 1.2 * funnel + 0.014 * tilt / (radius + 0.1))
        grout = (8 * np.maximum(np.cos(refraction * x), np.cos(refraction * y)) - 7).clip(0, 1)
        picture = paint(drain * (shading - 0.12 * grout + 0.16 * tilt), COLOURS)
        picture.paste(COLOURS[-1], mask=_foam(shape, bubbles, rim, t))
        yield picture


def _winding(squared: Array) -> Array:
    """The angle by which a streamline at this r² trails its end, plus a constant."""
    return SWIRL / SINK * np.log(squared + CORE**2)


def _foam(shape: Shape, bubbles: Array, rim: float, t: int) -> Image.Image:
    """A mask of bubbles, blurred by their motion. One that drains away returns at the ``rim``."""
    laps, squared = np.divmod(rim * bubbles[0] - SINK * t, rim)
    squared = squared[:, None] + [0, SINK]
    angle = (2 * np.pi * bubbles[1] + 1000 * laps * bubbles[0])[:, None] - _winding(squared)
    path = 2 * shape[0] * np.sqrt(squared) * (np.cos(angle) + 1j * np.sin(angle) / OBLIQUE)
    mask = Image.new("L", (2 * shape[1], 2 * shape[0]))
    draw = ImageDraw.Draw(mask)
    for streak in (path + complex(shape[1], shape[0])).view(float).tolist():
        draw.line(streak, 210, width=round(shape[0] / 55))
    return mask.reduce(2)
