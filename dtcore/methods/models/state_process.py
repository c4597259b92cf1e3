"""Running ``x(t+1) = A x(t) + v(t)`` on fresh noise, at any speed and in either direction."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dtcore.methods.blocks import serial_blas
from dtcore.methods.checks import Array
from dtcore.methods.matrices import solve_lyapunov, square_root
from dtcore.methods.models.dynamics import spectral_radius

RUN_LENGTH = 300  # steps simulated at a time
GAIN_MEMORY = 100  # steps over which each state's power is held to its expected value


def check_speed(speed: float) -> float:
    """``speed``, if it is one at which a texture can play."""
    if not abs(speed) <= 100:
        raise ValueError(f"speed must be from -100 to 100, got {speed!r}")
    return float(speed)


@dataclass(frozen=True)
class StateProcess:
    """A model's dynamics, with each state in units of ``scale``."""

    A: Array
    noise: Array  # a square root of Q
    S: Array  # the long-run covariance; the source's if there is no long run
    first: Array  # the start, if exact or unstable; otherwise one is drawn from the long run
    scale: Array
    stable: bool
    centred: bool  # whether the source's states vary about the process's mean
    exact: bool

    @classmethod
    def of(cls, A: Array, Q: Array, states: Array, mean: Array, exact: bool) -> "StateProcess":
        """The process about ``mean``. The source's states give its units and its start."""
        with serial_blas():
            scale = np.sqrt(np.mean(states**2, axis=0))
            scale = np.where(scale > 0, scale, 1)
            A, Q = A * scale / scale[:, None], Q / scale / scale[:, None]
            states = (states - mean) / scale
            S = solve_lyapunov(A, Q) if spectral_radius(A) < 1 else np.zeros_like(Q)
            # Unstable, or driven by no noise: there is no long run to draw from. If the states
            # hold the scene itself, as in eq. 4 uncentred, the long run has lost it.
            centred = bool((states.mean(axis=0) ** 2 - states.var(axis=0)) @ scale**2 <= 0)
            if not (stable := centred and bool(S.any())):
                S = states.T @ states / len(states)
            return cls(
                A, square_root(Q), S, states[0 if exact else -1], scale, stable, centred, exact
            )

    @property
    def variances(self) -> Array:
        """Each state's variance, in the units of the video."""
        return np.diag(self.S) * self.scale**2

    def run(self, n_frames: int, speed: float, seed: int | None) -> Iterator[Array]:
        """The states of ``n_frames`` frames, in consecutive runs."""
        if check_speed(speed) < 0 and not self.stable:
            raise ValueError(
                "an unstable or uncentred model cannot run in reverse; fit it with stable=True"
            )
        return self._resampled(self._steps(np.random.default_rng(seed), speed < 0), n_frames, speed)

    def _steps(self, rng: np.random.Generator, reverse: bool) -> Iterator[Array]:
        A, noise, S, state = self.A, self.noise, self.S, self.first
        with serial_blas():
            if reverse:
                # A⁻¹ is unstable. This is the same process, regressed on its future.
                A = S @ A.T @ np.linalg.pinv(S, hermitian=True)
                noise = square_root(S - A @ S @ A.T)
            if controlled := self.stable and not self.exact:
                state = square_root(S) @ rng.standard_normal(len(A))
        if self.exact:
            yield self.first[None]
        expected = np.diag(S).clip(1e-30)
        power = expected.copy()
        while True:
            with serial_blas(), np.errstate(over="ignore", invalid="ignore"):
                states = rng.standard_normal((RUN_LENGTH, len(A))) @ noise.T
                for row in states:
                    row += A @ state
                    state = row
                if controlled:
                    # A slow Gaussian state swells and dwindles for hundreds of frames by
                    # chance, which the source did not do. A gentle gain control evens that out.
                    decay = (1 - 1 / GAIN_MEMORY) ** np.arange(1, RUN_LENGTH + 1)[:, None]
                    powers = decay * (power + np.cumsum(states**2 / decay, axis=0) / GAIN_MEMORY)
                    states, power = states * np.sqrt(expected / powers.clip(1e-30)), powers[-1]
            yield states

    def _resampled(self, steps: Iterator[Array], n_frames: int, speed: float) -> Iterator[Array]:
        lagged = np.sum(self.A * self.S * self.scale[:, None] ** 2)
        correlation = np.clip(lagged / self.variances.sum(), -0.5, 1)
        states, offset = next(steps), 0
        length = max(int(RUN_LENGTH / max(abs(speed), 1)), 1)
        for first in range(0, n_frames, length):
            times = np.arange(first, min(first + length, n_frames)) * abs(speed)
            before, after = np.floor(times).astype(int), np.ceil(times).astype(int)
            while after[-1] >= offset + len(states):
                states = np.vstack([states, next(steps)])
            states, offset = states[before[0] - offset :], before[0]
            if not np.abs(states[: after[-1] - offset + 1]).max() < 1e20:
                raise ValueError(
                    f"the synthesis blew up: A is unstable, with a pole of modulus "
                    f"{spectral_radius(self.A):.4f}; fit the model with stable=True"
                )
            share = (times - before)[:, None]
            blend = (1 - share) * states[before - offset] + share * states[after - offset]
            # A blend of two frames has less contrast than either, which would show as a pulse.
            yield blend * self.scale / np.sqrt(1 - 2 * share * (1 - share) * (1 - correlation))
