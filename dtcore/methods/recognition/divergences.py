"""Kullback-Leibler and Bhattacharyya: how unlike the outputs of two models are (§III).

A video's covariance is too large to form. It is a diagonal plus a matrix of low rank, so Woodbury's
identity brings every step down to the size of the states.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from dtcore.methods.checks import Array, as_count, check_choice
from dtcore.methods.recognition.observability import output_products
from dtcore.methods.recognition.processes import Process, block_toeplitz, process_of
from dtcore.methods.recognition.systems import as_systems

HORIZON = 5
Group = Sequence[Process]


def kl_divergence(a: Any, b: Any, *, horizon: int = HORIZON, space: str = "image") -> float:
    """``KL(a ‖ b)``: how much less likely the outputs of ``a`` are under ``b``, on average.

    Parameters
    ----------
    a, b
        Stable models of one kind, with as many outputs: from `fit_texture` or `n4sid`, or any
        objects with ``A``, ``C``, ``R``, and ``Q`` or ``K``. States start in their long run.
    horizon
        How many consecutive outputs are compared. The result grows about in proportion.
    space
        ``"image"`` compares the outputs, with their means and noise. ``"state"`` compares only
        the states, in orthonormal bases of the two ``C``, with one turned to lie as near the
        other as it can. That needs equal orders.

    Returns
    -------
    float
        The divergence, in nats. It is not symmetric.

    Examples
    --------
    >>> a, b = dt.StateSpace(0, 0, 1), dt.StateSpace(0, 0, 1, mean=2)
    >>> round(dt.kl_divergence(a, b, horizon=1), 6)
    2.0
    """
    one, other = processes([a, b], horizon, space)
    return float(_directed([one], [other])[0, 0])


def bhattacharyya_distance(
    a: Any, b: Any, *, horizon: int = HORIZON, space: str = "image"
) -> float:
    """``-ln ∫ √(p q)``, where ``p`` and ``q`` are the densities of two models' outputs.

    The arguments are those of `kl_divergence`.

    Returns
    -------
    float
        The distance, in nats. It is symmetric, but need not obey the triangle inequality.

    Examples
    --------
    >>> a, b = dt.StateSpace(0, 0, 1), dt.StateSpace(0, 0, 1, mean=2)
    >>> round(dt.bhattacharyya_distance(a, b, horizon=1), 6)
    0.5
    """
    one, other = processes([a, b], horizon, space)
    return float(bhattacharyya_block([one], [other])[0, 0])


def processes(models: Sequence[Any], horizon: int, space: str) -> list[Process]:
    """The processes of models that can be compared. Others are refused."""
    check_choice(space, "space", ("image", "state"))
    orders = sorted({len(system.A) for system in as_systems(models)})
    if space == "state" and len(orders) > 1:
        raise ValueError(f"states can be compared only at one order, got {orders}")
    found = [process_of(model, as_count(horizon, "horizon"), space) for model in models]
    if len({process.noise is None for process in found}) > 1:
        raise ValueError("the models must be of one kind, but only some are dynamic textures")
    return found


def kl_block(rows: Group, columns: Group) -> Array:
    """The mean of the divergences in the two directions, for every pair."""
    forward = _directed(rows, columns)
    return (forward + (forward if rows is columns else _directed(columns, rows)).T) / 2


def bhattacharyya_block(rows: Group, columns: Group) -> Array:
    """The distance from each of ``rows`` to each of ``columns``; in one group, the upper half."""
    distances = np.zeros((len(rows), len(columns)))
    average = _plain_average if rows[0].noise is None else _low_rank_average
    for i, a in enumerate(rows):
        first = (i + 1) * (rows is columns)
        if others := columns[first:]:
            log_dets, squares = average(a, others)
            own = (a.log_det + _stack(others, "log_det")) / 2
            distances[i, first:] = (log_dets - own) / 2 + squares / 8
    return distances.clip(0)


def _stack(group: Group, name: str) -> Array:
    return np.array([getattr(process, name) for process in group], float)


def _lags_seen_by(a: Process, others: Group) -> Array:
    """The lagged covariances of ``a``, in the coordinates of each other process."""
    if a.C is None:
        return a.lags[None]
    U, _, Vt = np.linalg.svd(np.array([b.C.T @ a.C for b in others]))
    turns = (U @ Vt)[:, None]
    return turns @ a.lags @ turns.mT


def _by_lag(matrix: Array, horizon: int) -> Array:
    """``W`` such that ``sum(W * lags)`` is the trace of ``matrix @ block_toeplitz(lags)``."""
    blocks = matrix.reshape(horizon, len(matrix) // horizon, horizon, -1)
    return np.array([(1 + (k > 0)) * np.trace(blocks, -k, 0, 2) for k in range(horizon)])


def _directed(rows: Group, columns: Group) -> Array:
    """``KL(a ‖ b)`` for each ``a`` of ``rows`` and ``b`` of ``columns``."""
    surprise = _plain_surprise if rows[0].noise is None else _low_rank_surprise
    log_ratios = _stack(columns, "log_det") - _stack(rows, "log_det")[:, None]
    size = len(rows[0].lags) * len(rows[0].mean)
    return ((surprise(rows, columns) - size + log_ratios) / 2).clip(0)


def _plain_surprise(rows: Group, columns: Group) -> Array:
    """The mean of ``(y - μ)ᵀ Σ⁻¹ (y - μ)``, with ``y`` from each row and μ, Σ from each column."""
    weights = np.array([_by_lag(b.precision, len(b.lags)) for b in columns])
    means, found = _stack(columns, "mean"), []
    for a in rows:
        offsets = (a.mean - means)[:, None, :, None]
        moments = _lags_seen_by(a, columns) + offsets * offsets.mT
        found.append(np.einsum("bkij,bkij->b", weights, moments))
    return np.array(found)


def _low_rank_surprise(rows: Group, columns: Group) -> Array:
    """The same, by ``Σ⁻¹ = R⁻¹ - R⁻¹ C P Cᵀ R⁻¹``, where ``P`` is the posterior covariance."""
    horizon, origin = len(rows[0].lags), rows[0].mean  # from which means cancel without loss
    weights = np.array([_by_lag(b.posterior, horizon) for b in columns])
    gains, inverse = [b.C / b.noise[:, None] for b in columns], 1 / _stack(columns, "noise")
    ours, theirs = _stack(rows, "mean") - origin, _stack(columns, "mean") - origin
    noise = _stack(rows, "noise")
    power = noise + ours**2 + [np.sum(a.C @ a.lags[0] * a.C, axis=1) for a in rows]
    squares = power @ inverse.T - 2 * ours @ (theirs * inverse).T + np.sum(theirs**2 * inverse, 1)
    explained = noise @ np.array([np.sum(G @ W[0] * G, axis=1) for G, W in zip(gains, weights)]).T
    # The mean is one more state, which never changes.
    products = output_products([np.column_stack([a.C, m]) for a, m in zip(rows, ours)], gains)
    own = np.array([mean @ G for mean, G in zip(theirs, gains)])
    constant = weights.sum(axis=1)
    for i, (a, row) in enumerate(zip(rows, products)):
        M, offsets = np.ascontiguousarray(row[:, :-1]), row[:, -1] - own
        explained[i] += np.einsum("bi,bij,bj->b", offsets, constant, offsets)
        explained[i] += np.einsum("bkij,bkij->b", a.lags @ M[:, None], M[:, None] @ weights)
    return horizon * squares - explained


def _plain_average(a: Process, others: Group) -> tuple[Array, Array]:
    """``ln det Σ`` and ``δᵀ Σ⁻¹ δ``, for the average covariance Σ and difference of means δ."""
    average = block_toeplitz((_lags_seen_by(a, others) + _stack(others, "lags")) / 2)
    offsets = np.tile(a.mean - _stack(others, "mean"), len(a.lags))
    log_dets, squares = np.transpose(list(map(_log_det_and_square, average, offsets)))
    return log_dets, squares


def _low_rank_average(a: Process, others: Group) -> tuple[Array, Array]:
    """The same. The average is the covariance of one model that has the states of both."""
    horizon, n = a.lags.shape[:2]
    m, steps = n + others[0].C.shape[1], np.arange(horizon)
    prior = np.zeros((horizon, m, horizon, m))
    prior[:, :n, :, :n] = 2 * a.precision.reshape(horizon, n, horizon, n)
    scaled, found = np.empty((m + 1, len(a.mean))), []
    ours = np.ascontiguousarray(a.C.T)
    for b in others:
        noise = (a.noise + b.noise) / 2
        scaled[:n], scaled[n:m], scaled[m] = ours, b.C.T, a.mean - b.mean
        scaled *= noise**-0.5
        G = scaled @ scaled.T
        joint = prior.copy()
        joint[:, n:, :, n:] = 2 * b.precision.reshape(horizon, m - n, horizon, m - n)
        joint[steps, :, steps] += G[:m, :m]
        log_det, square = _log_det_and_square(joint, np.tile(G[m, :m], horizon))
        log_det += horizon * (np.log(noise).sum() - m * np.log(2)) + a.hidden_det + b.hidden_det
        found.append((log_det, horizon * G[m, m] - square))
    log_dets, squares = np.transpose(found)
    return log_dets, squares


def _log_det_and_square(matrix: Array, vector: Array) -> tuple[float, float]:
    """``ln det M`` and ``vᵀ M⁻¹ v``. The matrix is overwritten."""
    # For matrices this small, SciPy's own wrappers would take most of the time.
    root, failed = dpotrf(matrix.reshape(len(vector), -1).T, lower=True, overwrite_a=True)
    if failed:
        raise ValueError("a model's covariance is singular; check its Q and R")
    solved = dtrtrs(root, vector, lower=True)[0]
    return 2 * np.log(root.diagonal()).sum(), solved @ solved
