"""Matrices of distances between texture models, beside a SciPy solve for each pair."""

from functools import cache, partial

import numpy as np

import dtcore as dt
from benchmarks.harness import Job
from dtcore.data.simulators import simulate
from tests.oracles.distances import binet_cauchy_matrix, martin_matrix


@cache
def models(count):
    """Models of order 20, from 48 x 48 x 60 patches of four simulated scenes."""
    scenes = [simulate(name, 60, (96, 96), gray=True) for name in ("ocean", "river", "smoke")]
    scenes.append(simulate("foliage", 60, (96, 96), gray=True))
    corners = np.random.default_rng(0).permutation(49 * 49)[:count]
    patches = [
        scenes[k % 4][:, corner // 49 :, corner % 49 :][:, :48, :48]
        for k, corner in enumerate(corners)
    ]
    return dt.fit_models(patches, 20)


def both_matrices(corpus):
    return [dt.distance_matrix(corpus, metric=metric) for metric in ("martin", "binet-cauchy")]


def by_scipy(corpus):
    return [martin_matrix(corpus), binet_cauchy_matrix(corpus)]


JOBS = [
    Job(
        name="Martin and Binet-Cauchy matrices, n = 20",
        inputs={"144 clips of 48×48": partial(models, 144), "456 clips": partial(models, 456)},
        ours=both_matrices,
        peers={"a SciPy solve per pair": by_scipy},
        agree=lambda corpus, ours, theirs: np.allclose(ours, theirs, rtol=1e-6),
        at_least=15,
        aim=25,
    )
]
