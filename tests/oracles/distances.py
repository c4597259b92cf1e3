"""The distances of §III as the paper prints them, a pair at a time."""

from itertools import combinations

import numpy as np
from scipy.linalg import block_diag, solve_discrete_lyapunov, solve_sylvester
from scipy.spatial.distance import cdist

from dtcore.methods.models.state_space import StateSpace


def martin_by_lyapunov(a, b, zeros=False):
    """Eqs. 10-13."""
    if zeros:
        A = block_diag(a.A, b.A - b.K @ b.C, b.A, a.A - a.K @ a.C)
        C = np.hstack([a.C, -b.C, b.C, -a.C])
    else:
        A, C = block_diag(a.A, b.A), np.hstack([a.C, b.C], dtype=float)
    Q = solve_discrete_lyapunov(A.T, C.T @ C)
    n = len(A) // 2
    # Multiplying the factors first would square a tiny cosine, and lose its digits.
    factors = np.linalg.solve(Q[:n, :n], Q[:n, n:]), np.linalg.solve(Q[n:, n:], Q[n:, :n])
    return np.sqrt(max(-np.linalg.slogdet(factors).logabsdet.sum(), 0))


def with_mean(model):
    """(A, C, x0) with one more state, which holds the mean."""
    first = model.x0 if isinstance(model, StateSpace) else model.states[0]
    return (
        block_diag(model.A, 1),
        np.column_stack([model.C, model.mean.ravel()]),
        np.append(first, 1),
    )


def kernel_by_sylvester(one, other, discount=0.9):
    """Eqs. 15-16 with a discount, for two results of `with_mean`."""
    (A1, C1, x1), (A2, C2, x2) = one, other
    inverse = np.linalg.inv(discount * A1.T)
    return x1 @ solve_sylvester(-inverse, A2, -inverse @ (C1.T @ C2)) @ x2


def outputs(model, n_steps, discount=1.0):
    """The noise-free outputs, each times the square root of its discount."""
    A, C, x = with_mean(model)
    rows = []
    for t in range(n_steps):
        rows.append(discount ** (t / 2) * (C @ x))
        x = A @ x
    return np.array(rows)


def compound_trace(matrix, order):
    """The trace of the compound matrix of eq. 14: the sum of the principal minors."""
    subsets = combinations(range(len(matrix)), order)
    return sum(np.linalg.det(matrix[np.ix_(subset, subset)]) for subset in subsets)


def martin_matrix(models, zeros=False):
    distances = np.zeros((len(models), len(models)))
    for i, j in combinations(range(len(models)), 2):
        distances[i, j] = distances[j, i] = martin_by_lyapunov(models[i], models[j], zeros)
    return distances


def binet_cauchy_matrix(models, discount=0.9):
    systems = [with_mean(model) for model in models]
    kernel = np.diag([kernel_by_sylvester(one, one, discount) for one in systems])
    for i, j in combinations(range(len(models)), 2):
        kernel[i, j] = kernel[j, i] = kernel_by_sylvester(systems[i], systems[j], discount)
    return np.sqrt((np.diag(kernel)[:, None] + np.diag(kernel) - 2 * kernel).clip(0))


def scalar_model(poles, zeros=()):
    """The model with these poles and zeros, in observer form; the shorter list gains 0s."""
    n = max(len(poles), len(zeros))
    below, above = (np.poly([*roots, *[0] * (n - len(roots))]).real[1:] for roots in (poles, zeros))
    A = np.eye(n, k=1)
    A[:, 0] = -below
    return StateSpace(A=A, K=above - below, C=np.eye(1, n))


def cepstral_by_fourier(one, other, n_points=2**15):
    """Eq. 9 from the log spectra of two (poles, zeros)."""
    z = np.exp(2j * np.pi * np.arange(n_points) / n_points)

    def log_spectrum(poles, zeros):
        return sum(2 * np.log(abs(z - root)) for root in zeros) - sum(
            2 * np.log(abs(z - root)) for root in poles
        )

    difference = np.fft.ifft(log_spectrum(*one) - log_spectrum(*other)).real[: n_points // 2]
    return np.sqrt(np.arange(len(difference)) @ difference**2)


def random_model(seed, order=3, n_outputs=4, radius=0.9):
    """A stable, minimum-phase system with a mean and a first state."""
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((order, order))
    A *= radius / abs(np.linalg.eigvals(A)).max()
    K, C = rng.standard_normal((order, n_outputs)), rng.standard_normal((n_outputs, order))
    while abs(np.linalg.eigvals(A - K @ C)).max() > max(0.95, (1 + radius) / 2):
        K *= 0.7
    return StateSpace(A, K, C, rng.standard_normal(order), mean=rng.standard_normal(n_outputs))


def in_basis(model, T):
    """The same system, with its state multiplied by T."""
    back = np.linalg.inv(T)
    return StateSpace(
        T @ model.A @ back, T @ model.K, model.C @ back, T @ model.x0, mean=model.mean
    )


def gaussian_of(model, horizon, outputs=True):
    """The mean and covariance of some outputs, as a linear map of the first state and noises."""
    A, C = model.A, model.C
    p, n = C.shape
    if hasattr(model, "K"):
        noise, into_state, into_output = model.R, model.K, np.eye(p)
    else:
        noise = block_diag(model.Q, np.diag(model.R))
        into_state, into_output = np.eye(n, n + p), np.eye(p, n + p, n) * outputs
    start = solve_discrete_lyapunov(A, into_state @ noise @ into_state.T)
    causes = block_diag(start, *[noise] * horizon)
    state, rows = np.eye(n, len(causes)), []
    for t in range(horizon):
        now = np.eye(len(noise), len(causes), n + t * len(noise))
        rows.append(C @ state + into_output @ now)
        state = A @ state + into_state @ now
    return np.tile(model.mean.ravel(), horizon), np.vstack(rows) @ causes @ np.vstack(rows).T


def gaussian_divergences(one, other):
    """The Kullback-Leibler divergence and the Bhattacharyya distance, as textbooks give them."""
    (m1, S1), (m2, S2) = one, other
    d, S = m1 - m2, (S1 + S2) / 2
    l1, l2, average = (np.linalg.slogdet(matrix)[1] for matrix in (S1, S2, S))
    kl = (np.trace(np.linalg.solve(S2, S1 + np.outer(d, d))) - len(d) + l2 - l1) / 2
    return kl, d @ np.linalg.solve(S, d) / 8 + (average - (l1 + l2) / 2) / 2


def kernel_martin(a, b):
    """The Martin distance between kernel textures, with the kernel written out."""

    def gramian(one, other):
        frames = [model.frames.reshape(len(model.frames), -1) for model in (one, other)]
        product = one.weights.T @ np.exp(-cdist(*frames, "sqeuclidean") / 2) @ other.weights
        inverse = np.linalg.inv(one.A.T)
        return solve_sylvester(inverse, -other.A, inverse @ product)

    own = [solve_discrete_lyapunov(model.A.T, np.eye(model.order)) for model in (a, b)]
    cross = np.linalg.slogdet(gramian(a, b))[1]
    return np.sqrt(sum(np.linalg.slogdet(Q)[1] for Q in own) - 2 * cross)
