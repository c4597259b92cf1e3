"""Identifying a signal that switches among several autoregressive models (eqs. 23-24)."""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count, as_real
from dtcore.methods.gpca import ar_coefficients, hyperplanes, regressors
from dtcore.methods.viterbi import cheapest_path

MAX_MONOMIALS = 1000
EXACT = 1e-8  # prediction errors below this share of the signal are rounding
RESTARTS = 7
SOFT_ROUNDS, HARD_ROUNDS = 25, 12


@dataclass(frozen=True)
class SwitchedAR:
    """``y(t) = a_1 y(t-1) + ... + a_n y(t-n)``, with the coefficients of model ``labels[t]``.

    Attributes
    ----------
    coefficients
        ``(n_models, order)``, ``a_1`` first. Models are numbered as they first appear.
    labels
        ``(T,)``. The first ``order`` samples have no past, and take the label that follows them.
    error
        The root mean square error of predicting one step ahead.
    """

    coefficients: Array
    labels: Array
    error: float


def identify_switched_ar(
    y: ArrayLike,
    order: int,
    n_models: int,
    *,
    refine: bool = True,
    offsets: bool = False,
    seed: int | None = 0,
) -> SwitchedAR:
    """Find the models that a signal switches among, and which one is active when.

    Parameters
    ----------
    y
        ``(T,)``, or ``(T, p)`` for channels that share their coefficients and switch together.
    order
        How many past samples predict the next.
    n_models
        The number of models. Each one more needs more samples and tolerates less noise.
    refine
        Eqs. 23-24 are exact without noise and fragile with it. Refinement, which is not in the
        paper, alternates between labelling and least squares, from their answer and from a few
        other starts, and learns how rarely the label changes. An exact answer is left alone.
    offsets
        Let refinement add a constant for each model and channel, for a signal whose level is
        arbitrary.
    seed
        Picks the other starts.
    """
    order, n_models = as_count(order, "order"), as_count(n_models, "n_models")
    signal = _as_signal(y, order, n_models)
    scale = np.abs(signal).max()
    points = regressors(signal / scale, order)
    # A signal without noise may grow or die away by many powers of ten.
    sizes = np.abs(points).max(axis=(1, 2), keepdims=True)
    units = points / np.maximum(sizes, np.finfo(float).tiny)
    units[sizes.ravel() < 1e-290] = 0
    coefficients = ar_coefficients(hyperplanes(units.reshape(-1, order + 1), n_models))

    relative = _squared_errors(units, coefficients)
    labels = relative.argmin(axis=1)
    errors = _squared_errors(points, coefficients)
    error = errors[np.arange(len(labels)), labels].mean()
    if refine and relative.min(axis=1).max() > EXACT**2:
        polished = _fit(units, np.eye(n_models)[labels], offsets=False)[0]
        relative = _squared_errors(units, polished)
        if relative.min(axis=1).max() <= EXACT**2:
            coefficients, labels = polished, relative.argmin(axis=1)
            error = _squared_errors(points, polished).min(axis=1).mean()
        else:
            coefficients, labels, error = _refine(points, errors, offsets, seed)

    first_seen = np.argsort([np.argmax(np.append(labels == k, True)) for k in range(n_models)])
    labels = np.pad(np.argsort(first_seen)[labels], (order, 0), mode="edge")
    return SwitchedAR(coefficients[first_seen], labels, float(np.sqrt(error) * scale))


def samples_needed(order: int, n_models: int, channels: int = 1) -> int:
    """The shortest signal that can determine the polynomial of eq. 23."""
    return order + -(-(comb(order + n_models, order) - 1) // channels)


def _as_signal(y: ArrayLike, order: int, n_models: int) -> Array:
    signal = as_real(y, "the signal").astype(float)
    if signal.ndim not in (1, 2):
        raise ValueError(f"the signal must have shape (T,) or (T, p), got {signal.shape}")
    signal = signal.reshape(len(signal), -1)
    if max(order, n_models) > MAX_MONOMIALS or comb(order + n_models, order) > MAX_MONOMIALS:
        raise ValueError(
            f"{n_models} models of order {order} need a polynomial with more than "
            f"{MAX_MONOMIALS} coefficients; lower one or the other"
        )
    needed = samples_needed(order, n_models, signal.shape[1])
    if len(signal) < needed:
        raise ValueError(
            f"too few samples: the signal has {len(signal)}, and {n_models} models "
            f"of order {order} need at least {needed}"
        )
    if np.all(signal == signal[0]):
        raise ValueError("the signal is constant, so it has no dynamics to identify")
    return signal


def _squared_errors(points: Array, coefficients: Array) -> Array:
    """``(T, n_models)``: the square of ``b · z``, averaged over channels."""
    normals = np.column_stack([coefficients[:, ::-1], np.ones(len(coefficients))])
    return np.mean(np.tensordot(points, normals, (2, 1)) ** 2, axis=1)


def _fit(points: Array, shares: Array, offsets: bool) -> tuple[Array, Array]:
    """Each model by least squares, given its ``(T, n_models)`` share of every sample."""
    coefficients, errors = [], []
    for share in shares.T:
        own = points
        if offsets and share.any():
            own = points - np.average(points, axis=0, weights=share)
        rows = (own * np.sqrt(share)[:, None, None]).reshape(-1, points.shape[2])
        coefficients.append(np.linalg.lstsq(rows[:, :-1], -rows[:, -1])[0][::-1])
        errors.append(_squared_errors(own, coefficients[-1][None]))
    return np.array(coefficients), np.hstack(errors)


def _settle(points: Array, errors: Array, offsets: bool) -> Array:
    """Expectation maximisation. Sharing out doubtful samples avoids the bias of hard labels."""
    variance = errors.min(axis=1).mean()
    for _ in range(SOFT_ROUNDS):
        excess = errors - errors.min(axis=1, keepdims=True)
        shares = np.exp(-points.shape[1] * excess / (2 * variance + 1e-200))
        shares /= shares.sum(axis=1, keepdims=True)
        errors = _fit(points, shares, offsets)[1]
        previous, variance = variance, np.sum(shares * errors) / len(errors)
        if abs(previous - variance) <= 1e-3 * variance:
            break
    return errors


def _refine(
    points: Array, algebraic: Array, offsets: bool, seed: int | None
) -> tuple[Array, Array, float]:
    (length, channels, width), n_models = points.shape, algebraic.shape[1]
    rng, times = np.random.default_rng(seed), np.arange(length)
    starts = [_settle(points, algebraic, offsets)]
    for restart in range(RESTARTS if n_models > 1 else 0):
        # Each model begins with a short stretch of its own, the first time evenly spread.
        places = rng.random(n_models) if restart else (np.arange(n_models) + 0.5) / n_models
        near = np.abs(times[:, None] - places * length) <= 4 * width
        errors = _fit(points, near.astype(float), offsets)[1]
        starts.append(_settle(points, errors, offsets) if restart % 2 else errors)

    errors = np.stack(starts, axis=1)
    variance = errors.min(axis=2).mean(axis=0)
    labels = errors.argmin(axis=2)
    for _ in range(HARD_ROUNDS):
        price = switching_cost(labels, n_models)[0]
        costs = channels * errors / (2 * variance[:, None] + 1e-200)
        previous, labels = labels, cheapest_path(costs, price)
        fits = [_fit(points, np.eye(n_models)[path], offsets) for path in labels.T]
        errors = np.stack([fit[1] for fit in fits], axis=1)
        variance = np.take_along_axis(errors, labels[..., None], axis=2).mean(axis=(0, 2))
        if np.array_equal(previous, labels):
            break
    misfit = length * channels / 2 * np.log(variance + 1e-200)
    best = np.argmin(misfit + switching_cost(labels, n_models)[1])
    return fits[best][0], labels[:, best], variance[best]


def switching_cost(labels: Array, n_models: int) -> tuple[Array, Array]:
    """Minus the log likelihood of one switch and of the whole path, at the path's own rate."""
    switches = np.count_nonzero(np.diff(labels, axis=0), axis=0)
    rate = (switches + 1) / (len(labels) + 1)
    switch, stay = -np.log(rate / max(n_models - 1, 1)), -np.log1p(-rate)
    return np.maximum(switch - stay, 0), switches * switch + (len(labels) - 1 - switches) * stay
