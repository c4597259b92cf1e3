"""Labelling each clip by the clips outside its fold, from one matrix of distances."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_real, check_choice
from dtcore.methods.recognition.classifier import vote
from dtcore.methods.recognition.svm import DistanceSVM


def held_out_labels(
    distances: ArrayLike, labels: ArrayLike, folds: ArrayLike, rule: str = "nearest"
) -> Array:
    """Leave out each fold in turn, and label it by the ``"nearest"`` clip or by an ``"svm"``.

    ``distances`` is ``(N, N)``. Clips with the same entry of ``folds`` are left out together.

    Returns
    -------
    (N,) array
        The label that each clip was given.

    Examples
    --------
    >>> from dtcore.methods.recognition import held_out_labels
    >>> x = np.array([0, 5, 1, 2])
    >>> held_out_labels(abs(x - x[:, None]), [7, 9, 7, 9], folds=[0, 0, 1, 1])
    array([7, 9, 7, 7])
    """
    check_choice(rule, "rule", ("nearest", "svm"))
    matrix, labels, folds = as_real(distances, "distances"), np.asarray(labels), np.asarray(folds)
    if matrix.shape != labels.shape + folds.shape or len(set(folds)) < 2:
        raise ValueError(
            f"distances of shape {matrix.shape} need a label and a fold for each row, and two "
            f"folds or more; got {len(labels)} labels, and {len(folds)} clips in {len(set(folds))}"
        )
    guesses = np.empty_like(labels)
    for test in folds == np.unique(folds)[:, None]:
        known = matrix[:, ~test]
        if rule == "svm":
            guesses[test] = DistanceSVM().fit(known[~test], labels[~test]).predict(known[test])
        else:
            guesses[test] = vote(known[test], labels[~test])
    return guesses


def accuracy_interval(guesses: ArrayLike, labels: ArrayLike) -> tuple[float, float, float]:
    """The share of right guesses, and its 95% Wilson interval if the clips are independent.

    Returns
    -------
    accuracy, low, high : float

    Examples
    --------
    >>> from dtcore.methods.recognition import accuracy_interval
    >>> np.round(accuracy_interval([1] * 9 + [0], [1] * 10), 2)
    array([0.9 , 0.6 , 0.98])
    """
    from scipy.stats import binomtest

    right = np.asarray(guesses) == np.asarray(labels)
    low, high = binomtest(int(right.sum()), right.size).proportion_ci(method="wilson")
    return float(right.mean()), float(low), float(high)
