"""Flames on black: burning gas rises, cools, and stops glowing."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from dtcore.data.simulators.fields import Shape, paint
from dtcore.data.simulators.fluid import rising_gas

COLOURS = [(0, 0, 0), (170, 40, 4), (236, 100, 10), (252, 156, 28), (255, 204, 76), (255, 244, 190)]


def frames(shape: Shape, rng: np.random.Generator) -> Iterator[Image.Image]:
    """Pictures of a fire, without end. Where there is no flame they are exactly black."""
    for heat in rising_gas(
        shape,
        rng,
        width=0.75,
        draught=1.6,
        buoyancy=0.13,
        stirring=0.085,
        cooling=0.036,
        patchiness=0.35,
    ):
        glow = np.maximum(heat - 0.33, 0)
        yield paint(1.05 * glow**0.6, COLOURS)
