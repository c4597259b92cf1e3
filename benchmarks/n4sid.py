"""Identifying a track, and reading one."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import bvhio
import numpy as np
import pandas as pd

from benchmarks.harness import Job
from dtcore import n4sid, read_tracks
from tests.oracles.bvh import random_bvh
from tests.oracles.n4sid import mismatch, nfoursid_poles, random_system, simulate

ORDER, HORIZON = 6, 10
FOLDER = TemporaryDirectory()


def track(n_samples):
    return simulate(random_system(ORDER, 8, seed=0), n_samples, seed=0)


def identification(name, lengths, at_least, aim):
    return Job(
        name=name,
        inputs={f"8 outputs, {n:,} samples": partial(track, n) for n in lengths},
        ours=lambda y: n4sid(y, ORDER, horizon=HORIZON).poles,
        peers={"nfoursid": lambda y: nfoursid_poles(y, ORDER, HORIZON)},
        # The two weight the data differently, so they agree to within the sampling error.
        agree=lambda y, ours, theirs: mismatch(ours, theirs) < 1 / np.sqrt(len(y)),
        at_least=at_least,
        aim=aim,
    )


def bvh_file(n_frames):
    path = Path(FOLDER.name, f"{n_frames}.bvh")
    path.write_text(random_bvh(n_frames, n_joints=20))
    return path


def bvhio_positions(path):
    root = bvhio.readAsHierarchy(str(path))
    joints = [joint for joint, _, _ in root.layout()]
    rows = []
    for frame in range(len(root.Keyframes)):
        root.loadPose(frame)
        rows.append([value for joint in joints for value in joint.PositionWorld])
    return np.array(rows)


def csv_file(n_samples):
    path = Path(FOLDER.name, f"{n_samples}.csv")
    np.savetxt(path, track(n_samples), "%.5f", ",", header=",".join("abcdefgh"), comments="")
    return path


def csv_file_with_gaps(n_samples):
    path, table = Path(FOLDER.name, f"gaps {n_samples}.csv"), pd.read_csv(csv_file(n_samples))
    table.mask(np.random.default_rng(0).random(table.shape) < 0.02).to_csv(path, index=False)
    return path


def filled_by_pandas(path):
    return pd.read_csv(path).interpolate(limit_direction="both").to_numpy()


JOBS = [
    # nfoursid's memory is quadratic in the length, so ten times more would not fit.
    identification("N4SID", [5000], at_least=30, aim=100),
    identification("N4SID, short track", [400, 4000], at_least=2, aim=None),
    Job(
        name="joint positions from BVH",
        inputs={f"20 joints, {n:,} frames": partial(bvh_file, n) for n in (300, 3000)},
        ours=read_tracks,
        peers={"bvhio": bvhio_positions},
        agree=lambda path, ours, theirs: np.allclose(ours, theirs, atol=1e-2),  # bvhio is float32
    ),
    Job(
        name="a track from CSV",
        inputs={f"8 columns, {n:,} rows": partial(csv_file, n) for n in (1250, 12_500)},
        ours=read_tracks,
        peers={"pandas": lambda path: pd.read_csv(path).to_numpy()},
        agree=lambda path, ours, theirs: np.allclose(ours, theirs),
    ),
    Job(
        name="a track from CSV, gaps filled",
        inputs={f"8 columns, {n:,} rows": partial(csv_file_with_gaps, n) for n in (1250, 12_500)},
        ours=partial(read_tracks, interpolate=True),
        peers={"pandas": filled_by_pandas},
        agree=lambda path, ours, theirs: np.allclose(ours, theirs),
    ),
]
