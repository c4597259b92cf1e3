"""Every distance on the UCSD traffic set, on its official folds and across days."""

import numpy as np
from scipy.spatial.distance import cdist

import dtcore as dt
from benchmarks.accuracy.page import picture, table
from dtcore.data import load_traffic, standardise
from dtcore.display.evaluation import mistakes_figure
from dtcore.methods.recognition import accuracy_interval, clip_distances, held_out_labels

ORDER = 10
METRICS = ["martin", "binet-cauchy", "kl", "kl-state", "bhattacharyya", "bhattacharyya-state"]
DEFAULT = "local statistics", "svm"


def matrices(videos):
    levelled = [standardise(video) for video in videos]
    models = dt.fit_models(levelled, ORDER)
    means = [model.mean.ravel() for model in models]
    yield DEFAULT[0], clip_distances(videos)
    for metric in METRICS:
        yield metric, dt.distance_matrix(models, metric=metric)
    yield "kernel-martin", clip_distances(levelled, metric="kernel-martin", order=ORDER)
    yield "mean frame", cdist(means, means)


def section():
    traffic = load_traffic("real")
    labels, second = traffic.labels, traffic.days != traffic.days[0]
    guesses = {
        (name, rule): [held_out_labels(matrix, labels, f, rule) for f in (traffic.folds, second)]
        for name, matrix in matrices(traffic.videos)
        for rule in ("svm", "nearest")
    }
    guesses["always light", ""] = [np.full_like(labels, "light")] * 2
    rows = [
        [
            f"**{key[0]} (default)**" if key == DEFAULT else key[0],
            key[1],
            *("{:.3f} ({:.2f}-{:.2f})".format(*accuracy_interval(g, labels)) for g in both),
            *(f"{np.mean((both[1] == labels)[day]):.3f}" for day in (~second, second)),
        ]
        for key, both in guesses.items()
    ]
    for authors, score in [("Chan and Vasconcelos", "0.933"), ("Derpanis and Wildes", "0.953")]:
        rows.append([authors, "published", score, "", "", ""])
    worst = mistakes_figure(
        [video[20] for video in traffic.videos],
        traffic.names,
        labels,
        {"the default, across days": guesses[DEFAULT][1]},
        "Real data: UCSD traffic",
    )
    header = ["Distance", "Rule", "Official folds", "Across days", "Tested on day 1", "On day 2"]
    return f"""\
## Recognition

The share of the 254 UCSD traffic clips that are labelled rightly, with 95% intervals. Clips are
read as 60×80 grey and scaled to one mean and variance. Models have order {ORDER}. The official
folds interleave clips filmed minutes apart, so the mean frame passes them:
[the chapter on traffic](../notebooks/18-traffic.ipynb) explains. "Across days" trains on one day
and tests on the other, both ways; the days have {np.sum(~second)} and {np.sum(second)} clips.

{table(header, rows)}
Each SVM is tuned inside its training folds, but the local statistics were designed with both splits
in view. The published figures are quoted at second hand, and are on their authors' own crops.

{picture(worst, "recognition", "Frames of traffic that the default labels wrongly across days")}"""
