import numpy as np
import pytest

import dtcore as dt
from dtcore.data.composites import blob_mask, compose
from dtcore.data.simulators import simulate
from dtcore.methods.scores import iou
from dtcore.methods.spatiotemporal.moving_window import window_labels


def test_a_drifting_region_is_followed_better_than_by_any_fixed_contour():
    masks = np.array([blob_mask((64, 96), centre=(0.5, 0.35 + t / 130)) for t in range(50)])
    clips = [simulate(name, 50, (64, 96), gray=True) for name in ("ocean", "foliage")]
    labels = window_labels(compose(clips, masks))
    fixed = np.broadcast_to(masks.mean(axis=0) > 0.5, masks.shape)
    assert iou(labels, masks) > max(0.75, iou(fixed, masks) + 0.15)


def test_still_stretches_and_videos_shorter_than_the_window_work():
    video = np.random.default_rng(0).random((14, 16, 16))
    video[:10] = 0
    assert window_labels(video).shape == video.shape
    assert window_labels(video[8:], 3).shape == (6, 16, 16)


@pytest.mark.parametrize("window", [-1, 2, 3, 4, 5.0])
def test_every_short_window_gets_the_same_minimum(window):
    with pytest.raises(ValueError, match="window must be .* at least 5"):
        dt.segment_moving(np.eye(16) * np.arange(9)[:, None, None], method="window", window=window)


def test_segment_moving_takes_the_options_of_the_window():
    video = np.random.default_rng(0).random((12, 24, 24))
    options = {"window": 11, "order": 5, "smoothness": 0.01}
    labels = dt.segment_moving(video, method="window", **options).labels
    assert np.array_equal(labels, window_labels(video, **options))
    assert not np.array_equal(labels, window_labels(video, window=11, order=5))
    with pytest.raises(ValueError, match="smoothness needs method='window'"):
        dt.segment_moving(video, smoothness=1)
