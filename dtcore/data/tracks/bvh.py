"""Joint positions from a BVH motion capture, by forward kinematics."""

import re

import numpy as np

from dtcore.data.tracks.table import Table
from dtcore.methods.checks import Array

BLOCK = re.compile(
    r"(?:(?:ROOT|JOINT)\s+([^{\n]+?)|End\s+Site[^{]*)\s*\{\s*OFFSET((?:\s+[-+.\deE]+){3})"
    r"(?:\s+CHANNELS\s+\d+((?:\s+[XYZ](?:position|rotation))*))?|\}",
    re.IGNORECASE,
)
MOTION = re.compile(r"MOTION\s+Frames:\s*(\d+)\s+Frame Time:\s*(\S+)\s+(?=\S)", re.IGNORECASE)


def parse_bvh(content: str) -> Table:
    """The world position x, y, z of each joint, at every frame."""
    if not (header := MOTION.search(content)):
        raise ValueError("it is not BVH, or is cut short: it has no MOTION, Frames and Frame Time")
    hierarchy, n_frames, frame_time = content[: header.start()], int(header[1]), float(header[2])
    blocks = BLOCK.findall(hierarchy)
    if not hierarchy.count("{") == hierarchy.count("}") == len(blocks) / 2 > 0:
        raise ValueError("its BVH hierarchy is damaged: each joint needs {, OFFSET, CHANNELS and }")
    motion = np.loadtxt(content[header.end() :].splitlines(), ndmin=2)
    shape = n_frames, sum(len(channels.split()) for *_, channels in blocks)
    if motion.shape != shape:
        raise ValueError(f"it declares (frames, channels) = {shape}, but holds {motion.shape}")

    columns, names, positions = iter(motion.T), [], []
    chain = [(np.zeros(3), np.eye(3))]  # the position and orientation of each open joint
    for joint, offset, channels in blocks:
        if not offset:
            chain.pop()
            continue
        origin, parent = chain[-1]
        shift, orientation = np.tile(np.array(offset.split(), float), (n_frames, 1)), parent
        for channel in channels.lower().split():
            axis = "xyz".index(channel[0])
            if channel.endswith("position"):
                shift[:, axis] = next(columns)  # it replaces the offset
            else:
                orientation = orientation @ _rotations(axis, np.radians(next(columns)))
        chain.append((origin + (parent @ shift[..., None])[..., 0], orientation))
        if joint:
            names += [f"{joint}_{axis}" for axis in "xyz"]
            positions.append(chain[-1][0])
    fps = 1 / frame_time if frame_time > 0 else None
    return Table(np.hstack(positions), names, np.arange(n_frames) + 1, fps)


def _rotations(axis: int, angles: Array) -> Array:
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.tile(np.eye(3), (len(angles), 1, 1))
    matrices[:, i, i] = matrices[:, j, j] = np.cos(angles)
    matrices[:, j, i], matrices[:, i, j] = np.sin(angles), -np.sin(angles)
    return matrices
