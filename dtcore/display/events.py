"""Events drawn as coloured timelines, under a key frame of each."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from dtcore.data.video.writing import viewable
from dtcore.methods.checks import Array
from dtcore.methods.temporal.events import Events

MOST_KEY_FRAMES = 8


def key_frames(video: Array, labels: Array) -> dict[int, Array]:
    """The middle frame of the longest run of each event, for the eight longest, as uint8."""
    times = {}
    for start, stop, label in sorted(Events(labels).segments, key=lambda run: run[1] - run[0]):
        times[label] = (start + stop) // 2
    lengths = Counter(labels.tolist())
    shown = sorted(label for label, _ in lengths.most_common(MOST_KEY_FRAMES))
    return dict(zip(shown, viewable(video[[times[label] for label in shown]]), strict=True))


def draw_timelines(ax: Axes, rows: Mapping[str, Array], first_frame: int = 0) -> None:
    """One bar for each ``(T,)`` row of labels, coloured and numbered by event."""
    for row, labels in enumerate(rows.values()):
        segments = Events(np.asarray(labels)).segments
        spans = [(first_frame + start, stop - start) for start, stop, _ in segments]
        ax.broken_barh(spans, (row - 0.4, 0.8), color=[f"C{label}" for *_, label in segments])
        for (left, length), (*_, label) in zip(spans, segments, strict=True):
            if length > len(labels) / 35:
                ax.text(left + length / 2, row, str(label), c="w", ha="center", va="center")
        ax.set_xlim(first_frame, first_frame + len(labels))
    ax.set_yticks(range(len(rows)), list(rows))
    ax.set(xlabel="frame", ylim=(len(rows) - 0.5, -0.5))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def draw_events(
    panel: Figure | SubFigure,
    video: Array,
    rows: Mapping[str, Array],
    names: Sequence[str] = (),
    first_frame: int = 0,
) -> None:
    """Timelines, under the middle frame of the longest run of each event of the first row."""
    labels = np.asarray(next(iter(rows.values())))
    keys = key_frames(video, labels)
    top, bottom = panel.subfigures(
        2, squeeze=False, height_ratios=[1.3, 0.5 + 0.28 * len(rows)]
    ).flat
    axes = top.subplots(1, len(keys), squeeze=False)[0]
    for ax, (label, frame) in zip(axes, keys.items(), strict=True):
        ax.imshow(frame, vmin=0, vmax=255)
        ax.set(xticks=[], yticks=[])
        ax.set_title(f"{label}: {names[label]}" if names else f"event {label}", fontsize="small")
        for spine in ax.spines.values():
            spine.set(visible=True, color=f"C{label}", linewidth=3)
    if (count := len(np.unique(labels))) > len(keys):
        top.suptitle(f"the {len(keys)} longest of {count} events", fontsize="small")
    draw_timelines(bottom.subplots(), rows, first_frame)


def events_figure(
    video: Array, rows: Mapping[str, Array], names: Sequence[str] = (), first_frame: int = 0
) -> Figure:
    """A figure that holds one `draw_events`."""
    figure = Figure(figsize=(8, 1.8 + 0.28 * len(rows)))
    draw_events(figure, video, rows, names, first_frame)
    return figure
