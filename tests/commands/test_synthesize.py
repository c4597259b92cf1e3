import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import dtcore as dt
from dtcore.commands import synthesize
from dtcore.commands.cli import main
from dtcore.data.simulators import simulate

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


def test_a_12_bit_camera_is_not_black():
    np.save("camera.npy", simulate("ocean", 30, (48, 64), gray=True).astype(np.uint16) * 16)
    assert main(["synthesize", "camera.npy", "-o", "out.mp4", "--frames", "9"]) == 0
    assert np.ptp(dt.read_video("out.mp4")) > 80


@pytest.mark.parametrize(
    "options, message",
    [
        (["-o", "./in é.mp4"], "replace the input"),
        (["-o", "out.txt"], ".mp4"),
        (["--save-model", "out.mp4"], ".npz"),
        (["--order", "99"], "at most 29"),
        (["--stop", "1"], "too few frames"),
    ],
)
def test_mistakes(options, message, capsys):
    assert main([*COMMAND[3:], *options]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["in é.mp4"]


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


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_under_a_memory_cap_it_refuses_and_its_advice_works():
    import resource

    def capped(megabytes, *options):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (megabytes * 10**6,) * 2)

        line = [*COMMAND, "--frames", "20", *options]
        return subprocess.run(line, capture_output=True, text=True, preexec_fn=cap, timeout=60)

    assert "memory is capped at 400 MB" in capped(400).stderr
    assert capped(750).returncode == 0
    size = re.search(r"--size (\d+x\d+)", capped(900, "--size", "1800x2400").stderr)[1]
    assert capped(900, "--size", size).returncode == 0
