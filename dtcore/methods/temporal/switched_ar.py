"""Identifying a signal that switches among several autoregressive models (eqs. 23-24)."""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count, as_real
from dtcore.methods.models.hankel import as_inputs
from dtcore.methods.temporal.gpca import ar_coefficients, hyperplanes, regressors
from dtcore.methods.temporal.hmm import first_seen
from dtcore.methods.temporal.switched_refinement import refine_models, squared_errors, weighted_fit

MAX_MONOMIALS = 1000
EXACT = 1e-8  # prediction errors below this share of the signal are rounding


@dataclass(frozen=True)
class SwitchedAR:
    """``y(t) = a_1 y(t-1) + ... + a_n y(t-n)``, with the coefficients of model ``labels[t]``.

    Attributes
    ----------
    coefficients
        ``(n_models, order)``, ``a_1`` first. Models are numbered as they first appear.
    labels
        ``(T,)``. The first ``order`` samples have no past, and take the label that follows them.
    error
        The root mean square error of predicting one step ahead.
    input_coefficients
        ``(n_models, order, m)``, or ``None`` without inputs. They add
        ``c_1 · u(t-1) + ... + c_n · u(t-n)``, with ``c_1`` first.

    Examples
    --------
    >>> dt.identify_switched_ar(0.5 ** np.arange(9), 1, 1).coefficients
    array([[0.5]])
    """

    coefficients: Array
    labels: Array
    error: float
    input_coefficients: Array | None = None


def identify_switched_ar(
    y: ArrayLike,
    order: int,
    n_models: int,
    *,
    inputs: ArrayLike | None = None,
    refine: bool = True,
    offsets: bool = False,
    seed: int | None = 0,
) -> SwitchedAR:
    """Find the models that a signal switches among, and which one is active when.

    Parameters
    ----------
    y
        ``(T,)``, or ``(T, p)`` for channels that share their coefficients and switch together.
    order
        How many past samples predict the next.
    n_models
        The number of models. Each one more needs more samples and tolerates less noise.
    inputs
        ``(T,)`` or ``(T, m)``: known signals that drive ``y``. Each model then also weighs their
        last ``order`` values, which makes it the switched ARX model of Ma and Vidal.
    refine
        Eqs. 23-24 are exact without noise and fragile with it. Refinement, which is not in the
        paper, alternates between sharing out the samples and least squares, from their answer
        and a few other starts, and learns how often the model changes. An exact answer is kept.
    offsets
        Let refinement add a constant for each model and channel, for a signal whose level is
        arbitrary.
    seed
        Picks the other starts.

    Returns
    -------
    SwitchedAR
        The coefficients of each model, and the label of each sample.

    Examples
    --------
    >>> u, y = np.random.default_rng(0).standard_normal((2, 60))
    >>> for t in range(1, 60):
    ...     y[t] = 0.5 * y[t - 1] + u[t - 1] if t < 30 else -0.8 * y[t - 1] + 2 * u[t - 1]
    >>> fit = dt.identify_switched_ar(y, order=1, n_models=2, inputs=u)
    >>> fit.coefficients.ravel().round(3), fit.input_coefficients.ravel().round(3)
    (array([ 0.5, -0.8]), array([1., 2.]))
    """
    order, n_models = as_count(order, "order"), as_count(n_models, "n_models")
    seed = None if seed is None else as_count(seed, "seed", minimum=0)
    signal = as_real(y, "the signal").astype(float)
    if signal.ndim not in (1, 2):
        raise ValueError(f"the signal must have shape (T,) or (T, p), got {signal.shape}")
    signal = signal.reshape(len(signal), -1)
    drive = signal[:, :0] if inputs is None else as_inputs(inputs, len(signal))
    _check_identifiable(signal, order, n_models, drive.shape[1])
    scale = np.abs(signal).max()
    drive_scale = np.abs(drive).max(axis=0) + np.finfo(float).tiny
    points = _with_inputs(regressors(signal / scale, order), drive / drive_scale, order)
    # A signal without noise may grow or die away by many powers of ten.
    sizes = np.abs(points).max(axis=(1, 2), keepdims=True)
    units = points / np.maximum(sizes, np.finfo(float).tiny)
    units[sizes.ravel() < 1e-290] = 0
    coefficients = ar_coefficients(hyperplanes(units.reshape(-1, units.shape[2]), n_models))

    relative = squared_errors(units, coefficients)
    labels = relative.argmin(axis=1)
    errors = squared_errors(points, coefficients)
    error = errors[np.arange(len(labels)), labels].mean()
    if refine and relative.min(axis=1).max() > EXACT**2:
        polished = weighted_fit(units, np.eye(n_models)[labels], offsets=False)[0]
        relative = squared_errors(units, polished)
        if relative.min(axis=1).max() <= EXACT**2:
            coefficients, labels = polished, relative.argmin(axis=1)
            error = squared_errors(points, polished).min(axis=1).mean()
        else:
            coefficients, labels, error = refine_models(points, errors, offsets, seed)

    rank = first_seen(labels, n_models)
    labels = np.pad(np.argsort(rank)[labels], (order, 0), mode="edge")
    own, driven = np.hsplit(coefficients[rank], [order])
    gains = driven.reshape(n_models, order, drive.shape[1]) * scale / drive_scale
    return SwitchedAR(own, labels, float(np.sqrt(error) * scale), None if inputs is None else gains)


def _with_inputs(points: Array, drive: Array, order: int) -> Array:
    """``z(t)`` led by the past inputs, in the order that `ar_coefficients` reverses."""
    past = regressors(drive[:, ::-1], order)[..., :-1].mT.reshape(len(points), -1)
    if past.size and np.linalg.matrix_rank(past) < past.shape[1]:
        raise ValueError(
            f"the inputs do not vary enough to tell the effects of their last {order} values "
            "apart; drop any that are constant or repeat another, or lower the order"
        )
    return np.concatenate([past[:, None].repeat(points.shape[1], axis=1), points], axis=2)


def samples_needed(order: int, n_models: int, channels: int = 1, n_inputs: int = 0) -> int:
    """The shortest signal that can determine the polynomial of eq. 23."""
    return order + -(-(comb(order * (1 + n_inputs) + n_models, n_models) - 1) // channels)


def _check_identifiable(signal: Array, order: int, n_models: int, n_inputs: int) -> None:
    width = order * (1 + n_inputs)
    if max(width, n_models) > MAX_MONOMIALS or comb(width + n_models, width) > MAX_MONOMIALS:
        raise ValueError(
            f"{n_models} models of order {order} need a polynomial with more than "
            f"{MAX_MONOMIALS} coefficients; lower one or the other"
        )
    needed = samples_needed(order, n_models, signal.shape[1], n_inputs)
    if len(signal) < needed:
        raise ValueError(
            f"too few samples: the signal has {len(signal)}, and {n_models} models "
            f"of order {order} need at least {needed}"
        )
    if np.all(signal == signal[0]):
        raise ValueError("the signal is constant, so it has no dynamics to identify")
