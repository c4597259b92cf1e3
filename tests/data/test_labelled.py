import numpy as np
import pytest

import dtcore as dt
from dtcore.data import load_labelled, load_traffic


def test_a_folder_is_read_at_one_size_and_rate(tmp_path):
    for name, side, fps in [("a", 32, 10), ("b", 64, 20)]:
        shades = np.arange(0, 200, 100 // fps, dtype="u1")[:, None, None]
        dt.write_video(tmp_path / name / "1.mp4", np.tile(shades, (side, side)), fps=fps)
    found = load_labelled(tmp_path, max_pixels=256, max_frames=12)
    assert found.names == ["a/1.mp4", "b/1.mp4"] and found.origin.kind == "own"
    assert np.shape(found.videos) == (2, 12, 16, 16)
    np.testing.assert_allclose(*np.array(found.videos, float), atol=3)


@pytest.mark.slow
def test_the_official_folds_and_the_days(real_file):
    real_file("traffic/ImageMaster")
    found = load_traffic("real", size=(6, 8))
    assert np.bincount(found.folds).tolist() == [63, 64, 64, 63]
    assert np.unique(found.days, return_counts=True)[1].tolist() == [61, 193]
    first = found.names.index("cctv052x2004080516x01646.avi")
    assert found.labels[first] == "heavy" and np.sum(found.labels == "light") == 165
