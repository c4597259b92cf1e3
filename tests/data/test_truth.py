import numpy as np
import pytest
from PIL import Image

import dtcore as dt
from dtcore.data.truth import read_event_truth, read_mask_truth


def test_events_are_named_freely_and_in_any_order(tmp_path):
    path = tmp_path / "truth.csv"
    path.write_text("first_frame, event\n6,host\n0,host\n4,invité\n", encoding="utf-8-sig")
    assert read_event_truth(path, range(3, 8)).tolist() == [0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no event"), ("a,b\n1,2", "columns"), ("event,first_frame\n0,5", "no event for frame 0")],
)
def test_a_bad_table_names_its_cause(tmp_path, text, cause):
    (tmp_path / "truth.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_event_truth(tmp_path / "truth.csv", range(9))


def test_each_colour_is_a_region_and_is_cropped_like_the_video(tmp_path):
    picture = np.zeros((8, 16, 3), np.uint8)
    picture[:, 8:12, 1] = picture[:, 12:, 0] = 200
    Image.fromarray(picture).save(tmp_path / "mask.png")
    labels = read_mask_truth(tmp_path / "mask.png", range(9), (8, 16), (2, 3), (0, 4, 8, 12))
    assert labels.tolist() == [[0, 1, 2]] * 2


@pytest.mark.parametrize("quality", [75, 95])
@pytest.mark.parametrize(
    "colours", [[0, 128, 255], [0, 60, 255], [(0, 0, 0), (200, 0, 0), (0, 255, 90)]]
)
def test_a_jpeg_keeps_its_three_regions(tmp_path, colours, quality):
    row, column = np.mgrid[:96, :128]
    regions = np.where(np.hypot(row - 48, column - 40) < 25, 2, column + row / 3 > 100)
    Image.fromarray(np.uint8(colours)[regions]).save(tmp_path / "mask.jpg", quality=quality)
    labels = read_mask_truth(tmp_path / "mask.jpg", range(9), (96, 128), (96, 128))
    assert labels.max() == 2
    assert np.mean(labels != regions) < 0.01


def test_a_picture_that_is_no_mask_is_refused(tmp_path):
    Image.linear_gradient("L").save(tmp_path / "mask.png")
    with pytest.raises(ValueError, match="flat colours"):
        read_mask_truth(tmp_path / "mask.png", range(9), (256, 256), (256, 256))


def test_a_compressed_mask_video(tmp_path):
    t, row, column = np.mgrid[:10, :32, :48]
    masks = np.hypot(row - 15, column - 12 - 2 * t) < 8
    dt.write_video(tmp_path / "mask.mp4", masks, crf=25)
    labels = read_mask_truth(tmp_path / "mask.mp4", range(2, 9), (32, 48), (32, 48))
    assert np.mean(labels != masks[2:9]) < 0.002


@pytest.mark.parametrize(
    ("shape", "cause"), [((5, 5), "size"), ((3, 8, 8), "3 masks"), ((8,), "shape")]
)
def test_masks_that_do_not_fit_are_refused(tmp_path, shape, cause):
    np.save(tmp_path / "mask.npy", np.zeros(shape))
    with pytest.raises(ValueError, match=cause):
        read_mask_truth(tmp_path / "mask.npy", range(9), (8, 8), (4, 4))
