"""Placing boundaries to the pixel, with a minimum cut in a narrow band around each one."""

from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from dtcore.methods.checks import Array
from dtcore.methods.spatial.seams import Evidence, neighbour_pairs

BAND = 3
ROUNDS = 4
CLEAR = 4  # log-odds of a seam
LENGTH_COST = 0.15


def refine_boundaries(labels: Array, evidence: Evidence, *, trust: float) -> Array:
    """``labels`` with boundaries that are shorter, lie on seams and respect the features.

    Raising ``trust`` gives the features more say. They have none where the seam is unbroken,
    because real textures drift and a pixel may well resemble the region next door.
    """
    from scipy.ndimage import maximum_filter

    size, labels = labels.shape, labels.flatten()
    first, second = neighbour_pairs(size)
    features, gaps = evidence.features.reshape(labels.size, -1), evidence.gaps
    for _ in range(ROUNDS):
        before, fit = labels.copy(), _log_likelihoods(features, labels)
        for i, j in combinations(np.unique(labels), 2):
            either = (labels == i) | (labels == j)
            shared = either[first] & either[second]
            border = shared & (labels[first] != labels[second])
            if not border.any():
                continue
            band = np.zeros(labels.size, bool)
            band[first[border]] = band[second[border]] = True
            band = maximum_filter(band.reshape(size), 2 * BAND + 1).ravel() & either
            # A clear seam stays, or a thin region would shrink away to save its outline.
            settled = border & (evidence.odds > CLEAR)
            band[first[settled]] = band[second[settled]] = False
            # Pixels beyond the band are fixed: they are the source (i) and the sink (j).
            count = np.count_nonzero(band)
            node = np.where(labels == i, count, count + 1)
            node[band] = np.arange(count)
            links = shared & (band[first] | band[second])
            pull = trust * gaps[border].mean() * np.clip(fit[band, i] - fit[band, j], -3, 3)
            cut = _minimum_cut(
                node[first[links]], node[second[links]], gaps[links] + LENGTH_COST, pull
            )
            proposal = labels.copy()
            proposal[band] = np.where(cut, i, j)
            if (proposal == i).any() and (proposal == j).any():
                labels = proposal
        if np.array_equal(labels, before):
            break
    return labels.reshape(size)


def _log_likelihoods(features: Array, labels: Array) -> Array:
    """``(pixels, regions)``, up to a constant, under Gaussians with one shared covariance."""
    counts = np.bincount(labels).clip(1)
    means = np.array([np.bincount(labels, column) / counts for column in features.T])
    residuals = features - means.T[labels]
    covariance = residuals.T @ residuals / len(labels) + 1e-6 * np.eye(len(means))
    weights = np.linalg.solve(covariance, means)
    return features @ weights - 0.5 * (means * weights).sum(axis=0)


def _minimum_cut(first: Array, second: Array, costs: Array, pull: Array) -> Array:
    """Which nodes side with the source, when parting ``first`` from ``second`` costs ``costs``.

    A node gains ``pull`` by doing so. The source and the sink are numbered after the nodes.
    """
    nodes, source, sink = np.arange(len(pull)), len(pull), len(pull) + 1
    tails = np.concatenate([first, second, np.where(pull > 0, source, nodes)]).astype(np.int32)
    heads = np.concatenate([second, first, np.where(pull > 0, nodes, sink)]).astype(np.int32)
    capacities = (100 * np.concatenate([costs, costs, np.abs(pull)])).astype(np.int32)
    network = csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    spare = network - maximum_flow(network, source, sink).flow
    spare.eliminate_zeros()
    return np.isin(nodes, breadth_first_order(spare, source, return_predecessors=False))
