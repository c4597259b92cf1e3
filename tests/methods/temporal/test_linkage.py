import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import pdist, squareform

from dtcore.methods.temporal.linkage import average_linkage


@pytest.mark.parametrize("seed", range(20))
def test_the_tree_is_scipys(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 3))
    items = np.sort(rng.permutation(40)[: 2 + 2 * seed])
    branches = average_linkage(squareform(pdist(points)), items.tolist())
    nodes = to_tree(linkage(points[items], "average"), rd=True)[1][len(items) :]
    assert len(branches) == len(nodes)
    for node in nodes:
        branch, distance = branches[tuple(sorted(items[node.pre_order()]))]
        assert branch in [sorted(items[side.pre_order()]) for side in (node.left, node.right)]
        assert distance == pytest.approx(node.dist)


def test_ties_still_give_a_whole_tree():
    branches = average_linkage(np.zeros((6, 6)), range(6))
    assert len(branches) == 5 and branches[tuple(range(6))][1] == 0
