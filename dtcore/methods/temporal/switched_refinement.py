"""Refining switched autoregressions on noisy data, by expectation maximisation.

Hard labels bias the coefficients wherever two models predict alike, so each sample is shared
among the models by probability. The active model is taken to be redrawn at random at some rate.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.temporal.viterbi import cheapest_path

STARTS = 8
ROUNDS = 40
CHUNK = 200  # samples; chunks are shared out side by side, so the loop over time is short
TINY = 1e-200


def squared_errors(points: Array, coefficients: Array) -> Array:
    """``(T, n_models)``: the square of ``b · z``, averaged over the channels of ``(T, p, K)``."""
    normals = np.column_stack([coefficients[:, ::-1], np.ones(len(coefficients))])
    return np.mean(np.tensordot(points, normals, (2, 1)) ** 2, axis=1)


def weighted_fit(points: Array, shares: Array, offsets: bool) -> tuple[Array, Array]:
    """Least-squares coefficients and their errors, given ``(T, n_models)`` shares of samples."""
    coefficients, errors = [], []
    for share in shares.T:
        own = points
        if offsets and share.any():
            own = points - np.average(points, axis=0, weights=share)
        rows = (own * np.sqrt(share)[:, None, None]).reshape(-1, points.shape[2])
        coefficients.append(np.linalg.lstsq(rows[:, :-1], -rows[:, -1])[0][::-1])
        errors.append(squared_errors(own, coefficients[-1][None]))
    return np.array(coefficients), np.hstack(errors)


def forward_backward(costs: Array, rate: Array) -> tuple[Array, Array, Array]:
    """The forward-backward algorithm on ``(T, starts, n_models)`` minus log likelihoods.

    Returns the shares, and for each start the new rate of redraws and the total cost.
    """
    length, n_starts, n_models = costs.shape
    least = costs.min(axis=2, keepdims=True)
    chunks = -(-length // CHUNK)
    padded = np.pad(np.exp(least - costs), ((0, -length % chunks), (0, 0), (0, 0)))
    padded[length:] = 1
    # Axes: time within a chunk, model, chunk, start.
    fits = padded.reshape(chunks, -1, n_starts, n_models).transpose(1, 3, 0, 2).copy()
    shares, totals = np.empty_like(fits), np.empty_like(fits[:, 0])
    belief = np.full(fits.shape[1:], 1 / n_models)
    for t in range(len(fits)):
        belief = ((1 - rate) * belief + rate / n_models) * fits[t]
        totals[t] = belief.sum(axis=0)
        shares[t] = belief = belief / totals[t]
    fits /= totals[:, None]
    future, redraws = np.ones_like(belief), np.zeros_like(totals[0])
    for t in range(len(fits) - 1, 0, -1):
        future *= fits[t]
        redrawn = rate / n_models * future.sum(axis=0)
        redraws += redrawn
        future = (1 - rate) * future + redrawn
        shares[t - 1] *= future
    rate = np.clip(redraws.mean(axis=0) / max(len(fits) - 1, 1), 1 / (length + 1), 1)
    cost = least.sum(axis=(0, 2)) - np.log(totals).sum(axis=(0, 1))
    return shares.transpose(2, 0, 3, 1).reshape(-1, n_starts, n_models)[:length], rate, cost


def refine_models(
    points: Array, algebraic: Array, offsets: bool, seed: int | None
) -> tuple[Array, Array, float]:
    """Coefficients, labels and the mean squared error, from the ``algebraic`` fit's errors."""
    (length, channels, width), n_models = points.shape, algebraic.shape[1]
    # In the other starts each model begins with a short stretch of its own.
    places = np.random.default_rng(seed).random((STARTS - 1, n_models))
    places[0] = (np.arange(n_models) + 0.5) / n_models
    near = np.abs(np.arange(length)[:, None] - places[:, None] * length) <= 4 * width
    errors = np.stack(
        [algebraic, *(weighted_fit(points, 1.0 * own, offsets)[1] for own in near)], 1
    )
    variance = errors.min(axis=2).mean(axis=0) + TINY
    rate, cost = np.resize([0.8, 0.05], STARTS), np.full(STARTS, np.inf)
    for _ in range(ROUNDS):
        previous = cost
        shares, rate, cost = forward_backward(channels * errors / (2 * variance[:, None]), rate)
        cost += length * channels / 2 * np.log(variance)
        fits = [weighted_fit(points, shares[:, start], offsets) for start in range(STARTS)]
        errors = np.stack([fit[1] for fit in fits], axis=1)
        variance = np.sum(shares * errors, axis=(0, 2)) / length + TINY
        if np.all(previous - cost < 1e-4 * length):
            break
    best = np.argmin(cost)
    price = np.log1p(n_models * (1 - rate[best]) / rate[best])
    labels = cheapest_path(channels * errors[:, [best]] / (2 * variance[best]), price)[:, 0]
    return fits[best][0], labels, errors[np.arange(length), best, labels].mean()
