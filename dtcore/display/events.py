"""Events drawn as coloured timelines, under a key frame of each or the curves of a track.

Pillow draws them, because Matplotlib takes longer to import than a video takes to segment.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from dtcore.data.video.writing import viewable
from dtcore.display.label_pictures import COLOURS
from dtcore.methods.checks import Array
from dtcore.methods.temporal.events import Events

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_KEY_FRAMES, MOST_CURVES = 8, 6
WIDTH, HEAD, ROW, MARGIN, TEXT = 880, 170, 34, 24, 18  # pixels
PALETTE = [*COLOURS, "#882255", "#999933", "#332288", "#44AA99", "#8B5A2B"]


def key_frames(video: Array, labels: Array) -> dict[int, Array]:
    """The middle frame of the longest run of each event, for the eight longest, as uint8."""
    times = {}
    for start, stop, label in sorted(Events(labels).segments, key=lambda run: run[1] - run[0]):
        times[label] = (start + stop) // 2
    lengths = Counter(labels.tolist())
    shown = sorted(label for label, _ in lengths.most_common(MOST_KEY_FRAMES))
    return dict(zip(shown, viewable(video[[times[label] for label in shown]]), strict=True))


def events_picture(
    data: Array, rows: Mapping[str, Array], names: Sequence[str] = (), first_frame: int = 0
) -> Image.Image:
    """A bar for each ``(T,)`` row of labels, coloured and numbered by event.

    Above them is a key frame of each event of the first row, under its name; or, if ``data`` is
    a track, its first few channels.
    """
    # Matplotlib's font, found without importing it. Pillow's own lacks most symbols.
    package = Path(str(getattr(find_spec("matplotlib"), "origin", ""))).parent
    font = ImageFont.truetype(package / "mpl-data/fonts/ttf/DejaVuSans.ttf", TEXT)
    bottom = HEAD + ROW * len(rows)
    picture = Image.new("RGB", (WIDTH, bottom + ROW), "white")
    pen = ImageDraw.Draw(picture)
    pen.font = font
    left = int(max(map(font.getlength, [*rows, "frame"]))) + MARGIN
    edges = np.linspace(left, WIDTH - MARGIN, len(data) + 1)
    if data.ndim < 3:
        _draw_curves(pen, data.reshape(len(data), -1)[:, :MOST_CURVES], edges)
    else:
        _draw_key_frames(picture, pen, key_frames(data, next(iter(rows.values()))), names)
    for top, (name, labels) in zip(range(HEAD, bottom, ROW), rows.items(), strict=True):
        middle = top + ROW / 2
        pen.text((left - 8, middle), name, "black", anchor="rm")
        for start, stop, label in Events(np.asarray(labels)).segments:
            a, b = edges[start], edges[stop]
            pen.rectangle((a, top + 3, b, top + ROW - 3), PALETTE[label % len(PALETTE)])
            if b - a > font.getlength(str(label)) + 4:
                pen.text(((a + b) / 2, middle), str(label), "white", anchor="mm")
    step = next(s * 10**k for k in range(12) for s in (1, 2, 5) if 8 * s * 10**k >= len(data))
    pen.text((left - TEXT, bottom + 8), "frame", "black", anchor="ra")
    for time in range(-first_frame % step, len(edges), step):
        pen.line((edges[time], bottom, edges[time], bottom + 5), "black")
        pen.text((edges[time], bottom + 8), str(first_frame + time), "black", anchor="ma")
    return picture


def _draw_curves(pen: ImageDraw.ImageDraw, track: Array, edges: Array) -> None:
    """Each channel in a lane of its own, scaled to fill it."""
    track, lane = track.astype(float), (HEAD - 8) / track.shape[1]
    heights = (track.max(axis=0) - track) / (np.ptp(track, axis=0) + np.finfo(float).tiny)
    for k, curve in enumerate(heights.T):
        points = np.column_stack([(edges[1:] + edges[:-1]) / 2, 4 + lane * (k + 0.9 * curve)])
        pen.line(points.ravel().tolist(), "#333333")


def _draw_key_frames(
    picture: Image.Image, pen: ImageDraw.ImageDraw, keys: dict[int, Array], names: Sequence[str]
) -> None:
    cell = WIDTH // len(keys)
    for place, (label, frame) in enumerate(keys.items()):
        zoom = min((cell - 16) / frame.shape[1], (HEAD - ROW - 16) / frame.shape[0])
        size = max(1, int(zoom * frame.shape[1])), max(1, int(zoom * frame.shape[0]))
        key = Image.fromarray(frame).convert("RGB").resize(size)
        key, centre = ImageOps.expand(key, 4, PALETTE[label % len(PALETTE)]), (place + 0.5) * cell
        top = (HEAD + ROW - key.height) // 2 - 4
        picture.paste(key, (int(centre - key.width / 2), top))
        title = f"{label}: {names[label]}" if names else f"event {label}"
        pen.text((centre, top - 4), title, "black", anchor="md")


def events_figure(
    data: Array, rows: Mapping[str, Array], names: Sequence[str] = (), first_frame: int = 0
) -> "Figure":
    """Timelines of events, under key frames of a video or the curves of a track.

    Parameters
    ----------
    data
        The video or the track.
    rows
        ``(T,)`` labels for each timeline, by its title. Key frames follow the first.
    names
        The name of each event, for the key frames.
    first_frame
        The number of the first frame.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from dtcore.display import events_figure
    >>> figure = events_figure(np.arange(20.0), {"truth": np.repeat([0, 1], 10)})
    """
    from matplotlib.figure import Figure

    picture = events_picture(data, rows, names, first_frame)
    figure = Figure(figsize=(8, 8 * picture.height / WIDTH))
    figure.set_layout_engine("none")
    figure.add_axes((0, 0, 1, 1), frame_on=False, xticks=[], yticks=[]).imshow(picture)
    return figure
