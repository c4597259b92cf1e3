"""Time and peak memory of whole processes: long input, large input, and each command."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

# A child starts with its parent's peak memory, so a small process stands between them.
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
SET_UP = "import numpy as np, dtcore as dt; from benchmarks.footage import *; "
FIT = "dt.fit_texture(np.load('{}.npy'), 50)"
LIBRARY_JOBS = {
    "`fit_texture`, 640×480×1,500 (461 MB), n = 50": FIT.format("large"),
    "`fit_texture`, 64×64×5,000, n = 50": FIT.format("long"),
    "`fit_texture`, 64×64×20,000, n = 50": FIT.format("longer"),
    "`n4sid`, 8 outputs, a million samples": "dt.n4sid(np.load('track.npy'), 8)",
    "`fit_models` and `distance_matrix`, 5,000 clips of 24×24×40, n = 10": (
        "dt.distance_matrix(dt.fit_models(patches(5000, 24, 40), 10))"
    ),
}
COMMANDS = {
    "`dtcore --help`": "--help",
    "`dtcore synthesize`, 320×240, 300 frames out": "synthesize small.mp4 -o out.mp4",
    "the same, 10,000 frames out": "synthesize small.mp4 -o out.mp4 --frames 10000",
    "`dtcore synthesize`, 320×240, 300 frames in and out": "synthesize long.mp4 -o out.mp4",
    "the same, 3,000 in and out": "synthesize long.mp4 -o out.mp4 --stop 3000 --frames 3000",
    "`dtcore synthesize --loop`, ten seconds of shaky 1080p to 720p": (
        "synthesize shaky.mp4 -o out.mp4 --loop"
    ),
    "`dtcore synthesize --method linear`, one minute of 1080p": (
        "synthesize phone.mp4 -o out.mp4 --method linear"
    ),
    "`dtcore segment` regions, the same video": "segment phone.mp4 --task regions -o out",
    "`dtcore segment` events, the same video": "segment phone.mp4 --task events -o out",
    "`dtcore segment` moving, the same video": "segment phone.mp4 --task moving -o out",
    "`dtcore distances`, the same video and another": "distances phone.mp4 small.mp4 -o out.csv",
    "`dtcore classify`, the same video": "classify training phone.mp4",
    "`dtcore run synthesis`, the same video": "run synthesis -p video phone.mp4",
    "`dtcore book --data simulated`, from cold": "book --data simulated",
    "the same, with nothing changed": "book --data simulated",
}


def _run(arguments, folder):
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent.parent)}
    command = [sys.executable, "-S", "-c", WATCHER, sys.executable, *arguments]
    start = time.perf_counter()
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{result.stderr}")
    megabytes = int(result.stdout) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, megabytes


def measure_scale():
    """Yield (job, seconds, MB)."""
    with TemporaryDirectory() as folder:
        _run(["-c", SET_UP + "write_large_inputs()"], folder)
        for name, code in LIBRARY_JOBS.items():
            yield name, *_run(["-c", SET_UP + code], folder)
        yield "`import numpy`, for comparison", *_run(["-c", "import numpy"], folder)
        for name, line in COMMANDS.items():
            yield name, *_run(["-m", "dtcore", *line.split()], folder)
