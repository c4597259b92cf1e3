import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import pytest

import dtcore as dt
from dtcore.commands import synthesize
from dtcore.commands.cli import main
from dtcore.data.simulators import simulate
from tests.oracles.textures import steps

COMMAND = [sys.executable, "-m", "dtcore", "synthesize", "in é.mp4", "-o", "out.mp4"]


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dt.write_video("in é.mp4", simulate("ocean", 30, (48, 64)), fps=12)


def test_keeps_the_frame_rate_and_says_what_it_reduced(monkeypatch, capsys):
    monkeypatch.setattr(synthesize, "MAX_PIXELS", 24 * 32)
    assert main([*COMMAND[3:], "--frames", "70", "--save-model", "m.npz"]) == 0
    info = dt.video_info("out.mp4")
    assert (info.fps, info.size, info.n_frames) == (12, (24, 32), 70)
    assert "from 48x64 to 24x32" in capsys.readouterr().err
    assert dt.load_model("m.npz").frame_shape == (24, 32, 3)


@pytest.mark.parametrize(
    "stored",
    [
        lambda v: v / 255,
        lambda v: v / 127.5 - 1,
        lambda v: v * np.uint16(16),
        lambda v: v * np.uint16(257),
    ],
)
def test_other_ranges_of_values_look_like_the_source(stored):
    video = simulate("ocean", 30, (48, 64), gray=True)
    video = np.rint((video - video.min()) / np.ptp(video) * 255).astype(np.uint8)
    for name, array in [("plain", video), ("camera", stored(video))]:
        np.save(f"{name}.npy", array)
        assert main(["synthesize", f"{name}.npy", "-o", f"{name}.gif", "--frames", "9"]) == 0
    np.testing.assert_array_equal(dt.read_video("camera.gif"), dt.read_video("plain.gif"))


@pytest.mark.parametrize("aspect", [4 / 3, 12 / 11, 1 / 2])
def test_the_output_displays_in_the_shape_of_the_input(aspect):
    dt.write_video("wide.mp4", simulate("ocean", 30, (48, 72)), pixel_aspect=aspect)
    assert main(["synthesize", "wide.mp4", "-o", "out.mp4", "--frames", "3"]) == 0
    with av.open("out.mp4") as container:
        assert float(container.streams.video[0].display_aspect_ratio) == pytest.approx(1.5 * aspect)


@pytest.mark.parametrize(
    "options, message",
    [
        (["-o", "./in é.mp4"], "replace the input"),
        (["-o", "out.txt"], ".mp4"),
        (["--save-model", "out.mp4"], ".npz"),
        (["--order", "99"], "at most 29"),
        (["--loop", "--method", "linear"], "--loop needs"),
        (["--loop", "--stop", "10"], "needs 20 frames"),
        (["--method", "switched", "--order", "5"], "belong to the linear"),
        (["--stop", "1"], "too few frames"),
    ],
)
def test_mistakes(options, message, capsys):
    assert main([*COMMAND[3:], *options]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["in é.mp4"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_file(stop):
    with subprocess.Popen([*COMMAND, "--frames", "10000000"], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(Path().glob(".partial-*/*")):
            time.sleep(0.02)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert [path.name for path in Path().iterdir()] == ["in é.mp4"]


def test_a_full_disk_leaves_no_file():
    resource = pytest.importorskip("resource")
    result = subprocess.run(
        COMMAND,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert b"cannot write out.mp4" in result.stderr and b"Traceback" not in result.stderr
    assert [path.name for path in Path().iterdir()] == ["in é.mp4"]


def test_running_out_of_memory_gets_one_line(monkeypatch, capsys):
    monkeypatch.setattr(dt, "fit_switched_texture", lambda *_, **__: np.empty(2**60, np.uint8))
    assert main(COMMAND[3:]) == 1
    assert "out of memory; use a smaller --size" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options, kind",
    [
        ([], "SwitchedTexture"),
        (["--method", "linear"], "TextureModel"),
        (["--order", "5"], "TextureModel"),
        (["--intensity", "0"], "TextureModel"),
        (["--stop", "10"], "TextureModel"),
    ],
)
def test_the_model_is_switched_unless_only_the_linear_one_will_do(options, kind):
    assert main([*COMMAND[3:], "--frames", "3", "--save-model", "m.npz", *options]) == 0
    assert type(dt.load_model("m.npz")).__name__ == kind


@pytest.mark.parametrize("name", ["loop.mp4", "loop.gif"])
def test_a_loop_closes(name):
    assert main([*COMMAND[3:5], "-o", name, "--frames", "40", "--loop"]) == 0
    frames = dt.read_video(name)
    assert len(frames) == 40
    assert steps(frames[[-1, 0]])[0] < 1.25 * steps(frames).max()


def test_a_shaken_camera_is_steadied_and_a_still_one_is_left(capsys):
    rng = np.random.default_rng(0)
    scene = np.tile(rng.integers(0, 256, (20, 24), np.uint8).repeat(4, 0).repeat(4, 1), (30, 1, 1))
    scene[:, 50:] = simulate("ocean", 30, (30, 96), gray=True)
    corners = rng.integers(0, 8, (30, 2))
    np.save("shaken.npy", [f[y : y + 72, x : x + 88] for f, (y, x) in zip(scene, corners)])
    np.save("still.npy", scene)
    for name, options, steadied, blurred in [
        ("shaken", [], True, False),
        ("shaken", ["--no-stabilize"], False, True),
        ("still", [], False, False),
    ]:
        assert main(["synthesize", f"{name}.npy", "-o", "o.gif", "--frames", "30", *options]) == 0
        assert ("Steadying" in capsys.readouterr().err) == steadied
        assert (dt.read_video("o.gif")[:, 8:36, 8:-8].std(axis=0).mean() > 5) == blurred
