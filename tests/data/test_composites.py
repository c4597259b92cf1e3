import numpy as np
import pytest

from dtcore.data.composites import blob_mask, compose, flames_over, region_layout

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("channels", [(), (3,)])
def test_regions_come_from_their_own_clips_at_one_mean_and_variance(channels):
    clips = [RNG.normal(10 * i, 1 + i, (40, 30, 36, *channels)) for i in range(3)]
    labels = region_layout((30, 36), 3)
    video = compose(clips, labels)
    for i, clip in enumerate(clips):
        part = video[:, labels == i].ravel()
        assert (part.mean(), part.std()) == pytest.approx((128, 40), abs=1.5)
        assert np.corrcoef(part, clip[:, labels == i].ravel())[0, 1] > 0.9999


def test_the_blob_is_off_centre_and_no_circle():
    points = np.argwhere(blob_mask((100, 100), centre=(0.4, 0.6), radius=0.2))
    assert points.mean(axis=0) == pytest.approx([40, 60], abs=2)
    assert np.linalg.norm(points - [40, 60], axis=1).max() > 23


def test_swept_flames_travel_with_their_mask():
    flames = np.zeros((5, 20, 40))
    flames[:, 5:15, 15:25] = RNG.uniform(200, 255, (5, 10, 10))
    video, masks = flames_over(RNG.random((5, 20, 40)), flames, sweep=0.5)
    middles = [np.nonzero(mask)[1].mean() for mask in masks]
    assert middles == pytest.approx([9.5, 14.5, 19.5, 24.5, 29.5], abs=0.3)
    assert video[masks].mean() > video[~masks].mean() + 20


def test_labels_must_fit_the_clips():
    clips = RNG.random((2, 4, 8, 8))
    with pytest.raises(ValueError, match="number the 2 videos"):
        compose(clips, np.full((8, 8), 2))
    with pytest.raises(ValueError, match="size"):
        compose(clips, np.zeros((8, 9)))
