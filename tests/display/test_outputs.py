import re
from urllib.request import urlopen

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from dtcore.data.datasets.clips import Origin
from dtcore.display import claim, play, record, show, slider, table
from dtcore.display.figures import rendered

OWN = Origin("own", "<b>&.mp4")


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr("IPython.display.display", lambda item, **_: outputs.append(item))
    return outputs


def test_a_file_name_stays_text(shown):
    show(plt.figure(figsize=(1, 1)), "A plot.", alt='"<b>&', data=OWN)
    play({"<b>&": np.zeros((2, 4, 4))}, "A video.", data=OWN)
    claim("§II", "A claim.", measured="<b>&", rule="<b>&", reproduced=False, data=OWN)
    table(["file"], [["<b>&"]])
    for output in shown:
        assert "&lt;b&gt;&amp;" in output["text/html"] and "<b>&" not in output["text/html"]


def test_a_live_slider_recomputes_and_a_published_one_stores_every_picture(shown, monkeypatch):
    drawn = []

    def draw(value):
        drawn.append(value)
        return plt.figure(figsize=(1, 1))

    monkeypatch.delenv("DTCORE_PRERENDER", raising=False)
    slider(draw, [3, 5, 8], label="n", caption="c", alt="a")
    handle, view = shown[0].children
    handle.value = 2
    assert drawn == [3, 8] and "(n: 8)" in view.value
    assert "max-width: 100%" in view.value

    monkeypatch.setenv("DTCORE_PRERENDER", "1")
    slider(draw, [3, 5, 8], label="n", caption="c", alt="a")
    assert shown[1]["text/html"].count("<img") == 3


@pytest.mark.parametrize(
    "values, order",
    [([1, 2, -1], ["-1", "1", "2"]), ([3, 2, 1], list("321")), ("bca", list("bca"))],
)
def test_a_slider_is_in_order_and_starts_at_the_first_value(shown, monkeypatch, values, order):
    monkeypatch.setenv("DTCORE_PRERENDER", "1")
    slider(lambda _: plt.figure(figsize=(1, 1)), values, label="n", caption="c", alt="a")
    pictures = re.findall(r'\(n: (.*?)\)"([^>]*)>', shown[0]["text/html"])
    assert [value for value, _ in pictures] == order
    assert [value for value, rest in pictures if "hidden" not in rest] == [str(values[0])]
    assert f'value="{order.index(str(values[0]))}"' in shown[0]["text/html"]


def test_a_nan_is_never_recorded():
    with pytest.raises(ValueError, match="not a finite number"):
        record("score", np.nan)


def test_no_title_is_cut_off_beside_axes_of_a_fixed_aspect():
    figure, axes = plt.subplots(1, 3, figsize=(8, 2.6))
    for ax in axes[:2]:
        ax.imshow(np.zeros((144, 176)))
        ax.set_title("original")
        ax.axis("off")
    axes[2].set(aspect="equal", xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), xlabel="x", ylabel="y")
    assert (np.asarray(rendered(figure))[0] == 255).all()


@pytest.mark.parametrize("shape", [(8, 6), (8, 6, 3)])
def test_a_player_shows_its_first_frame_before_it_starts(shown, shape):
    play({"clip": np.stack([np.full(shape, level, np.uint8) for level in (200, 10)])}, "A video.")
    poster = Image.open(urlopen(re.search('poster="(data:.*?)"', shown[0]["text/html"])[1]))
    assert poster.size == (6, 8) and np.allclose(poster, 200, atol=3)
