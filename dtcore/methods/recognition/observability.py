"""Sums over the observability matrix ``[C; CA; CA²; ...]``, which is never formed.

Rows ``k`` to ``2k - 1`` of that matrix are its first ``k`` rows times ``Aᵏ``, so each step doubles
the rows summed. Nothing is diagonalised: repeated poles need no special care.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.models.state_space import StateSpace
from dtcore.methods.models.texture import TextureModel

Model = StateSpace | TextureModel

MAX_DOUBLINGS = 64


def check_comparable(models: Sequence[Model]) -> None:
    """Refuse anything but finite models whose outputs have one shape."""
    for model in models:
        if not isinstance(model, Model):
            raise ValueError(
                f"a distance compares models, got a {type(model).__name__}; "
                "fit one with fit_texture, n4sid or fit_models"
            )
        if not (np.isfinite(model.A).all() and np.isfinite(model.C).all()):
            raise ValueError("a model has NaN or infinite values in A or C")
        if model.mean.shape != models[0].mean.shape:
            raise ValueError(
                f"the models have different frame sizes or numbers of outputs, "
                f"{models[0].mean.shape} and {model.mean.shape}; bring the data to one size first"
            )


def _doubling(A: Array, horizon: int | None, negligible: float) -> Iterator[tuple[Array, bool]]:
    """Steps ``(P, doubles)``: the rows so far times ``P`` go below themselves, or below ``C``."""
    power = A
    if horizon is None:
        for _ in range(MAX_DOUBLINGS):
            if not (np.abs(power) > negligible).any():
                return
            yield power, True
            power = power @ power
    else:
        for digit in f"{horizon:b}"[1:]:
            yield power, True
            power = power @ power
            if digit == "1":
                yield A, False
                power = power @ A


def observability_root(A: Array, C: Array, horizon: int | None) -> Array:
    """A short matrix whose columns have the lengths and angles of those of ``[C; CA; ...]``.

    It is a square root of the solution of eq. 11, and keeps the digits that squaring would lose.
    """
    from scipy.linalg import matrix_balance, schur

    balanced, (units, _) = matrix_balance(A, permute=False, separate=True)
    # Powers of a triangular matrix stay accurate when poles repeat near the unit circle.
    triangular, basis = schur(balanced)
    root = first = np.linalg.qr(C, mode="r") * units @ basis
    with np.errstate(over="ignore", invalid="ignore"):
        for power, doubles in _doubling(triangular, horizon, 1e-18):
            root = np.linalg.qr(np.vstack([root if doubles else first, root @ power]), mode="r")
    if not np.abs(root).max() < 1e150:
        raise ValueError("a model is so unstable that its outputs overflow; shorten the horizon")
    return root @ basis.conj().T / units


def own_gramians(A: Array, products: Array, horizon: int | None) -> Array:
    """``Σₜ (Aᵗ)ᵀ CᵀC Aᵗ`` for each of a stack of systems, from the stack of ``CᵀC``."""
    total = products
    for power, doubles in _doubling(A, horizon, 1e-8):
        total = (total if doubles else products) + power.mT @ total @ power
    return total
