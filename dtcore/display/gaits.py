"""Stick figures, and the matrices that show which gait is taken for which."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from PIL import Image, ImageDraw

from dtcore.data.simulators.skeleton import JOINTS, TRACKED
from dtcore.methods.checks import Array

COLOURS = {"walk": "C0", "run": "C1", "stairs": "C2"}
FAR_SIDE = "#b0b0b0"


def _limbs(side: str) -> list[list[int]]:
    arm = ["neck", *(f"{side} {joint}" for joint in ("shoulder", "elbow", "wrist"))]
    leg = ["pelvis", *(f"{side} {joint}" for joint in ("hip", "knee", "ankle", "toe"))]
    return [[JOINTS.index(joint) for joint in limb] for limb in (arm, leg)]


# Far limbs first, so that the near ones are drawn over them.
CHAINS = [*_limbs("left"), [0, 1, 2], *_limbs("right")]


def _chain_colours(gait: str) -> list[str]:
    return [FAR_SIDE] * 2 + [to_hex(COLOURS[gait])] * 3


def _draw_figures(ax: Axes, poses: Array, gait: str) -> None:
    lines = [pose[chain] for pose in poses for chain in CHAINS]
    ax.add_collection(LineCollection(lines, colors=_chain_colours(gait), linewidths=1.6))
    ax.plot(*poses[:, JOINTS.index("head")].T, "o", color=COLOURS[gait], ms=6)
    ax.plot(*poses[:, TRACKED].reshape(-1, 2).T, "o", color="black", ms=2.2)
    ax.set_aspect("equal")
    ax.axis("off")


def draw_poses(ax: Axes, poses: Array, gait: str, *, count: int = 8, step: int = 4) -> None:
    """Every ``step``-th of ``(T, joints, 2)`` poses in a row, with the tracked joints dotted."""
    shown = poses[::step][:count]
    _draw_figures(ax, shown + np.arange(len(shown))[:, None, None] * [1.15, 0], gait)
    ax.set(xlim=(-0.8, 1.15 * count - 0.35), ylim=(-1.35, 1.15))


def draw_passage(ax: Axes, motion: Array, gait: str, length: float = 4.5) -> None:
    """A simulated walker's first ``length`` metres from the side, above the ground they tread."""
    poses = motion[..., :2] - motion[0, 0, :2]
    frames = np.searchsorted(poses[:, 0, 0], np.linspace(0, length, 7))
    _draw_figures(ax, poses[frames], gait)
    toes = poses[: frames[-1] + 30, [JOINTS.index("left toe"), JOINTS.index("right toe")]]
    planted = toes[1:][(toes[1:] == toes[:-1]).all(axis=2)]
    x, y = np.unique(planted[planted[:, 0] < length + 1], axis=0).T
    ax.step([-0.7, *(x + 0.04), length + 0.7], [y[0], *y, y[-1]], color="#707070", lw=1)
    ax.set_xlim(-0.7, length + 0.7)


def stick_video(poses: Array, gait: str, size: int = 160) -> Array:
    """``(T, joints, 2)`` poses as a ``(T, size, size, 3)`` video."""
    frames = []
    # Drawn at twice the size and reduced, for smooth lines.
    for pose in size * (1 + (poses + [0, 0.1]) * [0.75, -0.75]):
        image = Image.new("RGB", (2 * size, 2 * size), "white")
        pen = ImageDraw.Draw(image)
        for chain, colour in zip(CHAINS, _chain_colours(gait), strict=True):
            pen.line(pose[chain].ravel().tolist(), colour, width=5, joint="curve")
        head = pose[JOINTS.index("head")]
        pen.ellipse([*(head - 11), *(head + 11)], to_hex(COLOURS[gait]))
        for joint in pose[TRACKED]:
            pen.ellipse([*(joint - 4), *(joint + 4)], "black")
        frames.append(np.asarray(image.reduce(2)))
    return np.stack(frames)


def draw_confusion(ax: Axes, truth: Array, guesses: Array, names: Sequence[str]) -> None:
    """How often each true class (rows) was given each label (columns)."""
    counts = np.array([[np.sum((truth == a) & (guesses == b)) for b in names] for a in names])
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        ax.text(column, row, str(count), ha="center", va="center", color=colour)
    ax.set_xticks(range(len(names)), names)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="recognised as")
    ax.grid(False)
