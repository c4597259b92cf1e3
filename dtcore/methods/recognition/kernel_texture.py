"""Kernel dynamic textures: linear dynamics on the kernel principal components of the frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count, as_video
from dtcore.methods.matrices import solve_lyapunov
from dtcore.methods.models.dynamics import stable_dynamics
from dtcore.methods.recognition.martin import gramian_cosines, martin_from_cosines
from dtcore.methods.recognition.observability import solve_stein

MOST_FRAMES = 5000  # the kernel has a value for each pair of them


@dataclass(frozen=True, eq=False)
class KernelTexture:
    """The result of `fit_kernel_texture`. Its ``C`` is a weighted sum of the frames' features.

    Attributes
    ----------
    A : (n, n) array
        The dynamics, which are stable.
    frames : (T, H, W) or (T, H, W, 3) array
        The frames, less their mean, in units of the kernel's width.
    weights : (T, n) array
        The weight of each frame in each principal component.

    Examples
    --------
    >>> video = np.random.default_rng(0).random((20, 8, 8))
    >>> dt.fit_kernel_texture(video, 3).A.shape
    (3, 3)
    """

    A: Array
    frames: Array
    weights: Array

    @property
    def order(self) -> int:
        """The number of states, ``n``."""
        return len(self.A)


def fit_kernel_texture(video: ArrayLike, order: int) -> KernelTexture:
    """Fit a dynamic texture to the features of the kernel ``exp(-‖y - y′‖² / 2σ²)``.

    σ is the root mean square distance between two frames, so contrast plays no part.

    Returns
    -------
    KernelTexture
        With ``order`` states, for ``distance_matrix(models, metric="kernel-martin")``.

    Examples
    --------
    >>> video = np.random.default_rng(0).random((20, 8, 8))
    >>> models = [dt.fit_kernel_texture(clip, 3) for clip in (video, 2 * video)]
    >>> print(dt.distance_matrix(models, metric="kernel-martin").max().round(1))
    0.0
    """
    video, order = as_video(video, min_frames=3, varying=True), as_count(order, "order")
    if len(video) > MOST_FRAMES:
        raise ValueError(f"a kernel texture takes up to {MOST_FRAMES} frames, got {len(video)}")
    frames = video - video.mean(axis=0, dtype=float)
    frames /= np.sqrt(2 * np.sum(frames**2) / len(frames))
    flat = frames.reshape(len(frames), -1)
    kernel = _kernel(flat, flat)
    kernel -= kernel.mean(axis=0)
    values, vectors = np.linalg.eigh(kernel - kernel.mean(axis=1, keepdims=True))
    if order > (rank := np.sum(values > 1e-9 * values[-1])):
        raise ValueError(f"order {order} is too high for these frames; use at most {rank}")
    spreads, vectors = np.sqrt(values[::-1][:order]), vectors[:, ::-1][:, :order]
    A = stable_dynamics([vectors * spreads])[0]
    return KernelTexture(A, frames, vectors / spreads)


def check_kernel_textures(models: Sequence[KernelTexture]) -> None:
    """Refuse models that cannot be compared."""
    if not all(isinstance(model, KernelTexture) for model in models):
        raise ValueError("kernel-martin compares the models that fit_kernel_texture gives")
    if len(kinds := {(model.order, model.frames.shape[1:]) for model in models}) > 1:
        raise ValueError(f"the models have different orders or frame sizes: {sorted(kinds)[:2]}")


def kernel_martin_block(
    rows: Sequence[KernelTexture], columns: Sequence[KernelTexture], horizon: int | None
) -> Array:
    """The Martin distances, with each ``C₁ᵀC₂`` from the kernel; in one group, the upper half."""
    ours, theirs = _frames(rows), _frames(columns) if rows is not columns else None
    tops, lefts = (np.cumsum([0, *(len(m.frames) for m in group)]) for group in (rows, columns))
    kernel = _kernel(ours, ours if theirs is None else theirs)
    halves = np.vstack([a.weights.T @ k for a, k in zip(rows, np.split(kernel, tops[1:-1]))])
    wholes = [half @ b.weights for b, half in zip(columns, np.split(halves, lefts[1:-1], axis=1))]
    n = rows[0].order
    products = np.reshape(wholes, (len(columns), len(rows), n, n)).swapaxes(0, 1)
    A1, A2 = (np.array([model.A for model in group]) for group in (rows, columns))
    one, other = (solve_lyapunov(A.mT, np.eye(n) + 0 * A, horizon) for A in (A1, A2))
    cross = solve_stein(A1, A2, products, horizon, upper=rows is columns)
    return martin_from_cosines(gramian_cosines(one[:, None], cross, other[None]))


def _frames(models: Sequence[KernelTexture]) -> Array:
    return np.vstack([model.frames.reshape(len(model.frames), -1) for model in models])


def _kernel(first: Array, second: Array) -> Array:
    exponent = first @ second.T
    exponent -= np.einsum("tp,tp->t", first, first)[:, None] / 2
    exponent -= np.einsum("tp,tp->t", second, second) / 2
    return np.exp(exponent, out=exponent)
