from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dtcore import StateSpace, cluster_models, distance_matrix, fit_texture, kl_divergence, n4sid
from tests.oracles.distances import in_basis, random_model, scalar_model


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


@pytest.mark.parametrize("kind", ["texture", "track"])
def test_the_mean_of_one_model_in_several_bases_is_that_model(kind):
    rng = np.random.default_rng(0)
    if kind == "track":
        model = random_model(0, radius=0.6)
        model = replace(model, K=0.2 * model.K)
        copy = in_basis(model, rng.standard_normal((3, 3)))
    else:
        model = fit_texture(rng.standard_normal((30, 4, 4)).cumsum(axis=0), 3)
        T = np.linalg.qr(rng.standard_normal((3, 3)))[0]
        copy = replace(model, A=T @ model.A @ T.T, C=model.C @ T.T, Q=T @ model.Q @ T.T)
    (mean,) = cluster_models(np.zeros((2, 2)), 1, [model, copy]).means
    assert type(mean) is type(model) and kl_divergence(model, mean) < 1e-5


def test_a_mean_is_nearer_the_truth_than_most_members():
    truth = StateSpace(0.8, 0.8, 1)
    models = [n4sid(truth.simulate(150, seed=seed), 1) for seed in range(12)]
    (mean,) = cluster_models(distance_matrix(models), 1, models).means
    assert kl_divergence(truth, mean) < np.median([kl_divergence(truth, m) for m in models])
