"""Hot gas rising through still air: incompressible flow with buoyancy, in two dimensions."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from dtcore.data.simulators.fields import Shape, random_field, resize, sampler, wavenumbers
from dtcore.methods.checks import Array

ROWS = 64
# The source, and the layer that calms the periodic flow, lie outside the picture.
HIDDEN_BELOW, HIDDEN_ABOVE = 0.14, 0.06


def rising_gas(
    shape: Shape,
    rng: np.random.Generator,
    *,
    width: float,
    draught: float,
    buoyancy: float,
    stirring: float,
    cooling: float,
    patchiness: float,
) -> Iterator[Array]:
    """The heat of gas released under the picture, frame after frame, once the flow is steady.

    The source spans the share ``width`` of the picture. ``draught`` is the mean upward speed in
    cells per frame; ``buoyancy`` and ``stirring`` are accelerations. Each frame the gas loses
    the share ``cooling`` of its heat. The velocity lives on a coarse grid, the heat on a finer.
    """
    visible = min(shape[0], 176)
    fine = (round(visible / (1 - HIDDEN_BELOW - HIDDEN_ABOVE)), visible * shape[1] // shape[0])
    zoom = fine[0] / ROWS
    coarse = (ROWS, round(fine[1] / zoom))
    top = round(HIDDEN_ABOVE * fine[0])
    source_rows = (fine[0] - top - visible) // 2
    offset = np.abs(np.linspace(-1, 1, fine[1], dtype=np.float32))
    burner: Array = ((width - offset) / 0.25 + 0.5).clip(0, 1)
    supply = random_field((1024, fine[1]), (3, 1.3 * zoom), rng)
    eddies = random_field((1024, coarse[1]), (1.6, 1.6), rng)
    calm: Array = np.minimum(np.arange(ROWS, dtype=np.float32) / 4, 1)[:, None] * 0.97

    y, x = np.indices(coarse, np.float32)
    fine_y, fine_x = np.indices(fine, np.float32)
    down: Array = np.zeros(coarse, np.float32)
    right = np.zeros_like(down)
    heat: Array = np.zeros(fine, np.float32)
    gusts: list[Array] = []
    t = 0
    while True:
        upstream = sampler(coarse, y - down + draught, x - right)
        if t % 4 == 0:
            gusts = [np.roll(eddies, rng.integers(1024), 0)[:ROWS] for _ in range(2)]
        down = calm * upstream(down) - buoyancy * resize(heat, coarse) + stirring * gusts[0]
        down, right = incompressible(down, calm * upstream(right) + stirring * gusts[1])

        dy, dx = resize(zoom * (down - draught), fine), resize(zoom * right, fine)
        heat = (1 - cooling) * sampler(fine, fine_y - dy, fine_x - dx)(heat)
        heat[-source_rows:] = burner * (1 + patchiness * supply[t % 1024]).clip(0, None)
        heat[:1] = 0
        t += 1
        if t > 1.3 * ROWS / draught:
            yield heat[top : top + visible]


def incompressible(down: Array, right: Array) -> tuple[Array, Array]:
    """The part of a periodic velocity field that has no divergence and no mean."""
    ky, kx = wavenumbers(down.shape)
    kx = kx[:, : down.shape[1] // 2 + 1]
    squared = ky**2 + kx**2
    squared[0, 0] = 1
    stream = (kx * fft.rfft2(down) - ky * fft.rfft2(right)) / squared
    stream[squared >= 9.8] = 0  # The grid cannot tell which way its shortest waves lean.
    return fft.irfft2(kx * stream, down.shape), fft.irfft2(-ky * stream, down.shape)
