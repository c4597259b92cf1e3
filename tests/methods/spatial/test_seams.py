import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from dtcore.data.composites import blob_mask, compose, double_speed
from dtcore.data.simulators import simulate
from dtcore.methods.spatial import seam_network
from dtcore.methods.spatial.pixel_moments import pixel_moments, scaled
from dtcore.methods.spatial.seams import measure_evidence, neighbour_pairs
from training.footage import clip
from training.seam_examples import example


@given(st.sampled_from([1, 3]), st.integers(1, 70), st.integers(1, 70))
def test_convolution_equals_scipys(size, height, width):
    rng = np.random.default_rng(height)
    maps, bias = rng.standard_normal((3, height, width), np.float32), np.float32([1, -2])
    kernels = rng.standard_normal((2, 3, size, size), np.float32)
    padded = np.pad(maps, [(0, 0)] + [(size // 2, size // 2)] * 2)
    expected = [correlate(padded, k, "valid")[0] + b for k, b in zip(kernels, bias)]
    np.testing.assert_allclose(seam_network.convolve(maps, kernels, bias), expected, atol=1e-4)


def test_moments_equal_their_definitions():
    video = np.random.default_rng(0).random((20, 9, 13)).cumsum(axis=2)
    moments = scaled(pixel_moments(video), video.var())
    steps = np.diff(video, axis=0)
    change = np.sign(steps) * np.sqrt(abs(steps))
    cells = change[:, :8, :12].reshape(19, 2, 4, 3, 4).mean(axis=(2, 4))
    expected = {
        "level": video.var(axis=0),
        "change right": np.mean(change[:, :, 1:] * change[:, :, :-1], axis=0),
        "cell change below": np.mean(cells[:, 1:] * cells[:, :-1], axis=0),
    }
    for name, values in expected.items():
        assert moments[name] == pytest.approx(values, abs=1e-4)


def test_seams_lie_on_the_boundary_and_nowhere_else():
    river, truth = simulate("river", 70, (61, 75), gray=True, seed=7), blob_mask((61, 75))
    first, second = neighbour_pairs(truth.shape)
    boundary = truth.flat[first] != truth.flat[second]
    gaps = measure_evidence(compose([river, double_speed(river)], truth)).gaps
    assert gaps[boundary].mean() < 0.05 and gaps[~boundary].mean() > 0.95
    assert measure_evidence(river).gaps.mean() > 0.95


@pytest.mark.slow
def test_the_shipped_weights_suit_the_examples_that_training_makes():
    rng = np.random.default_rng(3)
    clips = [clip(rng) for _ in range(3)]
    signs, targets = map(np.array, zip(*(example(clips, rng) for _ in range(12))))
    odds = np.array([seam_network.seam_odds(np.float32(maps))[0] for maps in signs])
    found, true = odds > 0, targets[:, :2]
    assert 2 * np.sum(found & true) / (found.sum() + true.sum()) > 0.6
