"""The wheel, with the newest releases of its dependencies, in an environment of its own."""

import os
import shutil
import subprocess
import sys
import venv

import pytest

import dtcore as dt
from dtcore.data.datasets.clips import packaged_video
from dtcore.project import PROJECT


@pytest.mark.install
def test_the_wheel_works_with_no_pins(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, PROJECT]
    subprocess.run(build, check=True, capture_output=True)
    wheel = next(tmp_path.glob("*.whl"))
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    shutil.copy(packaged_video("carphone_pristine.mp4"), tmp_path / "a.mp4")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(program, *arguments, **settings):
        command, env = [scripts / program, *arguments], environment | settings
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")[-3000:]

    run("python", "-m", "pip", "install", "--only-binary", ":all:", wheel)
    for command in [
        "data",
        "synthesize a.mp4 -o b.mp4 --frames 30",
        "synthesize a.mp4 -o c.gif --frames 30",
        "segment a.mp4 -o found",
        "distances a.mp4 b.mp4 c.gif -o distances.csv",
    ]:
        run("dtcore", *command.split(), PYTHONWARNINGS="error::DeprecationWarning")
    assert dt.read_video(tmp_path / "b.mp4").shape == (30, 144, 176, 3)

    run("python", "-m", "pip", "install", "--only-binary", ":all:", f"{wheel}[course]")
    run("dtcore", "run", "regions", "--data", "simulated")
    assert (tmp_path / "runs/07-regions/report/index.html").exists()
    run("dtcore", "course", "init", "course")
    assignments = list(PROJECT.glob("notebooks/assignments/*.ipynb"))
    assert len(list(tmp_path.glob("course/source/*/*.ipynb"))) == len(assignments)
    run("dtcore", "copy", "mine")
    assert (tmp_path / "mine/notebooks/01-linear-systems.ipynb").exists()
