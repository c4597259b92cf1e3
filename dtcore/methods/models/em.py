"""Expectation-maximisation (EM): raising a linear system's likelihood on some data.

Given the states, identifying a system is two regressions: of the next state on this one, and of
the output on the state. EM does them with the smoother's expected products of the states.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.matrices import pseudo_inverse, symmetric
from dtcore.methods.models.em_transition import maximise_transition
from dtcore.methods.models.kalman import Filtered, LinearGaussian, backward, forward
from dtcore.methods.models.observations import Observations, conditional_noise

NOISE_FLOOR = 1e-10  # of an output's variance
QUIETEST_OUTPUT = 0.1  # of the mean variance; or a still pixel would be trusted without limit


@dataclass(frozen=True, eq=False)
class Regressions:
    """``x(t+1) = F [x; u] + v`` and ``y = H z + w``, with independent noises ``Q`` and ``R``.

    ``z`` is ``[x; u; 1]`` if ``R`` is a diagonal. Otherwise it is ``[x; u; 1; x(t+1)]``, through
    which the noise of the output may be correlated with that of the state.
    """

    F: Array
    Q: Array
    H: Array
    R: Array

    def system(self) -> tuple[LinearGaussian, Array, Array]:
        """The same model as the filter takes it, with its ``B`` and ``D``."""
        n, known = self.F.shape
        A, B = np.hsplit(self.F, [n])
        weights, mean, G = self.H[:, :known], self.H[:, known], self.H[:, known + 1 :]
        if self.R.ndim == 1:
            return LinearGaussian(A, weights[:, :n], self.Q, self.R, mean), B, weights[:, n:]
        C, D = np.hsplit(weights + G @ self.F, [n])
        R = symmetric(self.R + G @ self.Q @ G.T)
        K = np.linalg.solve(R, G @ self.Q).T
        rest = np.eye(n) - K @ G
        return LinearGaussian(A, C, rest @ self.Q @ rest.T + K @ self.R @ K.T, R, mean, K), B, D


def expectation_maximisation(
    model: Regressions,
    data: Sequence[tuple[Observations, Array]],
    n_iter: int,
    tolerance: float,
    weights: Array | None = None,
) -> tuple[Regressions, list[Array]]:
    """The improved model and its smoothed states, for some ``(y, u)``.

    It stops after ``n_iter`` iterations, or one that gains under ``tolerance`` for each value.
    ``weights`` say how much each sequence counts, as in a mixture.
    """
    weights = np.ones(len(data)) if weights is None else weights
    count = sum(y.seen.lengths @ y.seen.values.sum(axis=1) for y, _ in data)
    # A trace of noise keeps R invertible when outputs are constant, collinear or free of noise.
    floor = NOISE_FLOOR * np.sum([np.square(y.values).sum(axis=0) for y, _ in data], axis=0)
    floor /= sum(len(u) for _, u in data)
    if model.R.ndim == 2:
        floor += NOISE_FLOOR * np.abs(model.R.diagonal()) + model.R.diagonal() * (floor == 0)
        model = replace(model, R=_floored(model.R, floor))
    filtered, score = _filter(model, data, weights)
    for _ in range(n_iter):
        moments = [_expected_products(model, *pair, past) for pair, past in zip(data, filtered)]
        first, zz, yz, yy = (np.tensordot(weights, terms, 1) for terms in zip(*moments))
        F, Q = maximise_transition(model.F, model.Q, zz, first, weights.sum())
        trial = Regressions(F, Q, *_maximise_output(model, zz, yz, yy, floor))
        passes, trial_score = _filter(trial, data, weights)
        if (gain := trial_score - score) > 0:  # only rounding can make it negative
            model, filtered, score = trial, passes, trial_score
        if not gain > tolerance * count:
            break
    return model, [backward(past).states[:-1] for past in filtered]


def _filter(
    model: Regressions, data: Sequence[tuple[Observations, Array]], weights: Array
) -> tuple[list[Filtered], float]:
    system, B, D = model.system()
    passes = [
        forward(system, replace(y, values=y.values - u @ D.T) if u.size else y, u @ B.T)
        for y, u in data
    ]
    return passes, float(weights @ [past.log_likelihood.sum() for past in passes])


def _expected_products(
    model: Regressions, y: Observations, u: Array, past: Filtered
) -> tuple[Array, Array, Array, Array]:
    """The E step: ``x(0) x(0)ᵀ``, and sums over time of ``z zᵀ``, ``y zᵀ`` and ``y yᵀ``."""
    found, H, R = backward(past), model.H, model.R
    z = np.column_stack([found.states[:-1], u, np.ones(len(u)), found.states[1:]])
    n, used = len(model.F), H.shape[1]
    first = np.outer(z[0, :n], z[0, :n]) + found.pairs.values[0, :n, :n]
    # The uncertainty of z, summed over each run of steps that miss the same values.
    totals = found.pairs.values * found.pairs.lengths[:, None, None]
    firsts, places = np.searchsorted(found.pairs.starts, y.seen.starts), np.r_[:n, -n:0]
    V = np.zeros((len(firsts), z.shape[1], z.shape[1]))
    V[:, places[:, None], places] = np.add.reduceat(totals, firsts)
    zz, z, V = z.T @ z + V.sum(axis=0), z[:, :used], V[:, :used, :used]

    # A missing value is unknown too. It takes its expected value, and adds its uncertainty.
    filled, yz, yy = y.values.astype(float), np.zeros(H.shape), np.zeros(R.shape)
    if R.ndim == 1:
        for (seen, steps), spread in zip(y.seen.runs(), V):
            shared = H[~seen] @ spread
            filled[steps, ~seen] = z[steps] @ H[~seen].T
            yz[~seen] += shared
            yy[~seen] += np.vecdot(shared, H[~seen]) + R[~seen] * (steps.stop - steps.start)
        return first, zz, yz + filled.T @ z, yy + np.einsum("tp,tp->p", filled, filled)
    for steps, Z, E in conditional_noise(R, y.seen):
        spread, V = np.split(V, [len(Z.values)])
        expected, unseen = z[steps] @ H.T, H - Z.values @ H
        filled[steps] = expected + Z.times(filled[steps] - expected)
        yz += (shared := unseen @ spread).sum(axis=0)
        yy += (shared @ unseen.mT + E.values * E.lengths[:, None, None]).sum(axis=0)
    return first, zz, yz + filled.T @ z, yy + filled.T @ filled


def _maximise_output(
    model: Regressions, zz: Array, yz: Array, yy: Array, floor: Array
) -> tuple[Array, Array]:
    """The M step for ``H`` and ``R``."""
    known, used = model.F.shape[1], model.H.shape[1]
    length, H = zz[known, known], yz @ pseudo_inverse(zz[:used, :used])
    if yy.ndim == 2:
        return H, _floored(symmetric(yy - H @ yz.T) / length, floor)
    R = (yy - np.vecdot(H, yz)) / length
    return H, np.maximum(R, np.minimum(max(QUIETEST_OUTPUT * R.mean(), floor.mean()), model.R))


def _floored(R: Array, floor: Array) -> Array:
    """``R``, raised in any direction in which it is less than ``diag(floor)``."""
    units = np.sqrt(np.outer(floor, floor))
    values, vectors = np.linalg.eigh(R / units)
    return symmetric(vectors * values.clip(1) @ vectors.T) * units
