"""A least-squares support vector machine on any distance."""

from itertools import product
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from dtcore.methods.checks import Array, as_real

POWERS = (2, 1)  # a distance is squared, but a divergence is like a square already
RIDGES = np.logspace(0, -3, 7)


class DistanceSVM:
    """Fit each class's indicator by ridge regression with the kernel ``exp(-dᵖ / mean dᵖ)``.

    The power ``p``, the ridge and the scale of the probabilities are those that best predict
    each training clip from the others, which has a closed form. Not every distance gives a
    positive definite kernel, so the directions with negative eigenvalues are dropped.

    Attributes
    ----------
    classes_ : array
        The distinct labels, sorted.
    power_, ridge_ : float
        What was chosen.

    Examples
    --------
    >>> from dtcore.methods.recognition import DistanceSVM
    >>> x = np.array([0, 1, 5, 6])
    >>> svm = DistanceSVM().fit(abs(x - x[:, None]), [7, 7, 9, 9])
    >>> svm.predict([abs(x - 4)])
    array([9])
    """

    def fit(self, distances: ArrayLike, labels: ArrayLike) -> Self:
        """Learn from the ``(N, N)`` distances between the training clips, and their labels."""
        matrix = np.asarray(as_real(distances, "the distances"), float)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if matrix.shape != (len(codes),) * 2 or matrix.min() < 0:
            raise ValueError(
                f"{len(codes)} labels need a square matrix of as many distances, none "
                f"negative; got shape {matrix.shape}, with a least value of {matrix.min():.3g}"
            )
        targets = np.eye(len(self.classes_))[codes]
        wanted = targets - targets.mean()
        scales = {power: np.mean(matrix**power) or 1 for power in POWERS}
        spectra = {p: np.linalg.eigh(np.exp(-(matrix**p) / scales[p])) for p in POWERS}
        least = np.inf
        for power, ridge in product(POWERS, RIDGES):
            values, vectors = spectra[power]
            gains = (values > 0) / (np.abs(values) + ridge)
            weights = vectors * gains @ (vectors.T @ wanted)
            fitted = vectors * values @ (vectors.T @ weights)
            leverage = vectors**2 @ (values * gains)
            errors = (wanted - fitted) / (1 - leverage)[:, None]  # of each clip, when left out
            if (loss := np.sum(errors**2)) < least:
                least, held_out = loss, wanted - errors
                self.power_, self.ridge_, self.weights_ = power, ridge, weights
        self.scale_ = scales[self.power_]
        # One imagined clip of each class (Laplace's rule) stops a perfect record giving certainty.
        softened = (len(codes) * targets + 1) / (len(codes) + len(self.classes_))
        self.sharpness_ = minimize_scalar(
            lambda gain: -np.sum(softened * log_softmax(gain * held_out, axis=1)), bounds=(1, 100)
        ).x
        return self

    def predict(self, distances: ArrayLike) -> Array:
        """A label for each row of distances to the training clips."""
        return self.classes_[self._scores(distances).argmax(axis=1)]

    def predict_proba(self, distances: ArrayLike) -> Array:
        """The probability of each class (columns), for each row of distances."""
        return softmax(self.sharpness_ * self._scores(distances), axis=1)

    def _scores(self, distances: ArrayLike) -> Array:
        matrix = np.asarray(as_real(distances, "the distances"), float)
        return np.exp(-(matrix**self.power_) / self.scale_) @ self.weights_
