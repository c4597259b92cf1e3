"""Filtering and smoothing by statsmodels, and systems to try them on."""

import numpy as np
from scipy.linalg import block_diag, solve_discrete_lyapunov


def random_problem(seed, n=4, p=6, length=200, missing=0.0, radius=0.9, rank=None):
    """y, A, C, Q and a full R."""
    rng = np.random.default_rng(seed)
    A, C = rng.standard_normal((n, n)), rng.standard_normal((p, n))
    A *= radius / np.abs(np.linalg.eigvals(A)).max()
    pushes, noise = rng.standard_normal((n, rank or n)), np.eye(p) + 0.2 * rng.random((p, p))
    states = rng.standard_normal((length, rank or n)) @ pushes.T
    for t in range(1, length):
        states[t] += A @ states[t - 1]
    y = states @ C.T + rng.standard_normal((length, p)) @ noise.T
    y[rng.random(y.shape) < missing] = np.nan
    return y, A, C, pushes @ pushes.T, noise @ noise.T


def by_statsmodels(y, A, C, Q, R, start=None, tolerance=0):
    from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

    peer = KalmanSmoother(len(C), len(A), tolerance=tolerance)
    peer.bind(np.array(y, order="C"))
    peer["design"], peer["obs_cov"], peer["transition"] = C, R, A
    peer["selection"], peer["state_cov"] = np.eye(len(A)), Q
    peer.initialize_known(*start or (np.zeros(len(A)), solve_discrete_lyapunov(A, Q)))
    peer.set_smoother_output(0, smoother_state=True, smoother_state_cov=True)
    return peer.smooth()


def innovation_form_by_statsmodels(y, model):
    """The same for a StateSpace, whose innovation is made part of the state."""
    n, p = model.K.shape
    A = np.block([[model.A, model.K], [np.zeros((p, n + p))]])
    Q = block_diag(np.zeros((n, n)), model.R)
    return by_statsmodels(y - model.mean, A, np.hstack([model.C, np.eye(p)]), Q, np.zeros((p, p)))
