"""Nearest-neighbour recognition of videos and tracks (§III-B)."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from dtcore.methods.checks import Array, as_count
from dtcore.methods.recognition.corpus import (
    METRICS,
    VIDEO,
    as_corpus,
    clip_features,
    fit_models,
    matrix_options,
)
from dtcore.methods.recognition.distance_matrix import Metric, checked_metric, distance_matrix

# A direction with this share of the variance within classes counts for half in a squared distance.
HALVING_SHARE = 0.005


class DynamicsClassifier(ClassifierMixin, BaseEstimator):
    """Label a video or a track by a vote among its nearest training clips.

    A scikit-learn estimator whose ``X`` is a list of videos, or of tracks, of any lengths.

    Parameters
    ----------
    metric
        ``"auto"`` goes beyond the paper. It compares videos by local space-time statistics, which
        do not depend on position, brightness or frame size, and gives less weight to whatever
        varies within the training classes. It compares tracks by their cross-spectra. The paper's
        ``"martin"``, ``"binet-cauchy"`` and ``"cepstral"`` compare fitted models, and need
        outputs of one shape. So does a function of two models that returns their distance.
    order
        The order of those models; see `fit_models`. ``"auto"`` fits none.
    n_neighbors
        How many neighbours vote. Raising it resists wrong labels, and favours large classes.
        A tie goes to the class with the nearest member.
    metric_params
        Options of `distance_matrix` for the paper's metrics, such as ``{"horizon": 10}``.
        ``"martin"`` compares ``(A, C)`` unless this has ``{"zeros": True}``: a short track fixes
        its zeros so poorly that they cost accuracy. A function gets these as keyword arguments.
    n_jobs
        How many clips, or blocks of distances, joblib works on at once.

    Attributes
    ----------
    classes_ : array
        The distinct labels, sorted.
    """

    def __init__(
        self,
        metric: Metric = "auto",
        order: int | None = None,
        n_neighbors: int = 1,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.metric = metric
        self.order = order
        self.n_neighbors = n_neighbors
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike) -> Self:
        """Describe the training clips ``X``, whose labels are ``y``."""
        self.metric_ = checked_metric(self.metric, METRICS)
        clips, labels = as_corpus(X), np.asarray(y)
        if labels.shape != (len(clips),):
            raise ValueError(f"{len(clips)} clips need as many labels, got shape {labels.shape}")
        check_classification_targets(labels)
        _check_neighbours(self.n_neighbors, len(clips))
        classes, self.codes_ = np.unique(labels, return_inverse=True)
        if self.metric_ != "auto":
            self.models_ = fit_models(clips, self.order, n_jobs=self.n_jobs)
            self._to_models(self.models_[:1])  # refuses mixed frame sizes now, not in predict
        elif self.metric_params:
            raise ValueError(f"metric='auto' takes no metric_params, got {self.metric_params}")
        else:
            features, self.kind_ = clip_features(clips, n_jobs=self.n_jobs)
            if self.kind_ == VIDEO:
                self.centre_ = features.mean(axis=0)
                self.nuisance_ = _nuisance(features, self.codes_)
            self.features_ = self._adapted(features)
        self.classes_ = classes
        return self

    def distances(self, X: Iterable[ArrayLike]) -> Array:
        """The distance from each clip of ``X`` (rows) to each training clip (columns)."""
        check_is_fitted(self, "classes_")
        if self.metric_ != "auto":
            return self._to_models(fit_models(X, self.models_[0].order, n_jobs=self.n_jobs))
        features, kind = clip_features(X, n_jobs=self.n_jobs)
        if kind != self.kind_:
            raise ValueError(f"each training clip was {self.kind_}, but each of these is {kind}")
        return cdist(self._adapted(features), self.features_)

    def kneighbors(
        self, X: Iterable[ArrayLike], n_neighbors: int | None = None
    ) -> tuple[Array, Array]:
        """The distances to each clip's nearest training clips, nearest first, and their indices."""
        distances = self.distances(X)
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        _check_neighbours(count, distances.shape[1])
        nearest = distances.argsort(axis=1, kind="stable")[:, :count]
        return np.take_along_axis(distances, nearest, axis=1), nearest

    def vote(self, neighbours: Array) -> Array:
        """The winning label for each row of training indices, as `kneighbors` gives them."""
        codes = self.codes_[neighbours]
        support = (codes[:, :, None] == codes[:, None]).sum(axis=2)
        return self.classes_[codes[np.arange(len(codes)), support.argmax(axis=1)]]

    def predict(self, X: Iterable[ArrayLike]) -> Array:
        """A label for each clip."""
        return self.vote(self.kneighbors(X)[1])

    def predict_proba(self, X: Iterable[ArrayLike]) -> Array:
        """Each class's share of the vote, ``(len(X), len(classes_))``."""
        neighbours = self.kneighbors(X)[1]
        return (self.codes_[neighbours][..., None] == np.arange(len(self.classes_))).mean(axis=1)

    def _adapted(self, features: Array) -> Array:
        if self.kind_ != VIDEO:
            return features
        offsets = features - self.centre_
        # Only the direction from the centre counts, or bland clips would be everyone's neighbour.
        return normalize(offsets - offsets @ self.nuisance_.T @ self.nuisance_)

    def _to_models(self, models: list[Any]) -> Array:
        options = matrix_options(self.metric_, self.metric_params)
        return distance_matrix(models, self.models_, n_jobs=self.n_jobs, **options)


def _check_neighbours(count: int, n_training: int) -> None:
    if as_count(count, "n_neighbors") > n_training:
        raise ValueError(f"n_neighbors is {count}, but there are only {n_training} training clips")


def _nuisance(features: Array, codes: Array) -> Array:
    """``N`` such that ``I - NᵀN`` shrinks the directions in which clips of one class differ."""
    centres = np.array([features[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    _, spreads, directions = np.linalg.svd(features - centres[codes], full_matrices=False)
    shares = spreads**2 / (np.sum(spreads**2) + 1e-12)
    return np.sqrt(1 - 1 / np.sqrt(1 + shares / HALVING_SHARE))[:, None] * directions
