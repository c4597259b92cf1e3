"""How like its source each synthesis is, on every real texture clip."""

import numpy as np

import dtcore as dt
from benchmarks.accuracy.page import picture, table
from dtcore.data.datasets.clips import CLIPS
from dtcore.data.datasets.registry import fetch
from dtcore.data.video_reading import fitting_size
from dtcore.display import filmstrip
from tests.oracles.textures import likeness, nearest_frames

N_FRAMES, PIXELS = 1000, 144 * 176
TEXT = """\
## Synthesis

Each clip is read whole, at the area of 144 × 176 pixels, and gives 1,000 frames with seed 0. The
first four scores are ratios to the source's, so 1 is right.

- **Kurtosis** is of each pixel's fine detail over time, as in
  [Beyond Gaussian textures](../notebooks/17-beyond-gaussian.ipynb). **Motion** is the mean squared
  step from one frame to the next, and **largest step** is a root mean square.
- **Novelty** is the median distance to the nearest source frame, in the source's usual steps.
- **Jumps** counts the frames whose nearest source frame is over 5 from the one that should follow.
  It means nothing for the linear models.

The switched texture aims for kurtosis and variance of 0.85 to 1.15, motion of 0.75 to 1.25, no step
over 1.25, and at least 20 jumps. It meets all five on {met} of {count} clips. The baseline plays
the source again and again, with a cut.
"Eq. 2" has 30 states, a Yule-Walker $A$ and no corrections.

"""
HEADER = ["Clip", "Method", "Kurtosis", "Variance", "Motion", "Largest step", "Novelty", "Jumps"]


def syntheses(video):
    switched = dt.fit_switched_texture(video)
    parts = len(switched.states)
    return {
        "replay": np.resize(video, (N_FRAMES, *video.shape[1:])),
        "eq. 2": dt.fit_texture(video, 30).synthesize(N_FRAMES, seed=0, exact=True),
        "linear": dt.fit_texture(video).synthesize(N_FRAMES, seed=0),
        f"**switched**, {parts} part{'s' * (parts > 1)}": switched.synthesize(N_FRAMES, seed=0),
    }


def section():
    rows, met, worst = [], 0, (np.inf, {})
    for name, (file, *_) in CLIPS.items():
        path = fetch(f"video/{file}")
        video = dt.read_video(path, size=fitting_size(dt.video_info(path).size, PIXELS))
        made = syntheses(video)
        for method, frames in made.items():
            ratios = likeness(frames, video)
            nearest, distances = nearest_frames(frames, video)
            jumps = int(np.sum(np.abs(np.diff(nearest) - 1) > 5))
            rows.append([name, method, *map(float, ratios), float(np.median(distances)), jumps])
        # The switched texture came last.
        met += (
            (np.abs(ratios[:3] - 1) <= [0.15, 0.15, 0.25]).all()
            and ratios[3] <= 1.25
            and jumps >= 20
        )
        if ratios[1] < worst[0]:
            labels = ["source", "eq. 2", "linear", "switched"]
            worst = ratios[1], {k: v[40:100:12].copy() for k, v in zip(labels, made.values())}
    description = "The clip on which the switched texture keeps least variance, by each method"
    return (
        TEXT.format(met=met, count=len(CLIPS))
        + table(HEADER, rows)
        + "\n"
        + picture(filmstrip(worst[1]), "synthesis", description)
    )
