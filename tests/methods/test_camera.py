"""The camera's path against known motion, made with SciPy's splines."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter, shift

import dtcore as dt
from dtcore.data import simulate
from dtcore.methods.camera import translate

RNG = np.random.default_rng(0)
SCENE = 128 + 250 * gaussian_filter(RNG.normal(size=(80, 260)), 1.5)
SHAKE = np.vstack([[0, 0], RNG.normal(0, 1.5, (29, 2))])
SWAY = np.sin(np.arange(30)[:, None] / [3, 4]) * [1.5, 2]


def filmed(scenes, path):
    pairs = zip(scenes, path, strict=True)
    return np.array([shift(scene, at, mode="nearest")[8:72, 8:88] for scene, at in pairs])


def test_a_shaky_pan_is_followed_beyond_the_first_view():
    path = SHAKE + np.outer(np.arange(30), [0, -4.3])
    assert_allclose(dt.camera_path(filmed([SCENE] * 30, path)), path, atol=0.15)


def test_the_bank_is_followed_and_not_the_wider_river():
    scenes = simulate("river", 30, (80, 96), gray=True).astype(float)
    scenes[:, :30] = SCENE[:30, :96]
    assert_allclose(dt.camera_path(filmed(scenes, SHAKE)), SHAKE, atol=0.15)


@pytest.mark.parametrize("path", [SHAKE / 2, SWAY, 0 * SWAY], ids=["jitter", "sway", "still"])
def test_a_dim_wall_is_followed_beside_bright_flames(path):
    scenes = simulate("fire", 30, (80, 96), gray=True).astype(float)
    scenes[:, :, 48:] = SCENE[:, :48] / 50
    assert_allclose(dt.camera_path(filmed(scenes, path)), path, atol=0.25)


def test_a_small_thing_on_a_blank_is_scenery_unless_it_travels():
    scene = np.full((80, 96), 128.0)
    scene[32:46, 20:34] = SCENE[:14, :14]
    assert_allclose(dt.camera_path(filmed([scene] * 30, SWAY)), SWAY, atol=0.15)
    assert not dt.camera_path(filmed([scene] * 30, np.outer(np.arange(30), [0, 1]))).any()


def test_a_slight_shake_of_a_blurred_scene_is_followed():
    video = filmed([gaussian_filter(SCENE, 2)] * 30, SHAKE / 3)
    assert_allclose(dt.camera_path(video), SHAKE / 3, atol=0.1)


def test_leaves_that_sway_together_are_not_a_camera():
    assert not dt.camera_path(simulate("foliage", 60, (96, 128))).any()


def test_shake_is_removed_from_open_water():
    water = simulate("ocean", 30, (80, 96), gray=True).astype(float)
    errors = np.diff(dt.camera_path(filmed(water, SHAKE)) - SHAKE, axis=0)
    assert errors.std() < 0.2 * np.diff(SHAKE, axis=0).std()


@pytest.mark.parametrize("name", ["ocean", "river", "smoke", "fire", "vortex", "foliage"])
def test_a_still_cameras_texture_is_left_alone(name):
    video = simulate(name, 30, (48, 64))
    assert_array_equal(dt.stabilize(video), video)


def test_noise_is_not_motion():
    assert not dt.camera_path(np.random.default_rng(1).random((20, 32, 32))).any()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float64])
def test_the_result_is_still_and_keeps_its_type(dtype):
    video = filmed([SCENE] * 30, SHAKE).clip(0, 255)[..., None].repeat(3, axis=3).astype(dtype)
    still = dt.stabilize(video)
    assert (still.shape, still.dtype) == (video.shape, video.dtype)
    left, before = (v[:, 6:-6, 6:-6].astype(float).std(0).mean() for v in (still, video))
    assert left < 0.05 * before


def test_large_frames_are_reduced_one_at_a_time():
    scene = np.kron(SCENE, np.ones((6, 3))).clip(0, 255).astype(np.uint8)
    video = np.array([scene[:, left : left + 700] for left in range(60)])
    tracemalloc.start()
    path = dt.camera_path(video)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(path, np.outer(np.arange(60), [0, -1]), atol=0.4)
    assert peak < video.nbytes


def test_translation_is_exact_for_a_quadratic():
    rows, columns = np.indices((12, 12), float)
    moved = translate(rows**2 + rows * columns, np.array([1.3, -0.6]))
    exact = (rows - 1.3) ** 2 + (rows - 1.3) * (columns + 0.6)
    assert_allclose(moved[3:-3, 3:-3], exact[3:-3, 3:-3])


def test_a_path_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match=r"path must have shape \(4, 2\)"):
        dt.stabilize(np.zeros((4, 20, 20)), np.zeros((3, 2)))
