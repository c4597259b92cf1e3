"""The matrices that a distance needs, taken from a model of any class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dtcore.methods.checks import Array, as_real
from dtcore.methods.models.dynamics import spectral_radius

ROUNDING = 1e-13  # a length this small, beside one of 1, is rounding error


@dataclass(frozen=True, eq=False)
class System:
    """A model's ``A``, ``C`` and flattened mean, with its ``K`` and first state if it has them."""

    A: Array
    C: Array
    mean: Array
    K: Array | None
    x0: Array | None

    @cached_property
    def inverse(self) -> Array:
        """``A - K C``, the dynamics of the inverse system. Its eigenvalues are the zeros."""
        return self.A - self.K @ self.C

    def check_stable(self, zeros: bool) -> None:
        """Refuse a system whose infinite observability matrix does not exist."""
        if (radius := spectral_radius(self.A)) > 1 - ROUNDING:
            raise ValueError(
                f"a model is unstable: it has a pole of modulus {radius:.6g}, and an infinite "
                "horizon needs less than 1; fit it with stable=True, or give a finite horizon"
            )
        if zeros and (radius := spectral_radius(self.inverse)) > 1 - ROUNDING:
            raise ValueError(
                f"a model is not minimum phase: it has a zero of modulus {radius:.6g}, so its "
                "inverse is unstable; pass zeros=False, or give a finite horizon"
            )


def as_systems(models: Sequence[Any]) -> list[System]:
    """The matrices of models whose outputs can be compared. Anything else is refused."""
    systems = [_system(model) for model in models]
    # A track, or a class with no mean, has no frame shape: only the number of outputs must agree.
    frames = {np.shape(getattr(model, "mean", 0)) for model in models}
    for sizes in ({s for s in frames if len(s) > 1}, {system.mean.shape for system in systems}):
        if len(sizes) > 1:
            raise ValueError(
                "the models have different frame sizes or numbers of outputs, "
                f"{' and '.join(map(str, sorted(sizes)[:2]))}; bring the data to one size first"
            )
    return systems


def _system(model: Any) -> System:
    if not (hasattr(model, "A") and hasattr(model, "C")):
        raise ValueError(
            f"a distance compares models, which have matrices A and C, got a "
            f"{type(model).__name__}; fit one with fit_texture, n4sid or fit_models"
        )
    A, C = (np.atleast_2d(as_real(getattr(model, name), f"a model's {name}")) for name in "AC")
    p, n = len(C), len(A)
    if A.shape != (n, n) or C.shape != (p, n):
        raise ValueError(f"a model's A is (n, n) and its C is (p, n), got {A.shape} and {C.shape}")

    def optional(name: str, shape: tuple[int, ...]) -> Array | None:
        if (value := getattr(model, name, None)) is None:
            return None
        array = as_real(value, f"a model's {name}")
        if array.size != np.prod(shape) or (array.ndim == len(shape) == 2 and len(array) != n):
            raise ValueError(f"a model's {name} must have shape {shape}, got {array.shape}")
        return array.reshape(shape).astype(float, copy=False)

    mean = optional("mean", (p,))
    mean = np.zeros(p) if mean is None else mean
    return System(A.astype(float), C, mean, optional("K", (n, p)), optional("x0", (n,)))
