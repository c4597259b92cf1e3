import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import dlsim

from dtcore import StateSpace, load_model


def test_poles_and_zeros_of_a_scalar_model():
    model = StateSpace(A=0.9, K=[0.6], C=[[1]])
    assert (model.order, model.poles[0], model.zeros[0]) == pytest.approx((1, 0.9, 0.3))


def test_a_model_does_not_change_with_its_arguments():
    A = np.eye(2) / 2
    model = StateSpace(A=A, K=[1, 0], C=[1, 2])
    A[0, 0] = 9
    assert model.A[0, 0] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        model.A[0, 0] = 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": np.ones((2, 3))}, "A must have shape"),
        ({"K": np.ones((3, 2))}, "K must have shape"),
        ({"x0": [1, np.nan]}, "NaN"),
        ({"R": -np.eye(3)}, "covariance"),
    ],
)
def test_inconsistent_parts_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        StateSpace(**{"A": np.eye(2), "K": np.ones((2, 3)), "C": np.ones((3, 2))} | change)


PLANT = StateSpace([[0.5, 0.3], [-0.3, 0.7]], [0.2, 0.1], [1, 2], R=4, mean=3, B=[1, -1], D=0.5)


def test_simulation_equals_scipys():
    u = np.random.default_rng(0).standard_normal(200)
    expected = dlsim(PLANT.to_dlti(), np.c_[u, 0 * u])[1] + 3
    assert_allclose(PLANT.simulate(200, inputs=u, noise=False), expected)


def test_simulated_noise_has_the_variance_of_the_closed_form():
    y = StateSpace(0.8, 0.5, 1, R=4).simulate(100_000, seed=0)
    assert y.var() == pytest.approx(4 * (1 + 0.25 / (1 - 0.64)), rel=0.02)


def test_simulation_refusals():
    with pytest.raises(ValueError, match="has 1 inputs, and inputs= gave 0"):
        PLANT.simulate(5)
    with pytest.raises(ValueError, match="blew up"):
        StateSpace(2, 1, 1).simulate(5000)


@pytest.mark.parametrize("name", ["m.npz", "m.mat"])
@pytest.mark.parametrize("model", [PLANT, StateSpace(0.5, 0.1, 1)])
def test_a_saved_model_comes_back_whole(tmp_path, name, model):
    model.save(tmp_path / name)
    for field, value in vars(load_model(tmp_path / name)).items():
        assert_array_equal(value, getattr(model, field), strict=True)
