from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import subspace_angles as angles_between_columns

from dtcore import (
    DynamicsClassifier,
    StateSpace,
    distance_matrix,
    fit_texture,
    martin_distance,
    subspace_angles,
)
from dtcore.methods.recognition import martin
from tests.oracles.distances import in_basis, martin_by_lyapunov, random_model, scalar_model


def texture(seed, shape=(30, 8, 10), order=4):
    return fit_texture(np.random.default_rng(seed).random(shape).cumsum(axis=0), order)


def stacked(A, C, horizon):
    return np.vstack([C @ np.linalg.matrix_power(A, t) for t in range(horizon)])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("zeros", [True, False])
def test_equals_the_printed_procedure(seed, zeros):
    a, b = random_model(seed), random_model(seed + 100, order=2 if zeros else 3)
    expected = martin_by_lyapunov(a, b, zeros)
    assert martin_distance(a, b, zeros=zeros) == pytest.approx(expected, rel=1e-8)
    angles = subspace_angles(a, b, zeros=zeros)
    assert len(angles) == (5 if zeros else 3)
    assert np.all(np.diff(angles) >= 0)
    assert -np.log(np.cos(angles) ** 2).sum() == pytest.approx(expected**2, rel=1e-8)


@pytest.mark.parametrize("horizon", [1, 2, 5, 12])
def test_a_finite_horizon_stacks_that_many_blocks(horizon):
    a, b = texture(0), texture(1)
    expected = angles_between_columns(stacked(a.A, a.C, horizon), stacked(b.A, b.C, horizon))
    np.testing.assert_allclose(subspace_angles(a, b, horizon=horizon), expected[::-1], atol=1e-7)


@pytest.mark.parametrize("n_outputs", [1, 4])
def test_a_finite_horizon_with_inverse_systems(n_outputs):
    a, b = random_model(0, 2, n_outputs), random_model(1, 2, n_outputs)
    spaces = [
        np.hstack([stacked(p.A, p.C, 9), stacked(q.A - q.K @ q.C, q.C, 9)])
        for p, q in [(a, b), (b, a)]
    ]
    expected = angles_between_columns(*spaces)[::-1]
    np.testing.assert_allclose(subspace_angles(a, b, horizon=9), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("zeros", [True, False])
def test_symmetric_zero_on_the_diagonal_and_free_of_the_basis(seed, zeros):
    a, b = (random_model(seed + k, 4, 1 + seed % 3) for k in (0, 50))
    twin = in_basis(a, np.random.default_rng(seed).standard_normal((4, 4)))
    distance = martin_distance(a, b, zeros=zeros)
    assert distance > 0.1
    assert martin_distance(b, a, zeros=zeros) == pytest.approx(distance, rel=1e-7)
    assert martin_distance(twin, b, zeros=zeros) == pytest.approx(distance, rel=1e-7)
    assert martin_distance(a, a, zeros=zeros) == 0
    assert martin_distance(a, twin, zeros=zeros) < 1e-7


def test_states_in_very_different_units():
    a, b = random_model(0), random_model(1)
    twin = in_basis(a, np.diag([1e-6, 1, 1e6]))
    assert martin_distance(twin, b) == pytest.approx(martin_distance(a, b), rel=1e-8)


def test_a_pole_at_the_others_zero_with_two_outputs():
    a = StateSpace(A=np.diag([0.5, 0.9]), K=np.diag([0.3, 0.6]), C=np.eye(2))
    b = StateSpace(A=np.diag([0.7, 0.5]), K=np.diag([0.2, 0.9]), C=np.eye(2))
    first = martin_distance(scalar_model([0.5], [0.2]), scalar_model([0.7], [0.5]))
    assert martin_distance(a, b) ** 2 == pytest.approx(first**2 + 0.6933507984, abs=1e-6)


def test_motion_in_separate_pixels_is_far_but_finite():
    videos = np.zeros((2, 30, 4, 8))
    videos[0, ..., :4], videos[1, ..., 4:] = np.random.default_rng(0).random((2, 30, 4, 4))
    assert 10 < martin_distance(*(fit_texture(video, 3) for video in videos)) < np.inf


def test_an_unstable_model_needs_a_finite_horizon():
    model = texture(0)
    unstable = replace(model, A=2 * model.A)
    with pytest.raises(ValueError, match="unstable"):
        martin_distance(model, unstable)
    assert 0 < martin_distance(model, unstable, horizon=5) < np.inf
    with pytest.raises(ValueError, match="overflow"):
        martin_distance(model, unstable, horizon=5000)


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (texture(0), texture(1, (30, 10, 8)), {}, "frame sizes"),
        (texture(0), texture(1, order=5), {}, "unequal orders"),
        (texture(0), texture(1), {"horizon": 0}, "horizon"),
        (texture(0), np.zeros((30, 8, 10)), {}, "compares models"),
        (texture(0), SimpleNamespace(A=np.full((4, 4), np.nan), C=texture(1).C), {}, "NaN"),
        (scalar_model([0.5], [1.5]), scalar_model([0.5]), {}, "minimum phase"),
    ],
)
def test_refusals_name_the_cause(a, b, options, message):
    with pytest.raises(ValueError, match=message):
        martin_distance(a, b, **options)


@pytest.mark.parametrize("horizon", [None, 6])
def test_an_unobservable_model_is_not_at_distance_zero_from_another(horizon):
    hidden, other = (StateSpace(np.diag([0.5, pole]), [0, 0], [1, 1]) for pole in (0.5, -0.8))
    with pytest.raises(ValueError, match="not observable.*only 1 of its 2"):
        martin_distance(hidden, other, zeros=False, horizon=horizon)
    with pytest.raises(ValueError, match="not observable"):
        distance_matrix([hidden, other], zeros=False, horizon=horizon)


def test_two_unobservable_models_are_reduced():
    a, b = (StateSpace(pole * np.eye(2), [0, 0], [1, 1]) for pole in (0.5, 0.9))
    assert martin_distance(a, b, zeros=False) ** 2 == pytest.approx(0.752739277762)


def test_models_of_any_class_are_compared():
    a, b = texture(0), texture(1)
    expected = martin_by_lyapunov(a, b)
    for other in (SimpleNamespace(A=b.A.tolist(), C=b.C), StateSpace(b.A, 0 * b.C.T, b.C)):
        assert martin_distance(a, other) == pytest.approx(expected)
        assert distance_matrix([a, other])[0, 1] == pytest.approx(expected)


def test_one_edit_changes_the_distance_everywhere(monkeypatch):
    videos = list(np.random.default_rng(0).random((2, 30, 8, 10)).cumsum(axis=1))
    models = [fit_texture(video, 4) for video in videos]
    monkeypatch.setattr(martin, "martin_from_cosines", lambda cosines: np.arccos(cosines).sum(-1))
    expected = pytest.approx(subspace_angles(*models).sum())
    assert martin_distance(*models) == expected
    assert distance_matrix(models)[0, 1] == expected
    assert DynamicsClassifier("martin", 4).fit(videos, [0, 1]).distances(videos)[0, 1] == expected
