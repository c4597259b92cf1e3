"""Recognition of videos and tracks by their distances to labelled ones (§III-B)."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from dtcore.methods.checks import Array, as_count, check_choice
from dtcore.methods.recognition.corpus import (
    METRICS,
    as_corpus,
    clip_features,
    fit_models,
    matrix_options,
)
from dtcore.methods.recognition.distance_matrix import Metric, checked_metric, distance_matrix
from dtcore.methods.recognition.svm import DistanceSVM


class DynamicsClassifier(ClassifierMixin, BaseEstimator):
    """Label a video or a track by its distances to the training clips.

    A scikit-learn estimator whose ``X`` is a list of videos, or of tracks, of any lengths.

    Parameters
    ----------
    metric
        ``"auto"`` goes beyond the paper. It compares videos by local space-time statistics, which
        do not depend on position, brightness or frame size. It compares tracks by their
        cross-spectra. The metrics of `distance_matrix`, such as ``"martin"`` or a function of
        two models, compare fitted models, and need outputs of one shape.
    order
        The order of those models; see `fit_models`. ``"auto"`` fits none.
    n_neighbors
        How many neighbours vote; by default, one. Raising it resists wrong labels, and favours
        large classes. A tie goes to the class with the nearest member.
    metric_params
        Options of `distance_matrix` for the paper's metrics, such as ``{"horizon": 10}``.
        ``"martin"`` compares ``(A, C)`` unless this has ``{"zeros": True}``: a short track fixes
        its zeros so poorly that they cost accuracy. A function gets these as keyword arguments.
    n_jobs
        How many clips, or blocks of distances, joblib works on at once.
    rule
        ``"nearest"`` is the paper's vote. ``"svm"`` is a `DistanceSVM`, which tunes itself on
        the training clips. ``"auto"`` is the SVM, unless ``metric`` or ``n_neighbors`` is set.

    Attributes
    ----------
    classes_ : array
        The distinct labels, sorted.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(4, 100))
    >>> tracks = [noise[0], noise[1].cumsum()]
    >>> classifier = dt.DynamicsClassifier().fit(tracks, ["rough", "smooth"])
    >>> print(classifier.predict([noise[2].cumsum(), noise[3]]))
    ['smooth' 'rough']
    """

    def __init__(
        self,
        metric: Metric = "auto",
        order: int | None = None,
        n_neighbors: int | None = None,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = -1,
        rule: str = "auto",
    ) -> None:
        self.metric = metric
        self.order = order
        self.n_neighbors = n_neighbors
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.rule = rule

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike) -> Self:
        """Describe the training clips ``X``, whose labels are ``y``."""
        self.metric_ = checked_metric(self.metric, METRICS)
        clips, labels = as_corpus(X), np.asarray(y)
        if labels.shape != (len(clips),):
            raise ValueError(f"{len(clips)} clips need as many labels, got shape {labels.shape}")
        check_classification_targets(labels)
        _neighbour_count(self.n_neighbors, len(clips))
        by_svm = chosen_rule(self.rule, self.metric_, self.n_neighbors) == "svm"
        classes, self.codes_ = np.unique(labels, return_inverse=True)
        if self.metric_ != "auto":
            self.models_ = self._models(clips, self.order)
            # Even one distance refuses mixed frame sizes now, and not in predict.
            among = self._between(self.models_, None if by_svm else self.models_[:1])
        elif self.metric_params:
            raise ValueError(f"metric='auto' takes no metric_params, got {self.metric_params}")
        else:
            self.features_, self.kind_ = clip_features(clips, n_jobs=self.n_jobs)
            among = squareform(pdist(self.features_ if by_svm else self.features_[:1]))
        self.svm_ = DistanceSVM().fit(among, labels) if by_svm else None
        self.classes_ = classes
        return self

    def distances(self, X: Iterable[ArrayLike]) -> Array:
        """The distance from each clip of ``X`` (rows) to each training clip (columns)."""
        check_is_fitted(self, "classes_")
        if self.metric_ != "auto":
            return self._between(self._models(X, self.models_[0].order), self.models_)
        features, kind = clip_features(X, n_jobs=self.n_jobs)
        if kind != self.kind_:
            raise ValueError(f"each training clip was {self.kind_}, but each of these is {kind}")
        return cdist(features, self.features_)

    def kneighbors(
        self, X: Iterable[ArrayLike], n_neighbors: int | None = None
    ) -> tuple[Array, Array]:
        """The distances to each clip's nearest training clips, nearest first, and their indices."""
        distances = self.distances(X)
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        nearest = _nearest(distances, count)
        return np.take_along_axis(distances, nearest, axis=1), nearest

    def predict(self, X: Iterable[ArrayLike]) -> Array:
        """A label for each clip."""
        return self.decide(self.distances(X))

    def decide(self, distances: Array) -> Array:
        """A label for each row of `distances`."""
        if self.svm_:
            return self.svm_.predict(distances)
        return vote(distances, self.classes_[self.codes_], self.n_neighbors)

    def predict_proba(self, X: Iterable[ArrayLike]) -> Array:
        """Each class's probability, or its share of the vote, ``(len(X), len(classes_))``."""
        distances = self.distances(X)
        if self.svm_:
            return self.svm_.predict_proba(distances)
        codes = self.codes_[_nearest(distances, self.n_neighbors)]
        return (codes[..., None] == np.arange(len(self.classes_))).mean(axis=1)

    def _models(self, clips: Iterable[ArrayLike], order: int | None) -> list[Any]:
        return fit_models(clips, order, kernel=self.metric_ == "kernel-martin", n_jobs=self.n_jobs)

    def _between(self, models: list[Any], others: list[Any] | None) -> Array:
        options = matrix_options(self.metric_, self.metric_params)
        return distance_matrix(models, others, n_jobs=self.n_jobs, **options)


def chosen_rule(rule: str, metric: Metric, n_neighbors: int | None) -> str:
    """``"svm"`` or ``"nearest"``, for these options of `DynamicsClassifier`."""
    check_choice(rule, "rule", ("auto", "nearest", "svm"))
    if rule == "svm" and n_neighbors is not None:
        raise ValueError("an SVM has no number of neighbours; leave it out, or change the rule")
    if rule != "auto":
        return rule
    return "svm" if metric == "auto" and n_neighbors is None else "nearest"


def vote(distances: Array, labels: Array, n_neighbors: int | None = None) -> Array:
    """For each row of distances, the commonest label among the nearest columns."""
    near = labels[_nearest(distances, n_neighbors)]
    support = (near[:, :, None] == near[:, None]).sum(axis=2)
    return near[np.arange(len(near)), support.argmax(axis=1)]


def _nearest(distances: Array, count: int | None) -> Array:
    count = _neighbour_count(count, distances.shape[1])
    return distances.argsort(axis=1, kind="stable")[:, :count]


def _neighbour_count(count: int | None, n_training: int) -> int:
    if (count := 1 if count is None else as_count(count, "n_neighbors")) > n_training:
        raise ValueError(f"n_neighbors is {count}, but there are only {n_training} training clips")
    return count
