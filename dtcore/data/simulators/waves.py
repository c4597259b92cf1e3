"""A water surface as a sum of random waves, each travelling at its own speed."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from dtcore.data.simulators.fields import FRAME_TIME, wavenumbers
from dtcore.methods.checks import Array

GRAVITY = 9.81


def wave_slopes(
    cells: int,
    length: float,
    longest: float,
    rng: np.random.Generator,
    *,
    wind: float = 0.0,
    focus: float = 0.0,
    current: float = 0.0,
) -> Iterator[Array]:
    """The slopes ``∂h/∂x + i ∂h/∂y`` of a periodic square of water, frame after frame.

    The square has ``cells`` cells and ``length`` metres a side, and the slopes have unit mean
    square. Heights follow a Phillips spectrum that peaks near ``longest`` metres. Waves run at
    the angle ``wind`` from the x axis, more nearly so as ``focus`` rises. Each obeys the
    deep-water dispersion relation ``ω = √(g k)``, and is carried along x at ``current`` m/s.
    """
    cell = length / cells
    ky, kx = (k / cell for k in wavenumbers((cells, cells)))
    k = np.maximum(np.hypot(kx, ky), 1e-3)
    spectrum = k**-4 * np.exp(-((2 * np.pi / longest / k) ** 2) - (0.8 * k * cell) ** 2)
    spectrum *= np.exp(focus * np.cos(np.arctan2(ky, kx) - wind))
    heights = np.sqrt(spectrum) * np.exp(2j * np.pi * rng.random(k.shape))
    heights = (heights / np.linalg.norm(k * heights) * 2**-0.5).astype(np.complex64)
    frequency = np.sqrt(GRAVITY * k) + current * kx
    turn = np.exp(-1j * FRAME_TIME * frequency.astype(float))
    gradient = 1j * kx - ky
    phase = np.ones_like(turn)
    while True:
        waves = heights * phase.astype(np.complex64)
        # Adding each wave's mirror image makes the surface real, so one transform has both slopes.
        waves += np.roll(waves[::-1, ::-1], 1, axis=(0, 1)).conj()
        yield fft.ifft2(gradient * waves, norm="forward")
        phase *= turn
