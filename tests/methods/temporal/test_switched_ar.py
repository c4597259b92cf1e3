from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtcore as dt
from tests.oracles.events import switched_signal

MODELS = np.array([[1.5, -0.8], [0.2, -0.7], [-1.0, -0.5]])


def worst_error(found, true):
    return min(np.abs(np.array(order) - true).max() for order in permutations(found))


@given(st.integers(1, 3), st.integers(1, 4), st.sampled_from([1, 20]), st.integers(0, 1000))
def test_exact_without_noise(order, n_models, dwell, seed):
    rng = np.random.default_rng(seed)
    models = rng.uniform(-1, 1, (n_models, order))
    labels = np.repeat(rng.permutation(np.arange(240 // dwell) % n_models), dwell)
    fit = dt.identify_switched_ar(switched_signal(models, labels, seed=seed), order, n_models)
    np.testing.assert_allclose(
        fit.coefficients[fit.labels[order:]], models[labels[order:]], atol=1e-6
    )


@pytest.mark.parametrize("scale", [1e-150, 1, 1e80])
def test_the_algebra_alone_is_exact_at_any_scale_and_on_shared_channels(scale):
    labels = np.repeat([0, 1, 2, 0], 10)
    y = np.column_stack([switched_signal(MODELS, labels, seed=seed) for seed in range(3)])
    fit = dt.identify_switched_ar(scale * y, 2, 3, refine=False)
    np.testing.assert_allclose(fit.coefficients, MODELS, atol=1e-6)
    np.testing.assert_array_equal(fit.labels, labels)


def test_refinement_rescues_a_noisy_signal():
    labels = np.repeat([0, 1, 2, 0, 2, 1], 150)
    y = switched_signal(MODELS, labels, noise=0.1)
    fit = dt.identify_switched_ar(y, 2, 3)
    assert worst_error(dt.identify_switched_ar(y, 2, 3, refine=False).coefficients, MODELS) > 0.2
    np.testing.assert_allclose(fit.coefficients, MODELS, atol=0.1)
    assert np.mean(fit.labels == labels) > 0.97
    assert fit.error == pytest.approx(0.1, rel=0.1)


def test_switching_at_every_step_does_not_bias_the_coefficients():
    models, labels = [[0.5, 0.3], [-0.6, 0.2]], np.random.default_rng(1).integers(2, size=3000)
    fit = dt.identify_switched_ar(switched_signal(models, labels, noise=0.1), 2, 2)
    assert worst_error(fit.coefficients, models) < 0.1


@pytest.mark.parametrize(("noise", "tolerance"), [(0, 1e-6), (0.05, 0.02)])
@pytest.mark.parametrize("units", [[1.0], [1e-4, 1e3]])
def test_a_switched_arx_system_is_recovered(noise, tolerance, units):
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 0, 1], 150)
    gains = rng.uniform(-1, 1, (2, 2, len(units)))
    u, y = rng.standard_normal((600, len(units))), noise * rng.standard_normal(600)
    for t, q in list(enumerate(labels))[2:]:
        y[t] += MODELS[q] @ y[[t - 1, t - 2]] + gains[q, 0] @ u[t - 1] + gains[q, 1] @ u[t - 2]
    fit = dt.identify_switched_ar(y, 2, 2, inputs=(u * units).squeeze())
    np.testing.assert_allclose(fit.coefficients, MODELS[:2], atol=tolerance)
    np.testing.assert_allclose(fit.input_coefficients * units, gains, atol=tolerance)
    assert np.mean(fit.labels == labels) > 0.99


@pytest.mark.parametrize(("u", "cause"), [(np.ones(50), "vary"), (np.ones(49), "50 samples")])
def test_useless_inputs_are_refused(u, cause):
    with pytest.raises(ValueError, match=cause):
        dt.identify_switched_ar(np.sin(np.arange(50)), 2, 2, inputs=u)


def test_spare_models_do_no_harm():
    fit = dt.identify_switched_ar(np.sin(0.4 * np.arange(60)), 2, 3)
    assert fit.error < 1e-6 and np.isfinite(fit.coefficients).all()


@pytest.mark.parametrize(
    ("y", "order", "n_models", "cause"),
    [
        ([], 2, 2, "empty"),
        ([1.0, 2.0, 4.0], 2, 2, "at least 7"),
        (np.ones(50), 2, 2, "constant"),
        ([np.nan] * 50, 2, 2, "NaN"),
        (np.ones((9, 9, 9)), 2, 2, "shape"),
        (np.arange(50), 0, 2, "order"),
        (np.arange(50), 2, 1.5, "n_models"),
        (np.arange(50), 10**9, 10**9, "1000 coefficients"),
    ],
)
def test_bad_input_names_its_cause(y, order, n_models, cause):
    with pytest.raises(ValueError, match=cause):
        dt.identify_switched_ar(y, order, n_models)
