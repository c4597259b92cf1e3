import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.methods.temporal import gpca
from tests.oracles.events import literal_veronese, product_polynomial

shapes = given(st.integers(2, 4), st.integers(1, 4), st.integers(0, 1000))


def on_hyperplanes(normals, count, rng):
    points = rng.standard_normal((count, normals.shape[1]))
    own = normals[np.arange(count) % len(normals)]
    return points - own * (np.sum(points * own, axis=1) / np.sum(own**2, axis=1))[:, None]


def test_regressors_and_coefficients_follow_the_papers_order():
    np.testing.assert_array_equal(gpca.regressors(np.arange(1, 5), 2), [[1, 2, -3], [2, 3, -4]])
    normals = np.array([[2.0, 6.0, 2.0], [1.0, 1.0, 0.0]])
    np.testing.assert_array_equal(gpca.ar_coefficients(normals), [[3, 1], [0, 0]])


@shapes
def test_veronese_is_the_list_of_monomials(dimension, degree, seed):
    points = np.random.default_rng(seed).standard_normal((2, 3, dimension))
    expected = np.apply_along_axis(literal_veronese, 2, points, degree)
    np.testing.assert_allclose(gpca.veronese(points, degree), expected)


@shapes
def test_gradients_are_finite_differences(dimension, degree, seed):
    rng = np.random.default_rng(seed)
    z = rng.standard_normal(dimension)
    h = rng.standard_normal(len(literal_veronese(z, degree)))
    steps = 1e-5 * np.eye(dimension)
    slopes = [
        h @ (literal_veronese(z + s, degree) - literal_veronese(z - s, degree)) for s in steps
    ]
    np.testing.assert_allclose(gpca.gradients(h, z, degree), np.array(slopes) / 2e-5, atol=1e-6)


@pytest.mark.parametrize("count", [9, 2 * gpca.BLOCK + 1])
def test_the_polynomial_is_the_product_of_the_hyperplanes(count):
    rng = np.random.default_rng(0)
    normals = rng.standard_normal((3, 3))
    fitted = gpca.fit_polynomial(on_hyperplanes(normals, count, rng), 3)
    product = product_polynomial(normals)
    np.testing.assert_allclose(fitted / fitted[0], product / product[0], rtol=1e-6)


@shapes
def test_every_line_is_found(dimension, n_lines, seed):
    rng = np.random.default_rng(seed)
    directions = rng.standard_normal((n_lines, dimension))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    found = gpca.lines(directions.repeat(20, axis=0) * rng.normal(size=(20 * n_lines, 1)), n_lines)
    np.testing.assert_allclose(np.abs(directions @ found.T).max(axis=1), 1, atol=1e-9)


@shapes
def test_every_hyperplane_is_found(dimension, n_planes, seed):
    rng = np.random.default_rng(seed)
    normals = rng.standard_normal((n_planes, dimension))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    found = gpca.hyperplanes(on_hyperplanes(normals, 200, rng), n_planes)
    np.testing.assert_allclose(np.abs(normals @ found.T).max(axis=1), 1, atol=1e-9)
