"""BVH written and read from the format's definition, with no BVH library."""

import numpy as np
from scipy.spatial.transform import Rotation


def random_bvh(n_frames, n_joints=4, seed=0):
    """The text of a chain of joints ``j0, j1, ...``, each with its own order of rotations."""
    rng = np.random.default_rng(seed)
    lines = ["HIERARCHY"]
    for joint in range(n_joints):
        channels = [] if joint else [f"{axis}position" for axis in "XYZ"]
        channels += [f"{axis}rotation" for axis in rng.permutation(list("XYZ"))]
        offset = rng.integers(-5, 6, 3) if joint else [0, 0, 0]
        lines += [f"{'JOINT' if joint else 'ROOT'} j{joint}", "{"]
        lines += [f"OFFSET {' '.join(map(str, offset))}"]
        lines += [f"CHANNELS {len(channels)} {' '.join(channels)}"]
    lines += ["End Site", "{", "OFFSET 0 1 0", *"}" * (n_joints + 1)]
    lines += ["MOTION", f"Frames: {n_frames}", "Frame Time: 0.04"]
    motion = rng.uniform(-80, 80, (n_frames, 3 + 3 * n_joints)).round(3)
    return "\n".join(lines + [" ".join(map(str, row)) for row in motion]) + "\n"


def forward_kinematics(text):
    """The ``(T, 3)`` world positions of each joint, by name."""
    header, motion = text.split("Frame Time:")
    channels = iter(np.loadtxt(motion.strip().splitlines()[1:], ndmin=2).T)
    positions, chain = {}, [(np.zeros(3), Rotation.identity())]
    for word, *rest in filter(None, map(str.split, header.splitlines())):
        if word in ("ROOT", "JOINT"):
            name = rest[0]
        elif word == "{":
            chain.append(chain[-1])
        elif word == "}":
            chain.pop()
        elif word == "OFFSET":
            offset = np.array(rest, float)
        elif word == "CHANNELS":
            values = {channel: next(channels) for channel in rest[1:]}
            if "Xposition" in values:
                offset = np.column_stack([values.pop(f"{axis}position") for axis in "XYZ"])
            axes = "".join(channel[0] for channel in values)
            turn = Rotation.from_euler(axes, np.column_stack(list(values.values())), degrees=True)
            origin, frame = chain[-1]
            positions[name] = origin + frame.apply(offset)
            chain[-1] = positions[name], frame * turn
    return positions
