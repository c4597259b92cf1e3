"""The normalised-gradient identifier: the polynomial of eq. 23, updated as the data arrive."""

import numpy as np

from dtcore.methods.checks import Array, as_count, as_positive
from dtcore.methods.temporal.gpca import monomials, veronese


def initial_polynomial(order: int, n_models: int) -> Array:
    """The polynomial of ``n_models`` AR models whose coefficients are all zero."""
    polynomial = np.zeros(len(monomials(order + 1, n_models)))
    polynomial[-1] = 1
    return polynomial


def update_polynomial(polynomial: Array, points: Array, degree: int, gain: float = 1.0) -> Array:
    """The polynomial after one step on a ``(K,)`` regressor, or on a ``(..., K)`` batch of them.

    Every ``b`` ends in 1, so the last coefficient of their product stays 1. The others move to
    minimise ``|change|² + gain · mean(p(z)²)``. For one point, with ``v`` its monomials but the
    last, that is the normalised gradient step ``-gain · p(z) · v / (1 + gain · |v|²)``. No gain
    makes it diverge: a higher one forgets the past sooner, and follows noise more.

    Returns
    -------
    ndarray, shape (M,)

    Examples
    --------
    >>> from dtcore.methods.temporal import update_polynomial
    >>> update_polynomial(np.array([0.0, 1.0]), np.array([1.0, -0.8]), 1)
    array([0.4, 1. ])
    """
    degree, gain = as_count(degree, "degree"), as_positive(gain, "gain")
    embedded = veronese(points.reshape(-1, points.shape[-1]), degree)
    moments = gain / len(embedded) * (embedded.T @ embedded).astype(float)
    damped = np.eye(len(polynomial) - 1) + moments[:-1, :-1]
    step = np.linalg.solve(damped, moments[:-1] @ polynomial)
    return polynomial - np.append(step, 0)


def track_polynomial(points: Array, degree: int, gain: float = 1.0) -> Array:
    """The polynomial after each step, ``(T, M)``, through ``(T, ..., K)`` regressors.

    Returns
    -------
    ndarray, shape (T, M)

    Examples
    --------
    >>> from dtcore.methods.temporal import track_polynomial
    >>> track_polynomial(np.tile([1.0, -0.8], (30, 1)), 1)[-1].round(3)
    array([0.8, 1. ])
    """
    polynomial = initial_polynomial(points.shape[-1] - 1, as_count(degree, "degree"))
    history = np.empty((len(points), len(polynomial)))
    for time, batch in enumerate(points):
        history[time] = polynomial = update_polynomial(polynomial, batch, degree, gain)
    return history
