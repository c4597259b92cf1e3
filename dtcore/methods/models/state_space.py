"""A linear system in innovation form: the model of a track (paper §III)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_real


@dataclass(frozen=True, eq=False, init=False)
class StateSpace:
    """The system ``x(t+1) = A x(t) + K e(t)``, ``y(t) = mean + C x(t) + e(t)``.

    The innovation ``e(t)`` is white noise: the part of ``y(t)`` that the past cannot predict.
    Each argument is copied into a read-only float64 array. With one state or one output,
    numbers and flat lists are accepted in place of matrices.

    Parameters
    ----------
    A : array_like, shape (n, n)
        The state transition. Its eigenvalues are the poles.
    K : array_like, shape (n, p)
        The Kalman gain. The eigenvalues of ``A - K C`` are the zeros.
    C : array_like, shape (p, n)
        The output matrix.
    x0 : array_like, shape (n,), optional
        The first state; zero by default.
    R : array_like, shape (p, p), optional
        The covariance of the innovation; the identity by default.
    mean : array_like, shape (p,), optional
        The mean of the output; zero by default.
    """

    A: Array
    K: Array
    C: Array
    x0: Array
    R: Array
    mean: Array

    def __init__(
        self,
        A: ArrayLike,
        K: ArrayLike,
        C: ArrayLike,
        x0: ArrayLike | None = None,
        R: ArrayLike | None = None,
        mean: ArrayLike | None = None,
    ) -> None:
        n = len(np.atleast_1d(as_real(A, "A")))
        output = as_real(C, "C")
        p = len(output) if output.ndim == 2 else max(output.size // n, 1)
        for name, value, shape in [
            ("A", A, (n, n)),
            ("C", C, (p, n)),
            ("K", K, (n, p)),
            ("x0", np.zeros(n) if x0 is None else x0, (n,)),
            ("R", np.eye(p) if R is None else R, (p, p)),
            ("mean", np.zeros(p) if mean is None else mean, (p,)),
        ]:
            object.__setattr__(self, name, _frozen(value, name, shape))
        slack = 1e-6 * np.abs(self.R).max()
        if np.abs(self.R - self.R.T).max() > slack or np.linalg.eigvalsh(self.R)[0] < -slack:
            raise ValueError("R is a covariance: it must be symmetric, with no negative eigenvalue")

    @property
    def order(self) -> int:
        """The number of states, ``n``."""
        return len(self.A)

    @property
    def poles(self) -> Array:
        """The eigenvalues of ``A``. The model is stable if all lie inside the unit circle."""
        return np.linalg.eigvals(self.A)

    @property
    def zeros(self) -> Array:
        """The eigenvalues of ``A - K C``; all inside the unit circle for minimum phase."""
        return np.linalg.eigvals(self.A - self.K @ self.C)


def _frozen(value: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    array = np.array(as_real(value, name), dtype=float)
    # A row or a column is unambiguous however it is nested, but a matrix may be transposed.
    is_vector = array.ndim < 2 or len(shape) == 1
    if array.shape != shape and not (
        is_vector and array.squeeze().shape == tuple(size for size in shape if size > 1)
    ):
        raise ValueError(
            f"{name} must have shape {shape}, got {array.shape}: with n states and p outputs, "
            "A is (n, n), K is (n, p) and C is (p, n)"
        )
    array = array.reshape(shape)
    array.flags.writeable = False
    return array
