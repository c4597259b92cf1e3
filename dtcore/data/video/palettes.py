"""The 256 colours that each frame keeps in a GIF."""

from collections.abc import Iterable, Iterator

import numpy as np

from dtcore.methods.checks import Array

COLOURS = 256
LEVELS = 64  # of each channel, in the histogram that stands in for the pixels
FEWEST_CELLS = 1024  # with fewer, the histogram would show as bands, and median cut is quick
SAMPLE = 4000  # cells on which the colours are refined
ROUNDS = 3
FLAT = 0.02  # a cell with this share of the pixels is a flat area, whose colour is kept
DRIFT = np.array([0.1, 0.5])  # in the mean and the worst squared error, before colours change


def with_palettes(frames: Iterable[Array]) -> Iterator[tuple[Array, Array]]:
    """Each ``uint8`` frame as ``(H, W)`` indices and their ``(n, 3)`` colours.

    Colours are kept for as long as they serve, since new ones make still areas flicker.
    """
    colours, fitted = np.zeros((1, 3), np.float32), np.zeros(2)
    for frame in frames:
        if frame.ndim == 2:
            yield frame, np.arange(COLOURS).repeat(3).reshape(-1, 3)
            continue
        red, green, blue = np.moveaxis(frame // (256 // LEVELS), 2, 0)
        cell_of = ((red.astype(np.int32) * LEVELS + green) * LEVELS + blue).astype(np.intp).ravel()
        counts = np.bincount(cell_of)
        cells = np.flatnonzero(counts > 0)
        if len(cells) < FEWEST_CELLS:
            yield _median_cut(frame)
            continue
        sums = [np.bincount(cell_of, channel)[cells] for channel in frame.reshape(-1, 3).T]
        points, shares = (sums / counts[cells]).T.astype(np.float32), counts[cells] / len(cell_of)
        nearest, errors = _assigned(points, shares, colours)
        flat_error = np.abs(points - colours[nearest])[shares > FLAT].max(initial=0)
        if flat_error >= 1 or (np.abs(errors - fitted) > DRIFT * fitted).any():
            colours = np.rint(_k_means(points, shares))
            nearest, fitted = _assigned(points, shares, colours)
        index_of = np.zeros(len(counts), np.uint8)
        index_of[cells] = nearest
        yield index_of.take(cell_of).reshape(frame.shape[:2]), colours


def _median_cut(frame: Array) -> tuple[Array, Array]:
    from PIL import Image

    image = Image.fromarray(frame).quantize(method=Image.Quantize.MEDIANCUT)
    return np.asarray(image), np.reshape(image.getpalette() or [], (-1, 3))


def _assigned(points: Array, shares: Array, colours: Array) -> tuple[Array, Array]:
    """Each point's nearest colour, and the mean and the worst squared error."""
    nearest = _nearest(points, colours)
    squares = np.square(points - colours[nearest]).sum(axis=1)
    return nearest, np.array([np.sum(squares * shares), squares.max()])


def _k_means(points: Array, shares: Array) -> Array:
    """Started so that common colours get more places, yet rare ones get some."""
    flat = points[shares > FLAT]
    points, shares = points[shares <= FLAT], shares[shares <= FLAT]
    free, ranks = COLOURS - len(flat), np.cumsum(shares**0.5)
    starts = np.unique(np.searchsorted(ranks, (np.arange(free) + 0.5) / free * ranks[-1]))
    centres = np.vstack([flat, points[starts]])
    step = -(-len(points) // SAMPLE)
    points, shares = points[::step], shares[::step]
    for _ in range(ROUNDS):
        nearest = _nearest(points, centres)
        totals = np.bincount(nearest, shares, len(centres))
        totals[: len(flat)] = 0
        for centre, values in zip(centres.T, points.T, strict=True):
            sums = np.bincount(nearest, shares * values, len(centres))
            np.divide(sums, totals, out=centre, where=totals > 0)
    return centres


def _nearest(points: Array, centres: Array) -> Array:
    weights = np.vstack([centres.T, -(centres**2).sum(axis=1) / 2])
    points = np.column_stack([points, np.ones(len(points), np.float32)])
    blocks = np.split(points, range(512, len(points), 512))  # which stay in the cache
    return np.concatenate([(block @ weights).argmax(axis=1) for block in blocks])
