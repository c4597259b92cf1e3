import csv
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

import dtcore as dt
from dtcore.commands.cli import main
from dtcore.commands.clip_files import expand


def video(path, slowness, seed, size=(32, 32), fps=25, n_frames=40):
    noise = np.random.default_rng(seed).standard_normal((n_frames, *size))
    frames = gaussian_filter(noise, (slowness, 1.5, 1.5))
    dt.write_video(path, (128 + 30 * frames / frames.std()).clip(0, 255).astype("u1"), fps=fps)
    return str(path)


def track(path, pole, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    values = lfilter([1], [1, -pole], np.random.default_rng(seed).standard_normal((2, 200))).T
    np.savetxt(path, values, delimiter=",", header="x,y", comments="")
    return str(path)


def run(*arguments):
    try:
        return main(list(map(str, arguments))) or 0
    except SystemExit as stop:
        return stop.code


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", ["martin", "binet-cauchy"])
def test_distances_are_the_librarys_and_names_stay_text(tmp_path, metric):
    names = ["=1+1.mp4", "été $a_$ b.mp4", "水.mp4"]
    files = [video(tmp_path / name, 1, seed) for seed, name in enumerate(names)]
    assert run("distances", *files, "-o", tmp_path / "out.csv", "--metric", metric) == 0
    header, *body = rows(tmp_path / "out.csv")
    assert header == ["file", "'=1+1.mp4", *names[1:]]
    models = [dt.fit_texture(dt.read_video(file, gray=True), 20) for file in files]
    expected = dt.distance_matrix(models, metric=metric)
    np.testing.assert_allclose(np.array([row[1:] for row in body], float), expected)
    with Image.open(tmp_path / "out.png") as picture:
        assert np.asarray(picture).std() > 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_name_that_is_not_unicode(tmp_path):
    files = [track(tmp_path / os.fsdecode(name), 0.5, 0) for name in (b"caf\xe9.csv", b"b.csv")]
    assert run("distances", *files, "-o", tmp_path / "out.csv") == 0
    assert rows(tmp_path / "out.csv")[0] == ["file", "caf?.csv", "b.csv"]


@pytest.mark.parametrize(
    "files, clips",
    [
        ("1.png 2.png 3.png preview.gif 1.txt 2.txt 3.txt", "."),
        ("a.csv a.png b.csv b.png heat.png README.txt", "a.csv b.csv"),
        ("a.txt b.txt labels.csv heat.png", "a.txt b.txt"),
        ("a.MTS b.wmv labels.csv old/notes.txt __MACOSX/a.mp4", "a.MTS b.wmv"),
        ("1.tif 2.tif 3.tif", "1.tif 2.tif 3.tif"),
        ("fire/a.mp4 sea/1.png sea/2.png sea/3.png", "fire/a.mp4 sea"),
    ],
)
def test_what_a_folder_holds(tmp_path, capsys, files, clips):
    for name in files.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        tifffile.imwrite(tmp_path / name, np.zeros((5, 8, 8), "u1"))
    assert expand([tmp_path]) == [tmp_path / name for name in clips.split()]
    said = capsys.readouterr().err
    for name in set(files.split()) - set(clips.split()):
        assert (Path(name).name in said) != bool(re.search(r"\d.png|__MACOSX", name))


def test_animated_webp_and_trc_files_are_clips(tmp_path):
    frames = [Image.new("L", (8, 8), shade) for shade in (0, 99, 200)]
    films = [tmp_path / "films" / f"{k}.webp" for k in range(3)]
    films[0].parent.mkdir()
    for path in films:
        frames[0].save(path, save_all=True, append_images=frames[1:])
    markers = Path(track(tmp_path / "markers" / "a.trc", 0.5, 0))
    assert expand([films[0].parent, markers.parent]) == [*films, markers]


@pytest.mark.parametrize(
    ("output", "theirs"),
    [
        ("fig.csv", "fig.png"),
        ("fig.png", "fig.csv"),
        (".", "distances.png"),
        (".", "distances.csv"),
    ],
)
def test_a_side_file_replaces_only_an_earlier_one(tmp_path, output, theirs):
    files = [track(tmp_path / "in" / f"{seed}.csv", 0.5, seed) for seed in range(2)]
    theirs = tmp_path / theirs
    Image.new("L", (4, 4)).save(theirs, "PNG")
    before = theirs.read_bytes()
    for _ in range(2):
        assert run("distances", *files, "-o", tmp_path / output) == 0
    assert theirs.read_bytes() == before
    assert theirs.with_stem(f"{theirs.stem}-2").exists()
    assert len(list(tmp_path.glob("*.*"))) == 3


def test_one_motion_is_near_itself_in_any_order_and_at_any_rate(tmp_path, capsys):
    def save(name, fps, order, cadence=1.0):
        time = np.arange(8 * fps) / fps
        phase = 2 * np.pi * cadence * time
        motion = {"time": time, "x": np.sin(phase), "y": 3 * np.cos(2 * phase)}
        values = np.column_stack([motion[column] for column in order.split(",")])
        np.savetxt(tmp_path / name, values, delimiter=",", header=order, comments="")
        return tmp_path / name

    files = [save("a.csv", 25, "time,x,y"), save("b.csv", 25, "y,x,time")]
    files += [save("c.csv", 60, "time,y,x"), save("other.csv", 25, "time,x,y", cadence=1.5)]
    assert run("distances", *files, "-o", tmp_path / "out.csv") == 0
    _, reordered, resampled, other = map(float, rows(tmp_path / "out.csv")[1][1:])
    assert reordered < 1e-6 and resampled < 0.01 * other
    said = capsys.readouterr().err
    assert "4 of 4 tracks read without the columns 'time'" in said
    assert "1 of 4 tracks resampled from 60 to 25" in said


def test_notes_and_errors_are_plain_lines(tmp_path, capsys):
    indexed, still = tmp_path / "indexed.csv", tmp_path / "still.csv"
    np.savetxt(indexed, np.c_[range(30), np.sin(np.arange(30))])
    np.savetxt(still, np.ones(30))
    assert run("distances", indexed, *[still] * 9, "-o", tmp_path / "out.csv") == 1
    lines = capsys.readouterr().err.splitlines()
    assert any(line.startswith("indexed.csv: the first column") for line in lines)
    assert lines[-1].startswith("dtcore distances: error:")


def test_a_folder_of_tracks_is_clustered(tmp_path, capsys):
    for k, pole in enumerate([0.9, -0.6, 0.9, -0.6]):
        track(tmp_path / "in" / f"{k}.csv", pole, k)
    assert run("distances", tmp_path / "in", "-o", tmp_path / "out", "--clusters", 2) == 0
    groups = dict(line.split(": ")[::-1] for line in capsys.readouterr().out.splitlines()[1:])
    assert groups["0.csv"] == groups["2.csv"] != groups["1.csv"] == groups["3.csv"]
    assert len(rows(tmp_path / "out" / "distances.csv")) == 5


def test_the_papers_metrics_resize_to_the_first_video_and_say_so(tmp_path, capsys):
    files = [video(tmp_path / f"{side}.mp4", 1, 0, (side, side)) for side in (32, 48)]
    assert run("distances", *files, "-o", tmp_path / "d.csv", "--metric", "martin") == 0
    assert "resized to 32x32" in capsys.readouterr().err


def test_classify_videos_of_other_sizes_and_frame_rates(tmp_path):
    for seed, (label, slowness) in enumerate([("fast", 1), ("slow", 2)] * 2):
        video(tmp_path / "train" / label / f"{seed}.mp4", slowness, seed)
    (tmp_path / "train" / "fast" / "notes.txt").write_text("filmed on Monday")
    queries = [
        video(tmp_path / "a.mp4", 2, 10, (48, 64)),
        video(tmp_path / "b.mp4", 2, 11, fps=50, n_frames=80),
    ]
    assert run("classify", tmp_path / "train", *queries, "-o", tmp_path / "out.csv") == 0
    assert [row[1] for row in rows(tmp_path / "out.csv")] == ["label", "slow", "fast"]


def test_classify_tracks(tmp_path, capsys):
    for seed, (label, pole) in enumerate([("smooth", 0.9), ("jerky", -0.6)]):
        track(tmp_path / "train" / label / "1.csv", pole, seed)
    query = track(tmp_path / "query.csv", 0.9, 5)
    assert run("classify", tmp_path / "train", query, "--columns", "x,1") == 0
    assert capsys.readouterr().out == f"{query}: smooth\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("distances a.csv -o out.csv", "at least two"),
        ("distances a.csv b.csv -o a.csv", "replace the input"),
        ("distances a.csv gone.csv -o out.csv", "gone.csv does not exist"),
        ("distances a.csv still.npy -o out.csv", "give one kind"),
        ("distances still.npy still.npy -o out.csv", "still.npy: the video is constant"),
        ("distances a.csv b.csv -o out.csv --order 3", "--metric"),
        ("classify . a.csv -o still.npy", "must be a .csv"),
        ("classify . a.csv -o out.csv", "one folder of clips for each"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["a.csv", "b.csv"]):
        track(tmp_path / name, 0.5, seed)
    np.save("still.npy", np.ones((30, 8, 8), "u1"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert (code := run(*arguments.split())) != 0
    assert message in f"{code} {capsys.readouterr().err}"
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
