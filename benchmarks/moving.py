"""An object crossing water, against OpenCV's mixture of Gaussians.

The peer also marks some of the waves, so the two answers are not compared with each other. Ours
must reach an IoU of 0.75 with the true masks, and be no worse than the peer's.
"""

from functools import partial

import numpy as np

import dtcore as dt
from benchmarks.accuracy.moving import mog2
from benchmarks.footage import enlarged
from benchmarks.harness import Job
from dtcore.data.datasets.crossings import crossing
from dtcore.methods.scores import iou


def scene(n_frames, size, zoom):
    water = np.array(list(enlarged("ocean", n_frames, size, zoom)))
    video, truth = crossing(water, np.full_like(water, 250), start=(0.4, 0.15), end=(0.6, 0.85))
    return video.astype(np.uint8), truth


JOBS = [
    Job(
        name="moving regions, default method",
        inputs={
            "320×240×150": partial(scene, 150, (240, 320), 2),
            "640×480×60": partial(scene, 60, (480, 640), 4),
        },
        ours=lambda data: dt.segment_moving(data[0]).labels,
        peers={"OpenCV MOG2": lambda data: mog2(data[0])},
        agree=lambda data, ours, theirs: iou(ours, data[1]) >= max(0.75, iou(theirs, data[1])),
        at_least=0.25,
        aim=1,
    )
]
