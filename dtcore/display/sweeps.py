"""The plot of a parameter sweep."""

from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure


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

    columns = min(len(names), 3)
    rows = -(-len(names) // columns)
    figure = Figure(figsize=(1 + 3.2 * columns, 1 + 2.4 * rows))
    for index, name in enumerate(names, 1):
        ax = figure.add_subplot(rows, columns, index, title=name, xlabel=across)
        for (label, line), marker in zip(lines.items(), cycle("os^Dv")):
            line = sorted(line, key=lambda pair: pair[0]) if numeric else line
            values = [result.get(name, np.nan) for _, result in line]
            ax.plot([x for x, _ in line], values, marker + "-" * numeric, label=label)
    if others:
        handles, labels = ax.get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    figure.suptitle(title)
    return figure
