"""The Kalman filter and smoother: the state of a linear system, given its outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dgesv

from dtcore.methods.blocks import over_blocks, serial_blas
from dtcore.methods.checks import Array, as_matrix, as_real
from dtcore.methods.matrices import check_covariance, solve_lyapunov, symmetric
from dtcore.methods.models.dynamics import spectral_radius
from dtcore.methods.models.observations import (
    Observations,
    as_observations,
    conditional_noise,
    evidence,
)
from dtcore.methods.models.piecewise import Piecewise, until_settled


@dataclass(frozen=True, eq=False)
class Estimates:
    """What a filter or a smoother found.

    A filter uses the samples up to and including each step. A smoother uses them all.

    Attributes
    ----------
    states : (T, n) array
        The expected state.
    covariances : (T, n, n) array
        Its uncertainty.
    outputs : array shaped as ``y``
        ``y`` as those states describe it, in floats: without its noise, and with its gaps filled.
    log_likelihood : (T,) array
        The log density of each sample, given those before it. Their sum is that of all of ``y``.

    Examples
    --------
    >>> dt.kalman_filter(np.ones((9, 1)), np.eye(2) / 2, [1, 1], np.eye(2), 1).covariances.shape
    (9, 2, 2)
    """

    states: Array
    covariances: Array
    outputs: Array
    log_likelihood: Array


@dataclass(frozen=True, eq=False)
class LinearGaussian:
    """``x(t+1) = A x + K w + v``, ``y = mean + C x + w``, with independent ``v`` and ``w``.

    ``R`` is ``(p, p)``, or ``(p,)`` if it is diagonal and there is no ``K``. Without a ``start``,
    which is a mean and a covariance, the state starts in its long-run distribution.
    """

    A: Array
    C: Array
    Q: Array
    R: Array
    mean: Array
    K: Array | None = None
    start: tuple[Array, Array] | None = None


@dataclass(frozen=True, eq=False)
class Filtered:
    """The forward pass. ``A``, ``Q`` and the other matrices change on the runs of ``P``."""

    predicted: Array  # (T + 1, n): x(t) before y(t) is seen
    states: Array  # and after
    P: Piecewise  # the covariance before
    updated: Array  # and after
    A: Array
    Q: Array
    closed_loop: Array  # takes the error of one prediction to that of the next
    information: Array  # Cᵀ S⁻¹ C, where S is the innovation's covariance
    scores: Array  # (T, n): Cᵀ S⁻¹ times the innovation
    log_likelihood: Array


@dataclass(frozen=True, eq=False)
class Smoothed:
    """The backward pass."""

    states: Array  # (T + 1, n), with the state after the last sample
    pairs: Piecewise  # the covariance of x(t) and x(t+1) together
    costates: Array  # (T, n): the gradient, in x(t+1), of the log-likelihood of later samples


def forward(model: LinearGaussian, y: Observations, drive: Array | None = None) -> Filtered:
    """Filter ``y``. ``drive`` is what known inputs add to each next state."""
    found = evidence(y, model.mean, model.C, model.R)
    A, Q, pushes = _dynamics_given(model, y)
    Z, identity, factors = found.Z, np.eye(found.Z.shape[1]), []

    def riccati(k: int, P: Array) -> Array:
        shared = Z[k].dot(P)
        triangles, _, precision, _ = dgesv(shared.dot(Z[k].T) + identity, identity)
        factors.append((precision, triangles))
        P = A[k].dot(P - shared.T.dot(precision).dot(shared)).dot(A[k].T) + Q[k]
        return (P + P.T) * 0.5

    first, covariance = model.start or _long_run(model)
    P, run = until_settled(riccati, covariance, y.seen.lengths)
    precision, triangles = map(np.array, zip(*factors))  # of the innovation
    A, Q, Z = A[run], Q[run], Z[run]
    gain = P.values @ Z.mT @ precision
    shrink = np.eye(len(first)) - gain @ Z
    # Joseph's form of the update is a sum of squares, so rounding cannot make it negative.
    updated = symmetric(shrink @ P.values @ shrink.mT + gain @ gain.mT)

    closed_loop = A @ shrink
    pushes += P.holding(A @ gain).times(found.z) + (0 if drive is None else drive)
    predicted = P.holding(closed_loop).recur(first, pushes)
    innovations = found.z - P.holding(Z).times(predicted[:-1])
    weighted = P.holding(precision).times(innovations)
    scores = P.holding(Z.mT).times(weighted)
    states = predicted[:-1] + P.times(scores)

    log_det = np.log(np.abs(triangles.diagonal(axis1=1, axis2=2))).sum(axis=1).repeat(P.lengths)
    log_likelihood = found.constant - (np.vecdot(innovations, weighted) + log_det) / 2
    information = symmetric(Z.mT @ precision @ Z)
    return Filtered(
        predicted, states, P, updated, A, Q, closed_loop, information, scores, log_likelihood
    )


def backward(past: Filtered) -> Smoothed:
    """Correct each filtered state by the later samples (Bryson and Frazier), with no inverse."""
    n, P = past.states.shape[1], past.P
    L, information = past.closed_loop[::-1], past.information[::-1]
    costates = P.backwards().holding(L.mT).recur(np.zeros(n), past.scores[::-1])[::-1]
    states = past.predicted.copy()
    states[:-1] += P.times(costates[:-1])

    N, run = until_settled(
        lambda k, N: information[k] + L[k].T.dot(N).dot(L[k]), np.zeros((n, n)), P.lengths[::-1]
    )
    N, run = N.backwards(), len(L) - 1 - run[::-1]
    ahead = past.A @ past.updated
    prior = np.block([[past.updated, ahead.mT], [ahead, ahead @ past.A.mT + past.Q]])[run]
    pairs = prior - prior[:, :, n:] @ N.values @ prior[:, n:]
    return Smoothed(states, N.holding(pairs), costates[1:])


def _long_run(model: LinearGaussian) -> tuple[Array, Array]:
    if (radius := spectral_radius(model.A)) >= 1:
        raise ValueError(
            f"A has a pole of modulus {radius:.6g}, so the state has no long-run distribution to "
            "start in; fit a stable model, or give kalman_filter or kalman_smoother a start"
        )
    noise = model.Q if model.K is None else model.Q + model.K @ model.R @ model.K.T
    return np.zeros(len(model.A)), solve_lyapunov(model.A, noise)


def _dynamics_given(model: LinearGaussian, y: Observations) -> tuple[Array, Array, Array]:
    """``A`` and ``Q`` for each run, and a push for each step, once ``y`` reveals some of ``w``."""
    A, Q = (np.broadcast_to(M, (len(y.seen.lengths), *M.shape)) for M in (model.A, model.Q))
    if (K := model.K) is None:
        return A, Q, np.zeros((len(y.values), len(model.A)))
    parts = [
        (K @ Z.values @ model.C, K @ E.values @ K.T, Z.times(y.values[steps] - model.mean) @ K.T)
        for steps, Z, E in conditional_noise(model.R, y.seen)
    ]
    feedback, unseen, pushes = map(np.concatenate, zip(*parts))
    return A - feedback, Q + unseen, pushes


def estimate(
    model: LinearGaussian, y: Observations, smooth: bool, drive: Array | None = None
) -> Estimates:
    """Run the filter, and perhaps the smoother, and turn the states into outputs."""
    with serial_blas():
        past, n = forward(model, y, drive), len(model.A)
        states, covariances = past.states, past.P.holding(past.updated)
        costates = np.zeros_like(states)
        if smooth:
            found = backward(past)
            states, costates = found.states[:-1], found.costates
            covariances = found.pairs.holding(symmetric(found.pairs.values[:, :n, :n]))
            if model.start:
                _redo_first_covariances(covariances, past)
        outputs = outputs_of(states, model.C, model.mean)
        if model.K is not None and not y.seen.values.all():
            # Here w drives the state, so a gap's best filling includes the best guess of w.
            missing = ~y.seen.expanded()
            for steps, Z, E in conditional_noise(model.R, y.seen):
                w = Z.times(y.values[steps] - outputs[steps]) + E.times(costates[steps] @ model.K)
                outputs[steps] += w * missing[steps]
    return Estimates(states, covariances.expanded(), outputs.reshape(y.shape), past.log_likelihood)


def _redo_first_covariances(smoothed: Piecewise, past: Filtered) -> None:
    """Use Rauch, Tung and Striebel's form, as a sum of squares, while a vague start is felt.

    There `backward` takes one huge number from another, and loses the digits.
    """
    V, sizes = smoothed.values, past.updated.trace(axis1=1, axis2=2)
    vague = (sizes > 1e3 * sizes.min()) & (past.P.lengths == 1)
    for t in reversed(range(min(vague.cumprod().sum(), len(V) - 1))):
        P, A, Q = past.updated[t], past.A[t], past.Q[t]
        J = np.linalg.lstsq(A @ P @ A.T + Q, A @ P, rcond=1e-15)[0].T
        rest = np.eye(len(P)) - J @ A
        V[t] = symmetric(rest @ P @ rest.T + J @ (Q + V[t + 1]) @ J.T)


def outputs_of(states: Array, C: Array, mean: Array) -> Array:
    """``mean + C x`` for each of ``(T, n)`` states, in the precision of ``C``."""
    outputs, states = np.empty((len(states), len(C)), C.dtype), states.astype(C.dtype)

    def fill(share: list[slice]) -> None:
        for part in share:
            np.add(states @ C[part].T, mean[part].astype(C.dtype), out=outputs[:, part])

    over_blocks(fill, (len(states), len(C)))
    return outputs


def kalman_filter(
    y: ArrayLike, A: ArrayLike, C: ArrayLike, Q: ArrayLike, R: ArrayLike, *, start: Any = None
) -> Estimates:
    """Estimate each state of ``x(t+1) = A x + v``, ``y = C x + w`` from the samples up to it.

    Parameters
    ----------
    y
        ``(T, p)``, or ``(T,)`` for one output. NaN, or a masked value, is missing.
    A, C
        ``(n, n)`` and ``(p, n)``.
    Q
        The ``(n, n)`` covariance of ``v``. It may be singular.
    R
        The covariance of ``w``, which may not be singular: ``(p, p)``, its ``(p,)`` diagonal, or
        one variance for every output. With a diagonal, the cost is linear in ``p``.
    start
        The mean and the covariance of ``x(0)``, as a pair. By default the state starts in its
        long-run distribution, for which ``A`` must be stable.

    Returns
    -------
    Estimates

    Examples
    --------
    >>> found = dt.kalman_filter([2.0, np.nan], A=0.5, C=1, Q=0.75, R=1)
    >>> found.outputs.round(6)
    array([1. , 0.5])
    """
    model = _checked(A, C, Q, R, start)
    return estimate(model, as_observations(y, model.mean.shape), smooth=False)


def kalman_smoother(
    y: ArrayLike, A: ArrayLike, C: ArrayLike, Q: ArrayLike, R: ArrayLike, *, start: Any = None
) -> Estimates:
    """Estimate each state from all the samples. The arguments are those of `kalman_filter`.

    Returns
    -------
    Estimates

    Examples
    --------
    >>> found = dt.kalman_smoother([np.nan, 2.0], A=0.5, C=1, Q=0.75, R=1)
    >>> found.outputs.round(6)
    array([0.5, 1. ])
    """
    model = _checked(A, C, Q, R, start)
    return estimate(model, as_observations(y, model.mean.shape), smooth=True)


def checked_noise(R: ArrayLike, p: int) -> Array:
    """``R`` as ``(p, p)`` or, if it is diagonal, as ``(p,)``. A singular one is refused."""
    R = as_real(R, "R")
    R = as_matrix(np.broadcast_to(R, p) if R.ndim == 0 else R, "R", (p, p)[: max(R.ndim, 1)])
    if R.ndim == 2 and np.count_nonzero(R) == np.count_nonzero(R.diagonal()):
        R = R.diagonal()
    spreads = np.sqrt((R if R.ndim == 1 else R.diagonal()).clip(0))
    if R.ndim == 2:
        check_covariance(R, "R")
    if not spreads.all() or (
        R.ndim == 2 and np.linalg.eigvalsh(R / spreads / spreads[:, None])[0] < 1e-14
    ):
        raise ValueError(
            "R must be positive definite: every output, and every mixture of outputs, needs some "
            "noise; add a small variance to its diagonal"
        )
    return R


def _checked(A: Any, C: Any, Q: Any, R: Any, start: Any) -> LinearGaussian:
    n, C = len(np.atleast_1d(as_real(A, "A"))), as_real(C, "C")
    p = len(C) if C.ndim == 2 else max(C.size // n, 1)
    A, C, Q = as_matrix(A, "A", (n, n)), as_matrix(C, "C", (p, n)), as_matrix(Q, "Q", (n, n))
    check_covariance(Q, "Q")
    if start is not None:
        if not isinstance(start, tuple | list) or len(start) != 2:
            raise ValueError("start must be a pair: the mean and the covariance of the first state")
        name = "the start's covariance"
        start = as_matrix(start[0], "the start's mean", (n,)), as_matrix(start[1], name, (n, n))
        check_covariance(start[1], name)
    return LinearGaussian(A, C, Q, checked_noise(R, p), np.zeros(p), start=start)
