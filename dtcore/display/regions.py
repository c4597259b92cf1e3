"""Regions drawn over video: contours on a figure's axes, and tinted frames to play or save."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from dtcore.display.label_pictures import as_rgb, overlay_labels
from dtcore.methods.checks import Array

__all__ = ["contour_grid", "draw_contours", "draw_regions", "overlay_labels"]


def draw_contours(ax: Axes, labels: Array, *, color: str = "C1", **style: Any) -> None:
    """The boundaries between the ``(H, W)`` labels, edged in black to show on any footage."""
    style = {"linewidths": 1.4} | style
    # The first region's boundary is made of the others'.
    for label in np.unique(labels)[1:]:
        lines = ax.contour(labels == label, [0.5], colors=color, **style)
        lines.set_path_effects([withStroke(linewidth=style["linewidths"] + 1, foreground="k")])


def draw_regions(
    ax: Axes,
    frame: Array,
    labels: Array | None = None,
    *,
    truth: Array | None = None,
    title: str = "",
) -> None:
    """One frame (0-255), the boundaries of ``labels`` in colour and those of ``truth`` in white.

    Returns
    -------
    None
        It draws on ``ax``.

    Examples
    --------
    >>> from dtcore.display import draw_regions
    >>> from matplotlib.figure import Figure
    >>> draw_regions(Figure().subplots(), np.zeros((8, 8)), np.tri(8))
    """
    ax.imshow(as_rgb(frame[None])[0])
    if truth is not None:
        draw_contours(ax, truth, color="white", linewidths=0.8)
    if labels is not None:
        draw_contours(ax, labels)
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, fontsize="small")
    ax.grid(False)


def contour_grid(rows: Mapping[str, Sequence[Mapping[str, Any]]]) -> Figure:
    """A figure with one named row of panels per entry. A panel holds `draw_regions`' arguments.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from dtcore.display import contour_grid
    >>> len(contour_grid({"row": [{"frame": np.zeros((8, 8)), "labels": np.tri(8)}]}).axes)
    1
    """
    first = next(iter(rows.values()))
    height, width = first[0]["frame"].shape[:2]
    panel = min(6.8 / len(first), 2.6)
    size = (panel * len(first), len(rows) * (0.95 * panel * min(height / width, 1.5) + 0.28))
    fig, axes = plt.subplots(len(rows), len(first), figsize=size, squeeze=False)
    for row, (name, panels) in zip(axes, rows.items(), strict=True):
        for ax, arguments in zip(row, panels, strict=True):
            draw_regions(ax, **arguments)
        row[0].set_ylabel(name, fontsize="small")
    return fig
