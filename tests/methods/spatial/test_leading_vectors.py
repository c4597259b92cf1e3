import numpy as np
import pytest

from dtcore.methods.spatial.leading_vectors import leading_vectors


@pytest.mark.parametrize("decay", [0.3, 0.7, 0.95])
@pytest.mark.parametrize("scale", [1e-10, 1.0])
def test_known_eigenvectors_are_found_from_a_random_guess(decay, scale):
    rng = np.random.default_rng(0)
    truth = np.linalg.qr(rng.normal(size=(8, 60, 60)))[0]
    covariances = (truth * scale * decay ** np.arange(60)) @ truth.mT
    found = leading_vectors(np.float32(covariances), np.float32(rng.normal(size=(8, 60, 12))), 6)
    assert np.abs((found * truth[..., :12]).sum(axis=1))[:, :6] == pytest.approx(1, abs=5e-3)
