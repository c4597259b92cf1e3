import csv
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import dtcore as dt
from dtcore.commands.cli import main
from dtcore.data.simulators import simulate

SIZE = (48, 64)


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def segment(*arguments):
    return main(["segment", *map(str, arguments)])


@pytest.fixture(scope="module")
def clips():
    return [simulate(name, 40, SIZE) for name in ("ocean", "foliage")]


@pytest.fixture
def film(tmp_path, clips):
    path = tmp_path / "mon été.mp4"
    dt.write_video(path, np.concatenate([clips[0][:20], clips[1][:30], clips[0][20:]]), fps=10)
    return path


def test_events_have_the_files_own_frames_and_times(film, tmp_path):
    truth = tmp_path / "truth.csv"
    truth.write_text("event,first_frame\nsea,0\nleaves,20\nsea,50\n")
    assert segment(film, "-o", tmp_path, "--task", "events", "--start", 5, "--truth", truth) == 0
    assert [list(row.values()) for row in rows(tmp_path / "events.csv")] == [
        ["0", "5", "19", "0.5", "2.0"],
        ["1", "20", "49", "2.0", "5.0"],
        ["0", "50", "69", "5.0", "7.0"],
    ]
    (scores,) = rows(tmp_path / "scores.csv")
    assert (float(scores["score"]), float(scores["one_label"])) == (1, 0)


def test_events_need_neither_matplotlib_nor_scipy(film, tmp_path):
    command = [
        "-X",
        "importtime",
        "-m",
        "dtcore",
        "segment",
        film,
        "--task",
        "events",
        "-o",
        tmp_path,
    ]
    imports = subprocess.run([sys.executable, *command], capture_output=True, check=True).stderr
    assert b"numpy" in imports
    assert not [name for name in (b" matplotlib", b" scipy", b" pandas") if name in imports]


@pytest.fixture
def track(tmp_path):
    angles = np.cumsum(np.repeat([0.2, 0.9, 0.2], 50))
    y = np.random.default_rng(0).normal([np.cos(angles), np.sin(angles)], 0.01)
    path = tmp_path / "arm.csv"
    np.savetxt(path, np.c_[np.arange(150) / 10, y.T], "%.4f", ",", header="time,x,y", comments="")
    return path


def test_a_track_is_split_into_events(track, tmp_path):
    (truth := tmp_path / "truth.csv").write_text("event,first_frame\na,0\nb,50\na,100\n")
    assert segment(track, "-o", tmp_path, "--start", 10, "--truth", truth) == 0
    assert [list(row.values()) for row in rows(tmp_path / "events.csv")] == [
        ["0", "10", "49", "1.0", "5.0"],
        ["1", "50", "99", "5.0", "10.0"],
        ["0", "100", "149", "10.0", "15.0"],
    ]
    assert float(rows(tmp_path / "scores.csv")[0]["score"]) == 1


def test_a_track_with_no_rate_has_no_seconds(track, tmp_path):
    np.save(tmp_path / "arm.npy", dt.read_tracks(track))
    assert segment(tmp_path / "arm.npy", "-o", tmp_path, "-n", 2) == 0
    assert list(rows(tmp_path / "events.csv")[1].values()) == ["1", "50", "99", "", ""]


@pytest.mark.parametrize(
    ("options", "cause"), [(["--task", "regions"], "is a track"), (["--start", 150], "150 frames")]
)
def test_options_that_do_not_suit_a_track(track, tmp_path, capsys, options, cause):
    assert segment(track, "-o", tmp_path, *options) != 0
    assert cause in capsys.readouterr().err


def test_all_three_tasks_run_by_default(clips, tmp_path):
    mask = np.indices(SIZE)[1] >= 26
    dt.write_video(tmp_path / "two.mp4", np.where(mask[..., None], *clips), fps=10)
    Image.fromarray(mask).save(tmp_path / "mask.png")
    out = tmp_path / "out"
    assert segment(tmp_path / "two.mp4", "-o", out, "--truth", tmp_path / "mask.png") == 0
    assert float(rows(out / "scores.csv")[0]["score"]) > 0.9
    assert np.load(out / "regions.npy").shape == dt.video_info(out / "regions.png").size == SIZE
    assert np.load(out / "moving.npy").shape == (40, *SIZE)
    assert dt.video_info(out / "moving.mp4").fps == 10
    assert len(rows(out / "events.csv")) == 1


def test_a_moving_object_is_scored_against_a_mask_video(clips, tmp_path):
    t, row, column = np.mgrid[:40, : SIZE[0], : SIZE[1]]
    masks = np.hypot(row - 24, column - 12 - t) < 10
    np.save(tmp_path / "ball.npy", np.where(masks[..., None], np.uint8([250, 60, 30]), clips[0]))
    dt.write_video(truth := tmp_path / "mask.mp4", masks)
    assert segment(tmp_path / "ball.npy", "-o", tmp_path, "--task", "moving", "--truth", truth) == 0
    found = np.load(tmp_path / "moving.npy") > 0
    overlap = np.sum(found & masks) / np.sum(found | masks)
    assert float(rows(tmp_path / "scores.csv")[0]["score"]) == pytest.approx(overlap, abs=0.02)
    assert overlap > 0.7


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "out.mp4"], "folder"),
        (["-o", "mon été.mp4"], "replace the input"),
        (["-o", ".", "--truth", "events.csv"], "replace the input"),
        (["-o", "out", "-n", "3"], "--task"),
        (["-o", "out", "--task", "events", "--method", "window"], "'gpca'"),
        (["-o", "out", "--task", "moving", "--truth", "events.csv"], "truth for events"),
        (["-o", "out", "--truth", "absent.png"], "does not exist"),
        (["-o", "out", "--start", "70"], "past the end"),
        (["-o", "out", "--size", "90000x90000"], "limit"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(film, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(film.parent)
    (film.parent / "events.csv").write_text("event,first_frame\n0,0\n")
    assert segment(film, *arguments) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert sorted(path.name for path in film.parent.iterdir()) == ["events.csv", film.name]


def results(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


def test_a_rerun_removes_its_own_stale_results_and_nothing_else(film, clips, tmp_path):
    out, other, truth = tmp_path / "out", tmp_path / "other.npy", tmp_path / "truth.csv"
    np.save(other, clips[1])
    truth.write_text("event,first_frame\nsea,0\n")
    events, regions = ["events.csv", "events.png"], ["regions.npy", "regions.png"]
    assert segment(film, "-o", out, "--task", "events", "--truth", truth) == 0
    assert segment(film, "-o", out, "--task", "regions") == 0
    assert results(out) == [*events, *regions, "scores.csv"]
    assert segment(film, "-o", out, "--task", "events") == 0
    assert results(out) == [*events, *regions]

    (out / "scores.csv").write_text("my own")
    (out / "regions.png").write_text("edited")
    assert segment(other, "-o", out, "--task", "events") == 0
    assert results(out) == [*events, "regions.png", "scores.csv"]


def test_an_earlier_result_that_is_now_the_input_is_kept(film, tmp_path):
    assert segment(film, "-o", tmp_path, "--task", "moving", "--stop", 20) == 0
    assert segment(tmp_path / "moving.mp4", "-o", tmp_path, "--task", "events") == 0
    assert results(tmp_path) == ["events.csv", "events.png", film.name, "moving.mp4"]
