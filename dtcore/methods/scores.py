"""How well a segmentation agrees with the truth: intersection over union (IoU), and F."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.methods.checks import Array, as_real

# More labels than this are the grey levels of a picture, not regions.
MAX_LABELS = 1000


def iou(mask: ArrayLike, truth: ArrayLike) -> float:
    """Pixels in both masks over pixels in either, from 0 to 1. Two empty masks score 1.

    The masks have one shape, and any value but zero is inside.

    Returns
    -------
    float

    Examples
    --------
    >>> from dtcore.methods import iou
    >>> iou([1, 1, 0, 0], [0, 1, 0, 0])
    0.5
    """
    mask, truth = _same_shape(mask, truth)
    union = np.count_nonzero(np.logical_or(mask, truth))
    return float(np.count_nonzero(np.logical_and(mask, truth)) / union) if union else 1.0


def f_measure(mask: ArrayLike, truth: ArrayLike) -> float:
    """The harmonic mean of precision and recall, over the pixels of masks as in :func:`iou`.

    Returns
    -------
    float

    Examples
    --------
    >>> from dtcore.methods import f_measure
    >>> f_measure([1, 1, 1, 0], [0, 1, 0, 0])  # precision 1/3, recall 1
    0.5
    """
    overlap = iou(mask, truth)
    return 2 * overlap / (1 + overlap)


def matched_iou(labels: ArrayLike, truth: ArrayLike) -> float:
    """Mean IoU of the true regions, under the best one-to-one matching of labels.

    The numbers that name the regions do not matter. A true region left with no partner scores 0.

    Returns
    -------
    float

    Examples
    --------
    >>> from dtcore.methods import matched_iou
    >>> matched_iou([5, 5, 2, 2], [0, 0, 1, 1])
    1.0
    """
    overlap = _iou_table(*_same_shape(labels, truth))
    return float(overlap[_best_matching(overlap)].sum() / overlap.shape[1])


def match_labels(labels: ArrayLike, truth: ArrayLike) -> Array:
    """``labels`` renamed after the regions of ``truth`` that they match, so that colours agree.

    Regions with no partner take the numbers after the largest in ``truth``.

    Returns
    -------
    array of the labels' shape

    Examples
    --------
    >>> from dtcore.methods import match_labels
    >>> match_labels([5, 5, 2, 2], [0, 0, 1, 1]).tolist()
    [0, 0, 1, 1]
    """
    labels, truth = _same_shape(labels, truth)
    found, true = _best_matching(_iou_table(labels, truth))
    names = np.unique(labels)
    renamed = np.empty(len(names), int)
    renamed[found] = np.unique(truth)[true]
    spare = np.setdiff1d(np.arange(len(names)), found)
    renamed[spare] = int(truth.max()) + 1 + np.arange(len(spare))
    return renamed[np.searchsorted(names, labels)]


def matched_accuracy(labels: ArrayLike, truth: ArrayLike) -> float:
    """The share of labels that are right, under the best one-to-one matching of their names.

    Returns
    -------
    float

    Examples
    --------
    >>> from dtcore.methods import matched_accuracy
    >>> matched_accuracy([1, 1, 0, 0], [0, 0, 0, 1])
    0.75
    """
    labels, truth = _same_shape(labels, truth)
    both = _overlaps(labels, truth)
    return float(both[_best_matching(both)].sum() / labels.size)


def change_f1(labels: ArrayLike, truth: ArrayLike, within: int = 5) -> float:
    """The share of all changes of label, found and true, that pair off ``within`` a few steps.

    Returns
    -------
    float
        The F1 score of the changes. Two sequences that never change score 1.

    Examples
    --------
    >>> from dtcore.methods import change_f1
    >>> change_f1([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], within=1)
    1.0
    """
    found, true = (np.flatnonzero(np.diff(part)) for part in _same_shape(labels, truth))
    near = np.abs(found[:, None] - true) <= within
    changes = len(found) + len(true)
    return float(2 * near[_best_matching(near)].sum() / changes) if changes else 1.0


def _same_shape(labels: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
    labels, truth = as_real(labels, "the segmentation"), as_real(truth, "the truth")
    if labels.shape != truth.shape:
        raise ValueError(
            f"the segmentation has shape {labels.shape} and the truth {truth.shape}; "
            "they must have one shape"
        )
    return labels, truth


def _iou_table(labels: Array, truth: Array) -> Array:
    """The IoU of every found region (rows) with every true one (columns)."""
    both = _overlaps(labels, truth)
    return both / (both.sum(1, keepdims=True) + both.sum(0) - both)


def _overlaps(labels: Array, truth: Array) -> Array:
    found, true = np.unique(labels), np.unique(truth)
    if max(len(found), len(true)) > MAX_LABELS:
        raise ValueError(
            f"got {len(found)} found and {len(true)} true labels; "
            f"give each region one whole number, with at most {MAX_LABELS} regions"
        )
    pairs = np.searchsorted(found, labels) * len(true) + np.searchsorted(true, truth)
    return np.bincount(pairs.ravel(), minlength=len(found) * len(true)).reshape(len(found), -1)


def _best_matching(overlap: Array) -> tuple[Array, Array]:
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(overlap, maximize=True)
