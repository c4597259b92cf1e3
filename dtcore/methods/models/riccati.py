"""The steady state of the Kalman filter, which puts a model in the innovation form of eq. 2."""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.matrices import symmetric


def steady_state_gain(A: Array, C: Array, Q: Array, R: Array, K: Array) -> tuple[Array, Array]:
    """The gain and the innovation covariance of ``x(t+1) = A x + K w + v``, ``y = C x + w``.

    ``v`` and ``w`` are independent, with covariances ``Q`` and ``R``.
    """
    n = len(A)
    # Each pass doubles the number of Kalman filter steps that P stands for. SciPy's Riccati
    # solver fails now and then on noise-free tracks, whose poles repeat near the unit circle.
    output = np.linalg.solve(np.linalg.cholesky(R), C)
    F, G, P = (A - K @ C).T, output.T @ output, Q
    for _ in range(50):
        damped = np.linalg.solve(np.eye(n) + G @ P, np.hstack([F, G]))
        F, G, P = F @ damped[:, :n], G + F @ damped[:, n:] @ F.T, P + F.T @ P @ damped[:, :n]
        if np.abs(F).max() < 1e-12:
            break
    innovation = C @ P @ C.T + R
    return np.linalg.solve(innovation, (A @ P @ C.T + K @ R).T).T, symmetric(innovation)
