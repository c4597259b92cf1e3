import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score

import dtcore as dt
from dtcore.data import load_clip, scattered_patches
from dtcore.methods.models.mixture import _equalised, _first_labels
from dtcore.methods.models.observations import as_observations
from dtcore.methods.models.refinement import refine_texture

TRUTH = np.arange(12) % 2


def clips(poles=(0.9, -0.5), length=40, side=6):
    rng = np.random.default_rng(0)
    images = rng.normal(size=(2, 2, side * side))
    states = [lfilter([1], [1, -poles[k]], rng.normal(size=(length, 2)), axis=0) for k in TRUTH]
    clean = np.array([x @ images[k] for x, k in zip(states, TRUTH)])
    return (clean + rng.normal(size=clean.shape)).reshape(-1, length, side, side)


def test_em_repairs_a_bad_start_and_finds_the_poles():
    start = np.r_[1 - TRUTH[:4], TRUTH[4:]]
    found = dt.fit_mixture(clips(), 2, order=2, start=start, n_iter=10)
    assert np.array_equal(found.labels, TRUTH) and np.diff(found.log_likelihood).min() > 0
    for model, pole in zip(found.models, (0.9, -0.5)):
        assert np.linalg.eigvals(model.A).real == pytest.approx([pole, pole], abs=0.15)


def test_probabilities_are_bayes_rule_on_the_joint_gaussian_of_a_clip():
    data = clips((0.3, 0.2), length=4, side=3)
    data -= data.mean(axis=1, keepdims=True)
    data /= data.std(axis=(1, 2, 3), keepdims=True)
    found, scores = dt.fit_mixture(data, 2, order=1), []
    for model in found.models:
        a, lags = model.A.item(), np.abs(np.subtract.outer(range(4), range(4)))
        covariance = np.kron(a**lags * model.Q.item() / (1 - a**2), model.C @ model.C.T)
        mean, noise = np.tile(model.mean.ravel(), 4), np.diag(np.tile(model.R, 4))
        scores.append(multivariate_normal(mean, covariance + noise).logpdf(data.reshape(12, -1)))
    expected = softmax(np.log(found.weights) + np.transpose(scores), axis=1)
    assert found.probabilities == pytest.approx(expected, abs=1e-5)
    assert expected.min(axis=1).max() > 1e-3


def test_a_weight_of_two_is_the_clip_twice():
    first, second = (as_observations(clip, (6, 6)) for clip in clips()[:2])
    model = dt.fit_texture(clips()[0], 2)
    weighted = refine_texture(model, [first, second], 1, 0, np.array([2.0, 1.0]))
    repeated = refine_texture(model, [first, first, second], 1, 0)
    assert pytest.approx(repeated.R) == weighted.R
    assert np.trace(weighted.A) == pytest.approx(np.trace(repeated.A))


def test_brightness_contrast_length_and_colour_do_not_matter():
    data = [(1 + i) * clip[: 25 + i] + 9 * i for i, clip in enumerate(clips())]
    found = dt.fit_mixture([np.stack([clip] * 3, axis=-1) for clip in data], 2)
    assert adjusted_rand_score(TRUTH, found.labels) == 1
    assert found.models[0].synthesize(3).shape == (3, 6, 6, 3)


@pytest.mark.parametrize("n_models", [1, 2, 3])
def test_as_many_models_as_clips_and_copies_of_one_clip(n_models):
    found = dt.fit_mixture(clips()[[0, 0, 0]], n_models, n_iter=1)
    assert found.probabilities.sum(axis=1) == pytest.approx(np.ones(3))


def test_a_fade_and_a_clip_that_moves_only_at_its_edge_are_accepted():
    fade, edge = np.indices((40, 6, 6))[0], clips()[0] * (np.arange(6) == 5)
    found = dt.fit_mixture([*clips(), fade, edge], 2, order=2, n_iter=0)
    assert adjusted_rand_score(TRUTH, found.labels[:12]) == 1


@pytest.mark.slow
def test_patches_of_six_real_clips(real_file):
    real_file("video/sea.avi")
    names = ["sea", "boiling", "fountain", "grass", "flame", "flag"]
    videos = [load_clip(name, "real", size=(288, 352), gray=True).video for name in names]
    scores = []
    # Single draws range from 0.6 to 1, so it takes many. EM is slow, and is run on the last alone.
    for seed in range(20):
        patches = [patch for video in videos for patch in scattered_patches(video, 12, seed=seed)]
        start = _first_labels(_equalised(patches)[0], 6)
        scores.append(adjusted_rand_score(np.arange(72) // 12, start))
    assert np.mean(scores) > 0.8
    assert adjusted_rand_score(start, dt.fit_mixture(patches, 6).labels) > 0.95


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "one or more clips"),
        (clips()[0], {}, "clip 0: a video has shape"),
        ([clips()[0], clips()[1, :, :5]], {}, "one frame shape"),
        ([clips()[0], 0 * clips()[1]], {}, "clip 1: the video is constant"),
        (clips()[:1], {}, "n_models must be at most 1"),
        (clips(), {"start": 0 * TRUTH}, "every label"),
        (clips(), {"order": 99}, "too high"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        dt.fit_mixture(data, 2, **options)
