from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import dtcore as dt
from dtcore.data.datasets.clips import load_clip
from dtcore.data.datasets.splices import Shot, bikes, interview, splice
from dtcore.data.simulators import simulate
from tests.oracles.events import switched_signal

RECURRING = [Shot("ocean", 0, 20), Shot("vortex", 0, 25), Shot("foliage", 0, 15)]
RECURRING += [Shot("ocean", 60, 20), Shot("vortex", 70, 20)]


@cache
def scenes():
    return {name: simulate(name, 120, (40, 56), seed=3) for name in ("ocean", "vortex", "foliage")}


def score(truth, video, *arguments, **options):
    return adjusted_rand_score(truth, dt.segment_events(video, *arguments, **options).labels)


@pytest.mark.parametrize(
    "change",
    [
        lambda video: video,
        lambda video: video[..., 1],
        lambda video: video.astype(np.uint16) * 257,
        lambda video: video * 1e90,
        lambda video: video * 1e-90,
        lambda video: video + 1e12,
        lambda video: np.pad(video, ((0, 0), (40, 40), (0, 0), (0, 0)), constant_values=16),
        lambda video: video.repeat(5, axis=1).repeat(5, axis=2),
    ],
    ids=["colour", "grey", "16 bits", "huge", "tiny", "offset", "letterbox", "large"],
)
def test_recurring_shots_share_a_label(change):
    film = splice(scenes(), RECURRING)
    np.testing.assert_array_equal(dt.segment_events(change(film.video)).labels, film.labels)


def test_repeated_frames_are_not_cuts():
    film = splice(scenes(), RECURRING)
    assert score(film.labels.repeat(3), film.video.repeat(3, axis=0)) == 1


@pytest.mark.parametrize("name", ["ocean", "vortex", "foliage"])
def test_a_stutter_is_no_change_of_speed(name):
    repeats = np.ones(120, int)
    repeats[40:80:3] = 2
    assert dt.segment_events(scenes()[name].repeat(repeats, axis=0)).n_events == 1


def test_segments_cover_the_video():
    events = dt.segment_events(splice(scenes(), RECURRING).video)
    assert events.n_events == 3
    assert events.segments == [(0, 20, 0), (20, 45, 1), (45, 60, 2), (60, 80, 0), (80, 100, 1)]


@pytest.mark.parametrize("name", ["ocean", "vortex"])
@pytest.mark.parametrize("n_events", [None, 2])
def test_a_change_of_speed_is_an_event(name, n_events):
    film = splice(scenes(), [Shot(name, 0, 30), Shot(name, 30, 30, 2), Shot(name, 90, 30)])
    np.testing.assert_array_equal(dt.segment_events(film.video, n_events).labels, film.labels)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ocean", "foliage"])
def test_a_long_video_has_just_the_changes_of_speed_put_in_it(name):
    video = simulate(name, 900, (32, 40), seed=4, gray=True)
    assert dt.segment_events(video).n_events == 1
    film = splice({name: video}, [Shot(name, 0, 500), Shot(name, 500, 40, 2), Shot(name, 580, 320)])
    assert score(film.labels, film.video) > 0.95


def test_stretches_at_one_speed_are_joined_when_the_number_is_given(real_file):
    grass = dt.read_video(real_file("video/grass.avi"), size=(144, 176), stop=170)
    shots = [Shot("grass", 0, 45), Shot("grass", 45, 40, 2), Shot("grass", 125, 45)]
    film = splice({"grass": grass}, shots)
    assert score(film.labels, film.video, 2) > 0.9


@pytest.mark.parametrize("name", ["ocean", "vortex", "foliage"])
@pytest.mark.parametrize("n_events", [None, 2])
@pytest.mark.parametrize("retouching", [0, 0.1])
def test_a_freeze_is_one_event(name, n_events, retouching):
    frames = np.r_[0:50, [50] * 40, 51:90]
    video = np.random.default_rng(0).normal(scenes()[name][frames], retouching)
    np.testing.assert_array_equal(dt.segment_events(video, n_events).labels, frames == 50)


@pytest.mark.parametrize("name", ["sea", "grass"])
def test_a_freeze_in_real_footage(real_file, name):
    frames = np.r_[0:50, [50] * 40, 50:90]
    video = dt.read_video(real_file(f"video/{name}.avi"), size=(58, 72), stop=90)[frames]
    np.testing.assert_array_equal(dt.segment_events(video).labels, frames == 50)


@pytest.mark.parametrize("name", ["ocean", "vortex", "foliage"])
def test_a_steady_shot_is_one_event_despite_a_flash(name):
    video = scenes()[name].copy()
    video[50:52] = 255
    assert dt.segment_events(video).n_events == 1


def test_triple_speed_in_foliage():
    leaves = {"leaves": simulate("foliage", 220, (40, 56), seed=3)}
    film = splice(
        leaves, [Shot("leaves", 0, 50), Shot("leaves", 50, 40, 3), Shot("leaves", 170, 50)]
    )
    assert score(film.labels, film.video) > 0.95


@pytest.mark.parametrize("length", [16, 50])
@pytest.mark.parametrize("name", ["ocean", "vortex"])
def test_a_dissolve_is_cut_near_its_middle(name, length):
    weight = np.clip(0.5 + (np.arange(120) - 60) / length, 0, 1)[:, None, None, None]
    video = (1 - weight) * scenes()[name] + weight * scenes()["foliage"]
    (_, cut, _), _ = dt.segment_events(video).segments
    assert abs(cut - 60) <= length / 4


@given(st.integers(1, 45), st.integers(1, 9), st.integers(1, 9), st.integers(1, 5), st.booleans())
def test_any_small_video_gets_the_number_of_events_asked_for(length, height, width, count, boolean):
    video = np.random.default_rng(length).random((length, height, width))
    video[0] = 0
    video[1:2] = 1
    labels = dt.segment_events(video > 0.5 if boolean else video, min(count, length)).labels
    assert list(dict.fromkeys(labels)) == list(range(min(count, length)))


@pytest.mark.parametrize("length", [1, 2, 60])
def test_a_still_is_one_event(length):
    assert dt.segment_events(np.full((length, 16, 16), 7)).labels.tolist() == [0] * length


@pytest.mark.parametrize("n_events", [3, None])
def test_the_autoregression_is_exact_on_a_video_that_obeys_its_model(n_events):
    models, labels = [[2 * np.cos(w), -1] for w in (0.3, 0.8, 1.5)], np.repeat([0, 1, 2, 0], 20)
    states = np.column_stack([switched_signal(models, labels, seed=seed) for seed in range(3)])
    video = 100 + states @ np.random.default_rng(0).standard_normal((3, 64))
    assert score(labels, video.reshape(-1, 8, 8), n_events, method="ar") == 1


@pytest.mark.parametrize("n_events", [3, None])
def test_gpca_clusters_frames_as_points(n_events):
    film = interview()
    assert score(film.labels, film.video, n_events, method="gpca") == 1


@pytest.mark.parametrize(
    ("video", "options", "cause"),
    [
        (np.empty((0, 8, 8)), {}, "empty"),
        (np.full((9, 8, 8), np.nan), {}, "NaN"),
        (np.ones((9, 8, 8, 4)), {}, "RGBA"),
        (np.ones((9, 8, 8, 2)), {}, "shape"),
        (np.ones((9, 8, 8)), {"n_events": 2}, "constant"),
        (np.ones((9, 8, 8)), {"method": "gpca"}, "constant"),
        (np.eye(4)[:, None], {"n_events": 5}, "only 4 frames"),
        (np.eye(4)[:, None], {"n_events": 0}, "n_events"),
        (np.eye(4)[:, None], {"n_events": 4, "method": "ar"}, "too few"),
        (np.eye(4)[:, None], {"method": "cuts"}, "'gpca'"),
    ],
)
def test_bad_input_names_its_cause(video, options, cause):
    with pytest.raises(ValueError, match=cause):
        dt.segment_events(video, **options)


@pytest.mark.parametrize("load", [bikes, interview])
def test_packaged_films(load):
    film = load()
    np.testing.assert_array_equal(dt.segment_events(film.video).labels, film.labels)


@pytest.mark.slow
def test_real_splices_of_every_kind(real_file):
    names = ["sea", "boiling", "fountain", "grass", "flag", "fire", "lights"]
    for name in names:
        real_file(f"video/{name}.avi")
    clips = {name: load_clip(name, "real", size=(72, 96), n_frames=250).video for name in names}
    scores = []
    for a, b, c in zip(names, np.roll(names, 1), np.roll(names, 3), strict=True):
        for shots in (
            [Shot(a, 0, 40), Shot(b, 0, 55), Shot(c, 0, 45)],
            [Shot(a, 0, 40), Shot(b, 0, 30), Shot(a, 80, 35), Shot(c, 0, 40), Shot(b, 90, 40)],
            [Shot(a, 0, 50), Shot(a, 50, 50, 2), Shot(a, 150, 50)],
            [Shot(a, 10, 50, 3), Shot(a, 160, 60)],
        ):
            film = splice(clips, shots)
            scores.append([score(film.labels, film.video, n) for n in (len(film.names), None)])
    given_number, estimated = np.mean(scores, axis=0)
    assert given_number >= 0.9
    assert estimated >= 0.9
