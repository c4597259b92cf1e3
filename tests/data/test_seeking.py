import re
from fractions import Fraction

import av
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import dtcore as dt
from dtcore.data import video_reading
from dtcore.data.simulators import simulate

X265 = {"x265-params": "log-level=none", "preset": "ultrafast"}
FILES = {
    "closed.mp4": ("libx264", {}),
    "open.mp4": ("libx264", {"x264-params": "open-gop=1:b-adapt=0"}),
    "open.mkv": ("libx264", {"x264-params": "open-gop=1:b-adapt=0"}),
    "hevc.mov": ("libx265", X265),
    "vp9.webm": ("libvpx-vp9", {"cpu-used": "8"}),
    "av1.mp4": ("libsvtav1", {"preset": "12"}),
    "mpeg4.mp4": ("mpeg4", {"bf": "2"}),
    "mpeg4.avi": ("mpeg4", {}),
}


def encode(path, codec="libx264", options=None, first_stamp=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, {"g": "11", **(options or {})})
        stream.cctx.height, stream.cctx.width, stream.cctx.pix_fmt = 64, 96, "yuv420p"
        for index, frame in enumerate(simulate("fire", 50, (64, 96), gray=False), first_stamp):
            picture = av.VideoFrame.from_ndarray(frame, format="rgb24")
            picture.pts, picture.time_base = index, Fraction(1, 25)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def from_the_start(path):
    with av.open(str(path)) as container:
        frames = container.decode(video=0)
        return np.array([f.to_ndarray(format="rgb24", interpolation="AREA") for f in frames])


@pytest.mark.parametrize("name", FILES)
def test_any_part_has_the_pixels_of_one_pass(tmp_path, name):
    path = encode(tmp_path / name, *FILES[name])
    whole, rng = from_the_start(path), np.random.default_rng(0)
    for start, stop in [(0, 50), (11, 33), *zip(rng.integers(20, size=4), rng.integers(35, 50, 4))]:
        assert_array_equal(dt.read_video(path, start=start, stop=stop), whole[start:stop])


def test_a_trimmed_file_begins_after_its_first_key_frame(tmp_path):
    path = encode(tmp_path / "v.mp4", first_stamp=-5)
    assert len(whole := from_the_start(path)) == 45
    assert_array_equal(dt.read_video(path), whole)


def test_key_frames_that_only_begin_a_refresh_are_not_trusted(tmp_path):
    path = encode(tmp_path / "v.mp4", options={"x264-params": "intra-refresh=1"})
    assert_array_equal(dt.read_video(path, start=30), from_the_start(path)[30:])


def test_seeking_keeps_the_allowance_for_an_old_encoder(tmp_path):
    path = encode(tmp_path / "v.mp4", options={"qp": "0"})
    new = from_the_start(path)
    path.write_bytes(re.sub(rb"x264 - core \d{3}", b"x264 - core 140", path.read_bytes()))
    old = from_the_start(path)
    assert (old[30:] != new[30:]).any()
    assert_array_equal(dt.read_video(path), old)
    assert_array_equal(list(video_reading.iter_frames(path, start=30)), old[30:])


def test_damage_in_the_middle_is_reported(tmp_path):
    path = encode(tmp_path / "v.mp4")
    with av.open(str(path)) as container:
        packet = [p for p in container.demux() if p.is_keyframe][2]
    content = bytearray(path.read_bytes())
    content[packet.pos + packet.size // 2 : packet.pos + packet.size] = bytes(-(-packet.size // 2))
    path.write_bytes(content)
    with pytest.raises(ValueError, match="is damaged"):
        dt.read_video(path)


def test_the_first_damaged_picture_is_the_one_named(tmp_path):
    for index in range(10):
        Image.new("L", (170, 160)).save(tmp_path / f"{index}.png")
    for index in (4, 5):
        (tmp_path / f"{index}.png").write_text("not a picture")
    with pytest.raises(ValueError, match=r"4\.png is truncated"):
        dt.read_video(tmp_path)
