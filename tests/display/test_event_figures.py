import numpy as np
import pytest
from PIL import ImageColor

from dtcore.display.events import HEAD, PALETTE, events_picture, key_frames


def test_a_key_frame_is_the_middle_of_the_longest_run():
    video = np.arange(20, dtype=np.uint8).reshape(-1, 1, 1)
    keys = key_frames(video, np.repeat([0, 1, 0], [3, 6, 11]))
    assert {label: frame.item() for label, frame in keys.items()} == {0: 14, 1: 6}


@pytest.mark.parametrize("size", [(1, 900), (900, 1), (30, 40, 3), (), (9,)])
@pytest.mark.parametrize("lengths", [[1], [10, 30, 60], [5] * 30])
def test_the_bar_spans_each_events_own_frames(size, lengths):
    labels = np.repeat(np.arange(len(lengths)), lengths)
    video = np.zeros((len(labels), *size), np.uint8)
    bar = np.asarray(events_picture(video, {"event": labels}, first_frame=500))[HEAD + 4]
    bar = bar[(bar < 255).any(axis=1)]
    middles = ((np.arange(len(labels)) + 0.5) * len(bar) / len(labels)).astype(int)
    colours = [ImageColor.getrgb(PALETTE[label % len(PALETTE)]) for label in labels]
    np.testing.assert_array_equal(bar[middles], colours)


def test_the_longest_events_are_pictured():
    labels = np.concatenate([np.tile([0, 1], 20), np.repeat(np.arange(2, 12), np.arange(2, 12))])
    assert list(key_frames(np.zeros((len(labels), 2, 2), np.uint8), labels)) == [
        0,
        1,
        *range(6, 12),
    ]
