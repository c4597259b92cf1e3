"""EM's M step for ``A`` and ``Q``, when the state starts in its long-run distribution.

It would be a regression of each state on the last, but ``A`` must be stable, and ``A`` and ``Q``
also set the first state's covariance. Ignoring that gives a clip with a slow drift a long-run
variance many times its own. So the regression is corrected by the first state's gradient.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.matrices import pseudo_inverse, solve_lyapunov, symmetric
from dtcore.methods.models.dynamics import spectral_radius

LARGEST_POLE = 1 - 1e-6
MOST_STEPS, STEP_SIZES = 10, 0.5 ** np.arange(12)
SMALL_GAIN = 0.01  # in log-likelihood


def maximise_transition(
    F: Array, Q: Array, products: Array, first: Array, n_sequences: float
) -> tuple[Array, Array]:
    """A stable ``F = [A B]`` and a ``Q`` under which the expected states are more likely.

    ``products`` sums ``z zᵀ`` for ``z = [x; u; 1; x(t+1)]``, and ``first`` sums ``x(0) x(0)ᵀ``.
    """
    n, known = F.shape
    past, ahead, future = products[:known, :known], products[-n:, :known], products[-n:, -n:]
    length, from_past = float(products[known, known]), pseudo_inverse(past)
    # A short clip leaves Q singular, and then only the directions that it drives can count.
    jitter = np.diag(1e-10 * future.diagonal() / length + 1e-300)

    def errors(F: Array) -> Array:
        return symmetric(future - 2 * F @ ahead.T + F @ past @ F.T)

    def expected_log_likelihood(F: Array, Q: Array, limit: float) -> float:
        if spectral_radius(F[:, :n]) >= limit:
            return -np.inf
        S = solve_lyapunov(F[:, :n], Q)
        return _gaussian(Q + jitter, errors(F), length) + _gaussian(S + jitter, first, n_sequences)

    best = expected_log_likelihood(F, Q, 1)
    for _ in range(MOST_STEPS):
        A, before = F[:, :n], best
        inverse = pseudo_inverse(S := solve_lyapunov(A, Q))
        gradient = solve_lyapunov(A.T, inverse @ first @ inverse - n_sequences * inverse)
        new_F = (ahead + Q @ gradient @ A @ S @ np.eye(n, known)) @ from_past
        new_Q = symmetric(errors(new_F) + Q @ gradient @ Q + n_sequences * Q) / (
            length + n_sequences
        )
        # A pole may go only half way to the unit circle: nearer, no later step could leave it.
        limit = min((1 + spectral_radius(A)) / 2, LARGEST_POLE)
        for size in STEP_SIZES:
            step = F + size * (new_F - F), Q + size * (new_Q - Q)
            if (score := expected_log_likelihood(*step, limit)) > best:
                (F, Q), best = step, score
                break
        if not best > before + SMALL_GAIN:
            break
    return F, Q


def _gaussian(covariance: Array, products: Array, count: float) -> float:
    """The log-likelihood of ``count`` draws, from the sum of their products, less a constant."""
    try:
        log_det = 2 * np.log(np.linalg.cholesky(covariance).diagonal()).sum()
    except np.linalg.LinAlgError:
        return -np.inf
    return -(count * log_det + np.linalg.solve(covariance, products).trace()) / 2
