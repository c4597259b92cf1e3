import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

from dtcore.methods.recognition.local_statistics import CORRELATION_WEIGHT, texture_features


def blobs(seed, smoothing=(1, 1, 2), shape=(36, 40, 40)):
    return gaussian_filter(np.random.default_rng(seed).standard_normal(shape), smoothing)


def apart(a, b):
    return np.linalg.norm(texture_features(a) - texture_features(b))


@pytest.mark.parametrize(("gain", "offset"), [(0.5, 30), (1e90, 0), (1e-90, 0), (1, 1e6)])
def test_brightness_and_contrast_change_nothing(gain, offset):
    video = (300 * blobs(0)).round()
    assert apart(video, gain * video + offset) < 1e-3


def test_a_still_picture_behind_the_motion_changes_nothing():
    assert apart(blobs(0), blobs(0) + blobs(1)[0]) < 1e-3


def test_the_same_motion_is_nearer_than_another_speed_or_direction():
    video = blobs(0)
    same = [
        blobs(1, shape=(80, 100, 70)),
        np.pad(blobs(2), [(0, 0), (40, 40), (0, 0)]),
        np.stack([blobs(3)] * 3, axis=-1),
    ]
    different = [blobs(0, (2, 1, 2)), blobs(0, (0.5, 1, 2)), video.swapaxes(1, 2)]
    assert max(apart(video, v) for v in same) < min(apart(video, v) for v in different)


def test_a_little_motion_in_a_large_still_frame_is_found():
    video = np.zeros((36, 640, 640), np.float32)
    video[:, -50:-10, -50:-10] = blobs(0)
    assert apart(video, blobs(0)) < apart(video, blobs(0, (2, 1, 2)))


def test_the_smallest_video_and_one_too_small():
    assert np.isfinite(texture_features(blobs(0, 0, (4, 4, 4)) > 0)).all()
    with pytest.raises(ValueError, match="4 x 4"):
        texture_features(blobs(0, 0, (30, 8, 3)))


def test_canonical_correlations_are_the_powers_of_an_autoregressions_pole():
    noise = np.random.default_rng(0).standard_normal((200, 64, 64))
    video = gaussian_filter(lfilter([1], [1, 0.6], noise, axis=0), (0, 0.7, 0.7))
    found = texture_features(video)[-27:].reshape(3, 9) / CORRELATION_WEIGHT
    np.testing.assert_allclose(found, np.tile([[0.6], [0.6**2], [0.6**4]], 9), atol=0.04)
