from datetime import datetime, timedelta
from fractions import Fraction

import av
import imagecodecs
import numpy as np
import pytest
import scipy.io
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import dtcore as dt
from dtcore.data.simulators import simulate

CODECS = {"mp4": "libx264", "mov": "libx264", "avi": "mpeg4", "webm": "libvpx-vp9"}


def steps(n_frames=40, size=(32, 48)):
    """Grey frames whose level gives their number, with a white top-left corner."""
    video = np.empty((n_frames, *size, 3), np.uint8)
    video[:] = 20 + 5 * np.arange(n_frames).reshape(-1, 1, 1, 1)
    video[:, :8, :8] = 255
    return video


def numbers(video):
    return np.rint((video[:, -1, -1].reshape(len(video), -1).mean(axis=1) - 19) / 5)


def encode(
    path,
    video,
    codec=None,
    layout="yuv420p",
    rotation=0,
    mirror=False,
    stamps=None,
    options=None,
    **tags,
):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec or CODECS[path.suffix[1:]], 30, {"g": "8"})
        if path.suffix == ".avi":
            stream.codec_context.qmax = 2  # or flat frames lose their level
        stream.cctx.height, stream.cctx.width, stream.cctx.pix_fmt = *video.shape[1:3], layout
        for name, value in tags.items():
            setattr(stream.cctx, name, value)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        given = "gray16le" if video.ndim == 3 else "rgb24" if video.itemsize == 1 else "rgb48le"
        for index, frame in enumerate(video):
            picture = av.VideoFrame.from_ndarray(frame, format=given)
            picture.pts, picture.time_base = stamps[index] if stamps else index, Fraction(1, 30)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", CODECS)
def test_formats_and_views(tmp_path, suffix):
    path = encode(tmp_path / f"my vidéo.{suffix}", steps())
    info = dt.video_info(path)
    assert (info.fps, info.size, info.n_frames) == (30, (32, 48), 40)
    assert_array_equal(numbers(dt.read_video(path)), np.arange(40))
    part = dt.read_video(path, size=(15, 21), gray=True, start=27, stop=33)
    assert part.shape == (6, 15, 21)
    assert_array_equal(numbers(part), np.arange(27, 33))
    assert dt.read_video(path, crop=(1, 1, 5, 6), size=(2, 3)).min() > 235


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_phone_rotation(tmp_path, degrees, mirror):
    path = encode(tmp_path / "v.mp4", steps(5), rotation=degrees, mirror=mirror)
    upright = np.rot90(steps(5), degrees // 90, axes=(1, 2))[:, :, :: -1 if mirror else 1]
    assert dt.video_info(path).size == upright.shape[1:3]
    assert np.abs(dt.read_video(path) - upright.astype(int)).mean() < 3
    assert dt.read_video(path, size=(10, 14)).shape == (5, 10, 14, 3)


def test_rough_decoding_is_close_and_progress_is_shown(tmp_path, capsys):
    path = tmp_path / "river.mp4"
    dt.write_video(path, simulate("river", 12, (96, 128)), crf=30)
    exact = dt.read_video(path, size=(24, 32))
    assert capsys.readouterr().err == ""
    rough = dt.read_video(path, size=(24, 32), rough=True, progress=True)
    assert 0 < np.abs(rough - exact.astype(float)).mean() < 2
    assert "12/12" in capsys.readouterr().err


def test_deep_video_keeps_its_depth(tmp_path):
    ramp = np.linspace(0, 65535, 3 * 32 * 48).astype(np.uint16).reshape(3, 32, 48)
    lossless = dt.read_video(encode(tmp_path / "v.mkv", ramp, "ffv1", "gray16le"))
    assert_array_equal(lossless, ramp, strict=True)
    colour = np.stack([ramp] * 3, axis=-1)
    ten_bit = dt.read_video(encode(tmp_path / "v.mp4", colour, layout="yuv420p10le"))
    assert len(np.unique(ten_bit)) > 600
    assert np.abs(ten_bit - colour.astype(int)).mean() < 400


def test_variable_frame_rate_gives_each_frame_once(tmp_path):
    stamps = [0, 1, 2, 5, 6, 12, 13, 14]
    path = encode(tmp_path / "v.mp4", steps(8), stamps=stamps)
    assert_array_equal(numbers(dt.read_video(path)), np.arange(8))
    assert_allclose(dt.video_info(path).times * 30, stamps)
    assert dt.video_info(path).fps == pytest.approx(15)


@pytest.mark.parametrize("shape", [(4, 6, 7), (6, 6, 7), (6, 6, 7, 3)])
def test_stacks_are_exact(tmp_path, shape):
    video = np.random.default_rng(0).integers(0, 65536, shape, np.uint16)
    np.save(tmp_path / "v.npy", video)
    kind = "rgb" if len(shape) == 4 else "minisblack"
    tifffile.imwrite(tmp_path / "v.tif", video, compression="lzw", photometric=kind)
    scipy.io.savemat(tmp_path / "v.mat", {"mask": video[0], "clip": np.moveaxis(video, 0, -1)})
    (folder := tmp_path / "frames").mkdir()
    for index, frame in enumerate(video):
        (folder / f"frame{index * 2 + 1}.png").write_bytes(imagecodecs.png_encode(frame))
    for stray in ("notes.txt", "._frame1.png"):
        (folder / stray).write_text("not a frame")
    for path in (tmp_path / "v.npy", tmp_path / "v.tif", tmp_path / "v.mat", folder):
        assert_array_equal(dt.read_video(path), video, strict=True)
        assert_array_equal(dt.read_video(path, start=1, crop=(2, 3, 4, 2)), video[1:, 2:, 3:5])
        assert dt.read_video(path, size=(3, 4), gray=True, stop=2).shape == (2, 3, 4)


@pytest.mark.parametrize("name, trailer", [("v.gif", b""), ("v.gif", b"<!-- -->"), ("v.webp", b"")])
def test_animations(tmp_path, name, trailer):
    path = tmp_path / name
    first, *rest = map(Image.fromarray, steps(6))
    first.save(path, save_all=True, append_images=rest, duration=50, lossless=True)
    path.write_bytes(path.read_bytes() + trailer)
    assert_array_equal(dt.read_video(path), steps(6)[..., 0])
    assert dt.video_info(path).fps == 20


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_an_animation_with_uneven_delays_and_late_colour(tmp_path, suffix):
    video, path = steps(5).copy(), tmp_path / f"v.{suffix}"
    video[-1, 0, 0] = 200, 0, 0
    first, *rest = map(Image.fromarray, video)
    first.save(path, save_all=True, append_images=rest, duration=[10, 0, 250, 40, 20], lossless=1)
    assert_array_equal(dt.read_video(path), video)
    dt.video_info(path).times[:] = 0
    assert dt.video_info(path).times == pytest.approx([0, 0.01, 0.11, 0.36, 0.4])


def test_a_gif_that_claims_a_vast_size(tmp_path):
    Image.fromarray(steps(1)[0]).save(path := tmp_path / "v.gif")
    path.write_bytes(path.read_bytes()[:6] + b"\xff" * 4 + path.read_bytes()[10:])
    with pytest.raises(ValueError, match="too large"):
        dt.read_video(path)


def test_tiff_values_mean_what_the_file_says(tmp_path):
    path, colour = tmp_path / "v.tif", steps(6) // np.uint8([1, 2, 3])
    first, *rest = (Image.fromarray(frame).quantize() for frame in colour)
    first.save(path, save_all=True, append_images=rest)
    assert_array_equal(dt.read_video(path), colour, strict=True)
    tifffile.imwrite(path, 255 - colour[:, None, ..., 0], photometric="miniswhite")
    assert_array_equal(dt.read_video(path), colour[..., 0], strict=True)


def test_imagej(tmp_path):
    path, gray = tmp_path / "v.tif", steps(6)[..., 0]
    tint = np.outer([0, 1, 0], np.arange(256) * 256).astype(np.uint16)
    settings = {"axes": "TYX", "finterval": 0.1}
    tifffile.imwrite(path, gray, imagej=True, colormap=tint, metadata=settings)
    assert_array_equal(dt.read_video(path), gray, strict=True)
    assert dt.video_info(path).fps == 10
    tifffile.imwrite(path, steps(6).reshape(3, 2, 32, 48, 3), imagej=True)
    with pytest.raises(ValueError, match="hyperstack"):
        dt.read_video(path)


def save_frames(folder, names):
    for index, name in enumerate(names):
        Image.new("L", (4, 4), index).save(folder / name)


@pytest.mark.parametrize(
    "names",
    [
        [f"t={index / 4}.png" for index in range(12)],
        [f"take1.{index}.png" for index in range(12)],
        [f"{index}_{letter}.png" for index, letter in enumerate("lkjihgfedcba")],
        [f"{round(index * 1000 / 30)}ms.png" for index in range(12)],
        [f"cam2_{index + 95}_t{index * 40}.png" for index in range(12)],
        [
            f"{datetime(2024, 1, 31, 23, 59, 55) + timedelta(0, n):%Y-%m-%d_%H-%M-%S}.png"
            for n in range(12)
        ],
        [
            f"IMG_{datetime(2024, 5, 1, 9, 59, 55) + timedelta(0, n):%Y%m%d_%H%M%S}.png"
            for n in range(12)
        ],
        [f"{datetime(2024, 1, 25) + timedelta(n):%Y%m%d}.png" for n in range(12)],
        [f"f{index:02}{'_fixed' * (index in (0, 5, 6, 11))}.png" for index in range(12)],
        [f"{'new ' * (index == 4)}f{index}.png" for index in range(12)],
        [f"{index}.{'bmp' if index == 3 else 'png'}" for index in range(12)],
    ],
)
def test_frames_come_in_order(tmp_path, names):
    save_frames(tmp_path, names)
    assert_array_equal(dt.read_video(tmp_path)[:, 0, 0], range(12))


def test_numbered_strays_are_no_frames(tmp_path):
    save_frames(tmp_path, [*(f"f{n}.png" for n in range(6)), "f3 copy.png", "Capture 2024.png"])
    save_frames(tmp_path, ["cover.png"])
    with pytest.warns(match="left out.*Capture 2024.png, cover.png, f3 copy.png"):
        assert_array_equal(dt.read_video(tmp_path)[:, 0, 0], range(6))
    save_frames(tmp_path, [f"f{n}.bmp" for n in range(6)])
    with pytest.raises(ValueError, match="more than one series"):
        dt.read_video(tmp_path)


@pytest.mark.parametrize(
    "names, cause",
    [
        ([f"c{c}_t{t}.png" for c in (0, 1) for t in range(6)], "c0_t0.png .* c1_t0.png"),
        ([f"t{t}_z{z}.png" for z in (0, 1) for t in range(6)], "t0_z0.png .* t0_z1.png"),
        ([f"cam{t // 6}_{t}.png" for t in range(12)], "cam0_0.png .* cam1_6.png"),
        ([f"f{t}_{'ab'[t % 2]}.png" for t in range(12)], "f0_a.png .* f1_b.png"),
        ([f"{dye}{t}.png" for dye in "abcde" for t in range(6)], "more than one series"),
        ([f"f{t}.png" for t in (0, 1, 2, 4, 5, 9)], "missing: numbers 3, 6 to 8"),
        ([f"f{t}.png" for t in (0, 5, 10, 20, 25)], "missing: numbers 15"),
        ([f"2024-05-01_{t:04}.png" for t in (0, 1, 2, 4)], "missing: numbers 3"),
    ],
)
def test_a_folder_that_is_not_one_even_clip(tmp_path, names, cause):
    save_frames(tmp_path, names)
    with pytest.raises(ValueError, match=cause):
        dt.read_video(tmp_path)


@pytest.mark.parametrize("ome", [False, True])
def test_series_and_channels_of_a_tiff_are_not_joined(tmp_path, ome):
    path, gray = tmp_path / "v.tif", steps(6)[..., 0]
    with tifffile.TiffWriter(path, ome=ome) as tiff:
        for _ in range(2):
            tiff.write(gray, metadata={"axes": "TYX"})
    with pytest.raises(ValueError, match="2 series"):
        dt.read_video(path)
    tifffile.imwrite(path, gray[:2], ome=ome, imagej=not ome, metadata={"axes": "CYX"})
    with pytest.raises(ValueError, match="one channel"):
        dt.read_video(path)


def test_a_tiff_that_was_appended_to_frame_by_frame(tmp_path):
    for frame in steps(6):
        tifffile.imwrite(tmp_path / "v.tif", frame, append=True)
    assert_array_equal(dt.read_video(tmp_path / "v.tif"), steps(6))


@pytest.mark.parametrize(
    "kind, settings, fps",
    [
        ("imagej", {"finterval": 40, "tunit": "ms"}, 25),
        ("imagej", {"finterval": 0.5, "tunit": "minutes"}, 1 / 30),
        ("ome", {"TimeIncrement": 20, "TimeIncrementUnit": "ms"}, 50),
    ],
)
def test_a_tiffs_interval_has_a_unit(tmp_path, kind, settings, fps):
    options = {kind: True, "metadata": {"axes": "TYX", **settings}}
    tifffile.imwrite(tmp_path / "v.tif", steps(6)[..., 0], **options)
    assert dt.video_info(tmp_path / "v.tif").fps == pytest.approx(fps, rel=1e-4)


@pytest.mark.parametrize("pause", [0, 3, 7])
def test_a_pause_does_not_slow_an_animation(tmp_path, pause):
    first, *rest = map(Image.fromarray, steps(8))
    delays = [3000 if index == pause else 50 for index in range(8)]
    first.save(tmp_path / "v.gif", save_all=True, append_images=rest, duration=delays)
    assert dt.video_info(tmp_path / "v.gif").fps == 20


@pytest.mark.parametrize(
    "variables, cause",
    [
        ({"a": np.ones((4, 4, 5)), "b": np.ones((4, 4, 5))}, r"2 videos.*a \(4, 4, 5\).*b "),
        ({"picture": np.ones((4, 4, 3)), "note": "text"}, "0 videos.*picture"),
        ({"a": np.ones((5, 4, 4, 3))}, r"\(H, W, 3, T\)"),
        ({"a": np.ones((4, 4, 5)) * 1j}, "complex"),
    ],
)
def test_a_mat_file_without_one_clear_video(tmp_path, variables, cause):
    scipy.io.savemat(tmp_path / "v.mat", variables)
    with pytest.raises(ValueError, match=cause):
        dt.read_video(tmp_path / "v.mat")


@pytest.mark.parametrize("rotation", [0, 90])
def test_anamorphic_video_is_widened(tmp_path, rotation):
    path = encode(tmp_path / "v.mp4", steps(3), rotation=rotation, sample_aspect_ratio=Fraction(2))
    shown = np.rot90(steps(3).repeat(2, axis=2), rotation // 90, axes=(1, 2)).astype(int)
    assert np.abs(dt.read_video(path) - shown).mean() < 3
    assert_array_equal(dt.read_video(path, crop=(2, 4, 24, 24)) > 140, shown[:, 2:26, 4:28] > 140)


# From ITU-R BT.2408: an 18% grey card, white paper, and the brightest highlight.
@pytest.mark.parametrize(
    "transfer, signals, card", [(18, [0.38, 0.75, 1], 0.409), (16, [0.38, 0.58, 1], 0.425)]
)
def test_hdr_greys(tmp_path, transfer, signals, card):
    video = np.broadcast_to(
        np.uint16(np.multiply(signals, 65535))[:, None, None, None], (3, 16, 16, 3)
    )
    path = encode(tmp_path / "v.mp4", video.copy(), layout="yuv420p10le", color_trc=transfer)
    for gray in (False, True):
        levels = dt.read_video(path, gray=gray, crop=(2, 2, 8, 8)).reshape(3, -1).mean(axis=1)
        assert_allclose(levels / 65535, [card, 0.94, 1], atol=0.015)


def test_hlg_has_the_colours_that_an_ordinary_camera_gives(tmp_path):
    ordinary = np.array([[0.8, 0.3, 0.2], [0.3, 0.6, 0.25], [0.3, 0.45, 0.8]])
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = 0.265 * ((ordinary + 0.099) / 1.099) ** (1 / 0.45) @ np.transpose(to_bt2020)
    bright = 0.17883277 * np.log(np.abs(12 * light - 0.28466892)) + 0.55991073
    signal = np.uint16(65535 * np.where(light <= 1 / 12, np.sqrt(3 * light), bright))
    video = np.tile(signal[:, None, None], (1, 16, 16, 1))
    path = encode(tmp_path / "v.mov", video, layout="yuv420p10le", color_trc=18, color_primaries=9)
    assert_allclose(dt.read_video(path).mean(axis=(1, 2)) / 65535, ordinary, atol=0.02)


def test_a_title_that_is_not_utf_8(tmp_path):
    path = encode(tmp_path / "v.mp4", steps(3))
    assert b"VideoHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert_array_equal(numbers(dt.read_video(path)), range(3))


def test_frames_that_do_not_decode_are_announced(tmp_path):
    with (
        av.open(encode(tmp_path / "whole.mp4", steps())) as whole,
        av.open(tmp_path / "cut.mkv", "w") as cut,
    ):
        stream = cut.add_stream_from_template(whole.streams.video[0])
        for packet in list(whole.demux())[3:-1]:  # from between two key frames
            packet.stream = stream
            cut.mux(packet)
    with pytest.warns(match="lists 37 frames") as notes:
        shown = numbers(dt.read_video(tmp_path / "cut.mkv"))
    assert f"only {len(shown)} can" in str(notes[0].message)
    assert_array_equal(shown, range(40 - len(shown), 40))


def test_a_16_bit_pgm_is_uint16(tmp_path):
    (tmp_path / "1.pgm").write_bytes(b"P5 4 4 65535\n" + (40_000).to_bytes(2) * 16)
    assert_array_equal(dt.read_video(tmp_path), np.full((1, 4, 4), 40_000, np.uint16), strict=True)


@pytest.mark.parametrize("offset, gain", [(1e12, 1), (0, 1e90)])
def test_resizing_keeps_double_precision(tmp_path, offset, gain):
    np.save(tmp_path / "v.npy", offset + gain * steps(6).astype(float))
    small = dt.read_video(tmp_path / "v.npy", size=(8, 12))
    assert_array_equal(numbers((small - offset) / gain), range(6))


@pytest.mark.parametrize("suffix", [*CODECS, "gif", "tif", "npy", "mat"])
@pytest.mark.parametrize("share", [0.3, 0.8])
def test_truncated_files(tmp_path, suffix, share):
    video = np.random.default_rng(0).integers(0, 256, (40, 32, 48, 3), np.uint8)
    path = tmp_path / f"v.{suffix}"
    if suffix in CODECS:
        encode(path, video, options={"movflags": "faststart"} if suffix == "mp4" else None)
    elif suffix == "mat":
        scipy.io.savemat(path, {"video": np.moveaxis(video, 0, -1)}, do_compression=True)
    elif suffix == "npy":
        np.save(path, video)
    else:
        first, *rest = map(Image.fromarray, video)
        first.save(path, save_all=True, append_images=rest)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match="truncated"):
        dt.read_video(path)


def test_a_fragmented_mp4(tmp_path):
    path = encode(tmp_path / "v.mp4", steps(), options={"movflags": "frag_keyframe+empty_moov"})
    whole = path.read_bytes()
    path.write_bytes(whole + b"a phone's own trailer")
    assert_array_equal(numbers(dt.read_video(path, start=20)), range(20, 40))
    path.write_bytes(whole[: whole.rindex(b"moof") + 20])
    with pytest.raises(ValueError, match="truncated"):
        dt.read_video(path)


def test_a_recording_that_starts_between_key_frames(tmp_path):
    path = encode(tmp_path / "v.ts", steps(), "libx264")
    with av.open(str(path)) as container:
        fourth = [packet.pos for packet in container.demux()][3]
    path.write_bytes(path.read_bytes()[fourth:])
    shown = numbers(dt.read_video(path))
    assert_array_equal(shown, range(40 - dt.video_info(path).n_frames, 40))
    assert len(shown) >= 32


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("v.mp4", b"", "empty"),
        ("v.mp4", b"some words " * 500, "not a video"),
        ("v.txt", b"some words\n" * 500, "not a video"),
        ("v.npy", b"some words", "not a NumPy array"),
        ("v.mat", b"some words " * 50, "not a MATLAB file"),
        ("v.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), "v7.3.*'-v7'"),
    ],
)
def test_files_that_are_no_video(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        dt.read_video(tmp_path / name)


def test_bad_folders(tmp_path):
    with pytest.raises(FileNotFoundError):
        dt.read_video(tmp_path / "absent")
    with pytest.raises(ValueError, match="no frames"):
        dt.read_video(tmp_path)
    Image.new("L", (4, 4)).save(tmp_path / "1.png")
    Image.new("L", (5, 4)).save(tmp_path / "2.png")
    with pytest.raises(ValueError, match="mixed size.*2.png"):
        dt.read_video(tmp_path, size=(2, 2))
    (tmp_path / "stacks").mkdir()
    tifffile.imwrite(tmp_path / "stacks" / "1.tif", steps(6))
    with pytest.raises(ValueError, match="a stack of frames"):
        dt.read_video(tmp_path / "stacks")


@pytest.mark.parametrize(
    "option", [{"start": 40}, {"stop": 0}, {"size": 8}, {"size": (0, 4)}, {"crop": (30, 0, 8, 8)}]
)
def test_bad_views(tmp_path, option):
    np.save(tmp_path / "v.npy", steps())
    with pytest.raises(ValueError, match=next(iter(option))):
        dt.read_video(tmp_path / "v.npy", **option)


def test_past_the_memory_limit_the_advice_fits(tmp_path, monkeypatch):
    path = encode(tmp_path / "v.mp4", steps())
    monkeypatch.setenv("DTCORE_MEMORY_GB", "0.00005")
    with pytest.raises(ValueError, match=r"size=\(15, 23\) or stop=9"):
        dt.read_video(path)
    assert dt.read_video(path, size=(15, 23)).nbytes < 50_000
    assert dt.read_video(path, stop=9).nbytes < 50_000
