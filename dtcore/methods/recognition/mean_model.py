"""The mean of some models: one of their order, fitted to the average of their covariances.

Matrices cannot be averaged, since each model has its own basis. Covariances of outputs can.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtcore.methods.matrices import symmetric
from dtcore.methods.models.dynamics import yule_walker_equations
from dtcore.methods.models.state_space import StateSpace
from dtcore.methods.models.texture import TextureModel
from dtcore.methods.recognition.divergences import processes
from dtcore.methods.recognition.processes import MOST_VALUES, block_toeplitz

WINDOW = 30  # the past outputs that make a track's state


def mean_model(models: Sequence[Any]) -> Any:
    """A stable model of the class of ``models``, with the least order among them."""
    order = min(len(model.A) for model in models)
    if all(isinstance(model, TextureModel) for model in models):
        return _mean_texture(models, order)
    if all(isinstance(model, StateSpace) for model in models):
        return _mean_track_model(models, order)
    raise ValueError("a mean needs every model to be a TextureModel, or every one a StateSpace")


def _mean_texture(models: Sequence[TextureModel], order: int) -> TextureModel:
    from sklearn.utils.extmath import randomized_svd

    members = processes(models, 2, "image")
    roots = np.hstack([m.C @ np.linalg.cholesky(m.lags[0] / len(members)) for m in members])
    C, spreads, _ = randomized_svd(roots, order, n_oversamples=2 * order, random_state=0)
    turns = [C.T @ member.C for member in members]
    A, Q = yule_walker_equations(*np.mean([F @ m.lags @ F.T for F, m in zip(turns, members)], 0))
    left_out = (np.sum(roots**2, axis=1) - C**2 @ spreads**2).clip(0)
    states = np.vstack([(m.states - m.state_mean) @ F.T for F, m in zip(turns, models)])
    return replace(
        models[0],
        A=A,
        C=C,
        Q=Q,
        R=left_out + np.mean([member.noise for member in members], axis=0),
        mean=np.mean([member.mean for member in members], axis=0).reshape(models[0].frame_shape),
        states=states,
        singular_values=spreads * np.sqrt(len(states)),
        state_mean=None,
    )


def _mean_track_model(models: Sequence[StateSpace], order: int) -> StateSpace:
    """Subspace identification, on covariances in place of data."""
    p = len(models[0].C)
    window = max(min(WINDOW, MOST_VALUES // (2 * p)), -(-order // p))
    members = processes(models, 2 * window, "image")
    S, past = block_toeplitz(np.mean([member.lags for member in members], axis=0)), window * p
    whiten = np.linalg.inv(np.linalg.cholesky(S[:past, :past]))
    # The state is the part of the past that best predicts the future. Its covariance is I.
    J = np.linalg.svd(whiten @ S[past:, :past] @ whiten.T)[2][:order] @ whiten
    state, following = (np.pad(J, [(0, 0), (shift, past - shift)]) for shift in (0, p))
    output = np.eye(p, 2 * past, past)
    C = output @ S @ state.T
    innovation = output - C @ state
    R = symmetric(innovation @ S @ innovation.T)
    K = np.linalg.solve(R, innovation @ S @ following.T).T
    mean = np.mean([member.mean for member in members], axis=0)
    return StateSpace(following @ S @ state.T, K, C, R=R, mean=mean)
