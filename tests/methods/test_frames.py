import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage.measure import block_reduce

from dtcore.methods.frames import shrink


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
