"""A vector autoregression as a Bayesian linear regression, with a conjugate prior.

A state may last for fewer steps than its model has numbers, so each model is drawn towards the
one autoregression that fits all the data.
"""

import numpy as np
from scipy.ndimage import percentile_filter
from scipy.special import gammaln

from dtcore.methods.checks import Array

RIDGE = 0.2  # steps' worth of belief that a model's coefficients are the common ones
OWN_NOISE = 0.5  # the share of the common model's error that a state is expected to leave
TAILS = (3.0, 300.0)  # degrees of freedom: the noise is heavy-tailed, or else nearly Gaussian
NEGLIGIBLE = 1e-10  # a variance, as a share of a channel's
FAINT = 0.01  # a variance above this share is never put down to rounding
GLITCH = 3  # times a channel's widest swing, and the farthest that its sound samples stray
AROUND = 31  # steps over which a swing is measured, leaving out a tenth at each extreme


def without_glitches(track: Array) -> Array:
    """A copy in which wild samples, such as a tracker's -999, are bridged by straight lines.

    Heavy tails excuse a wild error, but the sample is also the past of the next step. There it
    has such leverage that it would set the coefficients by itself.
    """
    track, times = track.astype(float), np.arange(len(track))
    for channel in track.T:
        low, middle, high = (
            percentile_filter(channel, q, AROUND, mode="mirror") for q in (10, 50, 90)
        )
        swing, distances = np.max(high - low), np.abs(channel - middle)
        # A glitch stands apart, whereas a jolt that dies away passes through every size.
        sizes = np.sort(np.maximum(distances, swing))
        if swing and len(below := sizes[:-1][sizes[1:] > GLITCH * sizes[:-1]]):
            sound = distances <= below[0]
            channel[:] = np.interp(times, times[sound], channel[sound])
    return track


class Regression:
    """``rows`` holds, for each step, the past, a 1, and the error of the common model.

    Channels are scaled to unit variance. Those that repeat others, up to rounding, are left out.
    """

    def __init__(self, tracks: list[Array], order: int) -> None:
        samples = np.vstack(tracks, dtype=float)
        self.mean, spread = samples.mean(axis=0), samples.std(axis=0)
        if not spread.any():
            raise ValueError("the track's changes are too small to square; scale it up")
        spread[(spread == 0) | (np.ptp(samples, axis=0) == 0)] = np.inf
        scaled = (samples - self.mean) / spread
        variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        gaps = np.diff(np.sort(scaled, axis=0), axis=0)
        resolution = gaps.min(axis=0, where=gaps > 0, initial=1)
        rounding = resolution**2 / 12 @ axes**2
        axes = axes[:, variances > np.clip(2 * rounding, NEGLIGIBLE, FAINT)]
        self.encoder, self.decoder = (
            axes.T / spread,
            np.nan_to_num(spread, posinf=0)[:, None] * axes,
        )
        largest_first = self.decoder[
            np.argsort(-np.abs(self.decoder).max(axis=1))
        ]  # or QR loses the small channels
        self.log_jacobian = -np.log(np.abs(np.linalg.qr(largest_first).R.diagonal())).sum()
        self.order, self.lengths = order, [len(track) - order for track in tracks]
        self.width, self.inputs = axes.shape[1], order * axes.shape[1] + 1
        self.size = sum(self.lengths) * self.width  # of all that is predicted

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
