"""Known systems to identify, and the same job done by nfoursid."""

import numpy as np
from scipy.linalg import block_diag, solve_discrete_are
from scipy.optimize import linear_sum_assignment
from scipy.signal import dlsim

from dtcore.methods.models.state_space import StateSpace


def random_system(order, n_outputs, seed):
    """A minimum-phase system with ``order / 2`` well separated resonances."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0.3, 2.2, order // 2) + rng.uniform(-0.1, 0.1, order // 2)
    turns = [[[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]] for a in angles]
    A = block_diag(*(rng.uniform(0.85, 0.97) * np.array(turn) for turn in turns))
    C = rng.standard_normal((n_outputs, order))
    P = solve_discrete_are(A.T, C.T, np.eye(order), np.eye(n_outputs))
    R = C @ P @ C.T + np.eye(n_outputs)
    return StateSpace(A=A, K=A @ P @ C.T @ np.linalg.inv(R), C=C, R=R)


def simulate(model, n_samples, seed):
    p = len(model.C)
    noise = np.random.default_rng(seed).multivariate_normal(np.zeros(p), model.R, n_samples)
    return model.mean + dlsim((model.A, model.K, model.C, np.eye(p), 1), noise, x0=model.x0)[1]


def nfoursid_poles(track, order, horizon):
    import pandas as pd
    from nfoursid.nfoursid import NFourSID

    frame = pd.DataFrame(track - track.mean(axis=0))
    peer = NFourSID(frame, output_columns=list(frame.columns), num_block_rows=horizon)
    peer.subspace_identification()
    return np.linalg.eigvals(peer.system_identification(rank=order)[0].a)


def mismatch(these, those):
    """The largest gap between two equally long sets of complex numbers, best matched."""
    assert len(these) == len(those)
    gaps = np.abs(np.subtract.outer(these, those))
    return gaps[linear_sum_assignment(gaps)].max()


def nfoursid_plant(u, y, order, horizon):
    """nfoursid's model of a plant, in innovation form by SciPy's Riccati solver."""
    import pandas as pd
    from nfoursid.nfoursid import NFourSID

    frame = pd.DataFrame({"u": u - u.mean(), "y": y - y.mean()})
    peer = NFourSID(frame, output_columns=["y"], input_columns=["u"], num_block_rows=horizon)
    peer.subspace_identification()
    found, noise = peer.system_identification(rank=order)
    A, C, noise = found.a, found.c, (noise + noise.T) / 2
    R, S, Q = noise[:1, :1], noise[1:, :1], noise[1:, 1:]
    P = solve_discrete_are(A.T, C.T, Q, R, s=S)
    K = (A @ P @ C.T + S) / (C @ P @ C.T + R)
    return StateSpace(A, K, C, mean=y.mean(), B=found.b, D=found.d, input_mean=u.mean())


def held_back_errors(model, u, y):
    """RMS errors on the second half by SciPy: one step ahead, and from the input alone."""
    A, B, C, D, K = model.A, model.B, model.C, model.D, model.K
    half, both = len(y) // 2, np.c_[u - model.input_mean, y - model.mean]
    predictor = (A - K @ C, np.c_[B - K @ D, K], C, np.c_[D, 0], 1)
    _, ahead, states = dlsim(predictor, both)
    alone = dlsim((A, B, C, D, 1), both[half:, 0], x0=states[half])[1]
    return np.sqrt(np.mean((np.c_[ahead[half:], alone] - both[half:, 1:]) ** 2, axis=0))
