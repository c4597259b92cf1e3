"""Identifying a dynamic texture from a video (eqs. 4-8)."""

from typing import Any

import numpy as np

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_video, check_choice, has_mask
from dtcore.methods.models.dynamics import least_squares, stable_dynamics
from dtcore.methods.models.em import QUIETEST_OUTPUT
from dtcore.methods.models.missing_pixels import fill_missing
from dtcore.methods.models.order import MAX_ORDER, energies, faithful_order, paper_order
from dtcore.methods.models.palette import palette_of
from dtcore.methods.models.texture import TextureModel
from dtcore.methods.pca import Components, principal_components

FILLING_ORDER = 20  # more components would only memorise the first guess at a masked pixel


def fit_texture(
    video: Any,
    order: int | None = None,
    *,
    stable: bool = True,
    center: bool = True,
    rule: str = "faithful",
    epsilon: float = 0.1,
) -> TextureModel:
    """Fit ``x(t+1) = A x(t) + v(t)``, ``y(t) = mean + C x(t) + w(t)`` to a video.

    Parameters
    ----------
    video
        ``(T, H, W)`` or ``(T, H, W, 3)``, of any real dtype, with at least 3 frames.
        A memory-mapped array is read in blocks. It may also be a region's ``(T, pixels)``, a
        list of clips with one frame shape, or a masked array, whose masked values are not used.
        A list of ``(T, pixels)`` would be one video: give each region as ``region[:, None]``.
    order
        The number of states ``n``, below ``T``. More states keep finer and faster detail.
        With ``None``, ``rule`` chooses it, up to 500.
    stable
        ``True`` departs from the paper and uses the Yule-Walker estimate, of states faded
        in and out if the clip is short and slow. Its synthesis never blows up or fades.
        ``False`` takes ``A`` from eq. 6 and ``Q`` from eq. 8.
    center
        Remove the mean frame first. Eq. 4 as printed does not.
    rule
        ``"faithful"`` keeps 95% of the variance and 85% of the frame-to-frame motion. The
        paper's rules take the first ``n`` with σₙ₊₁/σ₁ < ε (``"ratio"``) or σₙ₊₁/σₙ < ε
        (``"gap"``).
    epsilon
        The threshold ε of the paper's rules, between 0 and 1. Raising it lowers the order.

    Returns
    -------
    TextureModel

    Examples
    --------
    >>> t, _, u = np.mgrid[:60, :8, :16]
    >>> model = dt.fit_texture(np.sin(0.4 * u - 0.5 * t), 2, stable=False)
    >>> np.abs(np.angle(np.linalg.eigvals(model.A))).round(2).tolist()  # the wave's frequency
    [0.5, 0.5]
    """
    video, missing, lengths = _joined(video)
    dtype = video.dtype
    check_choice(rule, "rule", ("faithful", "ratio", "gap"))
    highest = min(len(video) - 1, video[0].size)
    contrast = 1.0
    with serial_blas():
        if missing is not None:
            rank = min(as_count(order or FILLING_ORDER, "order"), FILLING_ORDER)
            flat = video.reshape(len(video), -1)
            video = fill_missing(flat, missing, rank).reshape(video.shape)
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
        clips = np.split(parts.states, np.cumsum(lengths[:-1], dtype=int))
        A, Q, state_mean = stable_dynamics(clips) if stable else (*least_squares(clips), None)
    return TextureModel(
        A=A,
        C=parts.basis,
        Q=Q,
        mean=parts.mean.reshape(video.shape[1:]),
        states=parts.states,
        singular_values=parts.singular_values,
        dtype=dtype,
        contrast=contrast,
        R=_measurement_noise(parts, missing),
        state_mean=state_mean,
        palette=palette_of(video, parts.mean) if center else None,
    )


def _joined(video: Any) -> tuple[Array, Array | None, list[int]]:
    """The frames of every clip, their ``(T, m)`` mask if there is one, and the clips' lengths."""
    # The items of a list are frames, unless they have the shape of a video.
    shape = np.shape(video[0]) if isinstance(video, list | tuple) and video else ()
    given = list(video) if len(shape) == 4 or (len(shape) == 3 and shape[2] > 4) else [video]
    given = [np.ma.stack(c) if isinstance(c, list | tuple) and has_mask(c) else c for c in given]
    clips = [clip.filled(0) if has_mask(clip) else clip for clip in given]
    clips = [as_video(clip, min_frames=3, varying=True, region=True) for clip in clips]
    if len(kinds := {f"{clip.dtype} frames of {clip.shape[1:]}" for clip in clips}) > 1:
        raise ValueError(f"the clips must be alike, got {' and '.join(sorted(kinds)[:2])}")
    missing = None
    if any(map(has_mask, given)):
        missing = np.vstack([np.ma.getmaskarray(clip).reshape(len(clip), -1) for clip in given])
    return np.concatenate(clips) if len(clips) > 1 else clips[0], missing, list(map(len, clips))


def _measurement_noise(parts: Components, missing: Array | None) -> Array:
    """Each pixel's variance about the fit, allowing for the values that the fit used up."""
    length, order = parts.states.shape
    seen = length if missing is None else length - missing.sum(axis=0)
    R = parts.leftover / np.maximum(seen - order - 1, 1)
    # Rounding leaves this much, even when the states draw every frame exactly.
    least = 1e-6 * np.sum(parts.singular_values**2) / (length * len(R))
    return R.clip(max(QUIETEST_OUTPUT * R.mean(), least))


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
