import numpy as np
import pytest

from dtcore.data.datasets.crossings import canoe_clip, crossing, foreground_clip, lost_and_found
from dtcore.data.simulators.bird import bird_on_water

TEXTURE = np.random.default_rng(0).uniform(1, 2, (1, 40, 50)).repeat(6, 0).astype(np.float32)
COURSE = {"start": (0.5, 0.3), "end": (0.5, 0.7)}


def test_masks_mark_exactly_the_foreground():
    video, masks = crossing(0 * TEXTURE, TEXTURE)
    assert np.array_equal(video > 0, masks)
    assert not masks[0].any() and masks[-1].any()


def test_a_carried_patch_takes_its_texture_along_and_a_hole_does_not():
    video, masks = crossing(0 * TEXTURE, TEXTURE, **COURSE)
    assert np.array_equal(np.roll(video[0], 20, axis=1), video[-1])
    video, masks = crossing(0 * TEXTURE, TEXTURE, carried=False, **COURSE)
    assert np.array_equal(video[masks], TEXTURE[masks])


def test_equalised_regions_share_mean_and_variance():
    noise = np.random.default_rng(1).random((2, *TEXTURE.shape))
    video, masks = crossing(noise[0], 50 * noise[1], equalise=True, carried=False, **COURSE)
    assert video[masks].mean() == pytest.approx(video[~masks].mean(), abs=5)
    assert video[masks].std() == pytest.approx(video[~masks].std(), rel=0.1)


def test_videos_of_different_shapes_are_refused():
    with pytest.raises(ValueError, match="one shape"):
        crossing(TEXTURE, TEXTURE[1:])


def test_the_bird_follows_the_papers_timeline():
    video, masks = bird_on_water(gray=True)
    assert np.flatnonzero(~masks.any(axis=(1, 2))).tolist() == list(range(51, 76))
    tops = masks.any(axis=2).argmax(axis=1)
    assert set(np.diff(tops[:51])) == {1} and set(np.diff(tops[76:])) == {-1}
    assert video[masks].mean() > 2 * video[~masks].mean()


def test_the_canoes_stand_in_arrives_late():
    clip, masks = canoe_clip("simulated", size=(24, 32), gray=True)
    assert clip.video.shape == masks.shape == (300, 24, 32)
    assert not masks[:130].any()
    assert masks[160:].any(axis=(1, 2)).all()
    assert clip.video[masks].mean() < 0.5 * clip.video[~masks].mean()


def test_real_frames_and_masks_are_in_step(real_file):
    real_file("foreground/bottle/in/frame_1.jpg")
    for clip, masks in (foreground_clip("bottle", "real"), lost_and_found("real")):
        present = masks.any(axis=(1, 2))
        pairs = zip(clip.video[:25], masks, strict=False)
        assert all(frame[mask].std() > 2 * frame[~mask].std() for frame, mask in pairs)
    assert present[:35].all() and not present[55:65].any() and present[90:].all()
