"""Following a shape through maps of evidence, and averaging the evidence along its path.

A path is ``(T, 2)``: the row and column of a box's top left corner, which may be off the frame.
"""

import numpy as np
from scipy import fft

from dtcore.methods.checks import Array

# The longest step from one map to the next, in cells.
REACH = 5
# Evidence is a log-likelihood ratio, cut off here so that no one cell outvotes its neighbours.
LIMIT = 3.0


def best_path(evidence: Array, shape: Array, stiffness: float) -> tuple[Array, Array]:
    """The smooth path on which ``shape`` covers most evidence, and what it covers at each time.

    This is Viterbi's algorithm. Covering negative evidence costs nothing: the object is absent.
    A step costs its squared length, times ``stiffness`` and the shape's width.
    """
    size = np.add(evidence.shape[1:], shape.shape) - 1
    fast = [fft.next_fast_len(int(n), real=True) for n in size]
    spectrum = fft.rfft2(evidence, fast) * fft.rfft2(shape[::-1, ::-1].astype(np.float32), fast)
    covered = fft.irfft2(spectrum, fast)[:, : size[0], : size[1]]
    steps = np.arange(-REACH, REACH + 1)
    cost = (stiffness * np.sqrt(shape.sum()) * steps**2).astype(np.float32)

    margin = [(0, 0), (REACH, REACH), (REACH, REACH)]
    totals = np.pad(np.maximum(covered, 0), margin, constant_values=-np.inf)
    windows = np.lib.stride_tricks.sliding_window_view
    columns = windows(totals, size[0], axis=1).swapaxes(2, 3)
    down = np.empty(columns.shape[2:], np.float32)
    rows = windows(down, size[1], axis=1).swapaxes(0, 1)
    for time in range(1, len(totals)):
        np.max(columns[time - 1] - cost[:, None, None], axis=0, out=down)
        totals[time, REACH:-REACH, REACH:-REACH] += np.max(rows - cost[:, None, None], axis=0)

    path = np.empty((len(totals), 2), int)
    path[-1] = np.subtract(divmod(totals[-1].argmax(), totals.shape[2]), REACH)
    costs = cost[:, None] + cost
    for time in range(len(totals) - 2, -1, -1):
        row, column = path[time + 1]
        options = totals[time, row : row + len(cost), column : column + len(cost)] - costs
        down_step, across_step = divmod(options.argmax(), len(cost))
        path[time] = row + down_step - REACH, column + across_step - REACH
    return path - shape.shape + 1, covered[np.arange(len(path)), *path.T]


def cut(maps: Array, path: Array, size: tuple[int, ...]) -> Array:
    """The box of ``size`` on ``path`` in each map, with zeros where it is off the frame."""
    boxes = np.zeros((len(maps), *size), maps.dtype)
    first, last = np.maximum(path, 0), np.minimum(path + size, maps.shape[1:])
    corners = np.hstack([first, last, first - path, last - path]).tolist()
    for time in np.flatnonzero((first < last).all(1)):
        top, left, bottom, right, y0, x0, y1, x1 = corners[time]
        boxes[time, y0:y1, x0:x1] = maps[time, top:bottom, left:right]
    return boxes


def paste(boxes: Array, path: Array, size: tuple[int, ...]) -> Array:
    """Frames of ``size`` that hold each box at its place on ``path``, and zeros elsewhere."""
    return cut(boxes, -path, size)
