from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.methods.temporal.viterbi import cheapest_path


@given(st.integers(1, 6), st.integers(1, 3), st.integers(0, 1000))
def test_no_path_is_cheaper(length, n_labels, seed):
    rng = np.random.default_rng(seed)
    costs, prices = rng.random((length, 2, n_labels)), rng.random((length, 2))
    paths = np.array(list(product(range(n_labels), repeat=length)))
    for problem, found in enumerate(cheapest_path(costs, prices).T):
        tried = np.vstack([found, paths])
        totals = costs[np.arange(length), problem, tried].sum(axis=1)
        totals += (np.diff(tried) != 0) @ prices[1:, problem]
        assert totals[0] == pytest.approx(totals.min())
