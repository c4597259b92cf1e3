"""Subspace identification of a track from its outputs alone (paper §III-B).

The state is whatever the past tells about the future. Once that is known, ``A`` and ``C``
follow by least squares, and ``K`` from a Riccati equation.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count
from dtcore.methods.models.hankel import as_track, window_covariance
from dtcore.methods.models.state_space import StateSpace

MIN_SAMPLES = 8
# The cost is cubic in horizon × channels.
MAX_PAST_VALUES = 2000
# Each channel is taken to hold this share of white noise. It lies well above the rounding
# error of a covariance, and keeps collinear and noise-free tracks well posed.
NOISE_FLOOR = 1e-10


def n4sid(track: ArrayLike, order: int | None = None, *, horizon: int | None = None) -> StateSpace:
    """Identify a stable, minimum-phase model in innovation form from one track.

    Parameters
    ----------
    track : array_like, shape (T, p) or (T,)
        At least 8 evenly spaced samples. Channels may be collinear, constant or in
        different units.
    order : int, optional
        The number of states. Raising it captures more modes, and needs a longer track. By
        default it is the number of singular values that stand above what noise would give.
    horizon : int, optional
        How many samples make up the past, and how many the future. Raising it resolves slow
        modes and zeros near the unit circle, and leaves fewer windows to learn from. By
        default it spans the track's memory and half a cycle, as far as ``T`` allows.

    Returns
    -------
    StateSpace
        With the first state ``x0``, the innovation covariance ``R`` and the track's ``mean``.

    Notes
    -----
    The projection of the future on the past has the canonical-variate weighting, so its
    singular values are correlations. A pole that least squares puts outside the unit circle
    is reflected inside, which keeps its frequency. Time is linear in ``T``, and memory does
    not grow with it.
    """
    y = as_track(track, min_samples=MIN_SAMPLES)
    p = y.shape[1]
    order = None if order is None else as_count(order, "order")
    longest = _checked_horizon(horizon, order or 1, *y.shape)
    mean, scale = _mean_and_spread(y)

    if horizon is None:
        covariance = _covariance(y, longest + 1, mean, scale)
        # Samples beyond the track's memory add only noise. But in a window much shorter than
        # half a cycle, a rhythm looks like a drift, and a model of low order would miss it.
        needed = max(_memory(covariance, p, len(y) - longest), _quarter_cycle(covariance, p))
        horizon = min(max(2 * needed, (order or 1) + 1), longest)
    covariance = _covariance(y, 2 * horizon, mean, scale)
    n_windows = len(y) - 2 * horizon + 1
    if order is None:
        # Chance correlations can be told from real ones only with several windows per variable.
        short = 2 * p * min(horizon, max(n_windows // (4 * p), 2))
        order = len(_state_map(covariance[:short, :short], None, n_windows))
    to_state = _state_map(covariance, order, n_windows)
    A, C, noise = _regress(covariance, to_state, p, max_radius=1 - 1 / max(len(y), 1000))
    K, R = _kalman_gain(A, C, noise)
    x0 = _first_state(A, K, C, R, (y[: 2 * horizon] - mean) / scale)
    return StateSpace(A, K / scale, C * scale[:, None], x0, R * np.outer(scale, scale), mean)


def _checked_horizon(horizon: int | None, order: int, n_samples: int, p: int) -> int:
    """The given horizon if it fits the track; without one, the longest that is worth trying."""
    shortest = -(-order // p)
    longest = (n_samples - order - 1) // 2
    if longest < shortest:
        raise ValueError(
            f"order {order} is too high for a track of {n_samples} samples: "
            f"it needs {2 * shortest + order + 1}; lower the order"
        )
    if horizon is None:
        usual = min(n_samples // 8, max(128 // p, 4), 30)
        # Collinear channels may reveal only one state per sample.
        horizon = min(max(usual, min(order + 1, n_samples // 6)), longest, max(400 // p, 1))
        horizon = max(horizon, shortest)
    horizon = as_count(horizon, "horizon")
    if not shortest <= horizon <= longest:
        raise ValueError(
            f"horizon must be from {shortest} to {longest} for order {order} and a track of "
            f"shape {(n_samples, p)}, got {horizon}"
        )
    if horizon * p > MAX_PAST_VALUES:
        raise ValueError(
            f"horizon × channels is {horizon} × {p}, above the limit of {MAX_PAST_VALUES}; "
            "keep fewer channels or a shorter horizon, or use fit_texture for a video"
        )
    return horizon


def _mean_and_spread(y: Array) -> tuple[Array, Array]:
    """What standardises each channel, so that none counts for more because of its units."""
    low, high = y.min(axis=0).astype(float), y.max(axis=0).astype(float)
    if (largest := max(-low.min(), high.max())) > 1e45:  # R holds its square
        raise ValueError(f"the track has values as large as {largest:.1e}; scale it below 1e45")
    if largest < 1e-45:  # and K its inverse
        raise ValueError(f"the track's values are all below {largest:.1e}; scale it above 1e-45")
    # A channel that moves only in its last digits, like a joint minus itself, is constant.
    moves = high - low > 1e-14 * np.maximum(-low, high)
    mean = y.mean(axis=0, dtype=float).clip(low, high)
    span = np.where(moves, high - low, 1 + abs(high))
    return mean, span * np.sqrt(np.diag(_covariance(y, 2, mean, span))).reshape(2, -1).max(axis=0)


def _covariance(y: Array, length: int, mean: Array, scale: Array) -> Array:
    covariance = window_covariance(y, length, mean, scale)
    return covariance + NOISE_FLOOR * np.eye(len(covariance))


def _memory(covariance: Array, p: int, n_windows: int) -> int:
    """How many past samples help to predict the next, by Akaike's corrected criterion."""
    # Block k of the Cholesky diagonal is the error of predicting from k samples.
    pivots = np.diag(np.linalg.cholesky(covariance))
    log_error = 2 * np.log(pivots).reshape(-1, p).sum(axis=1)
    n_weights = np.arange(len(log_error)) * p + (p + 1) / 2
    spare = np.maximum(n_windows - n_weights - (p + 1) / 2, 1e-3)
    return int(np.argmin(log_error + 2 * p * n_weights / spare))


def _quarter_cycle(covariance: Array, p: int) -> int:
    """The first delay at which the track has all but lost its likeness to itself."""
    likeness = np.einsum("iki->k", covariance[:p].reshape(p, -1, p))
    return int(np.cumprod(likeness > 0.2 * likeness[0]).sum())


def _state_map(covariance: Array, order: int | None, n_windows: int) -> Array:
    """The ``(n, horizon * p)`` matrix that turns the past into a state of unit covariance."""
    half = len(covariance) // 2
    past, future = covariance[:half, :half], covariance[half:, half:]
    # With few windows any past predicts any future, so weak directions are held back.
    ridge = np.eye(half) * half / n_windows
    from_past, from_future = _whitener(past + 0.01 * ridge), _whitener(future + 10 * ridge)
    weighted = from_future @ covariance[half:, :half] @ from_past.T
    # Its right singular vectors. LAPACK's SVD can fail to converge on clustered values.
    directions = np.linalg.eigh(weighted.T @ weighted)[1].T[::-1]
    states = directions @ from_past
    if order is None:
        forecasts = directions @ weighted.T @ from_future
        shared = np.sum(forecasts @ covariance[half:, :half] * states, axis=1)
        spreads = np.sqrt(_variances(states, past) * _variances(forecasts, future))
        # The largest correlation that two unrelated sets of this many variables would show
        # (Wachter's law), with a margin because windows overlap.
        n_variables = _variances(from_past, past).sum()
        share = min((np.sqrt(n_variables) + 1) ** 2 / n_windows, 0.3)
        by_chance = 2 * np.sqrt(share * (1 - share))
        significant = np.cumprod(shared > by_chance * spreads).sum()
        order = int(np.clip(significant, 1, max(n_windows // 4, 2)))
    to_state = states[:order]
    return _whitener(to_state @ past @ to_state.T) @ to_state


def _variances(rows: Array, covariance: Array) -> Array:
    return np.sum(rows @ covariance * rows, axis=1)


def _whitener(covariance: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(covariance))


def _regress(
    covariance: Array, to_state: Array, p: int, max_radius: float
) -> tuple[Array, Array, Array]:
    """``A``, ``C`` and the residual covariance of ``[x(t+1), y(t)] = [A, C] x(t) + noise``."""
    n, half = to_state.shape
    # x(t), x(t+1) and y(t) are all linear in one window, so its covariance gives theirs.
    select = np.zeros((2 * n + p, half + p))
    select[:n, :half] = select[n : 2 * n, p:] = to_state
    select[2 * n :, half:] = np.eye(p)
    root = select @ np.linalg.cholesky(covariance[: half + p, : half + p])
    state, target = root[:n], root[n:]
    weights = np.linalg.lstsq(state.T, target.T)[0].T
    weights[:n] = _stabilise(weights[:n], max_radius)
    residual = target - weights @ state
    return weights[:n], weights[n:], residual @ residual.T


def _stabilise(A: Array, max_radius: float) -> Array:
    """``A`` with every pole beyond ``max_radius`` moved inside it, and the others unmoved."""
    if np.abs(np.linalg.eigvals(A)).max() <= max_radius:
        return A
    from scipy.linalg import schur

    # Unlike eigenvectors, the Schur form exists for repeated poles, which any trend gives.
    triangle, basis = schur(A)
    cuts = np.flatnonzero(np.diag(triangle, -1) == 0) + 1
    for start, stop in zip([0, *cuts], [*cuts, len(A)], strict=True):
        block = triangle[start:stop, start:stop]
        radius = np.abs(np.linalg.eigvals(block)).max()
        if radius > max_radius:
            block *= min(1 / radius, max_radius) / radius
    return basis @ triangle @ basis.T


def _kalman_gain(A: Array, C: Array, noise: Array) -> tuple[Array, Array]:
    """The steady-state gain and innovation covariance. ``A - K C`` is then stable."""
    n = len(A)
    noise = noise + np.diag(1e-6 * np.diag(noise) + NOISE_FLOOR)
    Q, S, R = noise[:n, :n], noise[:n, n:], noise[n:, n:]
    # Each pass doubles the number of Kalman filter steps that P stands for. SciPy's Riccati
    # solver fails now and then on noise-free tracks, whose poles repeat near the unit circle.
    whiten = _whitener(R)
    output, shared = whiten @ C, S @ whiten.T
    F, G, P = (A - shared @ output).T, output.T @ output, Q - shared @ shared.T
    for _ in range(50):
        damped = np.linalg.solve(np.eye(n) + G @ P, np.hstack([F, G]))
        F, G, P = F @ damped[:, :n], G + F @ damped[:, n:] @ F.T, P + F.T @ P @ damped[:, :n]
        if np.abs(F).max() < 1e-12:
            break
    innovation = C @ P @ C.T + R
    return np.linalg.solve(innovation, (A @ P @ C.T + S).T).T, (innovation + innovation.T) / 2


def _first_state(A: Array, K: Array, C: Array, R: Array, start: Array) -> Array:
    """The most probable ``x(0)`` given the first samples, for states of unit covariance."""
    n, whiten = len(A), _whitener(R)
    # The filter's state is state + effect @ x(0), so each innovation is linear in x(0).
    state, effect, inverse = np.zeros(n), np.eye(n), A - K @ C
    # A track that starts with a large transient has an equally large first state.
    rows, targets = [effect / max(np.mean(start[0] ** 2), 1)], [state]
    for y in start:
        rows.append(whiten @ (C @ effect))
        targets.append(whiten @ (y - C @ state))
        state, effect = inverse @ state + K @ y, inverse @ effect
    return np.linalg.lstsq(np.vstack(rows), np.concatenate(targets))[0]
