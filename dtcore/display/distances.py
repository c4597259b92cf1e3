"""Drawing a matrix of distances: dark is near and light is far, as in the paper."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image

from dtcore.display.figures import save_figure
from dtcore.methods.checks import Array

MOST_NAMES = 60
LONGEST_NAME = 28
SOFTWARE = "dtcore distances"  # in the PNG file, so that a later run knows what it may replace


def shortened(name: str) -> str:
    """The end of a long name, which is where files differ."""
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"


def draw_distances(ax: Axes, distances: Array, names: Sequence[str]) -> AxesImage:
    """Draw the matrix, with one label for each run of equal ``names``.

    The colours are clipped to the distances off the diagonal, or in a large matrix to their
    middle 98%, so give the colour bar ``extend="both"``.

    Returns
    -------
    AxesImage
        For a colour bar.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from dtcore.display import draw_distances
    >>> image = draw_distances(Figure().subplots(), 1 - np.eye(2), ["a", "b"])
    """
    # The diagonal's zeros would squeeze every other distance into a few shades.
    apart = distances[~np.eye(len(distances), dtype=bool)]
    low, high = np.percentile(apart, [1, 99] if len(distances) > MOST_NAMES else [0, 100])
    image = ax.imshow(distances, cmap="viridis", vmin=low if low < high else 0, vmax=high or 1)
    runs = [(name, len(list(members))) for name, members in groupby(names)]
    if len(runs) <= MOST_NAMES:
        lengths = np.array([length for _, length in runs])
        middles = lengths.cumsum() - (lengths + 1) / 2
        labels = [shortened(name) for name, _ in runs]
        size = min(9, 360 / len(runs))
        ax.set_xticks(middles, labels, rotation=90, fontsize=size, parse_math=False)
        ax.set_yticks(middles, labels, fontsize=size, parse_math=False)
        ax.tick_params(length=0)
    return image


def heat_map(distances: Array, names: Sequence[str], label: str) -> Figure:
    """A figure of one matrix, with a colour bar called ``label``.

    Returns
    -------
    Figure
        Arrows on the colour bar show where it is clipped.

    Examples
    --------
    >>> from dtcore.display import heat_map
    >>> heat_map(1 - np.eye(2), ["a", "b"], "distance").axes[1].get_ylabel()
    'distance'
    """
    figure = Figure(figsize=(8, 7), layout="compressed")
    ax = figure.subplots()
    clipped = "both" if len(distances) > MOST_NAMES else "min"
    figure.colorbar(draw_distances(ax, distances, names), label=label, shrink=0.8, extend=clipped)
    return figure


def save_heat_map(path: Path, distances: Array, names: Sequence[str], label: str) -> None:
    """Write `heat_map` as a PNG file."""
    figure = heat_map(distances, names, label)
    save_figure(path, figure, bbox_inches="tight", metadata={"Software": SOFTWARE})


def is_heat_map(path: Path) -> bool:
    """Whether `save_heat_map` wrote this file."""
    try:
        with Image.open(path) as picture:
            return picture.info.get("Software") == SOFTWARE
    except (OSError, Image.DecompressionBombError):
        return False
