import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage.measure import block_reduce

from dtcore.methods.frames import inside_border, interpolation_matrix, shrink


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, float, bool])
@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize("factor", [1, 2, 7, 260])
def test_shrinking_takes_the_means_of_whole_blocks(dtype, channels, factor):
    video = np.random.default_rng(0).integers(250, 256, (5, 263, 271, *channels)).astype(dtype)
    whole = video[:, : 263 // factor * factor, : 271 // factor * factor].astype(float)
    expected = block_reduce(whole, (1, factor, factor, 1)[: video.ndim], np.mean)
    small = shrink(video, factor)
    assert_allclose(small, expected, rtol=1e-5)
    assert not np.shares_memory(small, video)


def test_interpolation_is_linear_between_knots_and_level_beyond():
    weights = interpolation_matrix(np.array([1, 3, 7]), np.array([0, 2, 4, 9]))
    assert_allclose(weights @ [10, 20, 60], [10, 15, 30, 60])


@pytest.mark.parametrize("channels", [(), (3,)])
def test_the_picture_is_found_inside_a_flat_border(channels):
    video = np.full((20, 15, 18, *channels), 16, np.uint8)
    assert inside_border(video) == (slice(0, 15), slice(0, 18))
    video[:, 3:11, 2:] = np.random.default_rng(0).integers(256, size=(20, 8, 16, *channels))
    assert inside_border(video) == (slice(3, 11), slice(2, 18))
