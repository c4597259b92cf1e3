"""Subspace identification of a track from its outputs, and any inputs (paper §III-B).

The state is whatever the past tells about the future. Once that is known, ``A`` and ``C``
follow by least squares, and ``K`` from a Riccati equation.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count
from dtcore.methods.models.dynamics import stabilise
from dtcore.methods.models.hankel import as_inputs, as_track, window_covariance
from dtcore.methods.models.piecewise import accumulate
from dtcore.methods.models.refinement import refine
from dtcore.methods.models.riccati import steady_state_gain
from dtcore.methods.models.state_space import StateSpace

MIN_SAMPLES = 8
# The cost is cubic in horizon × channels.
MAX_PAST_VALUES = 2000
# Each channel is taken to hold this share of white noise. It lies well above the rounding
# error of a covariance, and keeps collinear and noise-free tracks well posed.
NOISE_FLOOR = 1e-10
CHECKED_SAMPLES = 10_000  # plenty to measure a covariance
WINDOWS_PER_CHANNEL = 12  # with fewer, chance correlations would be counted as states


def n4sid(
    track: ArrayLike,
    order: int | None = None,
    *,
    horizon: int | None = None,
    inputs: ArrayLike | None = None,
) -> StateSpace:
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
    inputs : array_like, shape (T, m) or (T,), optional
        Known signals that drive the system, and do not themselves depend on its outputs.

    Returns
    -------
    StateSpace
        With the first state ``x0``, the innovation covariance ``R`` and the track's ``mean``.
        Given inputs, it also has ``B``, ``D`` and ``input_mean``.

    Notes
    -----
    The projection of the future on the past has the canonical-variate weighting, so its
    singular values are correlations. A pole that least squares puts outside the unit circle
    is reflected inside, which keeps its frequency. With inputs that would spoil the forecasts
    of a plant that really is unstable, so `refine` then fits the rest again. Time is linear in
    ``T``, and without inputs memory does not grow with it.

    A steady rhythm needs next to no noise, so from rest its model simulates too faintly. For
    likelihoods and simulations, pass the model through `refine`.

    Examples
    --------
    >>> model = dt.n4sid(np.sin(0.3 * np.arange(100)))
    >>> model.order, round(float(np.angle(model.poles).max()), 2)
    (2, 0.3)
    """
    y = as_track(track, min_samples=MIN_SAMPLES)
    p = y.shape[1]
    u = np.empty((len(y), 0)) if inputs is None else as_inputs(inputs, len(y))
    if (u.min(axis=0) == u.max(axis=0)).any():
        raise ValueError("an input is constant, so its effect cannot be told from the mean")
    signals = np.hstack([y, u]) if u.size else y
    width = signals.shape[1]
    order = None if order is None else as_count(order, "order")
    longest = _checked_horizon(horizon, order or 1, len(y), p, width)
    mean, scale = _mean_and_spread(signals)

    if horizon is None:
        covariance = _covariance(signals, longest + 1, mean, scale)
        # Samples beyond the track's memory add only noise. But in a window much shorter than
        # half a cycle, a rhythm looks like a drift, and a model of low order would miss it.
        # Inputs, if there are any, account for the rhythm.
        memory = _memory(covariance, p, width, len(y) - longest)
        needed = memory if u.size else max(memory, _quarter_cycle(covariance, p))
        horizon = min(max(2 * needed, (order or 1) + 1), longest)
    covariance = _covariance(signals, 2 * horizon, mean, scale)
    n_windows = len(y) - 2 * horizon + 1
    order = order or _count_states(covariance, p, width, n_windows)
    past, future, cross = _past_and_future(covariance, p, width)
    # A plant's inputs explain most of its variance, so "weak" is judged against its forecast error.
    weak = float(
        np.mean((future - cross @ np.linalg.solve(past, cross.T)).diagonal()[:p]) if u.size else 1
    )
    to_state = _state_map(past, future, cross, order, n_windows, weak)
    weights, noise, moved = _regress(covariance, to_state, p, width, 1 - 1 / max(len(y), 1000))
    n = len(to_state)
    (A, B), (C, D) = (np.hsplit(rows, [n]) for rows in np.vsplit(weights, [n]))
    noise += np.diag(1e-6 * np.diag(noise) + NOISE_FLOOR)
    shared = np.linalg.solve(noise[n:, n:], noise[n:, :n]).T
    K, R = steady_state_gain(A, C, noise[:n, :n] - shared @ noise[n:, :n], noise[n:, n:], shared)
    start, pushes = np.hsplit((signals[: 2 * horizon] - mean) / scale, [p])
    x0 = _first_state(A, K, C, R, start - pushes @ D.T, pushes @ B.T)
    # On a short track, or if a pole was moved, the forecasts are worse than the regression says.
    if not u.size and (moved or len(y) <= CHECKED_SAMPLES):
        R = _forecast_errors(A, K, C, x0, (y[:CHECKED_SAMPLES] - mean) / scale)
    units, input_units = scale[:p, None], scale[p:]
    plant = {"B": B / input_units, "D": D * units / input_units, "input_mean": mean[p:]}
    model = StateSpace(
        A, K / units.T, C * units, x0, R * units * units.T, mean[:p], **plant if u.size else {}
    )
    return refine(model, y, inputs=u) if moved and u.size else model


def _checked_horizon(horizon: int | None, order: int, n_samples: int, p: int, width: int) -> int:
    """The given horizon if it fits the track; without one, the longest that is worth trying."""
    shortest = -(-order // p)
    longest = (n_samples - order - 1) // 2
    if longest < shortest:
        raise ValueError(
            f"order {order} is too high for a track of {n_samples} samples: "
            f"it needs {2 * shortest + order + 1}; lower the order"
        )
    if horizon is None:
        usual = min(n_samples // 8, max(128 // width, 4), 30)
        # Collinear channels may reveal only one state per sample.
        horizon = min(max(usual, min(order + 1, n_samples // 6)), longest, max(400 // width, 1))
        horizon = max(horizon, shortest)
    horizon = as_count(horizon, "horizon")
    if not shortest <= horizon <= longest:
        raise ValueError(
            f"horizon must be from {shortest} to {longest} for order {order} and a track of "
            f"shape {(n_samples, p)}, got {horizon}"
        )
    if horizon * width > MAX_PAST_VALUES:
        raise ValueError(
            f"horizon × channels is {horizon} × {width}, above the limit of {MAX_PAST_VALUES}; "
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


def _memory(covariance: Array, p: int, width: int, n_windows: int) -> int:
    """How many past samples help to predict the next, by Akaike's corrected criterion."""
    # Block k of the Cholesky diagonal is the error of predicting from k samples.
    pivots = np.diag(np.linalg.cholesky(covariance))
    log_error = 2 * np.log(pivots).reshape(-1, width)[:, :p].sum(axis=1)
    n_weights = np.arange(len(log_error)) * width + (p + 1) / 2
    spare = np.maximum(n_windows - n_weights - (p + 1) / 2, 1e-3)
    return int(np.argmin(log_error + 2 * p * n_weights / spare))


def _quarter_cycle(covariance: Array, p: int) -> int:
    """The first delay at which the track has all but lost its likeness to itself."""
    likeness = np.einsum("iki->k", covariance[:p].reshape(p, -1, p))
    return int(np.cumprod(likeness > 0.2 * likeness[0]).sum())


def _past_and_future(covariance: Array, p: int, width: int) -> tuple[Array, Array, Array]:
    """Covariances of the past, of the future outputs, and between them, given the future inputs."""
    half = len(covariance) // 2
    is_input = np.r_[np.zeros(half, bool), np.arange(half) % width >= p]
    if is_input.any():
        explained = (
            _whitener(covariance[is_input][:, is_input]) @ covariance[is_input][:, ~is_input]
        )
        covariance = covariance[~is_input][:, ~is_input] - explained.T @ explained
        covariance += NOISE_FLOOR * np.eye(len(covariance))
    return covariance[:half, :half], covariance[half:, half:], covariance[half:, :half]


def _count_states(covariance: Array, p: int, width: int, n_windows: int) -> int:
    """How many directions of the past tell more about the future than chance would."""
    # Chance correlations can be told from real ones only with several windows per variable. So
    # this looks at the leading principal channels, and at a short past.
    kept = min(p, max(n_windows // WINDOWS_PER_CHANNEL, 2))
    channels = np.eye(width)[:, p - kept :]
    if kept < p:
        variances, axes = np.linalg.eigh(covariance[:p, :p])
        channels[:p, :kept] = axes[:, -kept:] / np.sqrt(variances[-kept:])
    length = 2 * min(len(covariance) // (2 * width), max(n_windows // (4 * channels.shape[1]), 2))
    basis, short = np.kron(np.eye(length), channels), slice(length * width)
    moments = _past_and_future(basis.T @ covariance[short, short] @ basis, kept, channels.shape[1])
    return len(_state_map(*moments, None, n_windows))


def _state_map(
    past: Array, future: Array, cross: Array, order: int | None, n_windows: int, weak: float = 1
) -> Array:
    """The matrix that turns the past into a state of unit covariance."""
    # With few windows any past predicts any future, so weak directions are held back.
    from_past = _whitener(past + np.eye(len(past)) * 0.01 * weak * len(past) / n_windows)
    from_future = _whitener(future + np.eye(len(future)) * 10 * weak * len(future) / n_windows)
    weighted = from_future @ cross @ from_past.T
    # Its right singular vectors. LAPACK's SVD can fail to converge on clustered values.
    directions = np.linalg.eigh(weighted.T @ weighted)[1].T[::-1]
    states = directions @ from_past
    if order is None:
        forecasts = directions @ weighted.T @ from_future
        shared = np.sum(forecasts @ cross * states, axis=1)
        spreads = np.sqrt(_variances(states, past) * _variances(forecasts, future))
        # The largest correlation that two unrelated sets of this many variables would show
        # (Wachter's law), with a margin because windows overlap.
        n_variables = _variances(from_past, past).sum()
        share = min((np.sqrt(n_variables) + 1) ** 2 / n_windows, 0.3)
        by_chance = 2 * np.sqrt(share * (1 - share))
        significant = np.cumprod(shared > by_chance * spreads).sum()
        order = int(np.clip(significant, 1, min(max(n_windows // 4, 2), len(future))))
    to_state = states[:order]
    return _whitener(to_state @ past @ to_state.T) @ to_state


def _variances(rows: Array, covariance: Array) -> Array:
    return np.sum(rows @ covariance * rows, axis=1)


def _whitener(covariance: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(covariance))


def _regress(
    covariance: Array, to_state: Array, p: int, width: int, max_radius: float
) -> tuple[Array, Array, bool]:
    """Fit ``[x(t+1); y] = [A B; C D] [x; u] + noise``.

    This gives the weights, the noise's covariance, and whether a pole had to be moved.
    """
    n, half = to_state.shape
    # All four are linear in one window, so its covariance gives theirs.
    root = np.linalg.cholesky(covariance[: half + width, : half + width])
    given = np.vstack([to_state @ root[:half], root[half + p :]])
    target = np.vstack([to_state @ root[width:], root[half : half + p]])
    weights = np.linalg.lstsq(given.T, target.T)[0].T
    A = weights[:n, :n].copy()
    weights[:n, :n] = stabilise(A, max_radius)
    residual = target - weights @ given
    return weights, residual @ residual.T, not np.array_equal(A, weights[:n, :n])


def _first_state(A: Array, K: Array, C: Array, R: Array, start: Array, pushes: Array) -> Array:
    """The most probable ``x(0)`` given the first samples, for states of unit covariance."""
    n, whiten = len(A), _whitener(R)
    # The filter's state is state + effect @ x(0), so each innovation is linear in x(0).
    state, effect, inverse = np.zeros(n), np.eye(n), A - K @ C
    # A track that starts with a large transient has an equally large first state.
    rows, targets = [effect / max(np.mean(start[0] ** 2), 1)], [state]
    for y, push in zip(start, pushes):
        rows.append(whiten @ (C @ effect))
        targets.append(whiten @ (y - C @ state))
        state, effect = inverse @ state + K @ y + push, inverse @ effect
    return np.linalg.lstsq(np.vstack(rows), np.concatenate(targets))[0]


def _forecast_errors(A: Array, K: Array, C: Array, x0: Array, y: Array) -> Array:
    """The covariance of the innovations that the model leaves on ``y``."""
    states = np.vstack([x0, y[:-1] @ K.T])
    accumulate(A - K @ C, states)
    errors = y - states @ C.T
    R = errors.T @ errors / len(y)
    return R + np.diag(1e-6 * np.diag(R) + NOISE_FLOOR)
