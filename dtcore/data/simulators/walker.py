"""A jointed walker. Feet are planted and swung, and the knees follow from the leg's geometry.

Nothing here is a linear system. Each subject has a build and habits of their own, and no two
strides are alike.
"""

from dataclasses import dataclass

import numpy as np

from dtcore.data.simulators.skeleton import JOINTS
from dtcore.methods.checks import Array, as_count, check_choice


@dataclass(frozen=True)
class Gait:
    """A typical way of moving. Lengths are in leg lengths, and angles in radians."""

    cadence: float  # strides (pairs of steps) per second
    stride: float
    rise: float  # per stride
    stance: float  # the share of a stride that a foot spends on the ground
    lift: float  # of the swinging foot
    heel: float  # the foot's tilt as it pushes off
    bounce: float  # positive if the body is highest in mid-stance, negative if lowest
    lean: float
    arm_swing: float
    elbow: float


GAITS = {
    "walk": Gait(0.92, 1.45, 0.0, 0.62, 0.06, 0.9, 0.025, 0.04, 0.30, 0.35),
    "run": Gait(1.35, 2.3, 0.0, 0.36, 0.24, 1.0, -0.045, 0.15, 0.50, 1.45),
    "stairs_up": Gait(0.78, 0.66, 0.39, 0.63, 0.17, 0.5, 0.015, 0.18, 0.18, 0.55),
    "stairs_down": Gait(0.90, 0.66, -0.39, 0.60, 0.13, 0.6, 0.03, 0.02, 0.14, 0.45),
}
# How much each of those numbers differs between people, as a share of its value.
BETWEEN_SUBJECTS = np.array([0.09, 0.08, 0.04, 0.04, 0.2, 0.12, 0.25, 0.4, 0.35, 0.2])


def walker(
    gait: str, subject: int = 0, n_frames: int = 120, *, fps: float = 30, seed: int = 0
) -> Array:
    """The ``(n_frames, joints, 3)`` positions in metres of `skeleton.JOINTS`, heading along x.

    ``gait`` is ``"walk"``, ``"run"``, ``"stairs_up"`` or ``"stairs_down"``. A ``subject`` keeps
    their build and habits in every gait; ``seed`` gives another take of the same person.
    """
    check_choice(gait, "gait", GAITS)
    if not 0 < fps < np.inf:
        raise ValueError(f"fps must be a positive number, got {fps!r}")
    person = np.random.default_rng(as_count(subject, "subject", minimum=0))
    leg, trunk, arm = person.uniform(0.76, 0.96) * person.normal([1, 0.62, 0.34], [0, 0.03, 0.015])
    limp, arm_lag, twist, sway = person.normal([0, 0.03, 0.12, 0.025], [0.015, 0.04, 0.04, 0.007])
    take = np.random.default_rng([seed, subject, list(GAITS).index(gait)])
    habits = (person.normal(size=10) + 0.3 * take.normal(size=10)).clip(-2, 2)
    style = Gait(*np.array(list(vars(GAITS[gait]).values())) * np.exp(BETWEEN_SUBJECTS * habits))
    time = np.arange(as_count(n_frames, "n_frames")) / fps

    def wander(size: float) -> Array:
        rates, starts = take.uniform(0.1, 0.9, 8), take.random(8)
        return size / 2 * np.sin(2 * np.pi * (np.outer(time, rates) + starts)).sum(axis=1)

    phase = take.random() + style.cadence * time + wander(0.015)  # in strides
    travel = leg * np.array([style.stride, style.rise, 0])
    swing = 2 * np.pi * (phase - style.stance / 2)  # zero in the middle of the right stance
    pelvis = np.outer(phase, travel) + _vectors(
        wander(0.008), leg * style.bounce * np.cos(2 * swing), sway * np.cos(swing) + wander(0.01)
    )

    at = {}
    sides = {"right": (1, 0.0), "left": (-1, 0.5 + limp)}
    for side, (sign, delay) in sides.items():
        ankle, toe = _foot(phase + delay, style, leg, 1 + wander(0.1))
        shift = -delay * travel + [0, 0, 0.08 * sign]
        at[f"{side} ankle"], at[f"{side} toe"] = ankle + shift, toe + shift
        at[f"{side} hip"] = pelvis + 0.1 * sign * _across(-0.6 * twist * np.sin(swing))
    # Stand as tall as the legs allow, with a knee that never quite locks.
    gaps = np.vstack([at[f"{side} ankle"] - at[f"{side} hip"] for side in sides])
    reach = np.sqrt(((0.99 * leg) ** 2 - gaps[:, 0] ** 2 - gaps[:, 2] ** 2).clip(0))
    height = _vectors(0, np.min(gaps[:, 1] + reach), 0)

    lean = style.lean + 0.02 * np.sin(2 * swing) + wander(0.015)
    at["pelvis"] = pelvis + height
    at["neck"] = at["pelvis"] - trunk * _hanging(-lean)
    at["head"] = at["neck"] - 0.2 * _hanging(-lean / 2)
    for side, (sign, delay) in sides.items():
        at[f"{side} hip"] += height
        at[f"{side} knee"] = _knee(at[f"{side} hip"], at[f"{side} ankle"], leg / 2)
        # An arm is furthest back as the foot on its side lands.
        forward = -np.cos(2 * np.pi * (phase + delay - arm_lag))
        upper = style.arm_swing * (1 + wander(0.15)) * forward - 0.2 * style.elbow + wander(0.03)
        shoulder = at["neck"] + 0.18 * sign * _across(twist * np.sin(swing)) - [0, 0.04, 0]
        at[f"{side} shoulder"] = shoulder
        at[f"{side} elbow"] = shoulder + arm * _hanging(upper)
        lower = upper + style.elbow + 0.2 * forward
        at[f"{side} wrist"] = at[f"{side} elbow"] + 0.9 * arm * _hanging(lower)
    return np.stack([at[joint] for joint in JOINTS], axis=1)


def _foot(phase: Array, style: Gait, leg: float, effort: Array) -> tuple[Array, Array]:
    """The ankle and the toe. The toe stays put in stance, while the heel rises around it."""
    stride, within = np.divmod(phase, 1)
    swung = ((within - style.stance) / (1 - style.stance)).clip(0)
    progress = stride + np.sin(np.pi / 2 * swung) ** 2 + style.stance / 2
    lift = style.lift * effort * np.sin(np.pi * swung**0.8) ** 2
    toe = leg * _vectors(style.stride * progress + 0.1, style.rise * progress + lift, 0)
    since_push = (within - style.stance + 0.45) % 1 - 0.5
    tilt = 0.4 + style.heel * np.exp(-((since_push / 0.17) ** 2))
    return toe + 0.18 * leg * _vectors(-np.cos(tilt), np.sin(tilt), 0), toe


def _knee(hip: Array, ankle: Array, bone: float) -> Array:
    """The point that is ``bone`` from both, on the forward side."""
    half = (ankle - hip) / 2
    forward = np.cross([0, 0, 1], half)
    bend = np.sqrt((bone**2 - np.sum(half**2, axis=1)).clip(0))
    return hip + half + forward * (bend / np.linalg.norm(forward, axis=1))[:, None]


def _vectors(x: Array | float, y: Array | float, z: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _hanging(angle: Array) -> Array:
    """Unit vectors swung forwards from straight down."""
    return _vectors(np.sin(angle), -np.cos(angle), 0)


def _across(angle: Array) -> Array:
    """Unit vectors turned forwards from straight to the right."""
    return _vectors(np.sin(angle), 0, np.cos(angle))
