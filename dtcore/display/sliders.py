"""A slider that recomputes in a live kernel, and flips through stored pictures in the book."""

import json
import os
from collections.abc import Callable, Iterable
from html import escape
from numbers import Real
from typing import Any

from matplotlib.figure import Figure

from dtcore.display.captions import Data, captioned, publish
from dtcore.display.figures import enlargeable, image_tag, rendered

# The chapter runner sets this: nobody is there to move a widget.
PRERENDER = "DTCORE_PRERENDER"

FLIP = (
    "const figure = this.closest('figure'), text = JSON.parse(this.dataset.values)[this.value];"
    "figure.querySelectorAll('img').forEach((image, i) => image.hidden = i != this.value);"
    "figure.querySelector('output').textContent = this.ariaValueText = text"
)


def slider(
    draw: Callable[[Any], Figure],
    values: Iterable[Any],
    *,
    label: str,
    caption: str,
    alt: str,
    data: Data = None,
) -> None:
    """Show the figure ``draw(value)``, with a slider over ``values`` that starts at the first.

    Numbers that neither rise nor fall throughout are put in rising order.
    """
    choices, start = list(values), 0
    if all(isinstance(value, Real) for value in choices) and choices[::-1] != sorted(choices):
        choices, start = sorted(choices), sorted(choices).index(choices[0])
    texts = [f"{value:.4g}" if isinstance(value, float) else str(value) for value in choices]

    def picture(index: int, hidden: bool = False) -> str:
        return image_tag(rendered(draw(choices[index])), f"{alt} ({label}: {texts[index]})", hidden)

    if os.environ.get(PRERENDER):
        control = (
            f'<label class="dt-slider"><span>{escape(label)}</span> <input type="range" min="0" '
            f'max="{len(choices) - 1}" value="{start}" autocomplete="off" '
            f'oninput="{escape(FLIP)}" '
            f'aria-valuetext="{escape(texts[start])}" data-values="{escape(json.dumps(texts))}">'
            f" <output>{escape(texts[start])}</output></label>"
        )
        pictures = enlargeable("".join(picture(i, i != start) for i in range(len(choices))))
        publish({"text/html": captioned(control + pictures, caption, data), "text/plain": caption})
        return

    import ipywidgets
    from IPython.display import display

    handle = ipywidgets.SelectionSlider(
        options=[(text, index) for index, text in enumerate(texts)],
        value=start,
        description=label,
        continuous_update=False,
        style={"description_width": "initial"},
        layout={"width": "32em", "max_width": "100%"},
    )
    view = ipywidgets.HTML(captioned(picture(start), caption, data))

    def redraw(change: Any) -> None:
        view.value = captioned(picture(change.new), caption, data)

    handle.observe(redraw, "value")
    display(ipywidgets.VBox([handle, view]))
