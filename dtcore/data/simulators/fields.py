"""Fields on a periodic grid: making random ones, reading between their cells, colouring them."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image
from scipy import fft

from dtcore.methods.checks import Array

FRAME_TIME = 1 / 25
Shape = tuple[int, int]


def coordinates(shape: Shape) -> tuple[Array, Array]:
    """``(y, x)`` of each pixel from the centre of the frame, in frame heights; y points down."""
    y, x = np.indices(shape, np.float32)
    return (y + 0.5) / shape[0] - 0.5, (x + 0.5 - shape[1] / 2) / shape[0]


def wavenumbers(shape: Shape) -> tuple[Array, Array]:
    """``(ky, kx)`` of a full Fourier transform, in radians per cell."""
    ky, kx = (2 * np.pi * fft.fftfreq(n).astype(np.float32) for n in shape)
    return ky[:, None], kx[None, :]


def random_field(shape: Shape, scale: tuple[float, float], rng: np.random.Generator) -> Array:
    """Periodic noise of unit variance, blurred over ``scale`` cells along each axis."""
    ky, kx = wavenumbers(shape)
    blur = np.exp(-((ky * scale[0]) ** 2 + (kx * scale[1]) ** 2) / 2)
    blur[0, 0] = 0
    field = fft.ifft2(blur * fft.fft2(rng.standard_normal(shape, np.float32))).real
    return field / field.std()


def sampler(shape: Shape, y: Array, x: Array) -> Callable[[Array], Array]:
    """A function that reads a periodic field at ``(y, x)`` by bilinear interpolation.

    The weights are found once for many fields, which ``ndimage.map_coordinates`` cannot do.
    """
    top, left = np.floor(y), np.floor(x)
    down, right = y - top, x - left
    rows, columns = shape
    top -= rows * np.floor(top / rows)
    left -= columns * np.floor(left / columns)
    corner = (top * (columns + 1) + left).astype(np.intp)

    def read(field: Array) -> Array:
        padded = np.concatenate([field, field[:1]])
        cells = np.concatenate([padded, padded[:, :1]], axis=1).ravel()
        a, b, c, d = (cells[step:].take(corner) for step in (0, 1, columns + 1, columns + 2))
        a += right * (b - a)
        c += right * (d - c)
        return a + down * (c - a)

    return read


def resize(field: Array, shape: Shape) -> Array:
    """``field`` interpolated onto a grid of another ``shape``."""
    return np.asarray(Image.fromarray(field).resize(shape[::-1], Image.Resampling.BILINEAR))


def levels(field: Array) -> Image.Image:
    """A grey picture of ``field``, black at 0 and white at 1."""
    return Image.fromarray((255 * field.clip(0, 1)).astype(np.uint8))


def paint(field: Array, colours: Sequence[tuple[int, int, int]]) -> Image.Image:
    """A picture of ``field``, through ``colours`` spaced evenly from 0 to 1."""
    stops = np.linspace(0, 255, len(colours))
    ramp = [np.interp(np.arange(256), stops, channel) for channel in np.transpose(colours)]
    picture = levels(field)
    picture.putpalette(np.transpose(ramp).astype(np.uint8).tobytes())
    return picture.convert("RGB")
