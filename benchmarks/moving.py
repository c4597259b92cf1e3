"""An object crossing water, against a contour fitted to each frame.

The peer also marks some of the waves, so the two answers are not compared with each other. Ours
must reach an IoU of 0.75 with the true masks, and be no worse than the peer's. Where the water is
so calm that a threshold on brightness finds the object, the peer starts from the answer and is the
quicker, and the threshold alone is quicker still.
"""

from functools import partial

import numpy as np

import dtcore as dt
from benchmarks.footage import enlarged
from benchmarks.harness import Job
from dtcore.data.datasets.crossings import crossing
from dtcore.methods.scores import iou
from tests.oracles.moving import chan_vese_labels


def scene(size, zoom):
    water = np.array(list(enlarged("ocean", 40, size, zoom)))
    video, truth = crossing(water, np.full_like(water, 250), start=(0.4, 0.15), end=(0.6, 0.85))
    return video.astype(np.uint8), truth


JOBS = [
    Job(
        name="moving regions, default method",
        inputs={
            "160×120×40": partial(scene, (120, 160), 1),
            "480×400×40": partial(scene, (400, 480), 2),
        },
        ours=lambda data: dt.segment_moving(data[0]).labels,
        peers={"scikit-image chan_vese on each frame": lambda data: chan_vese_labels(data[0])},
        agree=lambda data, ours, theirs: iou(ours, data[1]) >= max(0.75, iou(theirs, data[1])),
        at_least=2,
    )
]
