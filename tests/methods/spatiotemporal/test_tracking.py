from itertools import product

import numpy as np
import pytest
from scipy.signal import correlate2d
from scipy.stats import multivariate_t

from dtcore.methods.spatiotemporal.cell_models import RIDGE, TAILS, region_likelihood
from dtcore.methods.spatiotemporal.tracking import best_path, cut, paste


@pytest.mark.parametrize("seed", range(4))
def test_best_path_is_the_best_of_all_paths(seed):
    evidence = np.random.default_rng(seed).normal(0.3, 1, (3, 3, 4)).astype(np.float32)
    shape = np.array([[True, True], [True, False]])
    gains = np.array([correlate2d(frame, shape) for frame in evidence])

    def worth(path):
        steps = np.square(np.diff(path, axis=0)).sum()
        return gains[range(3), *np.transpose(path)].clip(0).sum() - 0.3 * np.sqrt(3) * steps

    path, covered = best_path(evidence, shape, 0.3)
    best = max(map(worth, product(np.ndindex(gains.shape[1:]), repeat=3)))
    assert worth(path + 1) == pytest.approx(best, abs=1e-4)
    assert covered == pytest.approx((cut(evidence, path, (2, 2)) * shape).sum((1, 2)), abs=1e-4)


def test_cut_and_paste_agree_with_padding():
    rng = np.random.default_rng(0)
    maps, path = rng.random((50, 6, 7)), rng.integers(-6, 9, (50, 2))
    padded = np.pad(maps, [(0, 0), (20, 20), (20, 20)])
    expected = [
        frame[y : y + 3, x : x + 4] for frame, (y, x) in zip(padded, path + 20, strict=True)
    ]
    boxes = cut(maps, path, (3, 4))
    assert np.array_equal(boxes, expected)
    back = paste(boxes, path, (6, 7))
    assert np.array_equal(back[back > 0], maps[back > 0]) and back.sum() == pytest.approx(
        boxes.sum()
    )


def test_region_likelihood_is_a_student_density_up_to_a_constant():
    rng = np.random.default_rng(0)
    features = (rng.standard_normal((4000, 3)) @ rng.standard_normal((3, 3))).astype(np.float32)
    student = multivariate_t(features.mean(0), np.cov(features.T) + RIDGE * np.eye(3), df=TAILS)
    gap = region_likelihood(features, np.ones(4000, bool)) - student.logpdf(features)
    assert gap.std() < 0.05
