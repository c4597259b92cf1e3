import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import dtcore as dt
from dtcore.data.simulators import simulate
from dtcore.methods.models import observations
from tests.oracles.kalman import by_statsmodels, innovation_form_by_statsmodels, random_problem
from tests.oracles.n4sid import random_system

CLOSE = {"rtol": 1e-7, "atol": 1e-7}


def assert_equals_statsmodels(y, A, C, Q, R, start=None):
    peer = by_statsmodels(y, A, C, Q, R, start)
    for found, states, covariances in [
        (dt.kalman_filter, peer.filtered_state, peer.filtered_state_cov),
        (dt.kalman_smoother, peer.smoothed_state, peer.smoothed_state_cov),
    ]:
        found = found(y, A, C, Q, R, start=start)
        assert_allclose(found.states, states.T, **CLOSE)
        assert_allclose(found.covariances, covariances.transpose(2, 0, 1), **CLOSE)
        assert_allclose(found.outputs, states.T @ C.T, **CLOSE)
        assert_allclose(found.log_likelihood, peer.llf_obs, **CLOSE)


@given(
    st.integers(0, 10**6),
    st.integers(1, 5),
    st.integers(1, 7),
    st.sampled_from([1, 2, 30, 400]),
    st.sampled_from([0, 0.002, 0.3, 1]),
    st.booleans(),
)
def test_equals_statsmodels(seed, n, p, length, missing, diagonal):
    y, A, C, Q, R = random_problem(seed, n, p, length, missing)
    assert_equals_statsmodels(y, A, C, Q, np.diag(np.diag(R)) if diagonal else R)


@pytest.mark.parametrize("diagonal", [True, False])
def test_gaps_singular_noise_and_slow_poles(monkeypatch, diagonal):
    monkeypatch.setattr(observations, "BLOCK_VALUES", 100)
    y, A, C, Q, R = random_problem(0, length=3000, radius=0.999, rank=1)
    y[:3], y[500:900], y[1000:2000, 2], y[-1] = np.nan, np.nan, np.nan, np.nan
    assert_equals_statsmodels(y, A, C, Q, np.diag(np.diag(R)) if diagonal else R)


def test_outputs_with_almost_no_noise():
    y, A, C, Q, R = random_problem(1, p=2)
    assert_equals_statsmodels(y, A, C, Q, 1e-6 * R)


def test_a_random_walk_needs_a_start():
    y, one = np.random.default_rng(0).standard_normal((50, 1)).cumsum(0), np.eye(1)
    with pytest.raises(ValueError, match="no long-run distribution"):
        dt.kalman_filter(y, 1, 1, 1, 1)
    assert_equals_statsmodels(y, one, one, one, one, start=([2.0], 100 * one))
    assert dt.kalman_filter(y[:, 0], 0.5, 1, 1, 1).outputs.shape == (50,)


def test_a_million_steps_stay_symmetric_and_positive():
    _, A, C, Q, R = random_problem(0, n=3, p=2, radius=0.999, rank=1)
    y = np.random.default_rng(0).standard_normal((10**6, 2))
    found = dt.kalman_smoother(y, A, C, Q, R)
    assert np.array_equal(found.covariances, found.covariances.mT)
    assert np.linalg.eigvalsh(found.covariances[np.r_[:999, -999:0]]).min() > 0
    assert_allclose(
        found.states[-99:], by_statsmodels(y[-5000:], A, C, Q, R).smoothed_state.T[-99:], **CLOSE
    )


def test_no_matrix_of_pixels_by_pixels_is_formed():
    rng = np.random.default_rng(0)
    y, C = rng.standard_normal((10, 100_000)), rng.standard_normal((100_000, 2))
    y[3, :5] = np.nan
    tracemalloc.start()
    dt.kalman_smoother(y, np.eye(2) / 2, C, np.eye(2), 1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * y.nbytes


@pytest.mark.parametrize("missing", [0, 0.2])
def test_a_state_space_equals_statsmodels(missing):
    model = replace(random_system(4, 3, 0), mean=[1, 2, 3])
    y = model.simulate(300, seed=0)
    y[np.random.default_rng(0).random(y.shape) < missing] = np.nan
    y[100 : 100 + int(20 * missing)] = np.nan
    peer, gaps = innovation_form_by_statsmodels(y, model), np.isnan(y)
    for found, states in [
        (model.filter(y), peer.filtered_state),
        (model.smooth(y), peer.smoothed_state),
    ]:
        assert_allclose(found.log_likelihood, peer.llf_obs, **CLOSE)
        assert_allclose(found.states, states[:4].T, **CLOSE)
        assert_allclose(
            found.outputs, model.mean + states[:4].T @ model.C.T + states[4:].T * gaps, **CLOSE
        )
    assert_allclose(found.covariances, peer.smoothed_state_cov[:4, :4].transpose(2, 0, 1), **CLOSE)


def test_known_inputs_only_move_the_outputs():
    plain = random_system(2, 2, 0)
    plant = replace(plain, B=[1, 2], D=[3, 4], input_mean=5)
    u, y = np.random.default_rng(0).standard_normal(100), plain.simulate(100, seed=0)
    y[40:45] = np.nan
    effect = plant.simulate(100, inputs=u, noise=False)
    found, expected = plant.smooth(y + effect, inputs=u), plain.smooth(y)
    assert_allclose(found.log_likelihood, expected.log_likelihood, **CLOSE)
    assert_allclose(found.outputs, expected.outputs + effect, **CLOSE)


@pytest.mark.parametrize("center", [True, False])
def test_a_texture_equals_statsmodels_and_takes_a_mask(center):
    video = simulate("ocean", 40, (16, 16))[:, :3, :4]
    model = dt.fit_texture(video, 4, center=center)
    mask = np.random.default_rng(0).random(video.shape) < 0.1
    y = np.where(mask, np.nan, video - model.mean).reshape(40, -1) - model.C @ model.state_mean
    peer = by_statsmodels(y, model.A, model.C, model.Q, np.diag(model.R))
    found = model.smooth(np.ma.array(video, mask=mask))
    assert_allclose(found.states, peer.smoothed_state.T + model.state_mean, atol=1e-6)
    assert_allclose(found.log_likelihood, peer.llf_obs, atol=1e-6)
    assert_allclose(found.outputs, replace(model, states=found.states).reconstruct())


def test_a_large_video_in_single_precision_agrees_with_double():
    video = simulate("ocean", 40, (240, 240), gray=True)
    model = dt.fit_texture(video, 8)
    single, double = model.smooth(video), replace(model, C=model.C.astype(float)).smooth(video)
    assert single.outputs.dtype == np.float32
    assert_allclose(single.outputs, double.outputs, atol=0.01)
    assert_allclose(single.log_likelihood, double.log_likelihood, rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": np.ones((6, 200))}, "time first"),
        ({"y": np.full((9, 6), np.inf)}, "infinite"),
        ({"y": np.ones((0, 6))}, "empty"),
        ({"C": np.ones((4, 6))}, "C must have shape"),
        ({"Q": -np.eye(4)}, "Q is not a covariance"),
        ({"R": 0}, "positive definite"),
        ({"R": np.ones((6, 6))}, "positive definite"),
        ({"start": 0}, "pair"),
    ],
)
def test_refusals_name_the_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        dt.kalman_filter(**dict(zip("yACQR", random_problem(0))) | change)


def test_likelihood_keeps_its_digits_when_the_noise_is_tiny_beside_the_signal():
    y, one = np.random.default_rng(0).standard_normal((200, 1)).cumsum(0), np.eye(1)
    assert_equals_statsmodels(y, np.diag([0.9, 0.5]), np.ones((1, 2)), np.eye(2), 1e-12 * one)
    for p in (1, 3):
        noisy = y + np.random.default_rng(1).normal(0, 0.01, (200, p))
        far, near = (
            dt.kalman_filter(noisy + origin, 1, np.ones((p, 1)), 1, 1e-4, start=(origin, 1))
            for origin in (5e6, 0)
        )
        assert_allclose(far.log_likelihood, near.log_likelihood, atol=1e-5)


@pytest.mark.parametrize("vagueness", [1e6, 1e9])
def test_a_vague_start_gives_the_covariance_of_a_straight_line_fit(vagueness):
    start, A = ([0, 0], vagueness * np.eye(2)), [[1, 1], [0, 1]]
    found = dt.kalman_smoother(np.zeros(20), A, [1, 0], np.zeros((2, 2)), 0.01, start=start)
    design = np.c_[np.ones(20), np.arange(20)]
    assert_allclose(found.covariances[0], 0.01 * np.linalg.inv(design.T @ design), rtol=0.01)
