import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import solve_discrete_lyapunov

import dtcore as dt
from dtcore.methods import pca
from tests.oracles.textures import paper_model, singular_values


def walk(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).cumsum(axis=0)


def with_spectrum(values, n_frames, size):
    """A video whose centred singular values are exactly these."""
    rng = np.random.default_rng(0)
    times = rng.standard_normal((n_frames, len(values)))
    times = np.linalg.qr(times - times.mean(axis=0))[0]
    images = np.linalg.qr(rng.standard_normal((size[0] * size[1], len(values))))[0]
    return ((times * values) @ images.T).reshape(n_frames, *size)


@pytest.mark.parametrize("shape", [(30, 8, 9), (30, 6, 5, 3), (200, 3, 4)])
def test_matches_the_printed_equations(shape):
    video = walk(shape)
    model = dt.fit_texture(video, 5, stable=False)
    C, states, A, Q = paper_model(video, 5)
    signs = np.sign(np.sum(model.C * C, axis=0))
    assert_allclose(model.C * signs, C, atol=1e-9)
    assert_allclose(model.states * signs, states, atol=1e-8)
    assert_allclose(model.A * np.outer(signs, signs), A, atol=1e-9)
    assert_allclose(model.Q * np.outer(signs, signs), Q, atol=1e-8)


@pytest.mark.parametrize("stable", [True, False])
def test_recovers_known_poles(stable):
    rng = np.random.default_rng(1)
    A = np.array([[0.8, -0.4, 0], [0.4, 0.8, 0], [0, 0, -0.5]])
    states = rng.standard_normal((5000, 3))
    for t in range(1, len(states)):
        states[t] += A @ states[t - 1]
    model = dt.fit_texture(
        (states @ rng.standard_normal((3, 30))).reshape(-1, 5, 6), stable=stable, order=3
    )
    assert_allclose(np.sort(np.linalg.eigvals(model.A)), np.sort(np.linalg.eigvals(A)), atol=0.03)


@pytest.mark.parametrize("smallest", [0.1, 2e-2, 1e-4, 1e-8])
def test_singular_values_hold_however_ill_conditioned(smallest):
    values = 1000 * np.geomspace(1, smallest, 12)
    model = dt.fit_texture(with_spectrum(values, 40, (240, 240)), 12)
    assert_allclose(model.singular_values, values, rtol=1e-5)
    assert_allclose(model.C.T @ model.C, np.eye(12), atol=1e-3)


@pytest.mark.parametrize("scale, offset", [(1e30, 0), (1e-30, 0), (1, 1e9)])
def test_large_video_of_extreme_values(scale, offset):
    video = walk((40, 240, 240))
    model = dt.fit_texture(video * scale + offset, 4)
    assert_allclose(model.singular_values, singular_values(video)[:4] * scale, rtol=1e-5)
    assert np.isfinite(model.synthesize(5, seed=0)).all()


@pytest.mark.parametrize("shape", [(300, 20, 20), (500, 15, 15)])
def test_long_clips_need_no_gram_matrix(shape, monkeypatch):
    monkeypatch.setattr(pca, "LARGEST_GRAM", 200)
    monkeypatch.setattr(pca, "_by_gram", None)
    video = walk(shape)
    assert_allclose(dt.fit_texture(video, 8).singular_values, singular_values(video)[:8], rtol=1e-5)


@given(
    st.integers(3, 40),
    st.integers(0, 10**6),
    st.booleans(),
    st.sampled_from(["u1", "u2", "i2", "i8", "f2", "f4", "f8", "?"]),
)
def test_default_is_stable_and_keeps_the_variance(n_frames, seed, center, dtype):
    video = walk((n_frames, 7, 8), seed)
    video = video > 0 if dtype == "?" else (128 + 8 * video).clip(0, 255).astype(dtype)
    model = dt.fit_texture(video, center=center)
    assert np.abs(np.linalg.eigvals(model.A)).max() < 1
    settled = np.trace(solve_discrete_lyapunov(model.A, model.Q))
    assert settled == pytest.approx(np.sum(model.states.var(axis=0)), rel=1e-4)
    synthesis = model.synthesize(9, seed=seed)
    assert (synthesis.shape, synthesis.dtype) == ((9, 7, 8), video.dtype)
    assert np.isfinite(synthesis).all()


def test_reconstruction_error_is_the_discarded_spectrum():
    video = walk((25, 6, 7, 3))
    error = np.sum((dt.fit_texture(video, 4).reconstruct() - video) ** 2)
    assert error == pytest.approx(np.sum(singular_values(video)[4:] ** 2))


def test_predicts_a_travelling_wave():
    t, _, u = np.mgrid[:41, :4, :30]
    video = np.sin(0.3 * u - 0.5 * t)
    model = dt.fit_texture(video[:40], 2, stable=False, center=False)
    assert_allclose(model.predict(video[39]), video[40], atol=1e-9)
    assert_allclose(model.predict(video[:-1]), video[1:], atol=1e-9)
    with pytest.raises(ValueError, match=r"\(4, 30\), got \(30, 4\)"):
        model.predict(video[0].T)


def test_order_rules():
    video = with_spectrum([100, 50, 20, 8, 4, 0.2, 0.1], 30, (6, 6))
    assert dt.fit_texture(video, rule="ratio", epsilon=0.1).order == 3
    assert dt.fit_texture(video, rule="gap", epsilon=0.1).order == 5
    with pytest.raises(ValueError, match="raise epsilon"):
        dt.fit_texture(walk((20, 9, 9)), rule="gap", epsilon=0.01)


def test_memory_mapped_video_is_not_copied(tmp_path):
    np.save(tmp_path / "v.npy", np.random.default_rng(0).integers(0, 256, (300, 300, 400), "u1"))
    video = np.load(tmp_path / "v.npy", mmap_mode="r")
    dt.fit_texture(video[:5, :9, :9], 2)
    tracemalloc.start()
    dt.fit_texture(video, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < video.nbytes / 2


@pytest.mark.parametrize(
    "video, order, cause",
    [
        (np.zeros((0, 4, 4)), None, "empty"),
        (walk((2, 4, 4)), None, "too few frames"),
        (np.ones((9, 4, 4)), None, "constant"),
        (np.where(np.eye(4), np.nan, walk((9, 4, 4))), None, "NaN"),
        (walk((9,)), None, "shape"),
        ([walk((9, 6, 6)), walk((9, 6, 7))], None, "must be alike"),
        (walk((9, 4, 4, 4)), None, "RGBA"),
        (walk((9, 4, 4)) * 1j, None, "real numbers"),
        (walk((9, 4, 4)) * 1e200, None, "as large as"),
        (walk((9, 4, 4)) * 1e-200, None, "too small"),
        ([np.eye(4), np.eye(4), np.eye(5)], None, "mixed size"),
        (walk((9, 4, 4)), 9, "at most 8"),
        (walk((4, 4, 4)).repeat(3, axis=0), 6, "at most 3"),
        (walk((9, 4, 4)), 0, "at least 1"),
        (walk((9, 4, 4)), 2.5, "whole number"),
    ],
)
def test_bad_input_names_the_cause(video, order, cause):
    with pytest.raises(ValueError, match=cause):
        dt.fit_texture(video, order)


def ringing(length, seed, noise=0.0):
    """A video of two states with poles 0.8 ± 0.4i, from one C whatever the seed."""
    rng = np.random.default_rng(seed)
    states = rng.standard_normal((length, 2))
    for t in range(1, length):
        states[t] += np.array([[0.8, -0.4], [0.4, 0.8]]) @ states[t - 1]
    video = 50 + np.tensordot(states, np.random.default_rng(0).standard_normal((2, 6, 8)), 1)
    return video + noise * rng.standard_normal(video.shape)


def test_several_clips_share_one_model_and_no_transition():
    clips = [ringing(4, seed) for seed in range(500)]
    model = dt.fit_texture(clips, 2, stable=False)
    assert_allclose(np.sort(np.linalg.eigvals(model.A)), [0.8 - 0.4j, 0.8 + 0.4j], atol=0.03)
    one, other = ringing(300, 0), ringing(200, 1)
    forward, backward = (dt.fit_texture(order, 2) for order in ([one, other], [other, one]))
    assert_allclose(np.poly(forward.A), np.poly(backward.A))


def test_a_region_is_a_video_of_its_pixels():
    video = ringing(50, 0, noise=0.1)
    region = dt.fit_texture(video[:, :3].reshape(50, -1), 2)
    assert_allclose(region.A, dt.fit_texture(video[:, :3], 2).A)
    assert region.synthesize(5).shape == (5, 24)


def test_masked_values_are_not_used():
    video = ringing(200, 0)
    mask = np.random.default_rng(1).random(video.shape) < 0.2
    mask[:, 0, 0] = True
    for junk in (np.nan, 1e6):
        model = dt.fit_texture(np.ma.array(np.where(mask, junk, video), mask=mask), 2)
        assert np.abs(model.reconstruct() - video)[:, 1:].mean() < 0.01
    with pytest.raises(ValueError, match="masked"):
        dt.segment_regions(np.ma.array(video, mask=mask))


@pytest.mark.parametrize("length", [40, 2000])
def test_measurement_noise_is_what_the_states_leave_out(length):
    assert dt.fit_texture(ringing(length, 0, noise=0.5), 2).R.mean() == pytest.approx(0.25, rel=0.1)


def test_prediction_carries_forward_what_the_states_cannot_draw():
    video = ringing(100, 0)
    model, extra = dt.fit_texture(video, 2), np.random.default_rng(0).random(48)
    extra = (extra - model.C @ (model.C.T @ extra)).reshape(6, 8)
    paper = model.mean + (model.C @ model.A @ model.C.T @ (video[5] - model.mean).ravel()).reshape(
        6, 8
    )
    assert_allclose(model.predict(video[5] + extra, method="paper"), paper)
    assert_allclose(model.predict(video[5] + extra), paper + extra)
