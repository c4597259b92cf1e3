"""Martin's distance between the cepstra of two scalar models (eq. 9).

The cepstrum is the Fourier series of the log spectrum: ``cₖ = (Σ poleᵏ - Σ zeroᵏ) / k``.
"""

from typing import Any

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.recognition.systems import as_systems


def cepstral_distance(a: Any, b: Any) -> float:
    """The distance ``d`` of eq. 9, ``d² = Σₖ k (c₁ₖ - c₂ₖ)²``, between two scalar models.

    Both need ``A``, ``K`` and ``C``, and must be stable and minimum phase; their orders may
    differ. The whole series is summed, in closed form, so a pole near the unit circle costs no
    accuracy.

    Returns
    -------
    float
        The distance, not its square.

    Examples
    --------
    >>> a, b = dt.StateSpace(0.5, 0.5, 1), dt.StateSpace(0.9, 0.9, 1)
    >>> round(dt.cepstral_distance(a, b) ** 2, 4)
    0.7527
    """
    (poles1, zeros1), (poles2, zeros2) = _poles_and_zeros(a), _poles_and_zeros(b)
    plus, minus = np.concatenate([poles1, zeros2]), np.concatenate([poles2, zeros1])

    def series(x: Array, y: Array) -> float:
        """``Σₖ (Σ xᵏ)(Σ yᵏ) / k``, by the power series of the logarithm."""
        return -np.log(np.abs(1 - np.outer(x, y))).sum()

    squared = series(plus, plus) + series(minus, minus) - 2 * series(plus, minus)
    return float(np.sqrt(squared)) if squared > 1e-13 else 0.0


def _poles_and_zeros(model: Any) -> tuple[Array, Array]:
    (system,) = as_systems([model])
    if system.K is None or len(system.C) != 1:
        raise ValueError(
            f"the cepstrum needs a scalar model, with one output and a gain K, got a "
            f"{type(model).__name__} with {len(system.C)} outputs; martin_distance takes any"
        )
    system.check_stable(zeros=True)
    return np.linalg.eigvals(system.A), np.linalg.eigvals(system.inverse)
