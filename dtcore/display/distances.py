"""Drawing a matrix of distances: dark is near and light is far, as in the paper."""

import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image

from dtcore.atomic import atomic_path
from dtcore.methods.checks import Array

MOST_NAMES = 60
LONGEST_NAME = 28
SOFTWARE = "dtcore distances"  # in the PNG file, so that a later run knows what it may replace


def draw_distances(ax: Axes, distances: Array, names: Sequence[str]) -> AxesImage:
    """Draw the matrix, with one label for each run of equal ``names``."""
    # The diagonal's zeros would squeeze every other distance into a few shades.
    apart = distances[~np.eye(len(distances), dtype=bool)]
    low, high = np.percentile(apart, [1, 99] if len(distances) > MOST_NAMES else [0, 100])
    image = ax.imshow(distances, cmap="viridis", vmin=low if low < high else 0, vmax=high or 1)
    runs = [(name, len(list(members))) for name, members in groupby(names)]
    if len(runs) <= MOST_NAMES:
        lengths = np.array([length for _, length in runs])
        middles = lengths.cumsum() - (lengths + 1) / 2
        labels = [
            name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"
            for name, _ in runs
        ]
        size = min(9, 360 / len(runs))
        ax.set_xticks(middles, labels, rotation=90, fontsize=size, parse_math=False)
        ax.set_yticks(middles, labels, fontsize=size, parse_math=False)
        ax.tick_params(length=0)
    return image


def heat_map(distances: Array, names: Sequence[str], label: str) -> Figure:
    """A figure of one matrix, with a colour bar called ``label``."""
    figure = Figure(figsize=(8, 7), layout="compressed")
    ax = figure.subplots()
    figure.colorbar(draw_distances(ax, distances, names), label=label, shrink=0.8, extend="min")
    return figure


def save_heat_map(path: Path, distances: Array, names: Sequence[str], label: str) -> None:
    """Write `heat_map` as a PNG file."""
    with atomic_path(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = heat_map(distances, names, label)
        figure.savefig(scratch, bbox_inches="tight", metadata={"Software": SOFTWARE})


def is_heat_map(path: Path) -> bool:
    """Whether `save_heat_map` wrote this file."""
    try:
        with Image.open(path) as picture:
            return picture.info.get("Software") == SOFTWARE
    except (OSError, Image.DecompressionBombError):
        return False
