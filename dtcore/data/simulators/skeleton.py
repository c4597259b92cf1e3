"""A stick figure's joints, and what a camera or a wearable sensor makes of their motion.

A motion is ``(T, joints, 3)``, in metres, with y up.
"""

import numpy as np

from dtcore.methods.checks import Array

LIMB = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
JOINTS = ("pelvis", "neck", "head", *(f"{s} {j}" for s in ("left", "right") for j in LIMB))
# The paper's four joints (§III-B).
TRACKED = [JOINTS.index(f"right {joint}") for joint in ("shoulder", "elbow", "hip", "knee")]
SENSOR_SITES = (
    ("pelvis", "neck"),
    ("right wrist", "right elbow"),
    ("left wrist", "left elbow"),
    ("right knee", "right hip"),
    ("left knee", "left hip"),
)
GRAVITY = np.array([0, 9.81, 0])


def follow(motion: Array, fps: float) -> Array:
    """The motion as seen by someone who keeps pace alongside: x is forwards, z to the right.

    Travel and turns are removed; bounce and sway, which are quicker, are kept.
    """
    from scipy.ndimage import gaussian_filter1d

    def smooth(values: Array) -> Array:
        margin = round(2 * fps)
        # An odd reflection carries a steady speed on past either end.
        padded = np.pad(values, [(margin, margin), (0, 0)], "reflect", reflect_type="odd")
        return gaussian_filter1d(padded, 0.4 * fps, axis=0)[margin:-margin]

    right = _unit(smooth(_across(motion)) * [1, 0, 1])
    up = np.broadcast_to([0.0, 1.0, 0.0], right.shape)
    axes = np.stack([np.cross(up, right), up, right], axis=2)
    return (motion - smooth(motion[:, 0])[:, None]) @ axes


def project(motion: Array, azimuth: float = 0.0, distance: float = 5.0) -> Array:
    """The ``(T, joints, 2)`` picture in a pinhole camera aimed at the origin.

    At an ``azimuth`` of 0 degrees it sees the right side, and at 90 the front. The picture is
    life-size at a ``distance`` of 5 metres.
    """
    x, y, z = np.moveaxis(motion, -1, 0)
    cos, sin = np.cos(np.radians(azimuth)), np.sin(np.radians(azimuth))
    depth = distance - (z * cos + x * sin)
    return 5 * np.stack([x * cos - z * sin, y], axis=-1) / depth[..., None]


def accelerometers(motion: Array, fps: float) -> Array:
    """``(T - 2, 15)`` readings in m/s², gravity included, on the torso, arms and legs."""
    readings = []
    for near, far in SENSOR_SITES:
        start, end = motion[:, JOINTS.index(near)], motion[:, JOINTS.index(far)]
        along = _unit(end - start)
        front = _unit(np.cross(along, _across(motion)))
        axes = np.stack([along, front, np.cross(along, front)], axis=1)[1:-1]
        force = np.diff(0.7 * start + 0.3 * end, 2, axis=0) * fps**2 + GRAVITY
        readings.append(np.einsum("tij,tj->ti", axes, force))
    return np.hstack(readings)


def _across(motion: Array) -> Array:
    return motion[:, JOINTS.index("right hip")] - motion[:, JOINTS.index("left hip")]


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
