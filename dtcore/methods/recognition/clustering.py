"""Grouping models by their distances alone.

Models have no average, so k-means does not apply. In k-medoids each group is represented by one
of its own members.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_count, as_real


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
    """

    labels: Array
    medoids: Array
    cost: float


def cluster_models(distances: ArrayLike, n_clusters: int) -> Clusters:
    """Group models by k-medoids: choose centres greedily, then swap them while that helps.

    Parameters
    ----------
    distances
        ``(N, N)``, symmetric and not negative, as `distance_matrix` gives.
    n_clusters
        The number of groups, at most ``N``.
    """
    matrix = np.asarray(as_real(distances, "the distance matrix"), float)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise ValueError(f"a distance matrix is square, got shape {matrix.shape}")
    slack = 1e-5 * matrix.max()
    if matrix.min() < 0 or matrix.diagonal().max() > slack or (matrix - matrix.T).max() > slack:
        raise ValueError("distances must be symmetric, not negative, and zero on the diagonal")
    if as_count(n_clusters, "n_clusters") > len(matrix):
        raise ValueError(f"n_clusters is {n_clusters}, but there are only {len(matrix)} models")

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
    return Clusters(labels, np.array(medoids), float(matrix[medoids].min(axis=0).sum()))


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
