from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import jaccard_score

from dtcore.methods.scores import iou, match_labels, matched_iou


@given(st.integers(0, 10_000))
def test_matched_iou_is_the_best_jaccard_score_over_renamings(seed):
    labels, truth = np.random.default_rng(seed).integers(3, size=(2, 60))
    renamings = [np.array(names)[labels] for names in permutations(range(3))]
    best = max(jaccard_score(truth, renamed, average="macro") for renamed in renamings)
    assert matched_iou(labels, truth) == pytest.approx(best)
    assert jaccard_score(truth, match_labels(labels, truth), average="macro") == pytest.approx(best)


def test_a_missed_region_scores_zero_and_a_spare_one_keeps_its_own_name():
    assert matched_iou([7, 7, 7, 7], [0, 0, 0, 1]) == pytest.approx(0.75 / 2)
    assert match_labels([5, 5, 2, 2, 9], [0, 0, 1, 1, 1]).tolist() == [0, 0, 1, 1, 2]


def test_iou():
    assert iou([1, 255, 0, 0], [False, True, True, False]) == pytest.approx(1 / 3)
    assert iou([0, 0], [0, 0]) == 1


@pytest.mark.parametrize("score", [iou, matched_iou, match_labels])
def test_bad_masks_are_refused(score):
    with pytest.raises(ValueError, match="one shape"):
        score(np.ones((2, 3)), np.ones(3))
    with pytest.raises(ValueError, match="NaN"):
        score([np.nan], [1])
