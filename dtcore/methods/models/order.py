"""Choosing the order ``n`` of a dynamic texture (§II-B)."""

import numpy as np

from dtcore.methods.checks import Array

MAX_ORDER = 500
KEPT_VARIANCE, KEPT_MOTION = 0.95, 0.85


def energies(video: Array) -> tuple[float, float]:
    """Sums of squares: about the mean frame, and of the frame-to-frame differences."""
    first = video[0].astype(float)
    total, previous = np.zeros_like(first), np.zeros_like(first)
    squares = motion = 0.0
    for frame in video[1:]:
        offset = frame - first
        total += offset
        previous -= offset
        squares += float(np.vdot(offset, offset))
        motion += float(np.vdot(previous, previous))
        previous = offset
    return squares - float(np.vdot(total, total)) / len(video), motion


def faithful_order(states: Array, variance: float, motion: float) -> int:
    """The fewest states that keep most of a video's variance and of its motion."""
    kept_variance = np.cumsum(states.var(axis=0, dtype=float)) * len(states)
    kept_motion = np.cumsum(np.sum(np.diff(states, axis=0) ** 2, axis=0, dtype=float))
    enough = (kept_variance >= KEPT_VARIANCE * variance) & (kept_motion >= KEPT_MOTION * motion)
    return int(enough.argmax()) + 1 if enough.any() else states.shape[1]


def paper_order(singular_values: Array, rule: str, epsilon: float) -> int | None:
    """The first ``n`` with σₙ₊₁/σ₁ < ε (``"ratio"``) or σₙ₊₁/σₙ < ε (``"gap"``), if any."""
    reference = singular_values[0] if rule == "ratio" else singular_values[:-1]
    below = singular_values[1:] < epsilon * reference
    return int(below.argmax()) + 1 if below.any() else None
