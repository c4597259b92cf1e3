from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dtcore import cluster_models, distance_matrix
from tests.oracles.distances import scalar_model


def test_groups_models_by_their_poles():
    models = [scalar_model([pole + step]) for pole in (-0.8, 0, 0.8) for step in (-0.03, 0, 0.03)]
    clusters = cluster_models(distance_matrix(models), 3)
    assert clusters.labels.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert clusters.medoids.tolist() == [1, 4, 7]


@pytest.mark.parametrize("seed", range(10))
def test_no_single_swap_is_better(seed):
    points = np.random.default_rng(seed).random((14, 2))
    distances, k = cdist(points, points), 1 + seed % 4
    clusters = cluster_models(distances, k)
    assert clusters.cost == pytest.approx(
        distances[clusters.medoids[clusters.labels], np.arange(14)].sum()
    )
    for medoids in combinations(range(14), k):
        if len(set(medoids) - set(clusters.medoids)) == 1:
            assert distances[list(medoids)].min(axis=0).sum() >= clusters.cost - 1e-9


def test_identical_models_leave_no_group_empty():
    assert set(cluster_models(np.zeros((4, 4)), 3).labels) == {0, 1, 2}


@pytest.mark.parametrize(
    ("distances", "k", "message"),
    [
        (np.ones((2, 3)), 1, "square"),
        ([[0, 1], [2, 0]], 1, "symmetric"),
        (np.eye(2), 1, "diagonal"),
        ([[0, np.nan], [np.nan, 0]], 1, "NaN"),
        (1 - np.eye(2), 3, "only 2"),
    ],
)
def test_refusals_name_the_cause(distances, k, message):
    with pytest.raises(ValueError, match=message):
        cluster_models(distances, k)
