"""Fixed regions against scikit-image's Chan-Vese, and signatures against a loop over pixels."""

from functools import partial

import numpy as np

import dtcore as dt
from benchmarks.harness import Job
from dtcore.data.composites import blob_mask, compose
from dtcore.data.simulators import simulate
from dtcore.methods.scores import matched_iou
from dtcore.methods.spatial import signature_maps
from tests.oracles.regions import chan_vese_on_ar_map, signatures_pixel_by_pixel, whole_patches


def scene(side):
    """Foliage in water, which a map of AR(1) coefficients can also tell apart."""
    clips = [simulate(name, 120, (side, side), seed=5, gray=True) for name in ("ocean", "foliage")]
    truth = blob_mask((side, side), seed=5)
    return compose(clips, truth), truth


def regions_job(name, method, at_least, aim):
    return Job(
        name=name,
        inputs={"220×220×120": partial(scene, 220), "696×696×120": partial(scene, 696)},
        ours=lambda data: dt.segment_regions(data[0], method=method).labels,
        peers={"scikit-image chan_vese on an AR(1) map": lambda data: chan_vese_on_ar_map(data[0])},
        agree=lambda data, ours, theirs: (
            matched_iou(ours, data[1]) >= max(0.9, matched_iou(theirs, data[1]) - 0.02)
        ),
        at_least=at_least,
        aim=aim,
    )


JOBS = [
    regions_job('regions, "ar"', "ar", 1, 2),
    regions_job("regions, default method", "auto", 0.1, 1),
    # `segment_regions` interpolates from every fourth pixel, which is not the peer's answer.
    Job(
        name="signatures at every pixel",
        inputs={f"{side}×{side}×120": partial(scene, side) for side in (43, 115)},
        ours=lambda data: whole_patches(signature_maps(data[0], 10, ["centre"], stride=1)[0]),
        peers={"SVD and Lyapunov per pixel": lambda d: signatures_pixel_by_pixel(d[0], 10)},
        agree=lambda data, ours, theirs: np.abs(ours - theirs).mean() < 1e-4,
        at_least=3,
    ),
]
