import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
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
