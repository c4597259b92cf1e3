"""A matrix that changes with time, and then stays the same for long runs of steps.

The Kalman filter's matrices settle within a few steps. Storing each run once turns its loops
over time into a few large products.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from dtcore.methods.checks import Array
from dtcore.methods.matrices import doublings

SETTLED = 1e-12  # the relative change below which a covariance is in its steady state


@dataclass(frozen=True)
class Piecewise:
    """``values[k]`` holds for ``lengths[k]`` consecutive steps."""

    values: Array
    lengths: Array

    @property
    def starts(self) -> Array:
        """The first step of each run."""
        return self.lengths.cumsum() - self.lengths

    def runs(self) -> Iterator[tuple[Array, slice]]:
        """Each value, with its steps."""
        stops = self.lengths.cumsum().tolist()
        return zip(self.values, map(slice, [0, *stops], stops))

    def holding(self, values: Array) -> "Piecewise":
        """Other values, over the same runs."""
        return Piecewise(values, self.lengths)

    def backwards(self) -> "Piecewise":
        """The same, from the last step to the first."""
        return Piecewise(self.values[::-1], self.lengths[::-1])

    def expanded(self) -> Array:
        """The value at every step."""
        return self.values.repeat(self.lengths, axis=0)

    def times(self, vectors: Array) -> Array:
        """``M(t) @ vectors[t]`` for every step."""
        products = np.empty((len(vectors), self.values.shape[1]))
        starts = self.starts
        products[starts] = np.einsum("kij,kj->ki", self.values, vectors[starts])
        for k in np.flatnonzero(self.lengths > 1):
            steps = slice(starts[k], starts[k] + self.lengths[k])
            np.matmul(vectors[steps], self.values[k].T, out=products[steps])
        return products

    def recur(self, first: Array, drive: Array) -> Array:
        """``x(0)`` to ``x(T)``, where ``x(t+1) = M(t) x(t) + drive[t]``."""
        x = np.vstack([first, drive])
        for matrix, steps in self.runs():
            if steps.stop - steps.start == 1:
                x[steps.stop] += matrix.dot(x[steps.start])
            else:
                accumulate(matrix, x[steps.start : steps.stop + 1])
        return x


def accumulate(A: Array, x: Array) -> None:
    """Do ``x[t+1] += A x[t]`` for each ``t`` in turn, in ``log T`` passes over ``x``."""
    for k, power in enumerate(doublings(A, None, 1e-20)):
        if power is None or 2**k >= len(x):
            return
        x[2**k :] += x[: -(2**k)] @ power.T


def until_settled(
    step: Callable[[int, Array], Array], first: Array, lengths: Array
) -> tuple[Piecewise, Array]:
    """Repeat ``P = step(k, P)`` for ``lengths[k]`` steps, skipping those that change nothing.

    This gives ``P`` before each step, and the ``k`` of each of its runs.
    """
    values, counts, sources = [], [], []
    value, floor = first, 1e-8 * first.diagonal()
    for k, left in enumerate(lengths.tolist()):
        while left:
            values.append(before := value)
            value, count = step(k, before), 1
            if left % 4 == 0:  # looking costs as much as a step
                spread = np.sqrt(np.abs(value.diagonal()) + floor)
                if (np.abs(value - before) <= SETTLED * spread * spread[:, None]).all():
                    count = left
            counts.append(count)
            sources.append(k)
            left -= count
    return Piecewise(np.array(values), np.array(counts)), np.array(sources)
