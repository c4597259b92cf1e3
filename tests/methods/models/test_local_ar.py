import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

import dtcore as dt
from dtcore.data.datasets.clips import CLIPS


def drifting(length=80):
    """Noise of variance 1 that drifts right in the top 24 rows, and left below them."""
    video = np.random.default_rng(0).standard_normal((length, 48, 30))
    for t in range(1, length):
        past = np.pad(video[t - 1], [(0, 0), (1, 1)], "edge")
        video[t] += 0.8 * np.vstack([past[:24, :-2], past[24:, 2:]])
    return video + 10


def test_recovers_each_blocks_weights_and_the_noise():
    model, expected = dt.fit_local_ar(drifting()), np.zeros((2, 2, 2, 5, 5))
    expected[0, :, 0, 2, 1] = expected[1, :, 0, 2, 3] = 0.8
    assert_allclose(model.weights, expected, atol=0.05)
    assert model.noise.mean() == pytest.approx(1, abs=0.03)


def test_a_prediction_is_the_literal_sum_over_earlier_frames():
    video = np.stack([drifting(9), drifting(9) ** 2, -drifting(9)], axis=-1)
    model = dt.fit_local_ar(video)
    past = (video - model.mean)[[6, 5], 28:33, 8:13]
    expected = model.mean[30, 10] + np.tensordot(model.weights[1, 0], past, 3)
    assert_allclose(model.predict(video)[7, 30, 10], expected)
    density = norm.logpdf(video[7, 30, 10], expected, np.sqrt(model.noise[30, 10])).sum()
    assert model.log_likelihood(video)[7, 30, 10] == pytest.approx(density)
    for t in (0, 1, 4):
        changed = np.concatenate([video[:t], 0 * video[t:]])
        assert_array_equal(model.predict(changed)[: t + 1], model.predict(video)[: t + 1])


def test_beats_repeating_the_last_frame_on_unseen_real_frames(real_file):
    ratios = []
    for file, *_ in CLIPS.values():
        video = dt.read_video(real_file(f"video/{file}"), size=(72, 88), gray=True, stop=90)
        error = dt.fit_local_ar(video[:60]).predict(video)[60:] - video[60:]
        ratios.append(np.sqrt(np.mean(error**2) / np.mean(np.diff(video[59:] * 1.0, axis=0) ** 2)))
    assert max(ratios) < 1 and np.mean(ratios) < 0.85


def test_still_parts_tiny_frames_and_saving(tmp_path):
    video = drifting(6).astype(np.uint8)
    video[:, :30] = 7
    for clip in (video, video[:, -1:, -2:]):
        model = dt.fit_local_ar(clip)
        model.save(tmp_path / "m.mat")
        assert np.isfinite(model.log_likelihood(clip)).all()
        assert_array_equal(dt.load_model(tmp_path / "m.mat").predict(clip), model.predict(clip))
    with pytest.raises(ValueError, match="frames have shape"):
        model.predict(video)
    with pytest.raises(ValueError, match="too few frames"):
        dt.fit_local_ar(video[:3])
