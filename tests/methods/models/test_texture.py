from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat
from scipy.stats import norm

import dtcore as dt
from dtcore.data.datasets.clips import CLIPS
from dtcore.data.simulators import simulate
from dtcore.methods.models.clipping import unclip
from tests.oracles.textures import variance_and_motion


@pytest.fixture(scope="module")
def wave():
    """A noisy wave that travels to the right."""
    t, _, u = np.mgrid[:200, :4, :42]
    noise = np.random.default_rng(0).standard_normal(t.shape)
    return dt.fit_texture(10 * np.sin(0.3 * u - 0.3 * t) + noise, 2)


def assert_faithful(video):
    late = dt.fit_texture(video).synthesize(3000, seed=1)[1000:]
    variance, motion = variance_and_motion(late) / variance_and_motion(video)
    assert 0.85 < variance < 1.15
    assert 0.65 < motion < 1.35


@pytest.mark.parametrize("name", CLIPS)
def test_real_textures_keep_variance_and_motion(name, real_file):
    assert_faithful(dt.read_video(real_file(f"video/{CLIPS[name][0]}"), size=(36, 44), stop=120))


@pytest.mark.parametrize("name", ["ocean", "fire", "smoke"])
def test_simulated_textures_keep_variance_and_motion(name):
    assert_faithful(simulate(name, 80, (36, 44)))


def test_a_short_slow_clip_does_not_flicker():
    t, row, u = np.mgrid[:80, :12, :30]
    assert_faithful(np.sin(0.3 * u - 0.11 * t) + np.sin(0.5 * row + 0.17 * t))


@pytest.mark.parametrize("speed", [1, 0.4, 2.5, -1, -0.5])
def test_speed_sets_how_fast_a_wave_travels(wave, speed):
    rows = (wave.synthesize(2000, seed=0, speed=speed) - wave.mean)[:, 0]
    phasor = rows @ np.exp(0.3j * np.arange(42))
    assert np.angle(np.vdot(phasor[:-1], phasor[1:])) == pytest.approx(0.3 * speed, rel=0.05)
    assert rows.var() == pytest.approx(50, rel=0.2)


def test_intensity_scales_the_motion_about_the_mean(wave):
    once, twice = (wave.synthesize(20, seed=0, intensity=k) - wave.mean for k in (1, 2))
    assert_allclose(twice, 2 * once, atol=1e-9)
    assert_allclose(wave.synthesize(1, intensity=0)[0], wave.mean)


@given(st.integers(1, 700), st.floats(-3, 3))
def test_stream_and_shorter_runs_give_the_same_frames(wave, n_frames, speed):
    whole = wave.synthesize(700, seed=3, speed=speed)
    assert_allclose(list(wave.stream(n_frames, seed=3, speed=speed)), whole[:n_frames], atol=1e-9)


def test_seeds_differ(wave):
    assert not np.allclose(wave.synthesize(5, seed=0), wave.synthesize(5, seed=1))


def test_an_uncentred_model_keeps_its_scene():
    video = simulate("ocean", 60, (32, 32), gray=True)
    late = dt.fit_texture(video, 20, center=False).synthesize(1500, seed=0)[500:]
    assert late.mean() == pytest.approx(video.mean(), rel=0.02)


def test_a_negative_variance_is_refused(wave):
    with pytest.raises(ValueError, match="Q is not a covariance"):
        replace(wave, Q=-np.eye(wave.order)).synthesize(5)


def test_an_unstable_model_grows_and_then_says_so(wave):
    unstable = replace(wave, A=1.1 * wave.A)
    frames = unstable.synthesize(100, seed=0)
    assert frames[-1].std() > 100 * frames[0].std()
    with pytest.raises(ValueError, match="unstable"):
        unstable.synthesize(5000)
    with pytest.raises(ValueError, match="reverse"):
        unstable.synthesize(5, speed=-1)


@pytest.mark.parametrize("option", [{"speed": np.nan}, {"intensity": -1}, {"n_frames": 0}])
def test_bad_options(wave, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        wave.synthesize(**{"n_frames": 5, **option})


@given(st.floats(0.03, 0.97), st.floats(0.05, 0.8))
def test_unclipping_gives_the_wanted_moments(mean, share):
    spread = share * np.sqrt(mean * (1 - mean))
    shift, gain = unclip(np.array([mean]), np.array([spread]))
    pixels = (
        mean + shift + gain * spread * np.random.default_rng(0).standard_normal(100_000)
    ).clip(0, 1)
    assert pixels.mean() == pytest.approx(mean, abs=0.02)
    assert pixels.std() == pytest.approx(spread, rel=0.05)


@pytest.mark.parametrize("name", ["my modèle", "model.mat"])
def test_a_saved_model_gives_the_same_video(tmp_path, name):
    model = dt.fit_texture(simulate("fire", 20, (32, 32)))
    model.save(tmp_path / name)
    again = dt.load_model(tmp_path / name)
    assert_array_equal(again.synthesize(9, seed=0), model.synthesize(9, seed=0), strict=True)


def test_format_1_still_opens(tmp_path):
    arrays = {"A": [[0.5]], "C": [[0.6], [0.8]], "Q": [[1.0]], "mean": [[10.0, 20.0]]}
    arrays |= {"states": [[5.0], [-5.0]], "singular_values": [50**0.5], "contrast": 1.0}
    np.savez(tmp_path / "m.npz", format="dtcore.TextureModel", version=1, dtype="|u1", **arrays)
    assert_allclose(dt.load_model(tmp_path / "m.npz").reconstruct(), [[[13, 24]], [[7, 16]]])


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"version": 3}, "upgrade"),
        ({"format": "other"}, "not written by"),
        ({"A": np.eye(3)}, "shape"),
        ({"Q": np.full((2, 2), np.nan)}, "NaN"),
        ({"A": np.array([{}], dtype=object)}, "allow_pickle"),
    ],
)
def test_a_foreign_file_is_refused(wave, tmp_path, change, cause):
    wave.save(tmp_path / "m.npz")
    with np.load(tmp_path / "m.npz") as saved:
        np.savez(tmp_path / "other.npz", **{**saved, **change})
    with pytest.raises(ValueError, match=cause):
        dt.load_model(tmp_path / "other.npz")


def test_a_damaged_file_is_refused(wave, tmp_path):
    wave.save(path := tmp_path / "m.npz")
    whole = path.read_bytes()
    for damaged in (b"", b"text", whole[:-40], whole[:2000] + bytes(50) + whole[2050:]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            dt.load_model(path)


def test_a_mat_file_is_matlabs(wave, tmp_path):
    wave.save(tmp_path / "m.mat")
    assert_array_equal(loadmat(tmp_path / "m.mat")["C"], wave.C)


@pytest.mark.parametrize("name", ["centred", "uncentred", "paper"])
def test_models_stored_in_format_1_open_whole_and_play_as_they_did(name):
    stored = Path(__file__).parents[2] / "stored/model-1"
    model = dt.load_model(stored / f"{name}.npz")
    with np.load(stored / f"{name}.npz") as saved, np.load(stored / "played.npz") as played:
        for field in ["C", "mean", "states", "singular_values", "contrast"]:
            assert_array_equal(getattr(model, field), saved[field])
        assert_allclose(model.synthesize(12, seed=0), played[name], atol=1)
    assert (model.R > 0).all()


def slow_waves():
    t, row, u = np.mgrid[:80, :12, :30]
    noise = np.random.default_rng(0).standard_normal(t.shape)
    return 120 + 30 * (np.sin(0.3 * u - 0.11 * t) + np.sin(0.5 * row + 0.17 * t)) + noise


@pytest.mark.parametrize("center", [True, False])
def test_a_slight_edit_changes_the_synthesis_slightly(center):
    model = dt.fit_texture(slow_waves(), 5, center=center)
    edited = replace(model, Q=1.000001 * model.Q)
    assert_allclose(edited.synthesize(500, seed=0), model.synthesize(500, seed=0), atol=1e-3)


def test_exact_synthesis_is_eq_2_with_the_models_matrices():
    model = dt.fit_texture(slow_waves())
    states = (model.synthesize(20_000, seed=0, exact=True) - model.mean).reshape(-1, 360) @ model.C
    assert_allclose(states[0], model.states[0], atol=1e-6)
    pushes = states[1:] - states[:-1] @ model.A.T
    assert_allclose(np.cov(pushes.T), model.Q, atol=0.03 * model.Q.max())
    quiet = replace(model, Q=0 * model.Q).synthesize(4, exact=True)
    assert_allclose(
        quiet[3].ravel(), model.mean.ravel() + model.C @ model.A @ model.A @ model.A @ model.x0
    )


def test_a_model_cannot_be_changed_in_place(wave):
    A = wave.A.copy()
    model = replace(wave, A=A)
    A[:] = 0
    assert_array_equal(model.A, wave.A)
    for name in ["A", "C", "Q", "R", "mean", "states", "singular_values", "state_mean", "palette"]:
        with pytest.raises(ValueError, match="read-only"):
            getattr(model, name)[0] = 0


@pytest.fixture(scope="module")
def fire():
    return simulate("fire", 40, (24, 24))


@pytest.mark.parametrize("white", [np.uint8(255), np.uint16(65535), 1.0])
def test_every_colour_is_one_that_the_source_had_at_that_pixel(fire, white):
    video = (fire / 255 * white).astype(np.asarray(white).dtype)
    model = dt.fit_texture(video)

    def farthest(frames):
        return np.abs(frames[:, None] / white - video / white).max(axis=-1).min(axis=1).max()

    assert farthest(model.synthesize(50, seed=0)) < 1e-6
    assert farthest(model.synthesize(50, seed=0, exact=True)) > 0.1


def test_the_palette_is_the_sources_colours_in_order_of_brightness(fire):
    model = dt.fit_texture(fire, 3)
    ours, theirs = (v @ [0.299, 0.587, 0.114] for v in (model.palette + model.mean.round(), fire))
    ranks = (norm.cdf(np.linspace(-2.82, 2.82, 48)) * len(fire)).astype(int)
    assert_allclose(ours, np.sort(theirs, axis=0)[ranks], atol=0.01)


def test_a_grey_pixel_stays_within_its_own_range(fire):
    frames = dt.fit_texture(grey := fire[..., 1]).synthesize(200, seed=0)
    assert ((grey.min(axis=0) <= frames) & (frames <= grey.max(axis=0))).all()


@pytest.mark.parametrize("channels", [slice(None), 1])
def test_the_palette_follows_edits(fire, channels):
    model = dt.fit_texture(fire[..., channels] / 255)
    offsets = model.synthesize(30, seed=0) - model.mean
    for frames in (
        replace(model, Q=4 * model.Q).synthesize(30, seed=0),
        replace(model, C=2 * model.C).synthesize(30, seed=0),
        model.synthesize(30, seed=0, intensity=2),
    ):
        assert np.abs(frames - model.mean - 2 * offsets).mean() < 1e-3 * offsets.std()
    brighter = replace(model, mean=model.mean + 1).synthesize(30, seed=0)
    assert np.abs(brighter - model.mean - 1 - offsets).mean() < 1e-3 * offsets.std()


@pytest.mark.parametrize("seed", range(3))
def test_the_papers_uncentred_model_carries_on_with_its_scene(seed):
    model = dt.fit_texture(slow_waves().astype(np.uint8), 5, center=False, stable=False)
    model = replace(model, A=0.9999 * model.A / np.abs(np.linalg.eigvals(model.A)).max())
    assert model.synthesize(20, seed=seed).mean() == pytest.approx(120, rel=0.1)


def test_prediction_does_not_depend_on_the_basis(wave):
    same = replace(wave, C=2 * wave.C, Q=wave.Q / 4, states=wave.states / 2)
    assert_allclose(same.predict(wave.reconstruct()), wave.predict(wave.reconstruct()), atol=1e-9)
