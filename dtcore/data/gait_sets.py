"""The three collections of labelled gaits, real or simulated, each with its origin."""

from dataclasses import dataclass

import numpy as np

from dtcore.data.datasets.clips import Origin
from dtcore.data.datasets.registry import entries, fetch, use_real
from dtcore.data.simulators.skeleton import TRACKED, accelerometers, follow, project
from dtcore.data.simulators.walker import walker
from dtcore.data.tracks.reading import read_tracks
from dtcore.methods.checks import Array, as_count

# The CMU names of skeleton.JOINTS, and their unit of length in metres.
CMU_LIMB = ("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase")
CMU_JOINTS = ["Hips", "Neck1", "Head", *(s + j for s in ("Left", "Right") for j in CMU_LIMB)]
CMU_UNIT = 0.0254 / 0.45
# Each of five units has an accelerometer, a gyroscope and a magnetometer, of three axes each.
ACCELEROMETERS = [9 * unit + axis for unit in range(5) for axis in range(3)]
TRACKING_ERROR = 0.004  # metres


@dataclass(frozen=True, eq=False)
class GaitSet:
    """``(T, p)`` tracks with a gait and a subject each, and ``(T, joints, 2)`` poses if filmed."""

    tracks: list[Array]
    gaits: Array
    subjects: Array
    poses: list[Array]
    fps: float
    origin: Origin


def filmed_walkers(
    n_subjects: int = 10,
    *,
    view: tuple[float, float] = (-40, 40),
    n_frames: int = 120,
    seed: int = 0,
) -> GaitSet:
    """The paper's protocol, simulated: each subject walks, runs, and goes up or down stairs.

    A track is the image position of the right shoulder, elbow, hip and knee, at 30 Hz. Each is
    filmed from 4 to 7 metres away, at an angle within ``view`` (degrees from side-on).
    ``seed`` draws other people.
    """
    rng = np.random.default_rng(seed)
    poses, labels = [], []
    for gait in ("walk", "run", "stairs"):
        for subject in range(as_count(n_subjects, "n_subjects")):
            kind = ("stairs_up", "stairs_down")[subject % 2] if gait == "stairs" else gait
            motion = walker(kind, 1000 * seed + subject, n_frames)
            camera = rng.uniform(*view), rng.uniform(4, 7)
            pose = project(follow(motion, 30), *camera)
            poses.append(pose + rng.normal(0, TRACKING_ERROR, pose.shape))
            labels.append((gait, f"s{subject + 1}"))
    return _filmed(poses, labels, Origin("simulated", "a jointed walker"))


def captured_gaits(source: str = "auto", *, seed: int = 0) -> GaitSet:
    """Walks and runs from CMU motion capture, as four joints seen side-on at 30 Hz.

    The stand-in has the same gaits, subjects and lengths.
    """
    real = use_real("mocap", source)
    rng = np.random.default_rng(seed)
    poses, labels = [], []
    for take, entry in enumerate(entries("mocap")):
        gait, subject = entry.labels["gait"], entry.labels["subject"]
        # This leaves out the T-pose that opens each file, and any standing still.
        start, stop = entry.labels["frames_moving"]
        frames = range(start, stop, 4)
        if real:
            track = read_tracks(fetch(entry.file), joints=CMU_JOINTS)
            motion = CMU_UNIT * track[frames].reshape(len(frames), -1, 3)
        else:
            motion = walker(gait, 1000 * seed + int(subject[3:]), len(frames), seed=take)
            motion += rng.normal(0, TRACKING_ERROR / 4, motion.shape)
        poses.append(project(follow(motion, 30)))
        labels.append((gait, subject))
    if real:
        return _filmed(poses, labels, Origin("real", "CMU Graphics Lab motion capture"))
    return _filmed(poses, labels, Origin("simulated", "a jointed walker, for motion capture"))


def wearable_gaits(source: str = "auto", *, seed: int = 0) -> GaitSet:
    """Five seconds of 15 accelerometer channels at 25 Hz; stairs up and down are one gait."""
    real = use_real("imu", source)
    rng = np.random.default_rng(seed)
    tracks, labels = [], []
    for take, entry in enumerate(entries("imu")):
        gait, subject = entry.labels["gait"], entry.labels["subject"]
        if real:
            tracks.append(read_tracks(fetch(entry.file), columns=ACCELEROMETERS))
        else:
            motion = walker(gait, 1000 * seed + int(subject[1:]), 127, fps=25, seed=take)
            tracks.append(accelerometers(motion, 25) + rng.normal(0, 0.3, (125, 15)))
        labels.append((gait.partition("_")[0], subject))
    origin = Origin("simulated", "accelerometers on a jointed walker")
    if real:
        origin = Origin("real", "wearable sensors, UCI Daily and Sports Activities")
    gaits, subjects = np.transpose(labels)
    return GaitSet(tracks, gaits, subjects, [], 25, origin)


def _filmed(poses: list[Array], labels: list[tuple[str, str]], origin: Origin) -> GaitSet:
    gaits, subjects = np.transpose(labels)
    tracks = [pose[:, TRACKED].reshape(len(pose), -1) for pose in poses]
    return GaitSet(tracks, gaits, subjects, poses, 30, origin)
