"""Regions drawn over video: contours on a figure's axes, and tinted frames to play or save."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from dtcore.methods.checks import Array

TINT = 0.35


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
    """One frame (0-255), the boundaries of ``labels`` in colour and those of ``truth`` in white."""
    ax.imshow(_as_rgb(frame[None])[0])
    if truth is not None:
        draw_contours(ax, truth, color="white", linewidths=0.8)
    if labels is not None:
        draw_contours(ax, labels)
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, fontsize="small")
    ax.grid(False)


def contour_grid(rows: Mapping[str, Sequence[Mapping[str, Any]]]) -> Figure:
    """A figure with one named row of panels per entry. A panel holds `draw_regions`' arguments."""
    first = next(iter(rows.values()))
    height, width = first[0]["frame"].shape[:2]
    panel = min(8 / len(first), 2.6)
    size = (panel * len(first), len(rows) * (0.95 * panel * min(height / width, 1.5) + 0.28))
    fig, axes = plt.subplots(len(rows), len(first), figsize=size, squeeze=False)
    for row, (name, panels) in zip(axes, rows.items(), strict=True):
        for ax, arguments in zip(row, panels, strict=True):
            draw_regions(ax, **arguments)
        row[0].set_ylabel(name, fontsize="small")
    return fig


def overlay_labels(video: Array, labels: Array) -> Array:
    """``video`` (0-255) as ``(T, H, W, 3)`` uint8, with every region but 0 tinted and outlined.

    ``labels`` is ``(H, W)`` or ``(T, H, W)``. For one frame, pass ``frame[None]``.
    """
    overlay = _as_rgb(video)
    labels = np.broadcast_to(labels, overlay.shape[:3])
    colours = 255 * np.array([to_rgb(f"C{i}") for i in range(int(labels.max()) + 1)])
    for frame, regions in zip(overlay, labels, strict=True):
        around = np.pad(regions, 1, mode="edge")
        sides = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
        outline = np.any([side != regions for side in sides], axis=0)
        inside = regions > 0
        weight = np.where(outline[inside], 1, TINT)[:, None]
        frame[inside] = (1 - weight) * frame[inside] + weight * colours[regions[inside].astype(int)]
    return overlay


def _as_rgb(video: Array) -> Array:
    levels = np.clip(video, 0, 255).astype(np.uint8)
    return levels if levels.ndim == 4 else np.repeat(levels[..., None], 3, axis=3)
