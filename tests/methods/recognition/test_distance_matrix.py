from dataclasses import replace

import joblib
import numpy as np
import pytest
from scipy.signal import lfilter

from dtcore import (
    DynamicsClassifier,
    StateSpace,
    binet_cauchy_distance,
    cepstral_distance,
    distance_matrix,
    fit_texture,
    martin_distance,
)
from dtcore.methods.recognition import binet_cauchy_block, martin
from dtcore.methods.recognition import distance_matrix as module
from tests.oracles.distances import (
    binet_cauchy_matrix,
    in_basis,
    martin_by_lyapunov,
    martin_matrix,
    random_model,
    scalar_model,
)

PAIRWISE = {
    "martin": martin_distance,
    "binet-cauchy": binet_cauchy_distance,
    "cepstral": cepstral_distance,
}


def textures(count, shape=(24, 8, 9), order=5):
    videos = np.random.default_rng(0).standard_normal((count, *shape)).cumsum(axis=1) + 100
    return [fit_texture(video, order) for video in videos]


def assert_equals_pairwise(models, metric, **options):
    expected = [[PAIRWISE[metric](a, b, **options) for b in models] for a in models]
    found = distance_matrix(models, metric=metric, **options)
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-7)
    assert np.array_equal(found, found.T)
    assert not found.diagonal().any()
    part = distance_matrix(models[:2], models, metric=metric, **options)
    np.testing.assert_allclose(part, found[:2], rtol=1e-7, atol=1e-7)


@pytest.fixture
def no_slow_pairs(monkeypatch):
    monkeypatch.delattr(martin, "orthonormal_overlap")
    monkeypatch.delattr(binet_cauchy_block, "binet_cauchy_distance")


@pytest.mark.parametrize("states_per_block", [20, 3200])
def test_equals_a_scipy_solve_for_each_pair(monkeypatch, no_slow_pairs, states_per_block):
    monkeypatch.setattr(module, "STATES_PER_BLOCK", states_per_block)
    models = textures(8, (24, 36, 36))
    np.testing.assert_allclose(distance_matrix(models), martin_matrix(models), rtol=1e-8)
    for discount in (0.9, 0.999):
        found = distance_matrix(models, metric="binet-cauchy", discount=discount)
        np.testing.assert_allclose(found, binet_cauchy_matrix(models, discount), rtol=1e-8)


def test_inverse_systems_of_unequal_orders(no_slow_pairs):
    models = [random_model(seed, 1 + seed % 4, 6) for seed in range(8)]
    np.testing.assert_allclose(distance_matrix(models), martin_matrix(models, True), rtol=1e-8)


@pytest.mark.parametrize("metric", ["martin", "binet-cauchy"])
@pytest.mark.parametrize("horizon", [None, 1, 7])
def test_twins_and_horizons(metric, horizon):
    models = textures(3)
    assert_equals_pairwise([*models, models[0]], metric, horizon=horizon)
    tracks = [random_model(seed, 2 + seed) for seed in range(3)]
    assert_equals_pairwise([*tracks, in_basis(tracks[0], np.tri(2))], metric, horizon=horizon)


@pytest.mark.parametrize("metric", PAIRWISE)
def test_models_that_cannot_be_diagonalised(metric):
    roots = [([0.8] * 3, []), ([0.995] * 2, [0.8]), ([0.5], []), ([], [0.5, 0.5]), ([0.3], [0.9])]
    systems = [scalar_model(*pair) for pair in roots]
    models = [StateSpace(m.A, m.K, m.C, x0=np.ones(m.order)) for m in systems]
    assert_equals_pairwise(models, metric)
    if metric == "binet-cauchy":
        assert_equals_pairwise(models, metric, discount=1)


def test_textures_that_are_defective_or_on_the_unit_circle():
    models = textures(4)
    models[0] = replace(models[0], A=0.7 * np.eye(5) + np.eye(5, k=1))
    np.testing.assert_allclose(distance_matrix(models), martin_matrix(models), rtol=1e-7)
    models[1] = replace(models[1], A=np.roll(np.eye(5), 1, axis=0))
    assert_equals_pairwise(models, "martin", horizon=6)
    assert_equals_pairwise(models, "binet-cauchy", mean=False)


def test_models_with_no_output_at_all():
    models = [scalar_model([0.5]), scalar_model([0.9])]
    assert not distance_matrix(models, metric="binet-cauchy").any()


def test_refusals_name_the_cause():
    models = textures(2)
    unstable = replace(models[0], A=2 * models[0].A)
    for arguments, options, message in [
        ([[]], {}, "empty"),
        ([models[0]], {}, "list of models"),
        ([models], {"metric": "cosine"}, "metric must be"),
        ([models, textures(1, order=4)], {}, "unequal orders"),
        ([models, textures(1, (24, 9, 8))], {}, "frame sizes"),
        ([[unstable, *models]], {}, "unstable"),
        ([models, [unstable]], {"metric": "binet-cauchy"}, "unstable"),
        ([models * 10_000], {}, "limit"),
    ]:
        with pytest.raises(ValueError, match=message):
            distance_matrix(*arguments, **options)


@pytest.mark.slow
def test_five_thousand_models():
    models = [random_model(seed, 2, 8) for seed in range(5000)]
    distances = distance_matrix(models, zeros=False)
    for i, j in np.random.default_rng(0).integers(5000, size=(50, 2)):
        assert distances[i, j] == pytest.approx(martin_by_lyapunov(models[i], models[j]), abs=1e-6)


@pytest.mark.slow
def test_the_same_calls_spread_over_a_dask_cluster(monkeypatch):
    distributed = pytest.importorskip("distributed")
    from dtcore import fit_models

    monkeypatch.setattr(module, "STATES_PER_BLOCK", 30)
    videos = list(np.random.default_rng(0).standard_normal((12, 24, 8, 9)).cumsum(axis=1))
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        with distributed.get_task_stream(client) as fitting:
            models = fit_models(videos, order=5)
        with distributed.get_task_stream(client) as comparing:
            martin = distance_matrix(models)
            binet_cauchy = distance_matrix(models, metric="binet-cauchy")
    assert fitting.data
    assert len(comparing.data) > 2
    local = [fit_texture(video, 5) for video in videos]
    np.testing.assert_allclose(martin, martin_matrix(local), rtol=1e-7)
    np.testing.assert_allclose(binet_cauchy, binet_cauchy_matrix(local), rtol=1e-7)


def test_the_metric_may_be_a_function():
    distances = distance_matrix([1, 4, 9], metric=lambda a, b: abs(a - b))
    assert distances.tolist() == [[0, 3, 8], [3, 0, 5], [8, 5, 0]]
    assert distance_matrix([1, 4], [9], metric=lambda a, b: b - a).tolist() == [[8], [5]]
    with pytest.raises(ValueError, match="finite number.*got nan"):
        distance_matrix([1, 4], metric=lambda a, b: np.nan)
    with pytest.raises(ValueError, match="not negative, got -3"):
        distance_matrix([1, 4], metric=lambda a, b: a - b)


def test_the_classifier_passes_its_options_to_a_function():
    def gap(a, b, scale):
        return scale * abs(a.A[0, 0] - b.A[0, 0])

    noise = np.random.default_rng(0).standard_normal((4, 2000))
    tracks = [lfilter([1], [1, -pole], row) for pole, row in zip([0.9, -0.5] * 2, noise)]
    classifier = DynamicsClassifier(gap, 1, metric_params={"scale": 10}).fit(tracks[:2], ["a", "b"])
    np.testing.assert_allclose(classifier.distances(tracks[2:]), [[0, 14], [14, 0]], atol=1)
