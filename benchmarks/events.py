"""Events from an mp4 file, decoding included."""

from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dtcore as dt
from benchmarks.footage import enlarged
from benchmarks.harness import Job
from dtcore.commands.segment import MAX_PIXELS
from dtcore.data.video_reading import _movie, fitting_size
from tests.oracles.events import ruptures_cuts, scenedetect_cuts

SCENES = ["ocean", "smoke", "foliage", "fire", "vortex"]
SHOT = 50
CUTS = list(range(SHOT, SHOT * len(SCENES), SHOT))
scratch = cache(TemporaryDirectory)


def edited_film(height):
    path = Path(scratch().name, f"{height}.mp4")
    size, zoom = (height, height * 16 // 9), height // 180
    frames = (frame for name in SCENES for frame in enlarged(name, SHOT, size, zoom, gray=False))
    dt.write_video(path, frames, crf=23)
    return path


def ours(path):
    """As `dtcore segment --task events` does it."""
    _movie.cache_clear()  # or only the first call would pay for scanning the file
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


JOBS = [
    Job(
        name="events, from an mp4 file",
        inputs={
            "640×360, 250 frames": partial(edited_film, 360),
            "1920×1080, 250 frames": partial(edited_film, 1080),
        },
        ours=ours,
        peers={
            "PySceneDetect": scenedetect_cuts,
            "ruptures": with_ruptures,
        },
        agree=lambda path, ours, theirs: ours == theirs == CUTS,
        at_least=2,
        aim=4,
    )
]
