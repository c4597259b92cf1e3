"""What each sample of ``y = mean + C x + w`` says about the state, with some values missing.

However many outputs there are, they enter only through ``CᵀR⁻¹C`` and ``CᵀR⁻¹y``, which have the
size of the state. So the filter is given at most ``n`` outputs that say the same, in white noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtcore.methods.blocks import BLOCK_VALUES, over_blocks
from dtcore.methods.checks import Array, as_real, has_mask
from dtcore.methods.models.piecewise import Piecewise

LARGEST_SQUARES = 1e8  # of a whitened sample; rounding then costs its likelihood 1e-8


@dataclass(frozen=True)
class Observations:
    """``(T, p)`` values, 0 where missing, and which of the ``p`` are seen at each step."""

    values: Array
    seen: Piecewise
    shape: tuple[int, ...]  # as the user gave them


@dataclass(frozen=True)
class Evidence:
    """``log p(y(t) | x) = constant[t] - |z[t] - Z x|² / 2``, with a ``Z`` for each run."""

    Z: Array
    z: Array
    constant: Array


def as_observations(y: Any, sample_shape: tuple[int, ...]) -> Observations:
    """``y`` as samples of one shape. NaN, or a masked value, is missing."""
    missing: Any = None
    if has_mask(y):
        y = np.ma.stack(y) if isinstance(y, list | tuple) else y
        y, missing = y.filled(0), np.ma.getmaskarray(y)
    if (y := np.asarray(y)).dtype.kind == "f" and np.isnan(y.min(initial=0)):
        missing = np.isnan(y) if missing is None else missing | np.isnan(y)
        y = np.where(missing, 0, y)
    y = as_real(y, "y")
    if y.shape[1:] != sample_shape and (y.ndim, sample_shape) != (1, (1,)):
        raise ValueError(
            f"the model's samples have shape {sample_shape}, so with time first y must have "
            f"shape (T, {', '.join(map(str, sample_shape))}), got {y.shape}"
        )
    values = y.reshape(len(y), -1)
    if missing is None:
        return Observations(values, _runs(np.ones((1, values.shape[1]), bool), len(y)), y.shape)
    return Observations(values, _runs(~missing.reshape(values.shape), len(y)), y.shape)


def _runs(seen: Array, length: int) -> Piecewise:
    starts = np.flatnonzero(np.r_[True, (seen[1:] != seen[:-1]).any(axis=1)])
    return Piecewise(seen[starts], np.diff(starts, append=length))


def evidence(y: Observations, mean: Array, C: Array, R: Array) -> Evidence:
    """The evidence of each step. ``R`` is ``(p, p)``, or ``(p,)`` for independent noise."""
    (p, n), seen = C.shape, y.seen
    normaliser = (np.log(2 * np.pi) * seen.values.sum(axis=1)).repeat(seen.lengths)
    if p <= n:
        batches = _whitened(y, mean, C, R if R.ndim == 2 else np.diag(R))
        Z, z, log_det = map(np.concatenate, zip(*(batch[1:] for batch in batches)))
        return Evidence(Z, z, -(normaliser + log_det.repeat(seen.lengths)) / 2)

    products = _independent if R.ndim == 1 else _correlated
    J, h, squares, log_det = products(y, mean, C, R)
    # A trace of evidence about every state lets J be factored when too few outputs are seen.
    Z = np.linalg.cholesky(J + np.eye(n) * (n * np.finfo(C.dtype).eps * J + 1e-300)).mT
    to_states = seen.holding(np.linalg.inv(Z))
    z = seen.holding(to_states.values.mT).times(h)
    leftover = squares - np.vecdot(z, z)
    if squares.max() > LARGEST_SQUARES and C.dtype == float:
        # That difference has lost its digits. Take the best fit away from y first.
        rest = replace(y, values=y.values - to_states.times(z) @ C.T)
        _, h, squares, _ = products(rest, mean, C, R)
        leftover = squares - np.square(seen.holding(to_states.values.mT).times(h)).sum(axis=1)
    return Evidence(Z, z, -(leftover + normaliser + log_det.repeat(seen.lengths)) / 2)


def _independent(y: Observations, mean: Array, C: Array, variances: Array) -> list[Array]:
    """The outputs' shares add up, so they are taken in blocks, and the cost is linear in ``p``."""
    seen, (length, n) = y.seen.values, (len(y.values), C.shape[1])
    precision = np.result_type(y.values.dtype, C.dtype)

    def add_up(share: list[slice]) -> tuple[Array, ...]:
        J, h, squares = np.zeros((len(seen), n, n)), np.zeros((length, n)), np.zeros(length)
        for part in share:
            weights = (variances[part] ** -0.5).astype(precision)
            images, block = C[part].T * weights, y.values[:, part].astype(precision)
            block -= mean[part].astype(precision)
            block *= weights
            if seen[:, part].all():
                J += images @ images.T
            else:
                block *= seen[:, part].repeat(y.seen.lengths, axis=0)
                for runs in _batches(len(seen), images.size):
                    J[runs] += (seen[runs, None, part] * images) @ images.T
            h += block @ images.T
            squares += np.vecdot(block, block)
        return J, h, squares

    totals = map(sum, zip(*over_blocks(add_up, (length, len(C)))))
    return [*map(np.asarray, totals), np.einsum("kp,p->k", seen, np.log(variances))]


def _correlated(y: Observations, mean: Array, C: Array, R: Array) -> list[Array]:
    parts = [
        (images.mT @ images, seen.holding(images.mT).times(white), np.vecdot(white, white), log_det)
        for seen, images, white, log_det in _whitened(y, mean, C, R)
    ]
    return [np.concatenate(part) for part in zip(*parts)]


def _whitened(
    y: Observations, mean: Array, C: Array, R: Array
) -> Iterator[tuple[Piecewise, Array, Array, Array]]:
    """For batches of runs: ``C`` and ``y`` in units of the noise, and its log determinant."""
    for steps, seen, whiten, log_det in _whiteners(R, y.seen):
        yield seen, whiten @ C, seen.holding(whiten).times(y.values[steps] - mean), log_det


def conditional_noise(R: Array, seen: Piecewise) -> Iterator[tuple[slice, Piecewise, Piecewise]]:
    """For batches of steps, ``Z`` and ``E``: given its seen part, ``w`` is ``N(Z w, E)``."""
    for steps, part, whiten, _ in _whiteners(R, seen):
        known, unknown = part.values[:, :, None], ~part.values[:, None, :]
        Z = np.where(known, np.eye(len(R)), R @ whiten.mT @ whiten)
        yield steps, part.holding(Z), part.holding((R - Z @ R) * unknown * unknown.mT)


def _whiteners(R: Array, seen: Piecewise) -> Iterator[tuple[slice, Piecewise, Array, Array]]:
    """For batches of runs, the matrices that whiten the seen noise, and its log determinant."""
    starts = seen.starts
    for runs in _batches(len(starts), R.size):
        part = Piecewise(seen.values[runs], seen.lengths[runs])
        both = part.values[:, :, None] & part.values[:, None, :]
        root = np.linalg.cholesky(np.where(both, R, np.eye(len(R))))
        log_det = 2 * np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
        steps = slice(starts[runs.start], starts[runs.start] + part.lengths.sum())
        yield steps, part, np.linalg.inv(root) * both, log_det


def _batches(count: int, values_each: int) -> list[slice]:
    size = max(BLOCK_VALUES // values_each, 1)
    return [slice(first, first + size) for first in range(0, count, size)]
