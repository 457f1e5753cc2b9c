"""Finding leaves for new nodes, while the old ones stay where they are."""

import numpy as np

from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm.cascade.growth import counts_of, network_of
from kronplex.wmgm.cascade.kernels.strips import FAMILY_LEVELS
from kronplex.wmgm.cascade.tree import Tree, swept

_TRIALS = 4


def placed(graph: Graph, tree: Tree, new: Array) -> tuple[Array, Array]:
    """The likeliest leaves of the rows `new`, and the share of further draws that confirm each.

    The tree's labels for those rows are ignored. A node without edges joins the largest class.
    """
    labels, rng = tree.labels.astype(np.int32), np.random.default_rng(0)
    old = np.delete(labels, new)
    labels[new], confirmed = np.bincount(old).argmax(), np.zeros(len(labels))
    if tree.depth == 0 or graph.n_edges == 0:
        return labels[new], confirmed[new] + (tree.depth == 0)
    network = network_of(counts_of(graph))
    movers = np.intersect1d(new, network.linked, assume_unique=True)
    labels[movers] = rng.choice(old, len(movers))  # all in one class, they would swamp it
    tree = Tree(labels, tree.shapes)
    # Each sweep offers a node one more family.
    for _ in range(3 + 3 * max(tree.depth - FAMILY_LEVELS, 0)):
        tree = swept(network, tree, movers, rng, sharpness=100)
    for _ in range(_TRIALS):
        drawn = swept(network, tree, movers, rng).labels
        confirmed[movers] += (drawn == tree.labels)[movers] / _TRIALS
    return tree.labels[new], confirmed[new]
