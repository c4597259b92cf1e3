import tracemalloc
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

import dtcore as dt
from dtcore.data.datasets.clips import CLIPS
from dtcore.data.simulators import simulate
from dtcore.methods.models.stretches import walk
from dtcore.methods.models.switched_texture import offset_left
from tests.oracles.textures import likeness, nearest_frames, steps


@pytest.fixture(scope="module")
def wave():
    """A noisy wave that travels to the right."""
    t, _, u = np.mgrid[:200, :4, :42]
    noise = np.random.default_rng(0).standard_normal(t.shape)
    return dt.fit_switched_texture(10 * np.sin(0.3 * u - 0.3 * t) + 0.1 * noise)


def assert_faithful(video):
    frames = dt.fit_switched_texture(video).synthesize(1000, seed=0)
    kurtosis, variance, motion, largest_step = likeness(frames, video)
    assert 0.85 < kurtosis < 1.15 and 0.85 < variance < 1.15
    assert 0.75 < motion < 1.25 and largest_step < 1.25
    assert np.sum(np.abs(np.diff(nearest_frames(frames, video)[0]) - 1) > 5) >= 20


@pytest.mark.slow
@pytest.mark.parametrize("name", CLIPS)
def test_real_textures_keep_their_statistics_and_are_not_replayed(name, real_file):
    assert_faithful(dt.read_video(real_file(f"video/{CLIPS[name][0]}"), size=(144, 176)))


def test_simulated_fire_keeps_its_statistics_and_is_not_replayed():
    assert_faithful(simulate("fire", 150, (36, 44), gray=True))


def test_two_lamps_that_flash_independently_take_their_own_paths():
    levels = np.random.default_rng(0).random((150, 2))
    video = np.repeat(levels, 6, axis=1)[:, None].repeat(4, axis=1)
    model = dt.fit_switched_texture(video)
    assert_array_equal(model.parts != model.parts[0, 0], np.tile(np.arange(12) >= 6, (4, 1)))
    shown = model.synthesize(300, seed=0)[:, 0, [0, -1]]
    matches = np.abs(shown[:, None] - levels) < 1e-9
    assert matches.any(axis=1).mean() > 0.7  # each lamp is as it once was
    assert matches.all(axis=2).any(axis=1).mean() < 0.1  # but the pair is new


def test_a_wave_that_crosses_the_frame_is_one_part(wave):
    assert not wave.parts.any()


@pytest.mark.parametrize("speed", [1, 0.4, 2.5, -1, -0.5, 0])
@pytest.mark.parametrize("loop", [False, True])
def test_speed_sets_how_fast_a_wave_travels(wave, speed, loop):
    phasor = wave.synthesize(400, seed=0, speed=speed, loop=loop)[:, 0] @ np.exp(0.3j * np.r_[:42])
    assert np.angle(np.vdot(phasor[:-1], phasor[1:])) == pytest.approx(0.3 * speed, abs=0.02)


@pytest.mark.parametrize("n_frames, speed", [(21, 1), (50, 1), (333, 1), (101, 0.5), (99, -1.7)])
def test_a_loops_end_runs_into_its_start(wave, n_frames, speed):
    frames = wave.synthesize(n_frames, seed=1, speed=speed, loop=True)
    assert 0.5 < steps(frames[[-1, 0]])[0] / np.median(steps(frames)) < 1.5


@given(st.integers(20, 120), st.integers(1, 300), st.integers(0, 99))
def test_a_looped_walk_has_its_period_and_room_for_every_fade(length, period, seed):
    fade = min(length // 5, 24, period)
    *stretches, last = walk(np.random.default_rng(seed).random((length, 2)), fade, seed, period)
    assert sum(map(len, stretches)) == period and last == stretches[0][:fade]
    assert all(len(each) >= fade and each.stop + fade <= length for each in stretches)


def test_jumps_keep_the_phase_of_a_wave_and_reach_the_whole_clip(wave):
    stretches = list(islice(walk(wave.states[0], wave.fade, 0), 60))
    assert np.mean([np.cos(0.3 * (b.start - a.stop)) for a, b in pairwise(stretches)]) > 0.95
    visits = np.bincount(np.concatenate(stretches))[20:-20]
    assert visits.max() < 2 * visits.min()


def test_the_hand_over_adds_the_least_motion():
    gaps = np.linspace(3, 1, 12)
    best = minimize(
        lambda shares: np.sum((shares * gaps) ** 2),
        np.full(12, 1 / 12),
        constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1},
    ).x
    left = offset_left(gaps.reshape(-1, 1, 1, 1)).ravel()
    assert_allclose(left, 1 - best.cumsum() + best / 2, atol=0.01)


def test_a_stream_gives_the_same_frames_in_constant_memory(wave):
    assert_array_equal(list(wave.stream(50, seed=3)), wave.synthesize(90, seed=3)[:50])
    assert not np.allclose(wave.synthesize(50, seed=3), wave.synthesize(50, seed=4))
    peaks = []
    for n_frames in 200, 2000:
        tracemalloc.start()
        sum(1 for _ in wave.stream(n_frames, seed=0))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.uint32, np.float16, float])
@pytest.mark.parametrize("shape", [(20, 1, 9), (20, 5, 7, 3), (21, 43, 47)])
def test_frames_keep_their_dtype_and_range(dtype, shape):
    video = np.random.default_rng(0).choice([0, 255], shape).astype(dtype)
    frames = dt.fit_switched_texture(video).synthesize(30, seed=0, speed=0.7)
    assert (frames.dtype, frames.shape) == (video.dtype, (30, *shape[1:]))
    assert -1e-9 <= frames.min() < frames.max() <= 255 + 1e-9


@pytest.mark.parametrize("name", ["m.npz", "m.mat"])
def test_a_saved_model_gives_the_same_video(wave, tmp_path, name):
    wave.save(tmp_path / name)
    again = dt.load_model(tmp_path / name)
    assert_array_equal(again.synthesize(60, seed=0), wave.synthesize(60, seed=0), strict=True)


def test_the_model_does_not_change_with_the_video(wave):
    video = wave.frames.copy()
    model = dt.fit_switched_texture(video)
    video[:] = 0
    assert_array_equal(model.frames, wave.frames)


def test_bad_input(wave):
    for mistake, cause in [
        (lambda: dt.fit_switched_texture(wave.frames[:19]), "needs 20"),
        (lambda: dt.fit_switched_texture(np.ones((30, 4, 4))), "constant"),
        (lambda: wave.stream(0), "n_frames"),
        (lambda: wave.stream(5, speed=np.nan), "speed"),
        (lambda: replace(wave, fade=99), "fade"),
        (lambda: replace(wave, parts=wave.parts + 1), "parts"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mistake()


def test_halves_that_follow_one_cause_stay_together():
    rng = np.random.default_rng(0)
    left, right = rng.standard_normal((2, 30, 12, 6))
    cause, other = rng.integers(30, size=(2, 200))
    assert dt.fit_switched_texture(np.dstack([left[cause], right[other]])).parts.any()
    assert not dt.fit_switched_texture(np.dstack([left[cause], right[cause]])).parts.any()


def test_a_flag_is_not_cut_along_its_stripes(real_file):
    flag = dt.read_video(real_file("video/flag.avi"), size=(108, 132), stop=200)
    assert not dt.fit_switched_texture(flag).parts.any()
