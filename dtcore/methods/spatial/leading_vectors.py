"""The leading eigenvectors of many small covariance matrices at once, from a good guess.

Multiplying by a polynomial of the matrix magnifies the wanted directions. A Chebyshev polynomial
does it fastest, and needs only matrix products, which cost far less than a full decomposition.
"""

import numpy as np

from dtcore.methods.checks import Array

TOLERANCE = 1e-2  # on each vector's residual, relative to its eigenvalue
ROUNDOFF = 1e-6  # of float32, relative to the largest eigenvalue
ROUNDS = 5
DEGREE, MAX_GROWTH = 3, 1e10


def leading_vectors(covariances: Array, guess: Array, needed: int) -> Array:
    """``(N, m, k)`` eigenvectors of ``(N, m, m)`` float32 matrices, largest first.

    ``guess`` has that shape too. Only the first ``needed`` are accurate; the spare ones make
    them converge sooner.
    """
    vectors, pending = np.empty_like(guess), np.arange(len(guess))
    traces = np.einsum("nii->n", covariances)[:, None, None] + 1e-25
    basis = _orthonormal(guess)
    for _ in range(ROUNDS):
        total = 0
        while total < DEGREE:
            basis, degree = _filtered(covariances, traces, basis)
            total += degree
        image = covariances @ basis
        image *= 1 / traces
        values, turn = np.linalg.eigh(-(basis.mT @ image))
        vectors[pending] = basis = basis @ turn
        residuals = image @ turn
        residuals += basis * values[:, None]
        accurate = _lengths(residuals) < ROUNDOFF - TOLERANCE * values
        left = ~accurate[:, :needed].all(axis=1)
        if not left.any():
            return vectors
        pending, covariances, traces, basis = (
            part[left] for part in (pending, covariances, traces, basis)
        )
    vectors[pending] = np.linalg.eigh(-covariances)[1][..., : guess.shape[2]]
    return vectors


def _filtered(covariances: Array, traces: Array, basis: Array) -> tuple[Array, int]:
    """``basis`` after damping the directions that are weaker than all its own, and the degree."""
    image = covariances @ basis
    strengths = np.einsum("nmk,nmk->nk", basis, image)
    half = np.maximum(strengths.min(axis=1)[:, None, None], ROUNDOFF * traces) / 2
    # With too high a degree, the strongest direction would drown the others in float32.
    growth = max(2, (2 * strengths / half[:, 0]).max())
    degree = min(DEGREE, int(np.log(MAX_GROWTH) / np.log(growth)))
    before, current = basis, image / half - basis
    for _ in range(degree - 1):
        following = covariances @ current
        following *= 2 / half
        following -= 2 * current
        following -= before
        before, current = current, following
    return _orthonormal(current), degree


def _orthonormal(columns: Array) -> Array:
    """Gram-Schmidt, by way of a Cholesky factor. Dependent columns come out short."""
    precise = columns.astype(float)
    products = precise.mT @ precise
    diagonal = np.einsum("nii->ni", products)
    diagonal += 1e-13 * diagonal + 1e-60
    return columns @ np.linalg.inv(np.linalg.cholesky(products, upper=True)).astype(np.float32)


def _lengths(columns: Array) -> Array:
    return np.sqrt(np.einsum("nmk,nmk->nk", columns, columns))
