"""Refining switched autoregressions on noisy data, by expectation maximisation.

Hard labels bias the coefficients wherever two models predict alike, so each sample is shared
among the models by probability. The active model is taken to be redrawn at random at some rate.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.temporal.hmm import forward_backward, pieces, redrawing, viterbi

STARTS = 8
ROUNDS = 40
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
    rate, reached = np.resize([0.8, 0.05], STARTS), np.full(STARTS, -np.inf)
    for _ in range(ROUNDS):
        previous = reached
        densities = -channels / 2 * (errors / variance[:, None] + np.log(variance[:, None]))
        chain = redrawing(rate, n_models)
        shares, moves, reached = forward_backward(densities, chain, pieces(length))
        # A move may come from a redraw even where the state stays the same.
        redraws = rate / n_models * np.sum(moves / chain, axis=(1, 2))
        rate = np.clip(redraws / moves.sum(axis=(1, 2)), 1 / (length + 1), 1)
        fits = [weighted_fit(points, shares[:, start], offsets) for start in range(STARTS)]
        errors = np.stack([fit[1] for fit in fits], axis=1)
        variance = np.sum(shares * errors, axis=(0, 2)) / length + TINY
        if np.all(reached - previous < 1e-4 * length):
            break
    best = np.argmax(reached)
    labels = viterbi(-channels * errors[:, best] / (2 * variance[best]), chain[best])
    return fits[best][0], labels, errors[np.arange(length), best, labels].mean()
