"""A Markov chain of vector autoregressions with heavy-tailed noise, fitted by EM."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count, as_positive
from dtcore.methods.matrices import symmetric
from dtcore.methods.models.hankel import as_track
from dtcore.methods.temporal.hmm import first_seen, forward_backward, pieces, viterbi
from dtcore.methods.temporal.regression import TAILS, Regression, without_glitches
from dtcore.methods.temporal.stretches import group_stretches, join_neighbours, sharing_losses

ITERATIONS = 50
CONVERGED = 1e-4  # the gain in log likelihood, for each step, at which EM stops
MOST_MODELS = 20  # tried when their number is not given
STRETCH = 30  # steps in a stretch, at most on average, for the start with spare models
MOST_LAGS = 5  # tried when the order is not given
LAG_PRICE = 0.1  # the share of the prediction error that one more lag must save
CLEARLY = 0.38  # log gain for each number; short of it, order 1 labels real motion better
SPARE = 2  # more models to start with than are wanted


@dataclass(frozen=True, eq=False)
class Autoregression:
    """``y(t) = A (y(t-1), ..., y(t-n)) + offset + e(t)``, with ``A`` of shape ``(p, n p)``.

    ``e`` has Student's t distribution, with the scale matrix ``Q`` and ``tails`` degrees of
    freedom. With many, it is Gaussian with covariance ``Q``.

    Examples
    --------
    >>> dt.fit_switching(0.5 ** np.arange(20), 1).models[0].A.round(3)
    array([[0.5]])
    """

    A: Array
    offset: Array
    Q: Array
    tails: float


@dataclass(frozen=True, eq=False)
class Switching:
    """What `fit_switching` found. Models are numbered as they first appear.

    Attributes
    ----------
    models
        An `Autoregression` for each state, in the tracks' units.
    transition
        ``(K, K)``: row ``i`` is the distribution of the state that follows ``i``.
    labels, probabilities
        The most probable sequence of states, ``(T,)``, and the probability of each state,
        ``(T, K)``. For a list of tracks, each is a list. The first ``order`` steps of a track
        have no past, and copy the step that follows them.
    log_likelihood
        Of all the other steps, without tempering, and after glitches are bridged.

    Examples
    --------
    >>> dt.fit_switching(np.sin(np.arange(40)), 2).probabilities.shape
    (40, 2)
    """

    models: tuple[Autoregression, ...]
    transition: Array
    labels: Any
    probabilities: Any
    log_likelihood: float

    @property
    def durations(self) -> Array:
        """The mean number of steps for which each state lasts."""
        with np.errstate(divide="ignore"):
            return 1 / (1 - self.transition.diagonal())


@serial_blas()
def fit_switching(
    tracks: Any, n_models: int | None = None, *, order: int | None = None, temperature: float = 3.0
) -> Switching:
    """Find the autoregressions that tracks switch among, and which one is active when.

    Parameters
    ----------
    tracks
        ``(T, p)`` or ``(T,)``, or a list of such arrays that share their models.
    n_models
        ``None`` chooses the number by marginal likelihood. A spare model may go unused.
    order
        How many past samples predict the next. ``None`` takes 1, unless a higher order, up to 5,
        cuts the prediction error by about a third.
    temperature
        This many steps count as one when the state is inferred, because real motion obeys no
        autoregression exactly. Raise it if labels flicker. At 1 the inference is exact, which
        suits data that obeys the model and switches every few steps.

    Returns
    -------
    Switching
        The models, the chain and the labels. Nothing in the fit is random.

    Examples
    --------
    >>> angles = np.cumsum(np.repeat([0.2, 0.9, 0.2], 50))
    >>> noise = np.random.default_rng(0).normal(0, 0.01, (150, 2))
    >>> fit = dt.fit_switching(np.column_stack([np.cos(angles), np.sin(angles)]) + noise)
    >>> len(fit.models), np.flatnonzero(np.diff(fit.labels)) + 1
    (2, array([ 50, 100]))
    """
    lowest = 1 if order is None else as_count(order, "order")
    temperature = as_positive(temperature, "temperature")
    is_list = isinstance(tracks, list | tuple) and any(
        isinstance(track, np.ndarray) or np.ndim(track) == 2 for track in tracks
    )
    arrays = [as_track(one, min_samples=lowest + 2) for one in (tracks if is_list else [tracks])]
    if len(widths := {array.shape[1] for array in arrays}) > 1:
        raise ValueError(f"the tracks must have the same channels, but have {sorted(widths)}")
    arrays = [without_glitches(array) for array in arrays]
    data = Regression(arrays, lowest)
    if n_models is not None:
        n_models = as_count(n_models, "n_models", maximum=len(data.rows))

    best = _search(data, n_models, temperature)
    # With too short a memory, states stand in for it: one for each phase of an oscillation.
    if order is None and (longer := _best_predictor(arrays, n_models or 1)).order > 1:
        rival = _search(longer, n_models, temperature)
        if rival.evidence / longer.size > best.evidence / data.size + CLEARLY:
            data, best = longer, rival

    tempered = best.densities / temperature
    labels = np.concatenate([viterbi(part, best.transition) for part in data.split(tempered)])
    rank = first_seen(labels, len(best.transition))
    transition = best.transition[np.ix_(rank, rank)]
    both = np.stack([tempered, best.densities + data.log_jacobian], axis=1)[..., rank]
    shares, _, likelihoods = forward_backward(both, transition, data.lengths)

    def by_track(values: Array) -> Any:
        parts = [np.concatenate([part[[0] * data.order], part]) for part in data.split(values)]
        return parts if is_list else parts[0]

    models = (data.in_units(best.gains[k], best.scales[k]) for k in rank)
    return Switching(
        tuple(Autoregression(A, offset, symmetric(Q), best.tails) for A, offset, Q in models),
        transition,
        by_track(np.argsort(rank)[labels]),
        by_track(shares[:, 0]),
        float(likelihoods[1]),
    )


@dataclass(frozen=True)
class _Fit:
    gains: Array
    scales: Array
    tails: float
    transition: Array
    densities: Array
    labels: Array
    evidence: float


def _best_predictor(tracks: list[Array], n_models: int) -> Regression:
    """The order whose stretches have the best marginal likelihood, less a price for each lag."""

    def merit(data: Regression) -> float:
        starts, moments = join_neighbours(data, least=1)
        evidence = data.evidence(moments, np.diff(starts, append=len(data.rows))).sum()
        return float(evidence / data.size - LAG_PRICE * data.order)

    highest = min(MOST_LAGS, min(map(len, tracks)) - max(2, n_models))
    return max((Regression(tracks, order) for order in range(1, max(highest, 1) + 1)), key=merit)


def _search(data: Regression, n_models: int | None, temperature: float) -> _Fit:
    """The best fit from two starts, and of any number of models if none is given."""
    # EM cannot part two states that share a model, so start with too many and merge them.
    count = min(n_models + SPARE if n_models else MOST_MODELS, len(data.rows))
    best = fit = _em(data, group_stretches(data, count, len(data.rows) // STRETCH), temperature)
    for _ in range(count - (n_models or 1)):
        fit = _em(data, _merged(data, fit), temperature)
        if n_models or fit.evidence >= best.evidence:
            best = fit
    if len(best.transition) > 1:  # a merge can be wrong too, so also start with just enough
        direct = _em(data, group_stretches(data, len(best.transition)), temperature)
        best = max(direct, best, key=lambda fit: fit.evidence)
    return best


def _em(data: Regression, shares: Array, temperature: float) -> _Fit:
    """Alternate between the models and the ``(T, K)`` shares that they have in each step."""
    count, p = shares.shape[1], data.width
    lengths = [piece for length in data.lengths for piece in pieces(length)]
    moves, weights = shares[:-1].T @ shares[1:], data.weights[:, None]
    reached = np.array(-np.inf)
    for _ in range(ITERATIONS):
        gains, scales = data.solve(shares * weights, shares.sum(axis=0))
        transition = (moves + 1 / count) / (moves.sum(axis=1, keepdims=True) + 1)
        distances = data.distances(gains, scales)
        own = shares > 1e-3
        tails = max(TAILS, key=lambda nu: shares[own] @ _log_student(distances[own], p, nu))
        densities = _log_student(distances, p, tails) - np.linalg.slogdet(scales)[1] / 2
        weights = (tails + p) / (tails + distances)
        previous = reached
        shares, moves, reached = forward_backward(densities / temperature, transition, lengths)
        if abs(reached - previous) < CONVERGED * len(shares):
            break
    labels = shares.argmax(axis=1)
    chosen = np.eye(count)[labels]
    evidence = data.evidence(data.moments(chosen * data.weights[:, None]), chosen.sum(axis=0)).sum()
    evidence += temperature * np.log(transition[labels[:-1], labels[1:]]).sum()
    return _Fit(gains, scales, tails, transition, densities, labels, evidence)


def _merged(data: Regression, fit: _Fit) -> Array:
    """Shares in which the two states that lose least by it have become one."""
    shares = np.eye(len(fit.transition))[fit.labels]
    losses = sharing_losses(data, data.moments(shares * data.weights[:, None]), shares.sum(axis=0))
    kept, dropped = np.unravel_index(losses.argmin(), losses.shape)
    shares[:, kept] += shares[:, dropped]
    return np.delete(shares, dropped, axis=1)


def _log_student(distances: Array, p: int, tails: float) -> Array:
    """The log density of a standard t distribution, at these squared distances from 0."""
    constant = gammaln((tails + p) / 2) - gammaln(tails / 2) - p / 2 * np.log(tails * np.pi)
    return constant - (tails + p) / 2 * np.log1p(distances / tails)
