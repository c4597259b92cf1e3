import numpy as np
import pytest

from dtcore.methods.models import hankel


@pytest.mark.parametrize("n_samples", [7, 20, 21, 101])
def test_window_covariance_is_that_of_the_hankel_matrix(monkeypatch, n_samples):
    monkeypatch.setattr(hankel, "BLOCK_VALUES", 30)
    track = np.random.default_rng(0).normal(size=(n_samples, 3))
    rows = [(track[t : t + 4].ravel() - 1) / 2 for t in range(n_samples - 3)]
    covariance = hankel.window_covariance(track, 4, np.ones(3), np.full(3, 2.0))
    np.testing.assert_allclose(covariance, np.cov(np.transpose(rows), bias=True), atol=1e-12)
