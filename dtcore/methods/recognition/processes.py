"""The Gaussian distribution of a few consecutive outputs of a model, in its long run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri

from dtcore.methods.checks import Array, as_real
from dtcore.methods.matrices import solve_lyapunov, symmetric
from dtcore.methods.models.dynamics import spectral_radius

TRACE = 1e-10  # of each variance, added so that a singular covariance has an inverse
MOST_VALUES = 4000  # whose covariance is held in full


@dataclass(frozen=True, eq=False)
class Process:
    """``y = mean + C z + w``, where ``lags[k]`` is the covariance of ``z(t + k)`` with ``z(t)``.

    ``noise`` is the variance of each entry of the white noise ``w``. Without it, the process is
    ``z`` itself, and ``C`` only says how its coordinates lie.
    """

    lags: Array
    mean: Array
    C: Any = None
    noise: Any = None

    @cached_property
    def precision(self) -> Array:
        """The inverse covariance of all the ``z``."""
        return _inverse(block_toeplitz(self.lags))

    @cached_property
    def hidden_det(self) -> float:
        """The log-determinant of their covariance."""
        return -np.linalg.slogdet(self.precision)[1]

    @cached_property
    def posterior(self) -> Array:
        """Their covariance once the outputs are known."""
        information = self.C.T @ (self.C / self.noise[:, None])
        return _inverse(self.precision + np.kron(np.eye(len(self.lags)), information))

    @cached_property
    def log_det(self) -> float:
        """The log-determinant of the covariance of all the outputs."""
        if self.noise is None:
            return self.hidden_det
        noise = len(self.lags) * np.log(self.noise).sum()
        return self.hidden_det + noise - np.linalg.slogdet(self.posterior)[1]


def process_of(model: Any, horizon: int, space: str = "image") -> Process:
    """The outputs of a texture, or of a model in innovation form; or its states."""
    K = getattr(model, "K", None)
    if not all(hasattr(model, name) for name in ("ACRQ" if K is None else "ACR")):
        raise ValueError(
            "a divergence needs each model's noise as well as A and C: Q and R, or K and R; "
            f"got a {type(model).__name__}"
        )
    A, C, R = (as_real(getattr(model, name), f"a model's {name}") for name in "ACR")
    if (radius := spectral_radius(A)) >= 1:
        raise ValueError(
            f"a model is unstable: with a pole of modulus {radius:.6g} it has no long-run "
            "distribution; fit it with stable=True"
        )
    low_rank = K is None and R.ndim < 2
    if horizon * (width := len(A) if low_rank or space == "state" else len(C)) > MOST_VALUES:
        raise ValueError(
            f"{horizon} steps of {width} values are above the limit of {MOST_VALUES}; "
            "shorten the horizon"
        )
    lags = [solve_lyapunov(A, model.Q if K is None else K @ R @ K.T)]
    for _ in range(horizon - 1):
        lags.append(A @ lags[-1])
    states = np.array(lags)
    mean = np.ravel(getattr(model, "mean", 0)) + C @ getattr(model, "state_mean", np.zeros(len(A)))
    if space == "state":
        if len(C) < len(A):
            raise ValueError(f"{len(A)} states cannot be aligned by only {len(C)} outputs")
        spreads = np.sqrt(lags[0].diagonal()).clip(1e-150)
        if K is None and np.linalg.eigvalsh(model.Q / np.outer(spreads, spreads))[0] < TRACE:
            raise ValueError(
                "a model's Q is singular, so its states are infinitely far from any others; "
                "use an order below half the number of frames"
            )
        basis, T = np.linalg.qr(C.astype(float))
        return Process(_regular(T @ states @ T.T), np.zeros(len(A)), basis)
    if low_rank:
        return Process(_regular(states), mean, C, R + np.zeros(len(C)))
    outputs = C @ states @ C.T
    outputs[0] += R
    for lag in range(1, horizon) if K is not None else ():
        outputs[lag] += C @ np.linalg.matrix_power(A, lag - 1) @ K @ R
    return Process(_regular(outputs), mean)


def block_toeplitz(lags: Array) -> Array:
    """The covariance of ``h`` consecutive values, from ``(..., h, n, n)`` lagged covariances."""
    *stack, h, n, _ = lags.shape
    blocks = np.empty((*stack, h, n, h, n))
    for s, t in np.ndindex(h, h):
        blocks[..., s, :, t, :] = lags[..., s - t, :, :] if s >= t else lags[..., t - s, :, :].mT
    return blocks.reshape(*stack, h * n, h * n)


def _inverse(covariance: Array) -> Array:
    """By way of a square root, so that it stays positive definite when nearly singular."""
    root = dtrtri(np.linalg.cholesky(covariance), lower=True)[0]
    return root.T @ root


def _regular(lags: Array) -> Array:
    variances = lags[0].diagonal()
    floor = TRACE * np.where(variances > 0, variances, variances.max() or 1)
    return np.concatenate([[symmetric(lags[0]) + np.diag(floor)], lags[1:]])
