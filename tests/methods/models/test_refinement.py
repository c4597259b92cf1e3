from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import dtcore as dt
from dtcore.data.simulators import simulate
from tests.oracles.kalman import random_problem
from tests.oracles.n4sid import mismatch, random_system


def likelihood(model, *sequences, **inputs):
    return sum(model.filter(y, **inputs).log_likelihood.sum() for y in sequences)


def with_gaps(y, share):
    return np.where(np.random.default_rng(0).random(y.shape) < share, np.nan, y)


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from([0, 0.1]), st.booleans(), st.integers(1, 5))
def test_the_likelihood_never_falls_and_the_model_stays_stable(seed, missing, texture, order):
    y = random_problem(seed, length=60, radius=0.995)[0]
    start = dt.fit_texture(y, order) if texture else dt.n4sid(y, order)
    y = with_gaps(y, missing)
    models = [dt.refine(start, y, n_iter) for n_iter in range(4)]
    scores = [likelihood(model, y) for model in models]
    assert scores[0] == pytest.approx(likelihood(start, y), abs=1e-6)
    assert np.diff(scores).min() > -1e-6 and scores[-1] > scores[0] + 0.1
    assert all(type(m) is type(start) and max(abs(np.linalg.eigvals(m.A))) < 1 for m in models)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_reaches_the_maximum_that_a_general_optimiser_finds(missing):
    def plant(values):
        a, k, r, mean, b, d = values
        return dt.StateSpace(a, k, 1, R=r, mean=mean, B=b, D=d)

    truth, u = [0.8, 0.4, 1, 2, 0.5, -1], np.random.default_rng(1).standard_normal(400)
    y = with_gaps(plant(truth).simulate(400, inputs=u, seed=0), missing)
    bounds = [(-0.99, 0.99), (0, 1), (0.1, 9)] + [(-9, 9)] * 3
    best = minimize(lambda values: -likelihood(plant(values), y, inputs=u), truth, bounds=bounds)
    found = dt.refine(plant([0.3, 0.2, 2, 0, 0.1, 0]), y, 150, inputs=u, tolerance=1e-8)
    assert likelihood(found, y, inputs=u) == pytest.approx(-best.fun, abs=0.1)
    assert found.A[0, 0] == pytest.approx(best.x[0], abs=0.01)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_removes_the_bias_that_noise_gives_the_closed_form(missing):
    truth, rng = random_system(2, 8, 0), np.random.default_rng(0)
    states = rng.standard_normal((4, 500, 2))
    for t in range(1, 500):
        states[:, t] += states[:, t - 1] @ truth.A.T
    clips = (states @ truth.C.T + rng.normal(0, 4, (4, 500, 8)))[:, :, None]
    start = dt.fit_texture(list(clips), 2, stable=False)
    found = dt.refine(start, list(with_gaps(clips, missing)), 60)
    assert mismatch(np.linalg.eigvals(start.A), truth.poles) > 0.2
    assert mismatch(np.linalg.eigvals(found.A), truth.poles) < 0.02
    assert_allclose(found.R, 16, rtol=0.15)
    assert_allclose(found.C.T @ found.C, np.eye(2), atol=1e-9)


@pytest.mark.parametrize("scene", ["smoke", "ocean"])
@pytest.mark.parametrize("order", [5, None])
def test_a_refined_texture_is_more_likely_and_still_plays(scene, order):
    video = simulate(scene, 40, (20, 24))
    start = dt.fit_texture(video, order)
    found = dt.refine(start, video, 5)
    assert likelihood(found, video) > likelihood(start, video)
    frames = found.synthesize(1000, seed=0)
    assert frames.dtype == video.dtype
    assert frames.var(axis=0).mean() == pytest.approx(video.var(axis=0).mean(), rel=0.5)


def test_an_unstable_start_and_collinear_outputs():
    y = random_system(2, 1, 0).simulate(300, seed=0) * [1, -2, 0]
    start = dt.n4sid(y, 2)
    assert likelihood(dt.refine(start, y), y) >= likelihood(start, y) - 1e-3
    assert np.abs(dt.refine(replace(start, A=1.3 * start.A), y).poles).max() < 1


def test_refusals_name_the_cause():
    model = random_system(2, 3, 0)
    for arguments, cause in [
        ((model, np.ones((50, 2))), "shape"),
        ((model, np.ones((4, 3))), "too few"),
        ((model, np.ones((50, 3)), -1), "n_iter"),
        ((np.eye(2), np.ones((50, 3))), "StateSpace or a TextureModel"),
    ]:
        with pytest.raises(ValueError, match=cause):
            dt.refine(*arguments)


def test_a_constant_channel_keeps_its_noise():
    y = np.c_[dt.StateSpace(0.9, 0.5, 1).simulate(300, seed=0), np.full(300, 9.81)]
    start = dt.n4sid(y, 1)
    assert dt.refine(start, y, 50).R[1, 1] == pytest.approx(start.R[1, 1], rel=0.5)


@pytest.mark.parametrize("noise", [0, 1e-6])
def test_a_plant_with_no_noise(noise):
    truth = dt.StateSpace([[0.8, 0.3], [-0.3, 0.8]], np.zeros((2, 2)), np.eye(2), B=[1, 0.5])
    u, *hiss = np.random.default_rng(0).standard_normal((3, 500))
    y = truth.simulate(500, inputs=u, noise=False) + noise * np.transpose(hiss)
    found = dt.refine(dt.n4sid(y, 2, inputs=u), y, inputs=u)
    assert mismatch(found.poles, truth.poles) < 1e-3
