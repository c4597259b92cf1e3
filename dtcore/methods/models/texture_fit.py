"""Identifying a dynamic texture from a video (eqs. 4-8)."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_video, check_choice
from dtcore.methods.models.dynamics import least_squares, yule_walker
from dtcore.methods.models.order import MAX_ORDER, energies, faithful_order, paper_order
from dtcore.methods.models.texture import TextureModel
from dtcore.methods.pca import Components, principal_components


def fit_texture(
    video: ArrayLike,
    order: int | None = None,
    *,
    stable: bool = True,
    center: bool = True,
    rule: str = "faithful",
    epsilon: float = 0.1,
) -> TextureModel:
    """Fit ``x(t+1) = A x(t) + v(t)``, ``y(t) = mean + C x(t)`` to a video.

    Parameters
    ----------
    video
        ``(T, H, W)`` or ``(T, H, W, 3)``, of any real dtype, with at least 3 frames.
        A memory-mapped array is read in blocks.
    order
        The number of states ``n``, below ``T``. More states keep finer and faster detail.
        With ``None``, ``rule`` chooses it, up to 500.
    stable
        ``True`` departs from the paper and uses the Yule-Walker estimate, whose synthesis never
        blows up or fades. ``False`` takes ``A`` from eq. 6 and ``Q`` from eq. 8.
    center
        Remove the mean frame first. Eq. 4 as printed does not.
    rule
        ``"faithful"`` keeps 95% of the variance and 85% of the frame-to-frame motion. The
        paper's rules take the first ``n`` with σₙ₊₁/σ₁ < ε (``"ratio"``) or σₙ₊₁/σₙ < ε
        (``"gap"``).
    epsilon
        The threshold ε of the paper's rules, between 0 and 1. Raising it lowers the order.
    """
    video = as_video(video, min_frames=3, varying=True)
    check_choice(rule, "rule", ("faithful", "ratio", "gap"))
    highest = min(len(video) - 1, video[0].size)
    contrast = 1.0
    with serial_blas():
        if order is not None:
            parts = _of_order(video, as_count(order, "order"), highest, center)
        elif rule == "faithful":
            variance, motion = energies(video)
            parts = principal_components(
                video,
                min(highest, MAX_ORDER),
                center,
                choose=lambda states: faithful_order(states, variance, motion),
            )
        else:
            parts = _by_paper_rule(video, highest, center, rule, epsilon)
        if parts.singular_values.size == 0 or parts.singular_values[-1] < 1e-140:
            raise ValueError("the video's changes are too small to square; scale it up")
        if order is None and rule == "faithful":
            contrast = float(np.sqrt(variance / len(video) / parts.states.var(axis=0).sum()))
        A, Q = yule_walker(parts.states) if stable else least_squares(parts.states)
    return TextureModel(
        A=A,
        C=parts.basis,
        Q=Q,
        mean=parts.mean.reshape(video.shape[1:]),
        states=parts.states,
        singular_values=parts.singular_values,
        dtype=video.dtype,
        contrast=contrast,
    )


def _of_order(video: Array, order: int, highest: int, center: bool) -> Components:
    if order > highest:
        raise ValueError(
            f"order {order} is too high for {len(video)} frames of {video[0].size} values; "
            f"use an order of at most {highest}"
        )
    parts = principal_components(video, order, center)
    rank = len(parts.singular_values)
    if 0 < rank < order:
        raise ValueError(
            f"order {order} is too high: the frames vary in only {rank} independent ways "
            f"(are some repeated?); use an order of at most {rank}"
        )
    return parts


def _by_paper_rule(
    video: Array, highest: int, center: bool, rule: str, epsilon: float
) -> Components:
    if not 0 < epsilon < 1:
        raise ValueError(f"epsilon must lie between 0 and 1, got {epsilon!r}")

    def choose(states: Array) -> int:
        order = paper_order(np.linalg.norm(states, axis=0), rule, epsilon)
        if order is None:
            raise ValueError(
                f"no order below {states.shape[1]} meets the {rule!r} rule with "
                f"epsilon={epsilon}; raise epsilon, or give the order"
            )
        return order

    return principal_components(video, min(highest, MAX_ORDER + 1), center, choose)
