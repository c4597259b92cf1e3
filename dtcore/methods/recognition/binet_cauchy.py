"""Binet-Cauchy kernels: inner products of the outputs of two models (eqs. 14-16).

This file computes eq. 14, for one pair and any order. For matrices of distances at order 1,
`binet_cauchy_block` has eq. 15, and `observability` solves eq. 16.
"""

from numbers import Real
from typing import Any

import numpy as np

from dtcore.methods.checks import Array, as_count
from dtcore.methods.models.dynamics import spectral_radius
from dtcore.methods.recognition.observability import observability_root
from dtcore.methods.recognition.systems import System, as_systems

DISCOUNT = 0.9


def binet_cauchy_kernel(
    a: Any,
    b: Any,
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
        Models with as many outputs, of any orders: from `fit_texture` or `n4sid`, or any objects
        that have ``A``, ``C`` and a first state ``x0``, and perhaps a ``mean``.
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

    Returns
    -------
    float
        The kernel.

    Examples
    --------
    >>> a = dt.StateSpace(0.5, 0, 1, x0=1)
    >>> round(dt.binet_cauchy_kernel(a, a, discount=1), 4)
    1.3333
    """
    one, other = _short_outputs(a, b, discount, horizon, mean, shift=False)
    return _compound_trace(one, other, as_count(order, "order"))


def binet_cauchy_distance(
    a: Any,
    b: Any,
    *,
    discount: float = DISCOUNT,
    order: int = 1,
    horizon: int | None = None,
    mean: bool = True,
) -> float:
    """The distance ``d``, where ``d² = k(a, a) - 2 k(a, b) + k(b, b)``.

    The arguments are those of `binet_cauchy_kernel`. At order 1 this is the Euclidean distance
    between the discounted outputs, in the units of the data.

    Returns
    -------
    float
        The distance, not its square.

    Examples
    --------
    >>> a, b = dt.StateSpace(0, 0, 1, x0=1), dt.StateSpace(0, 0, 1, x0=4)
    >>> round(dt.binet_cauchy_distance(a, b), 4)
    3.0
    """
    order = as_count(order, "order")
    one, other = _short_outputs(a, b, discount, horizon, mean, shift=order == 1)
    if order == 1:
        distance = float(np.linalg.norm(one - other))
        return distance if distance > 1e-13 * np.linalg.norm(one) else 0.0
    own = _compound_trace(one, one, order) + _compound_trace(other, other, order)
    squared = own - 2 * _compound_trace(one, other, order)
    return float(np.sqrt(squared)) if squared > 1e-13 * abs(own) else 0.0


def free_response(
    system: System, mean: Array, discount: float, horizon: int | None
) -> tuple[Array, Array]:
    """The discounted ``A`` and ``x₀``, with one more state in front to carry the mean."""
    if not isinstance(discount, Real) or not 0 < discount <= 1:
        raise ValueError(f"discount must be above 0 and at most 1, got {discount!r}")
    if system.x0 is None:
        raise ValueError("the Binet-Cauchy kernel needs each model's first state, as x0")
    if horizon is None:
        _check_summable(system.A, discount, mean.any())
    else:
        as_count(horizon, "horizon")
    A = np.pad(system.A, (1, 0))
    A[0, 0] = mean.any()
    return np.sqrt(discount) * A, np.append(A[0, 0], system.x0)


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
    a: Any, b: Any, discount: float, horizon: int | None, mean: bool, shift: bool
) -> tuple[Array, Array]:
    """Two short matrices with the inner products of the two models' discounted outputs."""
    from scipy.linalg import block_diag

    a, b = as_systems([a, b])
    means = [system.mean * bool(mean) for system in (a, b)]
    if shift:  # what both outputs share does not change their distance
        means = [means[0] - means[1], 0 * means[1]]
    (A1, x1), (A2, x2) = (free_response(s, m, discount, horizon) for s, m in zip((a, b), means))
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
