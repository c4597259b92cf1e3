"""Martin's distance between the cepstra of two scalar models (eq. 9).

The cepstrum is the Fourier series of the log spectrum: ``cₖ = (Σ poleᵏ - Σ zeroᵏ) / k``.
"""

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.models.state_space import StateSpace
from dtcore.methods.recognition.martin import check_stable, martin_systems


def cepstral_distance(a: StateSpace, b: StateSpace) -> float:
    """The distance ``d`` of eq. 9, ``d² = Σₖ k (c₁ₖ - c₂ₖ)²``, between two scalar models.

    Both must be stable and minimum phase; their orders may differ. The whole series is summed,
    in closed form, so a pole near the unit circle costs no accuracy.
    """
    _check_scalar(a)
    _check_scalar(b)
    plus, minus = np.concatenate([a.poles, b.zeros]), np.concatenate([b.poles, a.zeros])

    def series(x: Array, y: Array) -> float:
        """``Σₖ (Σ xᵏ)(Σ yᵏ) / k``, by the power series of the logarithm."""
        return -np.log(np.abs(1 - np.outer(x, y))).sum()

    squared = series(plus, plus) + series(minus, minus) - 2 * series(plus, minus)
    return float(np.sqrt(squared)) if squared > 1e-13 else 0.0


def _check_scalar(model: StateSpace) -> None:
    if not isinstance(model, StateSpace) or len(model.C) != 1:
        found = f"{len(model.C)} outputs" if hasattr(model, "C") else type(model).__name__
        raise ValueError(
            f"the cepstrum needs a scalar StateSpace, with one output, got {found}; "
            "martin_distance compares models with any number"
        )
    check_stable(martin_systems([model], zeros=True))
