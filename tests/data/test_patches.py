from itertools import combinations

import numpy as np
import pytest

from dtcore.data import LabelledClips, halve_clips
from dtcore.data.datasets.clips import Clip, Origin
from dtcore.data.datasets.patches import cut_patches, shaky_patches


def clip(video):
    return Clip(video, 25, "scene", Origin("simulated", "numbers"))


@pytest.mark.parametrize("shape", [(116, 120, 160), (17, 41, 23)])
def test_sides_share_no_pixel_and_times_no_frame(shape):
    patches = cut_patches(clip(np.arange(np.prod(shape)).reshape(shape)))
    assert len(patches) == 16
    assert len({patch.video.shape for patch in patches}) == 1
    pixels = shape[1] * shape[2]
    for a, b in combinations(patches, 2):
        if a.late != b.late:
            assert not np.isin(a.video[:, 0, 0] // pixels, b.video[:, 0, 0] // pixels).any()
        if a.right != b.right:
            assert not np.isin(a.video[0] % pixels, b.video[0] % pixels).any()


def test_a_still_video_is_refused():
    with pytest.raises(ValueError, match="does not move"):
        cut_patches(clip(np.ones((40, 64, 64))))


def test_shaky_patches_follow_the_seed():
    one, again, other = (
        np.array([patch.video for patch in shaky_patches((8, 32, 32), seed)]) for seed in (0, 0, 1)
    )
    assert one.shape == (16, 8, 32, 32)
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)


def test_halves_share_no_pixel_and_a_lone_clip_is_cut_in_time():
    videos = list(np.arange(3 * 8 * 4 * 7).reshape(3, 8, 4, 7))
    patches = halve_clips(LabelledClips(videos, np.array(list("aab")), [], None))
    assert [(p.scene, len(p.video), p.late) for p in patches[::2]] == [
        ("a", 8, False),
        ("a", 8, True),
        ("b", 4, False),
        ("b", 4, True),
    ]
    values = np.concatenate([patch.video for patch in patches], axis=None)
    assert len(set(values)) == len(values) == 3 * 8 * 4 * 6
