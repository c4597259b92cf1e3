"""Refining either kind of model by EM: to the form that `em` works on, and back."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array, as_count
from dtcore.methods.matrices import pseudo_inverse, solve_lyapunov, symmetric
from dtcore.methods.models.dynamics import spectral_radius, stabilise
from dtcore.methods.models.em import Regressions, expectation_maximisation
from dtcore.methods.models.em_transition import LARGEST_POLE
from dtcore.methods.models.observations import Observations, as_observations
from dtcore.methods.models.riccati import steady_state_gain
from dtcore.methods.models.state_space import StateSpace
from dtcore.methods.models.texture import TextureModel

Model = TypeVar("Model", StateSpace, TextureModel)


def refine(
    model: Model, y: Any, n_iter: int = 20, *, inputs: Any = None, tolerance: float = 1e-6
) -> Model:
    """A model of the same class and order under which ``y`` is more likely, by EM.

    No iteration lowers ``model.filter(y).log_likelihood.sum()``, and the result is stable. A
    start that is unstable has its poles reflected inside the unit circle first.

    Parameters
    ----------
    model
        Where to start: from `fit_texture` or `n4sid`, or your own.
    y
        A video or a track, or a list of them of any lengths. NaN, or a masked value, is missing.
    n_iter
        The most iterations. More fit ``y`` more closely; with little data, they fit its noise.
    inputs
        For a `StateSpace` with inputs: ``(T, m)``, or a list if ``y`` is one.
    tolerance
        Stop when an iteration raises the log-likelihood by less than this for each value.

    Returns
    -------
    StateSpace or TextureModel
        A texture's ``states`` are those that the smoother finds in ``y``, end to end.

    Examples
    --------
    >>> y = dt.StateSpace(A=0.9, K=0.5, C=1).simulate(2000, seed=0)
    >>> dt.refine(dt.StateSpace(A=0.5, K=0.2, C=1), y).poles.round(1)
    array([0.9])
    """
    if not isinstance(model, StateSpace | TextureModel):
        raise ValueError(f"refine takes a StateSpace or a TextureModel, got {type(model).__name__}")
    n_iter = as_count(n_iter, "n_iter", minimum=0)
    shape = model.mean.shape
    # A list holds several sequences, unless its items are single samples.
    several = isinstance(y, list | tuple) and len(y) and np.shape(y[0]) not in (shape, ())
    sequences = [as_observations(part, shape) for part in (y if several else [y])]
    seen = sum(part.seen.lengths @ part.seen.values.any(axis=1) for part in sequences)
    if seen <= (
        needed := model.order + (model.order + len(model.C)) * isinstance(model, StateSpace)
    ):
        raise ValueError(f"too few samples: y has {seen}, and this model needs over {needed}")
    if inputs is not None and several and len(inputs) != len(y):
        raise ValueError(f"y is a list of {len(y)}, so inputs must be too, got {len(inputs)}")
    with serial_blas():
        if spectral_radius(model.A) >= LARGEST_POLE:
            model = replace(model, A=stabilise(model.A, 0.999))
        if isinstance(model, StateSpace):
            given = inputs if several and inputs is not None else [inputs] * len(sequences)
            return _refine_track_model(model, sequences, given, n_iter, tolerance)
        if inputs is not None:
            raise ValueError("a TextureModel has no inputs")
        return refine_texture(model, sequences, n_iter, tolerance)


def refine_texture(
    model: TextureModel,
    clips: list[Observations],
    n_iter: int,
    tolerance: float,
    weights: Array | None = None,
) -> TextureModel:
    """`refine` for checked clips, which may have ``weights``."""
    system = model.system
    start = Regressions(
        system.A, system.Q, np.pad(system.C.astype(float), [(0, 0), (0, 1)]), system.R
    )
    data = [
        (replace(y, values=y.values - system.mean), np.empty((len(y.values), 0))) for y in clips
    ]
    found, states = expectation_maximisation(start, data, n_iter, tolerance, weights)
    # Change the basis so that C is orthonormal and the states uncorrelated, as in eq. 5.
    images, to_images = np.linalg.qr(found.H[:, :-1])
    U, singular_values, axes = np.linalg.svd(np.vstack(states) @ to_images.T, full_matrices=False)
    T = axes @ to_images
    Q, variance = symmetric(T @ found.Q @ T.T), np.var(U * singular_values, axis=0).sum()
    # A short clip says little about the long-run variance, so synthesis is scaled to its states'.
    long_run = np.trace(T @ solve_lyapunov(found.F, found.Q) @ T.T)
    return replace(
        model,
        contrast=np.sqrt(variance / long_run),
        A=T @ found.F @ np.linalg.pinv(T),
        C=images @ axes.T,
        Q=Q,
        R=found.R,
        mean=(system.mean + found.H[:, -1]).reshape(model.frame_shape),
        states=U * singular_values,
        singular_values=singular_values,
        state_mean=None,
    )


def _refine_track_model(
    model: StateSpace, tracks: list[Observations], inputs: list[Any], n_iter: int, tolerance: float
) -> StateSpace:
    data = [
        (replace(y, values=y.values - model.mean), model.centred_inputs(u, len(y.values)))
        for y, u in zip(tracks, inputs)
    ]
    found, states = expectation_maximisation(_with_hidden_state(model), data, n_iter, tolerance)
    system, B, D = found.system()
    assert system.K is not None
    K, R = steady_state_gain(system.A, system.C, system.Q, system.R, system.K)
    plant = {} if model.B is None else {"B": B, "D": D, "input_mean": model.input_mean}
    refined = StateSpace(system.A, K, system.C, states[0][0], R, model.mean + system.mean, **plant)

    def log_likelihood(candidate: StateSpace) -> float:
        pairs = zip(tracks, inputs)
        given = ((np.ma.array(y.values, mask=~y.seen.expanded()), u) for y, u in pairs)
        return sum(candidate.filter(y, inputs=u).log_likelihood.sum() for y, u in given)

    # On data with next to no noise, EM's floor on it can cost more than its steps gain.
    return max(refined, model, key=log_likelihood)


def _with_hidden_state(model: StateSpace) -> Regressions:
    """A model with the same likelihood, whose state the outputs do not fully reveal.

    In innovation form they do, so the smoother learns nothing and EM would stand still. But a
    covariance ``X⁻¹`` can be added to the state's and taken from the noise (Faurre), leaving noise
    of full rank, if ``X - Fᵀ X F`` exceeds ``CᵀR⁻¹C``, where ``F = A - K C``.
    """
    system = model.system
    A, C, K, R = model.A, model.C, model.K, system.R
    if spectral_radius(A - K @ C) >= 1:  # the same spectrum, with the zeros inside the circle
        K, R = steady_state_gain(A, C, 1e-12 * solve_lyapunov(A, K @ R @ K.T), R, K)
    F, information = A - K @ C, C.T @ np.linalg.solve(R, C)
    X = solve_lyapunov(F.T, information + solve_lyapunov(F.T, information))
    added = pseudo_inverse(X, 1e-10)
    Q = symmetric(K @ R @ K.T + added - A @ added @ A.T)
    S, R = K @ R - A @ added @ C.T, R - C @ added @ C.T
    B, D = model.input_matrices
    F, G = np.hstack([A, B]), S.T @ pseudo_inverse(Q)
    H = np.column_stack([np.hstack([C, D]) - G @ F, np.zeros(len(C)), G])
    return Regressions(F, Q, H, symmetric(R - G @ S))
