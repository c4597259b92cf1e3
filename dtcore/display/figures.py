"""Showing a figure with its caption and alt text."""

import warnings
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from dtcore.atomic import FilePath, atomic_path
from dtcore.data.video.writing import viewable
from dtcore.display.captions import Data, captioned, data_url, provenance, publish
from dtcore.methods.checks import Array


def rendered(figure: Figure) -> Image.Image:
    """Draw a figure and close it, so that the notebook does not show it a second time."""
    import matplotlib.pyplot as plt

    plt.close(figure)
    canvas: Any = FigureCanvasAgg(figure)

    def drawn() -> Image.Image:
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    # Around axes of a fixed aspect, the layout can leave a label over the edge. Each pass differs.
    first = drawn()
    return min(first, drawn(), key=_ink_on_edge) if _ink_on_edge(first) else first


def save_figure(path: FilePath, figure: Figure, **options: Any) -> None:
    """Write a figure, whole or not at all. Its text may be in a script that the font lacks."""
    with atomic_path(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(scratch, **options)


def _ink_on_edge(image: Image.Image) -> int:
    pixels = np.asarray(image)
    return int((pixels[[0, -1]] < 255).sum() + (pixels[:, [0, -1]] < 255).sum())


def _encoded(image: Image.Image, kind: str, **options: int) -> bytes:
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def image_url(image: Image.Image) -> str:
    """A URL that holds the picture itself."""
    return data_url("image/webp", _encoded(image, "webp", quality=88, method=2))


def image_tag(image: Image.Image, alt: str, hidden: bool = False) -> str:
    """An ``<img>`` that shrinks to fit, even in a widget, where no style sheet sees to that."""
    style = 'style="max-width: 100%"'
    return f'<img src="{image_url(image)}" alt="{escape(alt)}" {style}{" hidden" * hidden}>'


def enlargeable(images: str) -> str:
    """``images`` in the box that the book enlarges at a tap, on a phone."""
    return f'<div class="dt-picture">{images}</div>'


def show(
    figure: Figure,
    caption: str,
    *,
    alt: str,
    data: Data = None,
    number: int | None = None,
    main: bool = False,
) -> None:
    """Show a figure. ``number`` marks it as that figure of the paper, for the gallery.

    ``main`` makes it the picture that a sweep sets side by side.
    """
    image = rendered(figure)
    publish(
        {
            "text/html": captioned(enlargeable(image_tag(image, alt)), caption, data, number),
            "image/png": b64encode(_encoded(image, "png", compress_level=1)).decode(),
            "text/plain": caption,
        },
        dtcore={
            "figure": number,
            "main": main,
            "caption": caption,
            "alt": alt,
            "data": provenance(data),
        },
    )


def filmstrip(
    rows: Mapping[str, Sequence[Array] | Array], titles: Sequence[str] = (), width: float = 8
) -> Figure:
    """A labelled row of frames for each entry of ``rows``, with ``titles`` over the columns."""
    import matplotlib.pyplot as plt

    strips = [viewable(np.asarray(frames)) for frames in rows.values()]
    count, height, side = strips[0].shape[:3]
    row_height = min((width - 0.5) / count * height / side, 2.2)
    figure, axes = plt.subplots(
        len(rows), squeeze=False, figsize=(width, (row_height + 0.08) * len(rows) + 0.35)
    )
    # One picture for each row draws several times faster than one for each frame.
    for ax, label, strip in zip(axes[:, 0], rows, strips, strict=True):
        gap = max(strip.shape[2] // 40, 1)
        padding = [(0, 0), (0, 0), (0, gap), (0, 0)][: strip.ndim]
        joined = np.hstack(list(np.pad(strip, padding, constant_values=255)))[:, :-gap]
        ax.imshow(joined, vmin=0, vmax=255)
        ax.set(xticks=[], yticks=[], frame_on=False)
        ax.set_ylabel(label, fontsize=9.5)
        if ax is axes[0, 0]:
            ax.set_xticks((np.arange(len(titles)) + 0.5) * (strip.shape[2] + gap), titles)
            ax.tick_params(length=0, labeltop=True, labelbottom=False)
    return figure
