"""A linear system in innovation form: the model of a track (paper §III)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import dtcore
from dtcore.atomic import FilePath
from dtcore.methods.checks import Array, as_count, as_matrix, as_real
from dtcore.methods.matrices import check_covariance, square_root
from dtcore.methods.models.hankel import as_inputs
from dtcore.methods.models.kalman import Estimates, LinearGaussian, checked_noise, estimate
from dtcore.methods.models.observations import as_observations
from dtcore.methods.models.piecewise import accumulate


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
    B, D : array_like, shapes (n, m) and (p, m), optional
        With ``m`` known inputs, ``B u(t)`` is added to the next state and ``D u(t)`` to the
        output, where ``u`` is the input less ``input_mean``. Without inputs both are ``None``.
    input_mean : array_like, shape (m,), optional
        The input at which the system rests; zero by default.

    Examples
    --------
    >>> plant = dt.StateSpace(A=0.5, K=0.2, C=1, B=1)
    >>> plant.simulate(4, inputs=[1, 0, 0, 0], noise=False).ravel()
    array([0.  , 1.  , 0.5 , 0.25])
    """

    A: Array
    K: Array
    C: Array
    x0: Array
    R: Array
    mean: Array
    B: Array | None
    D: Array | None
    input_mean: Array | None

    def __init__(
        self,
        A: ArrayLike,
        K: ArrayLike,
        C: ArrayLike,
        x0: ArrayLike | None = None,
        R: ArrayLike | None = None,
        mean: ArrayLike | None = None,
        B: ArrayLike | None = None,
        D: ArrayLike | None = None,
        input_mean: ArrayLike | None = None,
    ) -> None:
        n = len(np.atleast_1d(as_real(A, "A")))
        output = as_real(C, "C")
        p = len(output) if output.ndim == 2 else max(output.size // n, 1)
        m = 0
        if (coupling := D if B is None else B) is not None:
            m = max(np.size(coupling) // (p if B is None else n), 1)
        elif input_mean is not None:
            raise ValueError("input_mean needs a B or a D")
        for name, value, shape in [
            ("A", A, (n, n)),
            ("C", C, (p, n)),
            ("K", K, (n, p)),
            ("x0", x0, (n,)),
            ("R", np.eye(p) if R is None else R, (p, p)),
            ("mean", mean, (p,)),
            ("B", B, (n, m)),
            ("D", D, (p, m)),
            ("input_mean", input_mean, (m,)),
        ]:
            given = np.zeros(shape) if value is None else value
            object.__setattr__(self, name, as_matrix(given, name, shape) if all(shape) else None)
        check_covariance(self.R, "R")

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

    @property
    def input_matrices(self) -> tuple[Array, Array]:
        """``B`` and ``D``, with no columns if there are no inputs."""
        if self.B is None or self.D is None:
            return np.empty((self.order, 0)), np.empty((len(self.C), 0))
        return self.B, self.D

    @property
    def system(self) -> LinearGaussian:
        """The model as the filter takes it."""
        checked_noise(self.R, len(self.R))
        return LinearGaussian(self.A, self.C, 0 * self.A, self.R, self.mean, self.K)

    def filter(self, y: ArrayLike, *, inputs: ArrayLike | None = None) -> Estimates:
        """Estimate each state of the ``(T, p)`` track ``y`` from the samples up to it.

        NaN is a missing value. In innovation form the past soon fixes the state, so each of the
        ``outputs`` is the forecast of its sample from those before. ``x0`` plays no part.
        """
        return self._estimate(y, inputs, smooth=False)

    def smooth(self, y: ArrayLike, *, inputs: ArrayLike | None = None) -> Estimates:
        """As `filter`, from all the samples. A gap is filled from both of its sides."""
        return self._estimate(y, inputs, smooth=True)

    def simulate(
        self,
        n: int,
        *,
        inputs: ArrayLike | None = None,
        seed: int | None = None,
        noise: bool = True,
    ) -> Array:
        """``(n, p)`` new outputs in the track's units, from rest: the first state is zero.

        ``inputs`` are ``(n, m)``. With ``noise=False`` this is their effect alone.
        """
        u, (B, D) = self.centred_inputs(inputs, as_count(n, "n")), self.input_matrices
        e = np.zeros((n, len(self.C)))
        if noise:
            spread = np.sqrt(self.R.diagonal().clip(1e-300))
            root = square_root(self.R / spread / spread[:, None]) * spread
            e = np.random.default_rng(seed).standard_normal(e.shape) @ root
        states = np.pad((u @ B.T + e @ self.K.T)[:-1], [(1, 0), (0, 0)])
        with np.errstate(all="ignore"):
            accumulate(self.A, states)
            outputs = self.mean + states @ self.C.T + u @ D.T + e
        if not np.isfinite(outputs).all():
            raise ValueError(
                f"the simulation blew up: A has a pole of modulus {np.abs(self.poles).max():.4f}"
            )
        return outputs

    def to_dlti(self, dt: float = 1.0) -> Any:
        """The system as a ``scipy.signal.dlti`` with sample time ``dt``.

        Its inputs are ``u``, if there are any, and then ``e``. Both means are left out.
        """
        from scipy.signal import dlti

        B, D = self.input_matrices
        identity = np.eye(len(self.C))
        return dlti(self.A, np.hstack([B, self.K]), self.C, np.hstack([D, identity]), dt=dt)

    def save(self, path: FilePath) -> None:
        """Write the model to a ``.npz`` or MATLAB ``.mat`` file, for `load_model`."""
        dtcore.save_model(path, self)

    def centred_inputs(self, inputs: ArrayLike | None, length: int) -> Array:
        """``inputs`` less `input_mean`, as ``(length, m)``. The wrong number of them is refused."""
        u = np.empty((length, 0)) if inputs is None else as_inputs(inputs, length)
        if u.shape[1] != (m := self.input_matrices[0].shape[1]):
            raise ValueError(f"the model has {m} inputs, and inputs= gave {u.shape[1]}")
        return u if self.input_mean is None else u - self.input_mean

    def _estimate(self, y: ArrayLike, inputs: ArrayLike | None, smooth: bool) -> Estimates:
        seen, (B, D) = as_observations(y, self.mean.shape), self.input_matrices
        u = self.centred_inputs(inputs, len(seen.values))
        direct = u @ D.T
        found = estimate(self.system, replace(seen, values=seen.values - direct), smooth, u @ B.T)
        return replace(found, outputs=found.outputs + direct.reshape(seen.shape))
