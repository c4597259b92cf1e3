from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from dtcore.methods.temporal import forward_backward, viterbi


def every_path(log_densities, transition):
    length, count = log_densities.shape
    paths = np.array(list(product(range(count), repeat=length)))
    prior = transition[paths[:, :-1], paths[:, 1:]].prod(axis=1) / count
    return paths, prior * np.exp(log_densities[np.arange(length), paths].sum(axis=1))


@given(st.lists(st.integers(1, 5), min_size=1, max_size=3), st.integers(1, 3), st.integers(0, 99))
def test_inference_agrees_with_a_sum_over_every_path(lengths, count, seed):
    rng = np.random.default_rng(seed)
    densities = rng.normal(0, 2, (sum(lengths), 2, count))
    transition = rng.dirichlet(np.ones(count), (2, count))
    shares, moves, total = forward_backward(densities, transition, lengths)
    for k in range(2):
        expected, counts, likelihood = [], 0, 0
        for part in np.split(densities, np.cumsum(lengths)[:-1]):
            paths, weights = every_path(part[:, k], transition[k])
            assert list(viterbi(part, transition)[:, k]) == list(paths[weights.argmax()])
            hot, posterior = np.eye(count)[paths], weights / weights.sum()
            expected.append(np.tensordot(posterior, hot, 1))
            counts += np.einsum("p,pti,ptj->ij", posterior, hot[:, :-1], hot[:, 1:])
            likelihood += np.log(weights.sum())
        assert_allclose(shares[:, k], np.vstack(expected))
        assert_allclose(moves[k], counts)
        assert_allclose(total[k], likelihood)
