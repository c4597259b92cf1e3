import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dtcore as dt
from dtcore.data.clip_folders import track_files


def motion(time):
    return {"x": 400 + np.sin(2 * np.pi * time), "y": 3 * time + np.cos(4 * np.pi * time)}


@pytest.fixture
def save(tmp_path):
    def save(name, fps=25, header="time,x,y", per_second=1, hum=0):
        time = np.arange(4 * fps + 1) / fps
        x, y = motion(time).values()
        columns = {"x": x + hum * np.sin(2 * np.pi * 24 * time), "y": y, "z": y}
        values = [columns.get(name.lower(), per_second * time) for name in header.split(",")]
        np.savetxt(tmp_path / name, np.transpose(values), "%.6f", ",", header=header, comments="")
        return tmp_path / name

    return save


EXPECTED = np.column_stack(list(motion(np.arange(101) / 25).values()))


@pytest.mark.parametrize("fps", [25, 30, 100, 120, 2000])
def test_tracks_take_the_first_order_and_the_lowest_rate(save, fps):
    files = [save("a.csv"), save("b.csv", fps, "Y,time (ms),X", per_second=1000)]
    for track in dt.read_clips(files):
        assert_allclose(track, EXPECTED, atol=0.03)


def test_a_rhythm_too_quick_for_the_new_rate_does_not_alias(save):
    # Keeping every fourth sample would turn 24 Hz into 1 Hz, at full size.
    (track,) = dt.read_clips([save("a.csv", 100, hum=1)], fps=25)
    assert_allclose(track[8:-8], EXPECTED[8:-8], atol=0.01)


def test_times_in_one_unknown_unit_still_give_the_ratio(save):
    files = [save(f"{fps}.csv", fps, "timestamp,x,y", per_second=1000) for fps in (100, 25)]
    assert_allclose(dt.read_clips(files)[0], EXPECTED, atol=0.03)
    with pytest.raises(ValueError, match="100.csv is not known.*no unit"):
        dt.read_clips([files[0], save("seconds.csv")])


def test_names_that_differ_are_refused_unless_picked_by_position(save):
    files = [save("a.csv"), save("b.csv", header="time,x,z")]
    with pytest.raises(ValueError, match=r"b.csv \(x, z\) cannot be matched .*a.csv \(x, y\)"):
        dt.read_clips(files)
    assert_array_equal(*dt.read_clips(files, columns=[1, 2]))


def test_a_file_without_names_or_rate(save, tmp_path):
    np.save(bare := tmp_path / "bare.npy", EXPECTED)
    with pytest.warns(UserWarning, match="bare.npy: no (rate|column names)"):
        assert_allclose(*dt.read_clips([bare, save("a.csv")]), atol=1e-6)
    files = [bare, save("a.csv"), save("b.csv", 50)]
    with pytest.warns(UserWarning, match="no column names"):
        with pytest.raises(ValueError, match="from 25 to 50 a second"):
            dt.read_clips(files)
        assert [len(track) for track in dt.read_clips(files, fps=25)] == [101] * 3


@pytest.mark.parametrize("fps", [30, 50])
def test_videos_take_the_lowest_rate(tmp_path, fps):
    def wave(rate):
        phase = 2 * np.pi * np.arange(2 * rate)[:, None, None] / rate + np.arange(32) / 5
        return np.broadcast_to(128 + 90 * np.sin(2 * phase), (2 * rate, 32, 32)).astype("u1")

    files = [tmp_path / "slow.mp4", tmp_path / "fast.mp4"]
    for path, rate in zip(files, (25, fps), strict=True):
        dt.write_video(path, wave(rate), fps=rate)
    for video in dt.read_clips(files, gray=True):
        assert video.dtype == np.uint8 and len(video) >= 49
        assert np.abs(video[:49] - wave(25)[:49].astype(float)).mean() < 3


@pytest.mark.parametrize("fps", [0, -1, np.nan, 1e9])
def test_an_impossible_rate_is_refused(save, fps):
    with pytest.raises(ValueError, match="fps"):
        dt.read_clips([save("a.csv")], fps=fps)


def test_tracks_are_found_beside_their_videos(save, tmp_path):
    (tmp_path / "a.mp4").touch()
    files = [save("a.csv"), save("b.trc")]
    assert track_files(tmp_path) == files
