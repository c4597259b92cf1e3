import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.stats import multivariate_t
from sklearn.metrics import adjusted_rand_score

import dtcore as dt
from dtcore.data import load_bees, load_exercises
from dtcore.methods import change_f1, matched_accuracy
from dtcore.methods.temporal import forward_backward
from tests.oracles.events import switched_signal

A = 0.9 * np.array([[[np.cos(w), -np.sin(w)], [np.sin(w), np.cos(w)]] for w in (0.3, -1, 2)])
OFFSETS = np.array([[1.0, 0], [0, -2], [0, 0]])
LABELS = np.tile(np.repeat([0, 1, 2], [100, 25, 50]), 8)


def track(labels=LABELS, tails=1e6, seed=0):
    y = multivariate_t([0, 0], df=tails, seed=seed).rvs(len(labels))
    for t, q in list(enumerate(labels))[1:]:
        y[t] += A[q] @ y[t - 1] + OFFSETS[q]
    return y


@pytest.mark.parametrize("tails", [3, 300])
def test_a_known_system_is_recovered_with_its_number_of_states(tails):
    fit = dt.fit_switching(track(tails=tails))
    assert np.mean(fit.labels == LABELS) > 0.98
    assert np.mean(fit.probabilities.argmax(axis=1) == LABELS) > 0.98
    assert_allclose([model.A for model in fit.models], A, atol=0.1)
    assert_allclose([model.offset for model in fit.models], OFFSETS, atol=0.25)
    assert_allclose([model.Q for model in fit.models], [np.eye(2)] * 3, atol=0.3)
    assert_allclose(fit.durations, [100, 25, 50], rtol=0.2)
    assert fit.models[0].tails == tails


def test_the_likelihood_is_that_of_the_returned_models():
    y = track()[:400] * [1e3, 0.01] + 50
    fit = dt.fit_switching(y, 3, order=2)
    past = np.hstack([y[1:-1], y[:-2]])
    units = np.diag([1e-3, 100])
    densities = [
        multivariate_t(shape=units @ m.Q @ units, df=m.tails).logpdf(
            (y[2:] - past @ m.A.T - m.offset) @ units
        )
        for m in fit.models
    ]
    expected = forward_backward(np.transpose(densities) + np.log(0.1), fit.transition)[2]
    assert fit.log_likelihood == pytest.approx(expected)


def test_tracks_share_their_models():
    truths = [np.repeat([0, 1], 90), np.repeat([2, 0], 70), np.repeat([1, 2], 60)]
    fit = dt.fit_switching([track(labels, seed=k) for k, labels in enumerate(truths)])
    assert [p.shape for p in fit.probabilities] == [(180, 3), (140, 3), (120, 3)]
    assert np.mean(np.concatenate(fit.labels) == np.concatenate(truths)) > 0.97


def test_one_system_is_one_model():
    assert len(dt.fit_switching(track(np.zeros(600, int))).models) == 1


def test_units_and_redundant_channels_change_nothing():
    y = track()[:350]
    padded = np.column_stack([1e-20 * y[:, 0], 1e20 * y[:, 1], np.full(350, 0.1), y.sum(axis=1)])
    assert np.mean(dt.fit_switching(padded, 3).labels == dt.fit_switching(y, 3).labels) > 0.99


def filtered(*polynomials, length=200):
    noise = np.random.default_rng(0).normal(size=(len(polynomials), length, 3))
    return np.vstack([lfilter([1], a, e, axis=0) for a, e in zip(polynomials, noise, strict=True)])


def ringing(rate):
    return [1, -1.9 * np.cos(rate), 0.9025]


THERE_AND_BACK, TRUTH = filtered([1, -0.9], [1, 0.5], [1, -0.9]), np.repeat([0, 1, 0], 200)


@pytest.mark.parametrize("polynomial", [ringing(0.2), np.poly([0.9] * 3)])
def test_a_smooth_track_gets_its_order_and_no_spare_states(polynomial):
    (model,) = dt.fit_switching(filtered(polynomial, length=600)).models
    assert_allclose(model.A[0, ::3], -np.array(polynomial[1:]), atol=0.15)


@pytest.mark.parametrize("n_events", [None, 2])
def test_two_oscillations_are_two_events(n_events):
    labels = dt.segment_events(filtered(ringing(0.2), ringing(0.6), length=300), n_events).labels
    assert np.mean(labels == np.repeat([0, 1], 300)) > 0.98


@pytest.mark.parametrize(("where", "value"), [(100, -999), (0, 1e4), (np.s_[300:303, 1], 1e12)])
def test_a_glitch_hides_no_switch(where, value):
    y = THERE_AND_BACK.copy()
    y[where] = value
    assert np.mean(dt.segment_events(y).labels == TRUTH) > 0.98
    assert np.all(y[where] == value)


@pytest.mark.parametrize("decimals", [1, 3])
def test_a_rounded_sum_of_channels_adds_no_event(decimals):
    y = np.column_stack([THERE_AND_BACK, THERE_AND_BACK[:, :2].sum(axis=1)]).round(decimals)
    assert [label for *_, label in dt.segment_events(y).segments] == [0, 1, 0]


def test_units_whose_product_is_one_and_plain_lists_keep_the_likelihood():
    expected = dt.fit_switching(THERE_AND_BACK, 2).log_likelihood
    for y in (THERE_AND_BACK * [1e-9, 1, 1e9], THERE_AND_BACK.tolist()):
        assert dt.fit_switching(y, 2).log_likelihood == pytest.approx(expected)


@pytest.mark.parametrize("n_events", [2, 5])
def test_a_steady_track_gets_the_number_of_events_asked_for(n_events):
    labels = dt.segment_events(filtered([1, -0.5]), n_events).labels
    assert set(labels) == set(range(n_events))


def test_segment_events_takes_a_track():
    labels = np.repeat([0, 1, 0], 150)
    y = switched_signal([[1.5, -0.8], [-1, -0.5]], labels, noise=1)
    assert adjusted_rand_score(labels, dt.segment_events(y, order=2).labels) > 0.9


@pytest.mark.parametrize("length", [3, 4, 12])
@pytest.mark.parametrize("n_models", [None, 1, 2])
def test_very_short_tracks(length, n_models):
    fit = dt.fit_switching(track()[:length], n_models)
    assert_allclose(fit.probabilities.sum(axis=1), np.ones(length))


@pytest.mark.parametrize(
    ("tracks", "options", "cause"),
    [
        ([], {}, "empty"),
        ([np.eye(5), np.eye(6)], {}, "same channels"),
        (np.eye(5), {"n_models": 5}, "at most 4"),
        (np.eye(5), {"order": 4}, "too few"),
        (np.eye(5), {"temperature": 0}, "temperature"),
        (1e-200 * np.eye(5), {}, "too small"),
    ],
)
def test_bad_input_names_its_cause(tracks, options, cause):
    with pytest.raises(ValueError, match=cause):
        dt.fit_switching(tracks, **options)


def test_the_scores_count_what_they_say():
    assert matched_accuracy([5, 5, 7, 7, 9], [0, 0, 0, 1, 1]) == pytest.approx(0.6)
    found, truth = np.repeat(range(4), [18, 4, 28, 10]), np.repeat(range(3), 20)
    assert change_f1(found, truth) == pytest.approx(2 / 5)  # 18 and 22 cannot both claim 20
    assert change_f1([0, 0], [1, 1]) == 1


@pytest.mark.slow
def test_real_exercises_and_bees(real_file):
    real_file("exercises/mocap6.mat"), real_file("bees/beedance-5.mat")
    data, bees = load_exercises("real"), load_bees("real")
    alone = [
        matched_accuracy(dt.fit_switching(y, len(set(truth))).labels, truth)
        for y, truth in zip(data.tracks, data.labels, strict=True)
    ]
    together = np.concatenate(dt.fit_switching(data.tracks, 12).labels)
    assert np.mean(alone) >= 0.92
    assert matched_accuracy(together, np.concatenate(data.labels)) >= 0.78
    assert_array_equal([labels[-1] for labels in bees.labels], [19, 22, 16, 17, 28])
    for y, truth in zip(bees.tracks[3:], bees.labels[3:], strict=True):
        assert change_f1(dt.fit_switching(y, 3).labels, truth) >= 0.82
