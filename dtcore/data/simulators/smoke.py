"""Smoke billowing upwards against a dark background."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from dtcore.data.simulators.fields import Shape, paint, resize
from dtcore.data.simulators.fluid import rising_gas

COLOURS = [(14, 15, 20), (120, 123, 130), (238, 238, 236)]


def frames(shape: Shape, rng: np.random.Generator) -> Iterator[Image.Image]:
    """Pictures of smoke that fills the frame, without end."""
    # Two sheets of smoke, one behind the other, give the picture depth.
    near, far = (
        rising_gas(
            shape,
            rng,
            width=2,
            draught=draught,
            buoyancy=0.03,
            stirring=0.028,
            cooling=0.003,
            patchiness=2.0,
        )
        for draught in (0.8, 0.55)
    )
    for front, back in zip(near, far, strict=True):
        blurred = resize(resize(back, (len(back) // 5, back.shape[1] // 5)), back.shape)
        density = front + 0.6 * blurred
        # Beer-Lambert: thicker smoke hides more of the background.
        yield paint(1 - np.exp(-0.33 * np.abs(density) ** 1.3), COLOURS)
