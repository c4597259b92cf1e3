"""Predicting the next frame of a real clip, and the output of a real plant."""

import numpy as np

import dtcore as dt
from benchmarks.accuracy.page import picture, table
from dtcore.data import load_plant
from dtcore.data.datasets.clips import CLIPS
from dtcore.data.datasets.registry import fetch
from dtcore.display import filmstrip
from tests.oracles.n4sid import held_back_errors, nfoursid_plant

TEXT = """\
## Prediction

Each model is fitted to the first two thirds of a clip, in grey at 144 × 176. The score is its RMS
error on the rest, over that of repeating the last frame, which therefore scores 1.

{frames}
{worst}
Each plant's model has order 4, and is fitted to the first 500 samples. The table gives RMS errors
on the other 500: one step ahead, and then from the input alone. The ball is unstable, so no model
follows it from the input alone.

{plants}"""


def frame_errors(file):
    video = dt.read_video(fetch(f"video/{file}"), size=(144, 176), gray=True)
    known = 2 * len(video) // 3
    model, past, truth = dt.fit_texture(video[:known]), video[known - 1 : -1], video[known:] * 1.0
    local = dt.fit_local_ar(video[:known]).predict(video)[known:]
    guesses = [model.predict(past, method="paper"), model.predict(past), local]
    errors = [np.linalg.norm(guess - truth) / np.linalg.norm(past - truth) for guess in guesses]
    return errors, [frames[-1].clip(0, 255).astype(np.uint8) for frames in (truth, *guesses)]


def plant_errors(name):
    u, y, _ = load_plant(name, "real")
    ours = dt.n4sid(y[:500], 4, inputs=u[:500])
    models = [ours, *(nfoursid_plant(u[:500], y[:500], 4, horizon) for horizon in (10, 20))]
    trivial = np.sqrt([np.mean(np.diff(y[499:]) ** 2), np.mean((y[500:] - y[:500].mean()) ** 2)])
    errors = [*(held_back_errors(model, u, y) for model in models), trivial]
    return name, *("{:.3g}; {:.3g}".format(*pair) for pair in errors)


def section():
    files = {name: file for name, (file, *_) in CLIPS.items()} | {"boat": "boat.mp4"}
    found = {name: frame_errors(file) for name, file in files.items()}
    rows = [(name, *errors) for name, (errors, _) in found.items()]
    rows.append(("**mean**", *np.mean([errors for errors, _ in found.values()], axis=0)))
    worst = max(found, key=lambda name: found[name][0][-1])
    figure = filmstrip({worst: found[worst][1]}, ["real frame", "paper", "default", "local"])
    methods = ['`predict(method="paper")`', "`predict`", "`fit_local_ar`"]
    peers = ["`n4sid`", "nfoursid, 10 rows", "nfoursid, 20 rows", "the last sample; the mean"]
    return TEXT.format(
        frames=table(["Clip", *methods], rows),
        worst=picture(figure, "prediction", "The local autoregression's worst real clip"),
        plants=table(["Plant", *peers], map(plant_errors, ["dryer", "ballbeam"])),
    )
