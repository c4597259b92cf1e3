"""The accuracy table of the manual's page on events, from random splices of real clips.

Run ``python -m benchmarks.events_accuracy [splices in each row] [seed]``.
"""

import sys
from functools import cache

import numpy as np
from sklearn.metrics import adjusted_rand_score

import dtcore as dt
from dtcore.data.composites import standardise
from dtcore.data.datasets.clips import packaged_video
from dtcore.data.datasets.registry import fetch
from dtcore.data.datasets.splices import Shot, bikes, splice
from dtcore.methods.frames import shrink, to_gray

CLIPS = [f"{n}.avi" for n in ("sea", "boiling", "flag", "grass", "lights", "fountain", "fire")]
CLIPS += ["flame.mp4", "boat.mp4"]
FILMS = ["carphone_pristine.mp4", "bigbuckbunny.mp4"]
SHORTEST, LONGEST = 20, 90  # frames in a shot, before it is cut to fit a short clip
VIEWS = {
    "colour": lambda video: shrink(video, 2),
    "grey": to_gray,
    "one mean and variance": lambda video: standardise(to_gray(shrink(video, 2))),
    "64×64 crop": lambda video: to_gray(video[:, 40:104, 56:120]),
}
# Each shot is a scene and a speed. Then come the choices for scene "a", and the frames skipped
# before a scene goes on.
ROWS = {
    "Different scenes": (["a1 b1 c1", "a1 b1 c1 d1"], CLIPS + FILMS, 0),
    "Recurring shots": (["a1 b1 a1 c1", "a1 b1 c1 a1 b1", "a1 b1 c1 b1 a1 c1"], CLIPS + FILMS, 20),
    "One uncut shot": (["a1"], CLIPS + FILMS, 0),
    "A texture at double speed": (["a1 a2 a1", "a1 a2 a1", "a2 a1 a2", "a1 a2", "a2 a1"], CLIPS, 0),
    "A texture at triple speed": (["a1 a3 a1", "a1 a3", "a3 a1"], CLIPS, 0),
    "The same, with a jump at each change": (["a1 a2 a1", "a1 a3 a1"], CLIPS, 20),
    "A texture at three speeds": (["a1 a2 a4", "a2 a1 a4", "a4 a2 a1", "a1 a4 a2"], CLIPS, 0),
    "Cuts, recurrence and speed together": (["a1 b1 a2 c1 a1", "a1 b1 a3 b1 a1"], CLIPS, 0),
}


@cache
def footage(name, view):
    path = packaged_video(name) if name in FILMS else fetch(f"video/{name}")
    return VIEWS[view](dt.read_video(path, size=(144, 176), stop=300)).astype(np.float16)


def random_shots(pattern, clips, skip, rng):
    """Shots that follow ``pattern``. Each scene goes on from where its last shot stopped."""
    names = np.array([list(clips)["abcd".index(word[0])] for word in pattern.split()])
    speeds = np.array([int(word[1]) for word in pattern.split()])
    lengths = np.exp(rng.uniform(np.log(SHORTEST), np.log(LONGEST), len(names)))
    spans = lengths * (speeds if len(names) > 1 else 4) + skip
    shots = [None] * len(names)
    for name in dict.fromkeys(names.tolist()):
        own = np.flatnonzero(names == name)
        scale = min(1, len(clips[name]) / spans[own].sum())
        start = rng.uniform(0, max(0, len(clips[name]) - scale * spans[own].sum()))
        for i in own:
            length = int(scale * (spans[i] - skip) / speeds[i])
            shots[i] = Shot(name, int(start), length, int(speeds[i]))
            start += length * speeds[i] + int(scale * skip)
    return shots


def splices(row, count, seed):
    """``count`` pairs of a splice and its shots, for one of the ``ROWS``."""
    patterns, choices, skip = ROWS[row]
    for i in range(count):
        rng = np.random.default_rng([seed, list(ROWS).index(row), i])
        first, view = choices[i % len(choices)], rng.choice(list(VIEWS))
        others = rng.choice([name for name in CLIPS + FILMS if name != first], 3, replace=False)
        clips = {name: footage(name, view) for name in [first, *others.tolist()]}
        for _ in range(100):
            shots = random_shots(rng.choice(patterns), clips, skip, rng)
            if min(shot.length for shot in shots) >= 15:
                break
        yield splice(clips, shots), shots


def scores(film):
    """With the number of events estimated, with it given, and for that many equal parts."""
    count = len(film.names)
    answers = [dt.segment_events(film.video, n).labels for n in (None, count)]
    answers.append(np.arange(len(film.video)) * count // len(film.video))
    return [adjusted_rand_score(film.labels, labels) for labels in answers]


def main(count=99, seed=1):
    print("| Splices | Number estimated | Number given | Equal parts |\n|---|---|---|---|")
    means = []
    for row in [*ROWS, "`bikes.mp4`", "Mean of the rows"]:
        if row.startswith("Mean"):
            means.append(np.mean(means, axis=0))
        else:
            films = (film for film, _ in splices(row, count, seed)) if row in ROWS else [bikes()]
            means.append(np.mean([scores(film) for film in films], axis=0))
        print(f"| {row} | {' | '.join(f'{mean:.2f}' for mean in means[-1])} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
