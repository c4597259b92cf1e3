"""Leaves in the wind: each hangs from a swaying branch and flutters on its own stalk."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from dtcore.data.simulators.fields import FRAME_TIME, Shape
from dtcore.methods.checks import Array

LEAVES_PER_SQUARE = 420
# Half a leaf, from stalk to tip, with the midrib along the real axis.
BLADE = np.array([0, 0.1 + 0.17j, 0.32 + 0.28j, 0.62 + 0.22j, 1])
SHADE, SUNLIT = np.array([8, 34, 12]), np.array([156, 206, 72])


def frames(shape: Shape, rng: np.random.Generator) -> Iterator[Image.Image]:
    """Pictures of a bush that fills the frame, without end."""
    aspect = shape[1] / shape[0]
    n = round(LEAVES_PER_SQUARE * (aspect + 0.2))
    stalks = rng.uniform(-0.1, aspect + 0.1, n) + 1j * rng.uniform(-0.15, 1.05, n)
    branch = np.abs(stalks[:, None] - stalks[:12]).argmin(axis=1)
    heading = rng.normal(np.pi / 2, 1.0, n)
    length = rng.uniform(0.11, 0.19, n)
    roll = rng.normal(0, 0.4, n)
    exposure = np.linspace(0.25, 1, n) * rng.uniform(0.75, 1, n)
    branches = oscillators(rng.uniform(0.5, 0.9, (2, 12)), 0.15, rng)
    leaves = oscillators(rng.uniform(1.2, 2.6, (2, n)), 0.15, rng)
    for (sway, bob), (swing, twist) in zip(branches, leaves, strict=True):
        base = stalks + (0.016 * sway + 0.007j * bob)[branch]
        axis = length * np.exp(1j * (heading + 0.09 * swing - 0.1 * sway[branch]))
        # The two halves fold along the midrib, so each is foreshortened and lit differently.
        tilt = (roll + 0.3 * twist)[:, None] + [-0.3, 0.3]
        halves = BLADE.real + 1j * BLADE.imag * (np.cos(tilt) * [-1, 1])[..., None]
        outlines = 2 * shape[0] * (base[:, None, None] + axis[:, None, None] * halves)
        light = exposure[:, None] * (0.6 + 0.4 * np.sin(1.4 * tilt + 0.3))
        colours = (SHADE + light[..., None] * (SUNLIT - SHADE)).astype(int) @ [1, 2**8, 2**16]
        picture = Image.new("RGB", (2 * shape[1], 2 * shape[0]), (6, 22, 10))
        draw = ImageDraw.Draw(picture)
        for outline, colour in zip(
            outlines.view(float).reshape(2 * n, -1).tolist(), colours.ravel().tolist(), strict=True
        ):
            draw.polygon(outline, colour)
        yield picture.reduce(2)


def oscillators(hertz: Array, damping: float, rng: np.random.Generator) -> Iterator[Array]:
    """Displacements, of unit variance, of damped springs that random gusts keep in motion."""
    pole = np.exp(2 * np.pi * hertz * FRAME_TIME * (1j - damping))
    # A gust lasts a few frames, which keeps the motion smooth.
    memory = 0.6
    gain = np.sqrt((1 - np.abs(pole) ** 2) / ((1 + memory * pole) / (1 - memory * pole)).real)
    state, gust = np.zeros_like(pole), np.zeros_like(pole)
    t = 0
    while True:
        push = rng.standard_normal(pole.shape) + 1j * rng.standard_normal(pole.shape)
        gust = memory * gust + np.sqrt(1 - memory**2) * push
        state = pole * state + gain * gust
        t += 1
        if t > 150:
            yield state.real
