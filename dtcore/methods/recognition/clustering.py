"""Grouping models by their distances alone.

In k-medoids each group is represented by one of its own members, so any distance will do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count, as_real
from dtcore.methods.recognition.mean_model import mean_model


@dataclass(frozen=True, eq=False)
class Clusters:
    """The result of `cluster_models`.

    Attributes
    ----------
    labels : (N,) array
        The group of each model, from 0.
    medoids : (n_clusters,) array
        The index of the model at the centre of each group, in increasing order.
    cost : float
        The sum of the distances from each model to its medoid.
    means : list or None
        If the models were given, one for each group that has its members' average mean, and
        their average covariances as nearly as its order allows.

    Examples
    --------
    >>> dt.cluster_models([[0, 1, 9], [1, 0, 9], [9, 9, 0]], 2).labels.tolist()
    [0, 0, 1]
    """

    labels: Array
    medoids: Array
    cost: float
    means: list[Any] | None = None


def cluster_models(
    distances: ArrayLike, n_clusters: int, models: Sequence[Any] | None = None
) -> Clusters:
    """Group models by k-medoids: choose centres greedily, then swap them while that helps.

    Parameters
    ----------
    distances
        ``(N, N)``, symmetric and not negative, as `distance_matrix` gives.
    n_clusters
        The number of groups, at most ``N``.
    models
        The ``N`` stable models from `fit_texture` or `n4sid`, if each group's mean is wanted.

    Returns
    -------
    Clusters
        The groups and their centres.

    Examples
    --------
    >>> models = [dt.StateSpace(pole, pole, 1) for pole in (-0.6, -0.5, 0.8)]
    >>> groups = dt.cluster_models(dt.distance_matrix(models), 2, models)
    >>> groups.labels, groups.means[0].poles.round(2)
    (array([0, 0, 1]), array([-0.56]))
    """
    matrix = np.asarray(as_real(distances, "the distance matrix"), float)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise ValueError(f"a distance matrix is square, got shape {matrix.shape}")
    slack = 1e-5 * matrix.max()
    if matrix.min() < 0 or matrix.diagonal().max() > slack or (matrix - matrix.T).max() > slack:
        raise ValueError("distances must be symmetric, not negative, and zero on the diagonal")
    if as_count(n_clusters, "n_clusters") > len(matrix):
        raise ValueError(f"n_clusters is {n_clusters}, but there are only {len(matrix)} models")
    if models is not None and len(models) != len(matrix):
        raise ValueError(f"the distances are of {len(matrix)} models, but got {len(models)}")

    medoids: list[int] = []
    for _ in range(n_clusters):
        costs = np.minimum(matrix, matrix[medoids].min(axis=0, initial=np.inf)).sum(axis=1)
        costs[medoids] = np.inf
        medoids.append(int(costs.argmin()))
    while n_clusters > 1 and (swap := _best_swap(matrix, medoids)):
        medoids[swap[0]] = swap[1]
    medoids.sort()
    labels = matrix[medoids].argmin(axis=0)
    labels[medoids] = np.arange(n_clusters)  # so that no group is empty when models are identical
    groups = [np.flatnonzero(labels == label).tolist() for label in range(n_clusters)]
    means = None if models is None else [mean_model([models[i] for i in g]) for g in groups]
    return Clusters(labels, np.array(medoids), float(matrix[medoids].min(axis=0).sum()), means)


def _best_swap(matrix: Array, medoids: list[int]) -> tuple[int, int] | None:
    """Which medoid to replace, and by which model, if that lowers the cost."""
    nearest, second = np.sort(matrix[medoids], axis=0)[:2]
    members = np.eye(len(medoids))[matrix[medoids].argmin(axis=0)]
    # With a candidate added, each model pays `kept`; those whose medoid goes pay `orphaned`.
    kept, orphaned = np.minimum(matrix, nearest), np.minimum(matrix, second)
    orphaned -= kept
    costs = kept.sum(axis=1, keepdims=True) + orphaned @ members
    costs[medoids] = np.inf
    candidate, leaving = divmod(int(costs.argmin()), len(medoids))
    return (leaving, candidate) if costs.min() < nearest.sum() * (1 - 1e-12) else None
