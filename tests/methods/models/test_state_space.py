import numpy as np
import pytest

from dtcore import StateSpace


def test_poles_and_zeros_of_a_scalar_model():
    model = StateSpace(A=0.9, K=[0.6], C=[[1]])
    assert (model.order, model.poles[0], model.zeros[0]) == pytest.approx((1, 0.9, 0.3))


def test_a_model_does_not_change_with_its_arguments():
    A = np.eye(2) / 2
    model = StateSpace(A=A, K=[1, 0], C=[1, 2])
    A[0, 0] = 9
    assert model.A[0, 0] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        model.A[0, 0] = 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": np.ones((2, 3))}, "A must have shape"),
        ({"K": np.ones((3, 2))}, "K must have shape"),
        ({"x0": [1, np.nan]}, "NaN"),
        ({"R": -np.eye(3)}, "covariance"),
    ],
)
def test_inconsistent_parts_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        StateSpace(**{"A": np.eye(2), "K": np.ones((2, 3)), "C": np.ones((3, 2))} | change)
