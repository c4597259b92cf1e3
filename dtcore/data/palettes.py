"""The 256 colours that a frame keeps in a GIF."""

import numpy as np

from dtcore.methods.checks import Array

COLOURS = 256
LEVELS = 64  # of each channel, in the histogram that stands in for the pixels
SAMPLE = 4000  # cells of that histogram, on which the colours are refined
ROUNDS = 3


def with_palette(frame: Array) -> tuple[Array, Array]:
    """A ``uint8`` frame as ``(H, W)`` indices and their ``(n, 3)`` colours; exact if n allows."""
    from PIL import Image

    if frame.ndim == 2:
        return frame, np.arange(COLOURS).repeat(3).reshape(-1, 3)
    image = Image.fromarray(frame)
    if image.getcolors(COLOURS):
        image = image.quantize(method=Image.Quantize.MEDIANCUT)
        return np.asarray(image), np.reshape(image.getpalette() or [], (-1, 3))
    width = 256 // LEVELS
    red, green, blue = np.moveaxis(frame // width, 2, 0)
    cell_of = (red.astype(np.int32) * LEVELS + green) * LEVELS + blue
    counts = np.bincount(cell_of.ravel())
    cells = np.flatnonzero(counts > 0)
    levels = np.column_stack(np.unravel_index(cells, (LEVELS,) * 3))
    points = (levels * width + (width - 1) / 2).astype(np.float32)
    colours = _k_means(points, counts[cells])
    index_of = np.zeros(len(counts), np.uint8)
    index_of[cells] = _nearest(points, colours)
    return index_of.take(cell_of), np.rint(colours)


def _k_means(points: Array, weights: Array) -> Array:
    """Started so that common colours get more places, yet rare ones get some."""
    shares = np.cumsum(weights**0.5)
    starts = np.searchsorted(shares, (np.arange(COLOURS) + 0.5) / COLOURS * shares[-1])
    centres = points[np.unique(starts)] if len(points) > COLOURS else points.copy()
    step = -(-len(points) // SAMPLE)
    points, weights = points[::step], weights[::step]
    for _ in range(ROUNDS):
        nearest = _nearest(points, centres)
        totals = np.bincount(nearest, weights, len(centres))
        for centre, values in zip(centres.T, points.T, strict=True):
            sums = np.bincount(nearest, weights * values, len(centres))
            np.divide(sums, totals, out=centre, where=totals > 0)
    return centres


def _nearest(points: Array, centres: Array) -> Array:
    weights = np.vstack([centres.T, -(centres**2).sum(axis=1) / 2])
    points = np.column_stack([points, np.ones(len(points), np.float32)])
    blocks = np.split(points, range(512, len(points), 512))  # which stay in the cache
    return np.concatenate([(block @ weights).argmax(axis=1) for block in blocks])
