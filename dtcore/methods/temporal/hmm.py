"""Inference in a hidden Markov model, whose first state is equally likely to be any."""

import numpy as np

from dtcore.methods.checks import Array

PIECE = 200  # steps; EM treats pieces of a long track as separate, and takes them side by side


def pieces(length: int) -> list[int]:
    """Nearly equal lengths, none above ``PIECE``, that add up to ``length``."""
    return [len(part) for part in np.array_split(np.arange(length), -(-length // PIECE))]


def forward_backward(
    log_densities: Array, transition: Array, lengths: list[int] | None = None
) -> tuple[Array, Array, Array]:
    """How probable each state is at each step, given all the steps.

    Parameters
    ----------
    log_densities
        ``(T, ..., K)``: the log density of each step under each state. The middle axes hold
        separate problems.
    transition
        ``(..., K, K)``, all positive: row ``i`` is the distribution of the state after ``i``.
    lengths
        If the steps are several sequences end to end, their lengths.

    Returns
    -------
    probabilities, counts, log_likelihood
        ``(T, ..., K)``; the expected number of each transition, ``(..., K, K)``; and ``(...)``.

    Examples
    --------
    >>> from dtcore.methods.temporal import forward_backward
    >>> densities = np.array([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]])
    >>> forward_backward(np.log(densities), 0.1 + 0.8 * np.eye(2))[0][1].round(2)
    array([0.93, 0.07])
    """
    sizes = np.array(lengths or [len(log_densities)])
    present = np.arange(sizes.max()) < sizes[:, None]
    peaks = log_densities.max(axis=-1, keepdims=True)
    # Axes: time, problem, sequence, state. Steps after a sequence's end favour no state.
    fits = np.ones((sizes.max(), *log_densities.shape[1:-1], len(sizes), transition.shape[-1]))
    np.moveaxis(fits, -2, 0)[present] = np.exp(log_densities - peaks)
    past, future, totals = np.empty_like(fits), np.ones_like(fits), np.empty_like(fits[..., :1])
    ones = np.ones((fits.shape[-1], 1))
    forecast = ones.T / len(ones)
    for fit, belief, total in zip(fits, past, totals, strict=True):
        np.multiply(forecast, fit, out=belief)
        belief /= np.matmul(belief, ones, out=total)
        forecast = belief @ transition
    fits /= totals
    for t in range(len(fits) - 1, 0, -1):
        fits[t] *= future[t]
        np.matmul(fits[t], transition.mT, out=future[t - 1])
    before = np.moveaxis(np.moveaxis(past[:-1], -2, 0)[present[:, 1:]], 0, -1)
    after = np.moveaxis(np.moveaxis(fits[1:], -2, 0)[present[:, 1:]], 0, -2)
    log_likelihood = np.log(totals).sum(axis=(0, -2, -1)) + peaks.sum(axis=(0, -1))
    return np.moveaxis(past * future, -2, 0)[present], transition * (before @ after), log_likelihood


def viterbi(log_densities: Array, transition: Array) -> Array:
    """The most probable sequence of states.

    Parameters
    ----------
    log_densities
        ``(T, ..., K)``, as for `forward_backward`.
    transition
        ``(..., K, K)``, all positive; or ``(T, ..., K, K)``, for the move into each step.

    Returns
    -------
    ndarray of int, shape (T, ...)

    Examples
    --------
    >>> from dtcore.methods.temporal import viterbi
    >>> densities = np.array([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]])
    >>> viterbi(np.log(densities), 0.1 + 0.8 * np.eye(2))
    array([0, 0, 0])
    """
    best = np.array(log_densities, float)
    moves = np.broadcast_to(np.log(transition), (*best.shape, best.shape[-1]))
    origins = np.zeros(best.shape, int)
    for t in range(1, len(best)):
        arrivals = best[t - 1][..., None] + moves[t]
        origins[t] = arrivals.argmax(axis=-2)
        best[t] += arrivals.max(axis=-2)
    labels, problems = best.argmax(axis=-1), np.indices(best.shape[1:-1])
    for t in range(len(best) - 1, 0, -1):
        labels[t - 1] = origins[t, *problems, labels[t]]
    return labels


def redrawing(rate: Array, count: int) -> Array:
    """Transitions in which, with probability ``rate``, the state is drawn afresh from ``count``."""
    rate = rate[..., None, None]
    return (1 - rate) * np.eye(count) + rate / count


def first_seen(labels: Array, count: int) -> Array:
    """The states ``0`` to ``count - 1`` in order of appearance, with unused ones last."""
    return np.argsort(np.unique(np.append(labels, range(count)), return_index=True)[1])
