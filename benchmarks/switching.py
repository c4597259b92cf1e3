"""Fitting a Markov chain of autoregressions, beside dynamax's autoregressive HMM."""

from functools import cache, partial

import jax
import numpy as np
from dynamax.hidden_markov_model import LinearAutoregressiveHMM

import dtcore as dt
from benchmarks.harness import Job

jax.config.update("jax_enable_x64", True)
ITERATIONS = 50  # dynamax's default
AS_GOOD = 0.02  # log likelihood for each step


def problem(count, channels, length):
    """Gaussian noise, which is what dynamax assumes, and states that last for about 50 steps."""
    rng = np.random.default_rng(5)
    A = 0.9 * np.linalg.qr(rng.normal(size=(count, channels, channels))).Q
    states = np.cumsum((rng.random(length) < 0.02) * rng.integers(1, count, length)) % count
    y = rng.normal(size=(length, channels))
    for t in range(1, length):
        y[t] += A[states[t]] @ y[t - 1]
    return y, count


@cache
def compiled(count, channels):
    """One EM step, compiled once. Its own `fit_em` compiles at every call."""
    hmm = LinearAutoregressiveHMM(count, channels, num_lags=1)
    properties = hmm.initialize(jax.random.key(0))[1]

    def step(parameters, y, past):
        statistics, likelihood = jax.vmap(partial(hmm.e_step, parameters))(y[None], past[None])
        state = hmm.initialize_m_step_state(parameters, properties)
        return hmm.m_step(parameters, properties, statistics, state)[0], likelihood[0]

    return hmm, jax.jit(step)


def by_dynamax(data):
    y, count = data
    hmm, step = compiled(count, y.shape[1])
    parameters = hmm.initialize(jax.random.key(0), method="kmeans", emissions=y)[0]
    for _ in range(ITERATIONS):
        parameters, likelihood = step(parameters, y[1:], y[:-1])
    return float(likelihood)


def by_fit_em(data):
    y, count = data
    hmm = LinearAutoregressiveHMM(count, y.shape[1], num_lags=1)
    start = hmm.initialize(jax.random.key(0), method="kmeans", emissions=y)
    return float(hmm.fit_em(*start, y[1:], y[:-1], ITERATIONS, verbose=False)[1][-1])


JOBS = [
    Job(
        name=name,
        inputs={"4 states, 6 channels, 2,000 steps": partial(problem, 4, 6, 2000)},
        ours=lambda data: dt.fit_switching(*data, order=1).log_likelihood,
        peers=peers,
        agree=lambda data, ours, theirs: ours >= theirs - AS_GOOD * len(data[0]),
        at_least=at_least,
        aim=2,
    )
    for name, peers, at_least in [
        ("fit a switching autoregression", {"dynamax's fit_em": by_fit_em}, 2),
        ("the same, less the peer's compiling", {"dynamax, compiled": by_dynamax}, None),
    ]
]
