import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from dtcore.methods.recognition import DistanceSVM, held_out_labels
from dtcore.methods.recognition.svm import POWERS, RIDGES


def points(seed, count):
    """Two overlapping Gaussians, for which the true log-odds are twice the first coordinate."""
    labels = np.arange(count) % 2
    x = np.random.default_rng(seed).standard_normal((count, 2))
    x[:, 0] += 2 * labels - 1
    return x, labels


def test_it_is_the_kernel_ridge_that_best_predicts_each_clip_from_the_others():
    x, labels = points(0, 12)
    D, wanted = cdist(x, x), np.eye(2)[labels] - 0.5

    def loss(choice):
        power, ridge = choice
        model, K = KernelRidge(ridge, kernel="precomputed"), np.exp(-(D**power) / np.mean(D**power))
        return np.sum((cross_val_predict(model, K, wanted, cv=LeaveOneOut()) - wanted) ** 2)

    svm = DistanceSVM().fit(D, labels)
    assert (svm.power_, svm.ridge_) == min(((p, r) for p in POWERS for r in RIDGES), key=loss)
    K = np.exp(-(D**svm.power_) / svm.scale_)
    theirs = KernelRidge(svm.ridge_, kernel="precomputed").fit(K, wanted)
    np.testing.assert_allclose(svm.weights_, theirs.dual_coef_, atol=1e-8)


def test_probabilities_are_near_the_true_ones():
    (x, labels), (new, _) = points(0, 300), points(1, 200)
    found = DistanceSVM().fit(cdist(x, x), labels).predict_proba(cdist(new, x))
    assert np.abs(found[:, 1] - 1 / (1 + np.exp(-2 * new[:, 0]))).mean() < 0.06


def test_a_distance_that_is_no_metric_and_one_that_is_all_zeros():
    x, labels = points(0, 100)
    D = cdist(x, x) ** 3
    assert np.mean(DistanceSVM().fit(D, labels).predict(D) == labels) > 0.75
    np.testing.assert_allclose(DistanceSVM().fit(0 * D, labels).predict_proba(0 * D), 0.5)


def test_held_out_labels_are_scikit_learns():
    (x, labels), folds = points(0, 40), np.arange(40) // 10
    theirs = cross_val_predict(KNeighborsClassifier(1), x, labels, cv=PredefinedSplit(folds))
    np.testing.assert_array_equal(held_out_labels(cdist(x, x), labels, folds), theirs)
    with pytest.raises(ValueError, match="two folds"):
        held_out_labels(cdist(x, x), labels, 0 * folds)
