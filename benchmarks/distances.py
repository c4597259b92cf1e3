"""Matrices of distances between texture models, beside a loop over the pairs."""

from functools import cache, partial
from itertools import combinations

import numpy as np
from scipy.spatial.distance import squareform

import dtcore as dt
from benchmarks.harness import Job
from dtcore.data.simulators import simulate
from tests.oracles.distances import binet_cauchy_matrix, kernel_martin, martin_matrix


@cache
def models(count, kernel=False):
    """Models of order 20, from 48 x 48 x 60 patches of four simulated scenes."""
    scenes = [simulate(name, 60, (96, 96), gray=True) for name in ("ocean", "river", "smoke")]
    scenes.append(simulate("foliage", 60, (96, 96), gray=True))
    corners = np.random.default_rng(0).permutation(49 * 49)[:count]
    patches = [
        scenes[k % 4][:, corner // 49 :, corner % 49 :][:, :48, :48]
        for k, corner in enumerate(corners)
    ]
    return dt.fit_models(patches, 20, kernel=kernel)


def both_matrices(corpus):
    return [dt.distance_matrix(corpus, metric=metric) for metric in ("martin", "binet-cauchy")]


def by_scipy(corpus):
    return [martin_matrix(corpus), binet_cauchy_matrix(corpus)]


def pair_by_pair(function, corpus):
    return squareform([function(a, b) for a, b in combinations(corpus, 2)])


def both_ways(a, b, **options):
    return (dt.kl_divergence(a, b, **options) + dt.kl_divergence(b, a, **options)) / 2


LOOPS = {
    "kl": both_ways,
    "kl-state": partial(both_ways, space="state"),
    "bhattacharyya": dt.bhattacharyya_distance,
    "bhattacharyya-state": partial(dt.bhattacharyya_distance, space="state"),
    "kernel-martin": kernel_martin,
}

JOBS = [
    Job(
        name="Martin and Binet-Cauchy matrices, n = 20",
        inputs={"144 clips of 48×48": partial(models, 144), "288 clips": partial(models, 288)},
        ours=both_matrices,
        peers={"a SciPy solve per pair": by_scipy},
        agree=lambda corpus, ours, theirs: np.allclose(ours, theirs, rtol=1e-6),
        at_least=15,
        aim=25,
    ),
    *(
        Job(
            name=f"Matrix of {metric} distances, n = 20",
            inputs={"64 clips of 48×48": partial(models, 64, kernel=metric == "kernel-martin")},
            ours=partial(dt.distance_matrix, metric=metric),
            peers={"a loop over pairs": partial(pair_by_pair, function)},
            agree=lambda corpus, ours, theirs: np.allclose(ours, theirs, rtol=1e-4),
            at_least=10,
        )
        for metric, function in LOOPS.items()
    ),
]
