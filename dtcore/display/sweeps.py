"""The plots of a parameter sweep."""

from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from PIL import Image


@mpl.rc_context({"text.parse_math": False})  # a file's name may hold dollar signs
def sweep_figure(
    points: list[dict[str, Any]], results: list[dict[str, float]], names: list[str], title: str
) -> Figure:
    """A panel for each result, against the first parameter that varies; a line for the others."""
    varied = [name for name in points[0] if len({str(point[name]) for point in points}) > 1]
    across, *others = varied or list(points[0])
    numeric = all(type(point[across]) in (int, float) for point in points)
    lines: dict[str, list[tuple[Any, dict[str, float]]]] = {}
    for point, result in zip(points, results, strict=True):
        label = ", ".join(f"{name} = {point[name]}" for name in others)
        lines.setdefault(label, []).append(
            (point[across] if numeric else str(point[across]), result)
        )

    # Results that agree in every run share a panel.
    alike: dict[tuple[Any, ...], list[str]] = {}
    for name in names:
        alike.setdefault(tuple(result.get(name) for result in results), []).append(name)
    columns = min(len(alike), 3)
    rows = -(-len(alike) // columns)
    figure = Figure(figsize=(1 + 3.2 * columns, 1 + 2.4 * rows), layout="constrained")
    for index, (name, *copies) in enumerate(alike.values(), 1):
        ax = figure.add_subplot(
            rows, columns, index, title="\n= ".join([name, *copies]), xlabel=across
        )
        for (label, line), marker in zip(lines.items(), cycle("os^Dv")):
            line = sorted(line, key=lambda pair: pair[0]) if numeric else line
            values = [result.get(name, np.nan) for _, result in line]
            ax.plot([x for x, _ in line], values, marker + "-" * numeric, label=label)
    if others:
        handles, labels = ax.get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    figure.suptitle(title)
    return figure


@mpl.rc_context({"text.parse_math": False})
def contact_sheet(pictures: dict[str, Path], title: str) -> Figure:
    """The pictures in these files side by side, each under its label."""
    images = []
    for path in pictures.values():
        with Image.open(path) as image:
            images.append(np.asarray(image))
    columns = min(len(images), 2 if len(images) < 5 else 3)
    rows, height = -(-len(images) // columns), max(6 * len(i) / i.shape[1] for i in images)
    figure = Figure(figsize=(6 * columns, (height + 0.4) * rows + 0.4), layout="constrained")
    for index, (label, pixels) in enumerate(zip(pictures, images), 1):
        ax = figure.add_subplot(rows, columns, index, title=label, xticks=[], yticks=[])
        ax.imshow(pixels)
    figure.suptitle(title)
    return figure
