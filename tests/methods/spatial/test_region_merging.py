import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dtcore.methods.spatial.region_merging import _linked_groups


@pytest.mark.parametrize("links", [0, 1, 30, 100, 400])
def test_linked_groups_are_connected_components(links):
    a, b = np.random.default_rng(links).integers(200, size=(2, links))
    graph = coo_array((np.ones(links), (a, b)), shape=(200, 200))
    assert np.array_equal(_linked_groups(200, a, b), connected_components(graph, directed=False)[1])
