"""Eq. 16 for many pairs of systems at once, by diagonalising each system once.

In the basis of eigenvectors, the sum ``Σₜ (A₁ᵗ)ᵀ C₁ᵀC₂ A₂ᵗ`` is one geometric series for each pair
of poles. That basis is poor when poles nearly repeat, which the callers check.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array

OUTPUTS_AT_ONCE = 2500  # so that the memory for a block of models does not grow with the frame


@dataclass(frozen=True)
class Modes:
    """The poles and a real basis of eigenvectors for each of ``N`` systems.

    An eigenvector ``v`` is kept as ``Re v + Im v``. With that of the conjugate pole, its partner,
    this spans the same plane, and the large products need no complex numbers.
    """

    outputs: Sequence[Array]  # each system's C, not copied
    poles: Array  # (N, k)
    vectors: Array  # (N, n, k)

    @property
    def partners(self) -> Array:
        """Where each pole's conjugate is. LAPACK lists them together, the upper one first."""
        return np.arange(self.poles.shape[1]) + np.sign(self.poles.imag).astype(int)


def stack_padded(arrays: Sequence[Array], order: int) -> Array:
    """One stack of vectors or square matrices, filled out to ``order`` states with zeros."""
    stack = np.zeros((len(arrays), *[order] * arrays[0].ndim))
    for slot, array in zip(stack, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return stack


def find_modes(transitions: list[Array], outputs: Sequence[Array]) -> Modes:
    """The modes of one or more ``(N, n, n)`` stacks of ``A`` that share their ``C``."""
    poles, vectors = (
        np.concatenate(parts, axis=-1)
        for parts in zip(*map(np.linalg.eig, transitions), strict=True)
    )
    return Modes(outputs, poles.astype(complex), vectors.real + vectors.imag)


def modal_gramians(modes: Modes, horizon: int | None) -> Array:
    """Each system against itself, in its modes: ``(N, k, k)``."""
    gramians = []
    for C, vectors, poles, partners in zip(
        modes.outputs, modes.vectors, modes.poles, modes.partners, strict=True
    ):
        C, vectors = np.asarray(C, float), vectors[: C.shape[1]]
        products = vectors.T @ (C.T @ C) @ vectors
        gramians.append(_sum_series(products, poles, partners, poles, partners, horizon))
    return np.array(gramians)


def cross_gramians(left: Modes, right: Modes, horizon: int | None) -> Array:
    """Each of ``left`` against each of ``right``, in their modes: ``(N₁, N₂, k, k)``.

    When ``right is left``, the entries below the diagonal mean nothing.
    """
    (n_left, k), n_right = left.poles.shape, len(right.poles)

    def products(start: int) -> Array:
        part = slice(start, start + OUTPUTS_AT_ONCE)
        rows = _mode_shapes(left, part)
        return rows @ (rows if right is left else _mode_shapes(right, part)).T

    sums = products(0)
    for start in range(OUTPUTS_AT_ONCE, len(left.outputs[0]), OUTPUTS_AT_ONCE):
        sums += products(start)
    partners = (right.partners + k * np.arange(n_right)[:, None]).ravel()
    # One row of systems at a time stays in the processor's cache.
    for row, (poles, own) in enumerate(zip(left.poles, left.partners, strict=True)):
        first = row * k * (right is left)
        strip, others = sums[row * k : (row + 1) * k, first:], right.poles.ravel()[first:]
        strip[:] = _sum_series(strip, poles, own, others, partners[first:] - first, horizon)
    return sums.reshape(n_left, k, n_right, k).swapaxes(1, 2)


def _mode_shapes(modes: Modes, part: slice) -> Array:
    """Some outputs of ``C v`` for every mode of every system, one mode to a row."""
    shapes = np.empty((*modes.poles.shape, len(modes.outputs[0][part])))
    for slot, C, vectors in zip(shapes, modes.outputs, modes.vectors, strict=True):
        np.matmul(vectors[: C.shape[1]].T, C[part].T, out=slot)
    return shapes.reshape(modes.poles.size, -1)


def _sum_series(
    products: Array,
    row_poles: Array,
    row_partners: Array,
    column_poles: Array,
    column_partners: Array,
    horizon: int | None,
) -> Array:
    """Turn products of mode shapes into their sums over time."""
    # The sums for a pole's partner mirror its own, so only one of each pair is done.
    upper = np.flatnonzero(row_poles.imag >= 0)
    own, partner = products[upper], products[row_partners[upper]]
    series = np.empty(own.shape, complex)  # the products of the complex eigenvectors
    np.subtract(own, partner.take(column_partners, axis=1), out=series.real)
    np.add(partner, own.take(column_partners, axis=1), out=series.imag)
    left, right = row_poles[upper].conj(), column_poles.conj()
    gap = 1 - np.outer(left, right)
    if horizon is not None:
        series *= 1 - np.outer(left**horizon, right**horizon)
        series[np.abs(gap) < 1e-6] = np.nan  # 0/0: left to the caller's slower way
    series /= gap
    swapped, sums = series.take(column_partners, axis=1), np.empty(products.shape)
    sums[row_partners[upper]] = (series.imag - swapped.real) / 2
    sums[upper] = (series.real + swapped.imag) / 2
    return sums
