import csv

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import dtcore as dt
from dtcore.data.tables import write_csv


@pytest.mark.parametrize("suffix, shape", [("mp4", (18, 24)), ("gif", (17, 23))])
@pytest.mark.parametrize("dtype, white", [("u1", 255), ("u2", 65535), ("f4", 1), ("f8", 255)])
def test_colours_survive_and_are_not_stretched(tmp_path, suffix, shape, dtype, white):
    colours = np.array([[160, 90, 60], [160, 90, 60], [70, 150, 110]])
    video = np.broadcast_to(colours[:, None, None] * white / 255, (3, 17, 23, 3)).astype(dtype)
    dt.write_video(path := tmp_path / f"v.{suffix}", video, fps=20)
    assert_allclose(dt.read_video(path).mean(axis=(1, 2)), colours, atol=3)
    assert (dt.video_info(path).size, dt.video_info(path).fps) == (shape, 20)


@pytest.mark.parametrize("shape", [(4, 29, 31), (4, 16, 16, 3)])
def test_a_gif_of_greys_or_few_colours_is_exact(tmp_path, shape):
    video = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    dt.write_video(tmp_path / "v.gif", iter(video))
    assert_array_equal(dt.read_video(tmp_path / "v.gif"), video)


@pytest.mark.parametrize("picture", ["astronaut", "coffee", "chelsea"])
@pytest.mark.parametrize("dimming", [1, 8])
def test_a_gif_of_a_photograph_is_as_true_as_median_cut(tmp_path, picture, dimming):
    frame = getattr(skimage.data, picture)()[::2, ::2] // dimming
    dt.write_video(tmp_path / "v.gif", frame[None])
    ours, theirs = dt.read_video(tmp_path / "v.gif")[0], Image.fromarray(frame).quantize()
    errors = [np.mean((frame - np.float32(kept)) ** 2) for kept in (ours, theirs.convert("RGB"))]
    assert errors[0] <= errors[1]


def test_a_gif_keeps_flat_areas_still_areas_and_a_small_newcomer(tmp_path):
    video = np.full((4, 280, 300, 3), (40, 60, 120), np.uint8)
    video[:, :256, :256] = skimage.data.astronaut()[::2, ::2]
    for t in range(4):
        video[t, 100 + t : 120 + t, :20] = video[0, :20, 100:120]
    video[3, -6:, -6:] = 0, 255, 0
    dt.write_video(tmp_path / "v.gif", video)
    kept = dt.read_video(tmp_path / "v.gif")
    assert_array_equal(kept[:, 260:270], video[:, 260:270])
    assert np.mean(kept[0, 130:] != kept[2, 130:]) < 0.01
    assert_allclose(kept[3, -1, -1].astype(int), (0, 255, 0), atol=40)


def test_grey_mp4_keeps_black_white_and_a_broadcast_rate(tmp_path):
    video = np.broadcast_to(np.uint8([0, 128, 255])[:, None, None], (3, 16, 16))
    dt.write_video(tmp_path / "v.mp4", video, fps=30000 / 1001)
    assert_allclose(dt.read_video(tmp_path / "v.mp4", gray=True), video, atol=1)
    assert dt.video_info(tmp_path / "v.mp4").fps == 30000 / 1001


@pytest.mark.parametrize(
    "video, cause",
    [
        (iter([np.zeros((4, 4), "u1"), np.zeros((4, 6), "u1")]), "mixed size"),
        (iter([]), "empty"),
        (iter(np.zeros((2, 4, 4))), "white="),
        (np.full((2, 4, 4), np.nan), "NaN"),
        (np.full((2, 4, 4), 4000.0), "white="),
    ],
)
def test_a_failure_leaves_the_old_file_alone(tmp_path, video, cause):
    (tmp_path / "v.mp4").write_bytes(b"old")
    with pytest.raises(ValueError, match=cause):
        dt.write_video(tmp_path / "v.mp4", video)
    assert [(f.name, f.read_bytes()) for f in tmp_path.iterdir()] == [("v.mp4", b"old")]


def test_csv_text_stays_text(tmp_path):
    write_csv(tmp_path / "t.csv", ["=A1"], [["-2+3", -2, 'é,"x"']])
    rows = list(csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8").splitlines()))
    assert rows == [["'=A1"], ["'-2+3", "-2", 'é,"x"']]


def test_options_at_their_limits(tmp_path):
    path, video = tmp_path / "v.mp4", np.zeros((2, 4, 4), np.uint8)
    dt.write_video(path, video, fps=np.float32(12.5))
    assert dt.video_info(path).fps == 12.5
    with pytest.raises(ValueError, match="crf"):
        dt.write_video(path, video, crf=99)
    with pytest.raises(ValueError, match="at most 16384"):
        dt.write_video(path, np.zeros((2, 2, 20_000), np.uint8))
