import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.methods.temporal.recursive_gpca import track_polynomial, update_polynomial
from tests.oracles.events import literal_veronese, product_polynomial

NORMALS = np.array([[0.3, -0.5, 1], [-0.8, 1.2, 1]])


def regressors_of(normals, shape, seed=0):
    rng = np.random.default_rng(seed)
    past = rng.standard_normal((*shape, 2))
    own = normals[rng.integers(len(normals), size=shape)]
    return np.concatenate([past, -np.sum(past * own[..., :2], axis=-1, keepdims=True)], axis=-1)


def test_one_point_takes_the_normalised_gradient_step():
    z, h = np.array([0.5, -1.0, 2.0]), np.array([0.1, 0.2, 0.3, 0.4, 0.5, 1.0])
    v = literal_veronese(z, 2)
    free = np.append(v[:-1], 0)
    expected = h - 0.7 * free * (h @ v) / (1 + 0.7 * free @ free)
    np.testing.assert_allclose(update_polynomial(h, z, 2, 0.7), expected)


@pytest.mark.parametrize("shape", [(600,), (60, 50)])
def test_it_converges_to_the_product_polynomial(shape):
    history = track_polynomial(regressors_of(NORMALS, shape), 2)
    np.testing.assert_allclose(history[-1], product_polynomial(NORMALS), atol=1e-6)


@given(st.floats(-3, 5), st.integers(1, 8), st.integers(0, 1000))
def test_no_gain_makes_the_error_grow(power, batch, seed):
    history = track_polynomial(regressors_of(NORMALS, (20, batch), seed), 2, 10**power)
    errors = np.linalg.norm(history - product_polynomial(NORMALS), axis=1)
    assert np.all(np.diff(errors) < 1e-8)
