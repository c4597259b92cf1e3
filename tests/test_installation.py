"""A wheel, unpacked far from the checkout, holds all that the commands need."""

import os
import subprocess
import sys
import zipfile

import pytest

from dtcore.project import PROJECT


@pytest.mark.slow
def test_the_wheel_carries_the_book(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, PROJECT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert str(tmp_path) in python("-c", "from dtcore.project import PROJECT; print(PROJECT)")
    assert "mocap" in python("-m", "dtcore", "data")
    python("-m", "dtcore", "run", "1", "--data", "simulated")
    assert (tmp_path / "runs/01-linear-systems/report/index.html").exists()
    python("-m", "dtcore", "course", "init", "course")
    assert len(list(tmp_path.glob("course/source/*/*.ipynb"))) == 4
    python("-m", "dtcore", "copy", "mine")
    assert len(list(tmp_path.glob("mine/notebooks/*.ipynb"))) >= 12
