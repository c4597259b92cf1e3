import numpy as np
import pytest

from dtcore import StateSpace, distance_matrix, fit_models, fit_texture
from dtcore.methods.recognition.corpus import clip_distances


def walks(*shape, count=3):
    return list(np.random.default_rng(0).standard_normal((count, *shape)).cumsum(axis=1))


def test_each_model_is_the_fit_of_its_own_clip():
    videos = walks(30, 8, 8)
    for model, video in zip(fit_models(iter(videos), 4), videos, strict=True):
        np.testing.assert_allclose(model.A, fit_texture(video, 4).A)


def test_the_default_order_is_the_most_that_every_clip_allows():
    videos = walks(40, 8, 8)
    assert {model.order for model in fit_models(videos)} == {20}
    assert {model.order for model in fit_models([*videos, videos[0][:12]])} == {11}
    stuttering = videos[0][:8].repeat(5, axis=0)
    assert {model.order for model in fit_models([*videos, stuttering])} == {7}


def test_tracks_of_unequal_length():
    tracks = walks(100, 3)
    models = fit_models([*tracks, tracks[0][:20]])
    assert all(isinstance(model, StateSpace) and model.order == 4 for model in models)


@pytest.mark.parametrize("metric", ["martin", "binet-cauchy"])
def test_awkward_clips_give_finite_distances(metric):
    video, other, _ = walks(30, 8, 8)
    barred = other.copy()
    barred[:, :3] = 0
    clips = [video, video, video > 0, 1e90 * other, barred, other[:15].repeat(2, axis=0)]
    distances = distance_matrix(fit_models(clips), metric=metric)
    assert np.isfinite(distances).all()
    assert distances[0, 1] == 0
    assert (distances[0, 2:] > 0).all()


@pytest.mark.parametrize("metric", ["auto", "martin"])
@pytest.mark.parametrize(
    ("last", "message"),
    [
        (np.ones((30, 8, 8)), "clip 3.*constant"),
        (np.full((30, 8, 8), np.nan), "clip 3.*NaN"),
        (np.ones((1, 8, 8)), "clip 3.*too few"),
        (np.ones((30, 8, 8, 4)), "clip 3.*RGBA"),
        (np.ones((0, 8, 8)), "clip 3.*empty"),
        (walks(50, 2)[0], "clip 3.*2-channel track"),
    ],
)
def test_an_error_says_which_clip(metric, last, message):
    with pytest.raises(ValueError, match=message):
        clip_distances([*walks(30, 8, 8), last], metric=metric)


@pytest.mark.parametrize("clips", [[], "clips.mp4", 3])
def test_what_is_not_a_corpus(clips):
    with pytest.raises(ValueError, match="list"):
        fit_models(clips)
