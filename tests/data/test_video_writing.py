import csv

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal

import dtcore as dt
from dtcore.data.tables import write_csv
from dtcore.data.video.writing import viewable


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


def test_a_gif_of_a_photograph_is_close(tmp_path):
    frame = skimage.data.astronaut()[::2, ::2]
    dt.write_video(tmp_path / "v.gif", frame[None])
    assert np.abs(dt.read_video(tmp_path / "v.gif")[0] - np.float32(frame)).mean() < 4


@pytest.mark.parametrize("white", [1, 255])
def test_a_synthesis_that_overshoots_is_only_clipped(tmp_path, white):
    flicker = np.random.default_rng(0).random((60, 16, 16)) > 0.6
    video = dt.fit_texture(flicker * float(white), 40).synthesize(200, seed=0, exact=True)
    assert video.max() > 2 * white and video.min() < -white / 2
    dt.write_video(tmp_path / "v.gif", video)
    assert_allclose(dt.read_video(tmp_path / "v.gif"), video.clip(0, white) / white * 255, atol=0.6)


RAMP = np.linspace(0, 1, 4 * 16 * 16).reshape(16, 16, 4).transpose(2, 0, 1)
UNCLEAR = {
    "-1 to 1": 2 * RAMP - 1,
    "-1 to 1, mostly bright": 2 * RAMP**0.3 - 1,
    "about zero": 0.3 * np.sin(np.arange(4) * np.pi / 2)[:, None, None] * RAMP,
    "0 to 10": 10 * RAMP,
    "12 bits": (4095 * RAMP).astype(np.uint16),
    "12 bits that overshoot": (6000 * RAMP).astype(np.uint16),
    "12 bits as floats": 4095 * RAMP,
    "12 bits over 65535": RAMP / 16,
}


@pytest.mark.parametrize("kind", UNCLEAR)
@pytest.mark.parametrize("form", [np.asarray, iter])
def test_an_unclear_range_is_refused_but_can_be_viewed(tmp_path, kind, form):
    with pytest.raises(ValueError, match="white="):
        dt.write_video(tmp_path / "v.mp4", form(UNCLEAR[kind]))
    assert not list(tmp_path.iterdir())
    assert np.ptp(viewable(UNCLEAR[kind])) == 255


def test_streams_of_uint16(tmp_path):
    fading_in = (RAMP * np.reshape([0, 0.01, 0.5, 1], (4, 1, 1)) * 65535).astype(np.uint16)
    for video, white in [(fading_in, None), (fading_in // 16, 4095)]:
        dt.write_video(tmp_path / "v.gif", iter(video), white=white)
        assert_allclose(dt.read_video(tmp_path / "v.gif"), fading_in / 257, atol=0.6)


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
