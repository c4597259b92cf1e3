"""A vector autoregression as a Bayesian linear regression, with a conjugate prior.

A state may last for fewer steps than its model has numbers, so each model is drawn towards the
one autoregression that fits all the data.
"""

import numpy as np
from scipy.special import gammaln

from dtcore.methods.checks import Array

RIDGE = 0.2  # steps' worth of belief that a model's coefficients are the common ones
OWN_NOISE = 0.5  # the share of the common model's error that a state is expected to leave
TAILS = (3.0, 300.0)  # degrees of freedom: the noise is heavy-tailed, or else nearly Gaussian
NEGLIGIBLE = 1e-10  # a variance, as a share of a channel's


class Regression:
    """``rows`` holds, for each step, the past, a 1, and the error of the common model.

    Channels are scaled to unit variance, and those that repeat others are left out.
    """

    def __init__(self, tracks: list[Array], order: int) -> None:
        samples = np.vstack(tracks, dtype=float)
        self.mean, spread = samples.mean(axis=0), samples.std(axis=0)
        if not spread.any():
            raise ValueError("the track's changes are too small to square; scale it up")
        spread[(spread == 0) | (np.ptp(samples, axis=0) == 0)] = np.inf
        scaled = (samples - self.mean) / spread
        variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        axes = axes[:, variances > NEGLIGIBLE]
        self.encoder, self.decoder = (
            axes.T / spread,
            np.nan_to_num(spread, posinf=0)[:, None] * axes,
        )
        self.log_jacobian = -np.log(np.abs(np.linalg.qr(self.decoder).R.diagonal())).sum()
        self.order, self.lengths = order, [len(track) - order for track in tracks]
        self.width, self.inputs = axes.shape[1], order * axes.shape[1] + 1

        states = [(track - self.mean) @ self.encoder.T for track in tracks]
        now, *lags = (
            np.vstack([x[order - k : len(x) - k] for x in states]) for k in range(order + 1)
        )
        past = np.column_stack([*lags, np.ones(len(now))])
        self.common = np.linalg.lstsq(past, now)[0]
        self.rows = np.hstack([past, errors := now - past @ self.common])
        noise = errors.T @ errors / len(errors) + NEGLIGIBLE * np.eye(self.width)
        # The prior is a few imaginary rows: as many as there are channels.
        self.prior = RIDGE * np.eye(self.rows.shape[1])
        self.prior[self.inputs :, self.inputs :] = self.width * OWN_NOISE * noise
        # Until there are models, outliers are steps that the common model predicts badly.
        distances = self.distances(0 * self.common[None], noise[None])[:, 0]
        self.weights = np.minimum((TAILS[0] + self.width) / (TAILS[0] + distances), 1)

    def split(self, values: Array) -> list[Array]:
        """A value for each row, track by track."""
        return np.split(values, np.cumsum(self.lengths)[:-1])

    def moments(self, weights: Array) -> Array:
        """The weighted sum of the rows' outer products, for each column of ``(T, K)`` weights."""
        return np.array([(self.rows.T * column) @ self.rows for column in weights.T])

    def solve(self, weights: Array, counts: Array) -> tuple[Array, Array]:
        """Weighted least squares: each model's departure from the common one, and its noise."""
        moments, d = self.moments(weights) + self.prior, self.inputs
        gains = np.linalg.solve(moments[:, :d, :d], moments[:, :d, d:])
        scatter = moments[:, d:, d:] - moments[:, d:, :d] @ gains
        return gains, scatter / (counts + self.width)[:, None, None]

    def distances(self, gains: Array, scales: Array) -> Array:
        """``(T, K)``: the squared Mahalanobis length of each model's error at each step."""
        whiteners = np.linalg.inv(np.linalg.cholesky(scales)).mT
        maps = np.concatenate([-gains @ whiteners, whiteners], axis=1)
        return np.column_stack([np.einsum("ti,ti->t", e := self.rows @ m, e) for m in maps])

    def evidence(self, moments: Array, counts: Array) -> Array:
        """The log marginal likelihood of ``counts`` steps, less a constant for each step."""

        def normaliser(moments: Array, counts: Array) -> Array:
            logs = np.log(np.linalg.cholesky(moments).diagonal(axis1=-2, axis2=-1))
            freedom = counts[..., None] + 2 * self.width
            noise = (
                gammaln((freedom - np.arange(self.width)) / 2) - freedom * logs[..., self.inputs :]
            )
            return noise.sum(axis=-1) - self.width * logs[..., : self.inputs].sum(axis=-1)

        return normaliser(moments + self.prior, counts) - normaliser(self.prior, np.array(0))

    def in_units(self, gain: Array, scale: Array) -> tuple[Array, Array, Array]:
        """A model's ``A``, offset and ``Q``, for the tracks as they were given."""
        coefficients = self.decoder @ (self.common + gain).T
        A = coefficients[:, :-1] @ np.kron(np.eye(self.order), self.encoder)
        offset = coefficients[:, -1] + self.mean - A @ np.tile(self.mean, self.order)
        return A, offset, self.decoder @ scale @ self.decoder.T
