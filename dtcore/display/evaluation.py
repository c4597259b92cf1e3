"""Which classes a method confuses, and the clips that it gets wrong."""

from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from dtcore.display.distances import shortened
from dtcore.display.gaits import draw_confusion
from dtcore.display.label_pictures import overlay_labels
from dtcore.methods.checks import Array

MOST_MISTAKES = 6


@mpl.rc_context({"text.parse_math": False})  # a file's name may hold dollar signs
def confusion_figure(labels: Array, guesses: Mapping[str, Array], title: str) -> Figure:
    """A confusion matrix for each named set of guesses."""
    classes, columns = np.unique(labels).tolist(), min(len(guesses), 3)
    rows, side = -(-len(guesses) // columns), min(2.6 + 0.3 * len(classes), 16)
    figure = Figure(figsize=(max(side * columns, 6), side * rows + 0.6), layout="constrained")
    for index, (name, found) in enumerate(guesses.items(), 1):
        ax = figure.add_subplot(rows, columns, index, title=name, ylabel="true class")
        draw_confusion(ax, labels, found, classes)
        ax.tick_params("x", rotation=90)
    figure.suptitle(title)
    return figure


@mpl.rc_context({"text.parse_math": False})
def mistakes_figure(
    samples: Sequence[Array],
    names: Sequence[str],
    labels: Array,
    guesses: Mapping[str, Array],
    title: str,
) -> Figure:
    """A row of mistakes for each set of guesses. A sample is a ``uint8`` frame, or a track."""
    heights = [2.5 if (found != labels).any() else 0.5 for found in guesses.values()]
    figure = Figure(figsize=(2.2 * MOST_MISTAKES, sum(heights) + 0.4), layout="constrained")
    rows = figure.subfigures(len(guesses), 1, False, height_ratios=heights)
    for row, (name, found) in zip(rows.flat, guesses.items()):
        wrong = np.flatnonzero(found != labels)
        picks = wrong[np.linspace(0, len(wrong) - 1, min(len(wrong), MOST_MISTAKES)).astype(int)]
        count = f"{len(picks)} of {len(wrong)}" if len(wrong) else "no"
        row.suptitle(f"{', '.join(name.splitlines())}: {count} mistakes")
        for place, index in enumerate(picks, 1):
            ax = row.add_subplot(1, MOST_MISTAKES, place, xticks=[], yticks=[])
            if samples[index].dtype == np.uint8:
                ax.imshow(samples[index], cmap="gray", vmin=0, vmax=255)
            else:
                ax.plot(samples[index], linewidth=0.8)
            ax.set_title(f"{labels[index]}, called {found[index]}", fontsize=10)
            ax.set_xlabel(shortened(names[index]), fontsize=8)
    figure.suptitle(title)
    return figure


@mpl.rc_context({"text.parse_math": False})
def labels_figure(cases: Mapping[str, tuple[Array, Mapping[str, Array]]], title: str) -> Figure:
    """A row for each clip, and in it a panel for each named set of labels."""
    columns = max(len(found) for _, found in cases.values())
    figure = Figure(figsize=(3 * columns, 2.6 * len(cases) + 0.4), layout="constrained")
    for row, (name, (clip, found)) in zip(
        figure.subfigures(len(cases), 1, False).flat, cases.items()
    ):
        row.suptitle(name)
        for ax, (method, labels) in zip(row.subplots(1, columns), found.items()):
            if clip.ndim == 2:
                ax.imshow(
                    labels[None] % 20, "tab20", aspect="auto", vmin=0, vmax=19, interpolation="none"
                )
                ax.set(xlabel="step")
            else:
                middle = len(clip) // 2
                mask = labels if labels.ndim == 2 else labels[middle]
                ax.imshow(overlay_labels(clip[[middle]], mask)[0])
                ax.set(xticks=[])
            ax.set(title=method, yticks=[])
    figure.suptitle(title)
    return figure
