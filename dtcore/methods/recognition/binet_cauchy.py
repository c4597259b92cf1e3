"""Binet-Cauchy kernels: inner products of the outputs of two models (eqs. 14-16)."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from dtcore.methods.checks import Array, as_count
from dtcore.methods.models.dynamics import spectral_radius
from dtcore.methods.models.state_space import StateSpace
from dtcore.methods.recognition.observability import Model, check_comparable, observability_root

DISCOUNT = 0.9


def binet_cauchy_kernel(
    a: Model,
    b: Model,
    *,
    discount: float = DISCOUNT,
    order: int = 1,
    horizon: int | None = None,
    mean: bool = True,
) -> float:
    """``Σₜ discountᵗ y₁(t)·y₂(t)``, over the noise-free outputs from each model's first state.

    Parameters
    ----------
    a, b
        Models from `fit_texture` or `n4sid`, or `StateSpace` systems, with outputs of one shape.
        Their orders may differ.
    discount
        Above 0 and at most 1. Raising it gives later outputs more weight. Eqs. 15-16 as printed
        have 1, for which the sum exists only if the models are stable and have no mean.
    order
        The order ``q`` of eq. 14. Above 1, the kernel sums products of ``q`` x ``q`` minors of
        the discounted outputs, and so compares volumes.
    horizon
        Sum over ``t < horizon`` only. The default is infinite.
    mean
        Add each model's mean to its outputs, so that centring the fit does not change their
        meaning. ``False`` compares only the motion about the mean.
    """
    one, other = _short_outputs(a, b, discount, horizon, mean, shift=False)
    return _compound_trace(one, other, as_count(order, "order"))


def binet_cauchy_distance(
    a: Model,
    b: Model,
    *,
    discount: float = DISCOUNT,
    order: int = 1,
    horizon: int | None = None,
    mean: bool = True,
) -> float:
    """The distance ``d``, where ``d² = k(a, a) - 2 k(a, b) + k(b, b)``.

    The arguments are those of `binet_cauchy_kernel`. At order 1 this is the Euclidean distance
    between the discounted outputs, in the units of the data.
    """
    order = as_count(order, "order")
    one, other = _short_outputs(a, b, discount, horizon, mean, shift=order == 1)
    if order == 1:
        distance = float(np.linalg.norm(one - other))
        return distance if distance > 1e-13 * np.linalg.norm(one) else 0.0
    own = _compound_trace(one, one, order) + _compound_trace(other, other, order)
    squared = own - 2 * _compound_trace(one, other, order)
    return float(np.sqrt(squared)) if squared > 1e-13 * abs(own) else 0.0


def free_responses(
    models: Sequence[Model], discount: float, horizon: int | None, means: Sequence[Array]
) -> list[tuple[Array, Array]]:
    """Each model's discounted ``A`` and ``x₀``, with one more state in front to carry its mean."""
    if not isinstance(discount, Real) or not 0 < discount <= 1:
        raise ValueError(f"discount must be above 0 and at most 1, got {discount!r}")
    if horizon is not None:
        as_count(horizon, "horizon")
    systems = []
    for model, mean in zip(models, means, strict=True):
        A = np.zeros((model.order + 1, model.order + 1))
        A[0, 0], A[1:, 1:] = mean.any(), model.A
        if horizon is None:
            _check_summable(model.A, discount, mean.any())
        first = model.x0 if isinstance(model, StateSpace) else model.states[0]
        systems.append((np.sqrt(discount) * A, np.append(A[0, 0], first)))
    return systems


def _check_summable(A: Array, discount: float, has_mean: bool) -> None:
    # A norm bounds the poles, and often settles the matter for less than their cost.
    with np.errstate(all="ignore"):
        fades = np.linalg.norm(np.linalg.matrix_power(np.sqrt(discount) * A, 64)) < 0.5
    if not fades and discount * (radius := spectral_radius(A)) ** 2 > 1 - 1e-13:
        raise ValueError(
            f"a model is unstable: with a pole of modulus {radius:.6g} the sum diverges at "
            f"discount={discount}; use a discount below {radius**-2:.4g}, or a finite horizon"
        )
    if has_mean and discount == 1:
        raise ValueError(
            "a mean never fades, so the sum diverges at discount=1; "
            "use a discount below 1, a finite horizon or mean=False"
        )


def _short_outputs(
    a: Model, b: Model, discount: float, horizon: int | None, mean: bool, shift: bool
) -> tuple[Array, Array]:
    """Two short matrices with the inner products of the two models' discounted outputs."""
    from scipy.linalg import block_diag

    check_comparable([a, b])
    means = [model.mean.ravel().astype(float) * bool(mean) for model in (a, b)]
    if shift:  # what both outputs share does not change their distance
        means = [means[0] - means[1], 0 * means[1]]
    (A1, x1), (A2, x2) = free_responses([a, b], discount, horizon, means)
    # The states x₀, Ax₀, ... are the rows of the observability matrix of (Aᵀ, x₀ᵀ).
    states = observability_root(block_diag(A1, A2).T, np.append(x1, x2)[None], horizon)
    return (
        states[:, : len(x1)] @ np.vstack([means[0], a.C.T]),
        states[:, len(x1) :] @ np.vstack([means[1], b.C.T]),
    )


def _compound_trace(one: Array, other: Array, order: int) -> float:
    """Eq. 14. The trace of a compound matrix is a coefficient of the characteristic polynomial."""
    if order > min(one.shape):
        return 0.0
    with np.errstate(all="ignore"):
        product = one @ other.T
        trace = np.trace(product) if order == 1 else (-1) ** order * np.poly(product)[order].real
    if not np.isfinite(trace):
        raise ValueError(f"the kernel of order {order} overflows; lower it, or scale the data down")
    return float(trace)
