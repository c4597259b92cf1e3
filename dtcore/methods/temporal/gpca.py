"""Generalised PCA: points on N hyperplanes are the zeros of one polynomial (eqs. 23-24).

Points are ``(..., K)`` arrays. A homogeneous polynomial of degree N is the vector ``h`` of its
coefficients, in the order of :func:`monomials`.
"""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from dtcore.methods.checks import Array, as_count

# Points embedded at a time, so that memory does not grow with their number.
BLOCK = 1 << 14


def regressors(y: Array, order: int) -> Array:
    """``z(t) = (y(t-n), ..., y(t-1), -y(t))``: ``(T, ...)`` gives ``(T - n, ..., n + 1)``.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from dtcore.methods.temporal import regressors
    >>> regressors(np.arange(1, 5), 2).tolist()
    [[1.0, 2.0, -3.0], [2.0, 3.0, -4.0]]
    """
    order = as_count(order, "order", maximum=len(y) - 1)
    points = np.lib.stride_tricks.sliding_window_view(y, order + 1, axis=0).astype(float)
    points[..., -1] *= -1
    return points


def ar_coefficients(normals: Array) -> Array:
    """``(a_1, ..., a_n)`` from any multiple of ``b = (a_n, ..., a_1, 1)``, along the last axis.

    A normal whose last entry is zero describes no AR model, and gives zeros.

    Returns
    -------
    ndarray, shape (..., n)

    Examples
    --------
    >>> from dtcore.methods.temporal import ar_coefficients
    >>> ar_coefficients(np.array([2.0, 6.0, 2.0]))
    array([3., 1.])
    """
    lags, scale = normals[..., -2::-1], normals[..., -1:]
    return np.divide(lags, scale, out=np.zeros(lags.shape), where=scale != 0)


def monomials(dimension: int, degree: int) -> list[tuple[int, ...]]:
    """The factors of each monomial: ``(0, 0, 2)`` is ``z₀² z₂``. The last is ``z[-1]**degree``.

    Returns
    -------
    list of tuple

    Examples
    --------
    >>> from dtcore.methods.temporal import monomials
    >>> monomials(2, 2)
    [(0, 0), (0, 1), (1, 1)]
    """
    dimension, degree = as_count(dimension, "dimension"), as_count(degree, "degree", minimum=0)
    return list(combinations_with_replacement(range(dimension), degree))


def veronese(points: Array, degree: int) -> Array:
    """Every monomial of one degree at each point: ``(..., K)`` gives ``(..., M)``.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from dtcore.methods.temporal import veronese
    >>> veronese(np.array([2.0, 3.0]), 2)
    array([4., 6., 9.])
    """
    coordinates = np.ascontiguousarray(np.moveaxis(points, -1, 0))
    terms = monomials(len(coordinates), degree)
    embedded = np.ones((len(terms), *points.shape[:-1]), np.result_type(points, np.float32))
    for row, factors in enumerate(terms):
        for factor in factors:
            embedded[row] *= coordinates[factor]
    return np.moveaxis(embedded, 0, -1)


def fit_polynomial(points: Array, degree: int) -> Array:
    """The unit vector ``h`` that makes ``h · veronese(z)`` least over all points (eq. 23).

    Returns
    -------
    ndarray, shape (M,)

    Examples
    --------
    >>> from dtcore.methods.temporal import fit_polynomial
    >>> abs(fit_polynomial(np.eye(2), 2)).round(6)  # z₀ z₁ vanishes on both axes
    array([0., 1., 0.])
    """
    points, degree = points.reshape(-1, points.shape[-1]), as_count(degree, "degree")
    # The triangle of a QR factorisation has the same singular vectors as the embedded points,
    # and unlike their Gram matrix it does not square the condition number.
    triangle: Any = np.empty((0, len(monomials(points.shape[1], degree))))
    for start in range(0, len(points), BLOCK):
        embedded = veronese(points[start : start + BLOCK], degree)
        triangle = np.linalg.qr(np.vstack([triangle, embedded]), mode="r")
    return np.linalg.svd(triangle)[2][-1]


def gradients(polynomial: Array, points: Array, degree: int) -> Array:
    """The gradient at each point, ``(..., K)``: the normal of its hyperplane, scaled (eq. 24).

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from dtcore.methods.temporal import gradients
    >>> gradients(np.array([0, 1, 0]), np.array([2.0, 3.0]), 2)  # of z₀ z₁
    array([3., 2.])
    """
    dimension, degree = points.shape[-1], as_count(degree, "degree")
    lower = {factors: row for row, factors in enumerate(monomials(dimension, degree - 1))}
    derivatives = np.zeros((len(lower), dimension))
    for coefficient, factors in zip(polynomial, monomials(dimension, degree), strict=True):
        # The product rule: drop each factor in turn.
        for place, factor in enumerate(factors):
            derivatives[lower[factors[:place] + factors[place + 1 :]], factor] += coefficient
    embedded = veronese(points, degree - 1)
    return embedded @ derivatives.astype(embedded.dtype)


def hyperplanes(points: Array, n_planes: int) -> Array:
    """Unit normals, ``(n_planes, K)``, of the hyperplanes through 0 that hold ``(P, K)`` points.

    Eq. 24 allows any point of a hyperplane. With noise the choice matters, so each normal is
    taken at a point close to the polynomial's zeros and far from the hyperplanes already found.

    Returns
    -------
    ndarray, shape (n_planes, K)

    Examples
    --------
    >>> from dtcore.methods.temporal import hyperplanes
    >>> abs(hyperplanes(np.array([[4.0, 3.0], [8.0, 6.0]]), 1))
    array([[0.6, 0.8]])
    """
    points = _directions(points)
    slopes = gradients(fit_polynomial(points, n_planes), points, n_planes)
    steepness = np.linalg.norm(slopes, axis=1) + np.finfo(float).tiny
    # Euler's identity, z · ∇p(z) = N p(z), gives the first-order distance |p| / |∇p|.
    distance = np.abs(np.sum(points * slopes, axis=1)) / (n_planes * steepness)
    # Where two hyperplanes meet, the gradient vanishes and its direction is rounding error.
    distance += 1e-12 / np.maximum(steepness, 1e-100)
    normals, clearance = [], np.ones(len(points))
    for _ in range(n_planes):
        best = np.argmax(clearance / (distance + 1e-3 * np.median(distance) + 1e-9))
        normals.append(slopes[best] / steepness[best])
        clearance *= np.abs(points @ normals[-1])
    return np.array(normals)


def lines(points: Array, n_lines: int) -> Array:
    """Unit directions of the lines through 0 that hold ``(P, K)`` points.

    A line is not a hyperplane, so many polynomials vanish on the lines: all but ``n_lines``
    dimensions of them. Their gradients at a point span the ``K - 1`` normals of its line.

    Returns
    -------
    ndarray, shape (n_lines, K)

    Examples
    --------
    >>> from dtcore.methods.temporal import lines
    >>> points = np.array([[1.0, 0, 0], [2, 0, 0], [0, 3, 4], [0, -6, -8]])
    >>> np.sort(np.abs(lines(points, 2)), axis=0).round(2)
    array([[0. , 0. , 0. ],
           [1. , 0.6, 0.8]])
    """
    points = _directions(points)
    embedded = veronese(points, as_count(n_lines, "n_lines"))
    vanishing = np.linalg.svd(np.linalg.qr(embedded, mode="r"))[2][n_lines:]
    # With a zero among them, there are always enough gradients to complete a basis.
    vanishing = np.vstack([vanishing, np.zeros(embedded.shape[1])])
    slopes = np.stack([gradients(h, points, n_lines) for h in vanishing], axis=1)
    mixes, steepness, axes = np.linalg.svd(slopes, full_matrices=False)
    # The first-order distance to the zeros: the values over the slopes, along the normals.
    normal = slice(points.shape[1] - 1)
    values = np.einsum("pm,pmk->pk", embedded @ vanishing.T, mixes[..., normal])
    distance = np.linalg.norm(values / (steepness[:, normal] + 1e-12), axis=1)
    found, clearance = [], np.ones(len(points))
    for _ in range(n_lines):
        found.append(axes[np.argmax(clearance / (distance + np.median(distance) + 1e-9)), -1])
        clearance *= np.sqrt(np.abs(1 - (points @ found[-1]) ** 2))
    return np.array(found)


def _directions(points: Array) -> Array:
    """Scaling a point keeps it on its subspace, and stops the largest from deciding the fit."""
    lengths = np.linalg.norm(points, axis=1)
    return points[lengths > 0] / lengths[lengths > 0, None]
