"""Fixed regions on natural clips and on composites, and mixtures on patches."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import dtcore as dt
from benchmarks.accuracy.page import picture, table
from dtcore.data import (
    blob_mask,
    canoe_clip,
    compose,
    double_speed,
    load_clip,
    outlined_clip,
    region_layout,
    rotated,
    scattered_patches,
    standardise,
)
from dtcore.display import contour_grid
from dtcore.methods import matched_iou
from dtcore.methods.spatial import ising_regions, starting_circles
from tests.oracles.regions import chan_vese_on_ar_map

NATURAL = ["canal", "fire", "flag", "fountain", "lights", "flame", "boiling"]
TEXTURES = ["sea", "boiling", "fountain", "grass", "flame", "flag", "lights", "fire"]
SHAPES = [(64, 35), (96, 60), (144, 50)]
METHODS = {
    "Circle": lambda video: starting_circles(video.shape[1:]),
    "Motion, k-means": lambda video: by_motion(video),
    "Chan-Vese": chan_vese_on_ar_map,
    "`gpca`": lambda video: dt.segment_regions(video, method="gpca").labels,
    "`ar`": lambda video: dt.segment_regions(video, method="ar").labels,
    "Ising": lambda video: ising_regions(video).labels,
    "`signature`": lambda video: dt.segment_regions(video, method="signature").labels,
    "Default": lambda video: dt.segment_regions(video).labels,
}


def by_motion(video):
    motion = np.log(gaussian_filter(np.diff(1.0 * video, axis=0).var(axis=0), 2) + 1)
    labels = KMeans(2, n_init=1, random_state=0).fit_predict(motion.reshape(-1, 1))
    return labels.reshape(motion.shape)


def natural_scenes():
    for name in NATURAL:
        size, n_frames = ((300, 400), 200) if name == "canal" else ((180, 240), 120)
        clip, truth = outlined_clip(name, "real", size=size, n_frames=n_frames)
        yield name, clip.video, truth
    lake = canoe_clip("real", gray=True)[0].video[:120]
    rows, columns = np.indices(lake.shape[1:])
    yield "lake", lake, rows > 0.38 * len(rows) + 0.025 * columns


@cache
def footage(name, side):
    return load_clip(name, "real", size=(side, side), n_frames=120, gray=True).video


def composites(index):
    """One composite of each kind, with its truth."""
    side, n_frames = SHAPES[index % len(SHAPES)]
    rng, size = np.random.default_rng(index), (side, side)
    names = [TEXTURES[index % len(TEXTURES)]]
    names += list(rng.permutation([name for name in TEXTURES if name not in names]))
    clips = [footage(name, side)[:n_frames] for name in names[:4]]
    blob = blob_mask(size, centre=rng.uniform(0.35, 0.65, 2), seed=index)
    yield "Two textures", compose(clips[:2], blob), blob
    for count, word in (3, "Three"), (4, "Four"):
        layout = region_layout(size, count, seed=index)
        yield f"{word} textures", compose(clips[:count], layout), layout
    yield "One, and itself rotated", compose([clips[0], rotated(clips[0])], blob), blob
    faster = double_speed(footage(names[0], side))
    yield "One, and itself at double speed", compose([clips[0], faster], blob), blob
    alpha = gaussian_filter(1.0 * blob, 1.5)
    blend = (1 - alpha) * standardise(clips[0]) + alpha * standardise(clips[1])
    yield "Two, blended over a few pixels", blend, blob


def natural_part():
    rows, results = [], []
    for name, video, truth in natural_scenes():
        answers = [method(video) for method in METHODS.values()]
        rows.append([name, *(matched_iou(labels, truth) for labels in answers)])
        results.append({"frame": video[60], "labels": answers[-1], "truth": truth})
    worst = np.argmin([row[-1] for row in rows])
    figure = contour_grid({f"{rows[worst][0]} (real)": [results[worst]]})
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    description = "The default's worst clip: its contour in orange, the outline in white"
    return table(["Clip", *METHODS], rows) + "\n" + picture(figure, "regions", description)


def composite_part():
    scores = {}
    for index in range(24):
        for kind, video, truth in composites(index):
            count = int(truth.max()) + 1
            answers = starting_circles(truth.shape, count), dt.segment_regions(video, count).labels
            counted = dt.segment_regions(video, None).labels.max() + 1 == count
            scores.setdefault(kind, []).append([*(matched_iou(a, truth) for a in answers), counted])
    scores["All"] = np.vstack(list(scores.values()))
    rows = []
    for kind, results in scores.items():
        circles, default, counted = np.transpose(results)
        rows.append([kind, circles.mean(), default.mean(), np.sum(default < 0.8), counted.mean()])
    return table(["Composite", "Circles", "Default", "Under 0.8", "Number right"], rows)


def mixture_part():
    videos = [load_clip(n, "real", size=(288, 352), gray=True).video for n in TEXTURES[:6]]
    truth, rows = np.arange(72) // 12, []
    for seed in range(100, 105):
        patches = [patch for video in videos for patch in scattered_patches(video, 12, seed=seed)]
        motion = [[np.log(np.diff(patch, axis=0).var())] for patch in patches]
        answers = [
            KMeans(6, n_init=5, random_state=0).fit_predict(motion),
            dt.fit_mixture(patches, 6, order=10).labels,
            dt.fit_mixture(patches, 6, n_iter=0).labels,
            dt.fit_mixture(patches, 6).labels,
        ]
        rows.append([seed - 99, *(adjusted_rand_score(truth, labels) for labels in answers)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    return table(["Draw", "Motion, k-means", "`order=10`", "`n_iter=0`", "Default"], rows)


def section():
    return f"""\
## Fixed regions and mixtures

Matched IoU of two regions. The canal's mask is published, and the others are model-labelled. The
default's constants were set on the scores of all but the lake. Chan-Vese is scikit-image's, on a
map of AR(1) coefficients. We know of no published score for these clips alone.

{natural_part()}
In `boiling` the outline is the pot's mouth, and the default adds the steam above it.

Mean IoU on 24 composites of each kind, from eight real clips, at 64×64×35 to 144×144×50. The last
column is the share in which `n_regions=None` finds the number pasted; many clips have regions of
their own. The mean falls short of 0.9. In many failures the default outlines what moves within a
pasted clip, such as the lamps or the flames, as it does on that clip alone. In others the pasted
boundary is worth more, but merging never proposes it.

{composite_part()}
Adjusted Rand index of `fit_mixture` on 72 patches of 32×32×35, from random places that move in
six clips, each scaled to one mean and variance. Draws vary widely: the start scores 0.83 on one set
of 20 others, and 0.89 on a set of 30.

{mixture_part()}"""
