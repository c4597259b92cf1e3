from types import SimpleNamespace

import numpy as np
import pytest

from dtcore import StateSpace, binet_cauchy_distance, binet_cauchy_kernel, fit_texture
from tests.oracles.distances import (
    compound_trace,
    in_basis,
    kernel_by_sylvester,
    outputs,
    random_model,
    with_mean,
)


@pytest.mark.parametrize("discount", [0.3, 0.9, 0.97])
def test_equals_summed_trajectories_and_eq_16(discount):
    a, b = random_model(0), random_model(1, order=5)
    one, other = outputs(a, 1000, discount), outputs(b, 1000, discount)
    kernel = binet_cauchy_kernel(a, b, discount=discount)
    assert kernel == pytest.approx(np.sum(one * other), rel=1e-10)
    assert kernel == pytest.approx(kernel_by_sylvester(with_mean(a), with_mean(b), discount))
    distance = binet_cauchy_distance(a, b, discount=discount)
    assert distance == pytest.approx(np.linalg.norm(one - other), rel=1e-10)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("horizon", [3, 11])
def test_higher_orders_equal_eq_14(order, horizon):
    a, b = random_model(2), random_model(3)
    options = {"discount": 1, "order": order, "horizon": horizon}

    def literal(p, q):
        return compound_trace(outputs(p, horizon).T @ outputs(q, horizon), order)

    kernel = binet_cauchy_kernel(a, b, **options)
    assert kernel == pytest.approx(literal(a, b), rel=1e-8, abs=1e-8)
    squared = literal(a, a) - 2 * literal(a, b) + literal(b, b)
    assert binet_cauchy_distance(a, b, **options) ** 2 == pytest.approx(squared, rel=1e-8, abs=1e-8)


def test_as_printed_it_is_a_geometric_series():
    a, b = StateSpace(0.5, 0, 1, x0=2, mean=7), StateSpace(0.9, 0, 1, x0=3)
    assert binet_cauchy_kernel(a, b, discount=1, mean=False) == pytest.approx(6 / (1 - 0.45))
    with pytest.raises(ValueError, match="mean never fades"):
        binet_cauchy_kernel(a, b, discount=1)


def test_centring_the_fit_does_not_change_the_meaning():
    phase = 2 * np.pi * np.arange(40) / 10
    still, *waves = np.random.default_rng(0).random((3, 6, 6))
    video = still + np.tensordot(np.c_[np.cos(phase), np.sin(phase)], waves, 1)
    centred = fit_texture(video, 2, stable=False)
    plain = fit_texture(video, 3, stable=False, center=False)
    assert binet_cauchy_distance(centred, plain) < 1e-8
    assert binet_cauchy_distance(centred, plain, mean=False) > 1


@pytest.mark.parametrize("seed", range(5))
def test_is_a_metric_free_of_the_basis(seed):
    a, b, c = (random_model(seed + k) for k in (0, 10, 20))
    twin = in_basis(a, np.random.default_rng(seed).standard_normal((3, 3)))
    d = binet_cauchy_distance
    assert d(a, a) == 0
    assert d(a, twin) < 1e-9
    assert d(b, twin) == pytest.approx(d(a, b))
    assert d(a, c) <= d(a, b) + d(b, c)


def test_the_discount_decides_whether_an_unstable_model_has_a_sum():
    model = StateSpace(1.1, 0, 1, x0=1)
    assert binet_cauchy_kernel(model, model, discount=0.5) == pytest.approx(1 / (1 - 0.5 * 1.21))
    with pytest.raises(ValueError, match=r"unstable.*below 0\.826"):
        binet_cauchy_kernel(model, model)


@pytest.mark.parametrize("discount", [0, 1.5, np.nan, "0.9"])
def test_a_bad_discount_is_refused(discount):
    with pytest.raises(ValueError, match="discount must"):
        binet_cauchy_distance(random_model(0), random_model(1), discount=discount)


def test_any_class_with_a_first_state_will_do():
    own, other = SimpleNamespace(A=[[0.5]], C=[[1]], x0=[2]), StateSpace(0.9, 0, 1, x0=3)
    assert binet_cauchy_kernel(own, other, discount=1) == pytest.approx(6 / 0.55)
    with pytest.raises(ValueError, match="first state"):
        binet_cauchy_kernel(own, SimpleNamespace(A=0.5, C=1))
