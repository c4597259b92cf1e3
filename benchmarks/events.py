"""Events from an mp4 file, decoding included."""

import csv
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dtcore as dt
from benchmarks.footage import enlarged
from benchmarks.harness import Job
from dtcore.commands.segment import MAX_PIXELS
from dtcore.data.video_reading import _scanned, fitting_size
from tests.oracles.events import ruptures_cuts, scenedetect_cuts

SCENES = ["ocean", "smoke", "foliage", "fire", "vortex"]
SHOT = 50
KEEP_PACE = 0.75  # the job is mostly decoding, so a third more time than the peer will do
CUTS = list(range(SHOT, SHOT * len(SCENES), SHOT))
scratch = cache(TemporaryDirectory)


@cache
def edited_film(height):
    path = Path(scratch().name, f"{height}.mp4")
    size, zoom = (height, height * 16 // 9), height // 180
    frames = (frame for name in SCENES for frame in enlarged(name, SHOT, size, zoom, gray=False))
    dt.write_video(path, frames, crf=23)
    return path


def ours(path):
    """As `dtcore segment --task events` does it."""
    _scanned.cache_clear()  # or only the first call would pay for scanning the file
    size = fitting_size(dt.video_info(path).size, MAX_PIXELS["events"])
    events = dt.segment_events(dt.read_video(path, size=size, rough=True))
    return [start for start, _, _ in events.segments[1:]]


def with_ruptures(path):
    """It reads no files, so OpenCV decodes for it, and reduces frames to the size that we use."""
    import cv2

    capture, frames = cv2.VideoCapture(str(path)), []
    size = fitting_size(dt.video_info(path).size, MAX_PIXELS["events"])
    while (frame := capture.read()[1]) is not None:
        frames.append(cv2.resize(frame, size[::-1]))
    return ruptures_cuts(np.array(frames), len(CUTS))


def run(*arguments):
    subprocess.run([sys.executable, "-m", *arguments], check=True, capture_output=True)


def column(table, name):
    with Path(scratch().name, table).open() as file:
        return [int(row[name]) for row in csv.DictReader(file)]


def our_command(path):
    run("dtcore", "segment", path, "--task", "events", "-o", scratch().name)
    return column("events.csv", "first_frame")[1:]


def their_command(path):
    listing = ["list-scenes", "--skip-cuts", "--filename", "scenes.csv"]
    run("scenedetect", "-i", path, "-o", scratch().name, "detect-content", *listing)
    return [frame - 1 for frame in column("scenes.csv", "Start Frame")[1:]]


def finds_the_cuts(path, ours, theirs):
    return ours == theirs == CUTS


FILMS = {
    "640×360, 250 frames": partial(edited_film, 360),
    "1920×1080, 250 frames": partial(edited_film, 1080),
}
JOBS = [
    Job(
        name="events, from an mp4 file",
        inputs=FILMS,
        ours=ours,
        peers={"PySceneDetect": scenedetect_cuts, "ruptures": with_ruptures},
        agree=finds_the_cuts,
        at_least=KEEP_PACE,
    ),
    Job(
        name="events, by the command",
        inputs=FILMS,
        ours=our_command,
        peers={"the scenedetect command": their_command},
        agree=finds_the_cuts,
        at_least=KEEP_PACE,
    ),
]
