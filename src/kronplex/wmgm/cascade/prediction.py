"""What draws of trees expect of a pair of nodes."""

from dataclasses import replace

import numpy as np

from kronplex._jit.parallel import side_by_side
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm.cascade.layout import Layout
from kronplex.wmgm.cascade.tree import Trees, rates

_SMOOTHING = 0.5
# A pair stops being exposed once it is an edge: on average, halfway through.
_SPENT = 0.5


class Predictor:
    """The means of a graph's counts: its chances of an edge, if it has no weights."""

    def __init__(self, graph: Graph) -> None:
        layout, self.spent = Layout(graph), _SPENT if graph.weights is None else 0.0
        self.baseline = layout.baseline(_SMOOTHING)
        self.network = layout.network(self.baseline, sides=1, spent=self.spent)
        self.directed = graph.directed

    @classmethod
    def of_edges(cls, graph: Graph) -> "Predictor":
        return cls(replace(graph, weights=None))

    def mean(self, trees: Trees, sources: Array, targets: Array) -> Array:
        """What the trees expect of these rows, on average."""
        pairs = np.array([sources, targets], np.int64)
        if not self.directed:  # or rounding would tell the two directions apart
            pairs = np.array([pairs.min(axis=0), pairs.max(axis=0)])
        baseline, summed = self.baseline(*pairs), np.zeros(len(sources))

        def expected(batch: Trees) -> Array:
            rate = baseline * rates(self.network, batch, pairs)
            found = np.minimum(rate / (1 + self.spent * rate), 1) if self.spent else rate
            return np.asarray(found.sum(axis=0))

        batches = trees.batches(self.network)
        for first in range(0, len(batches), 8):  # so that few answers are held at once
            summed += sum(side_by_side(expected, batches[first : first + 8]))
        return summed / len(trees)
