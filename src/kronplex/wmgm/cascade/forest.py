"""Independent trees, grown a level at a time, whose average predicts the edges."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kronplex._jit.parallel import side_by_side
from kronplex.graph.adjacency import linked_rows
from kronplex.graph.core import Graph
from kronplex.wmgm.base import weights
from kronplex.wmgm.cascade.kernels.strips import Network
from kronplex.wmgm.cascade.layout import Layout, variance_ratio
from kronplex.wmgm.cascade.regrouping import contracted
from kronplex.wmgm.cascade.tree import Trees, bisected, swept

MAX_LEVELS, MAX_TREES = 12, 256

_MOVING = 0.8  # the share of nodes that a sweep moves: were it all, neighbours could swap for ever
_TOP = 3  # the levels that shape all others
_DOUBTFUL = 220_000  # entries times mean degree, up to which a graph gets the most trees


class Budget(NamedTuple):
    trees: int
    sweeps: int  # of a level
    draws: int  # of a tree
    regrouped: int  # the deepest level that is split too far and merged back

    @classmethod
    def for_graph(cls, graph: Graph) -> "Budget":
        """Trees differ most on small and sparse graphs, which so gain most from more of them."""
        entries, hidden = 2.0 * graph.n_edges, graph.unobserved
        evidence = entries**2 / max(len(linked_rows(graph)), 1)
        if hidden is not None and hidden.outside is not None:
            evidence /= max(1 - hidden.outside.mean() ** 2, 1e-9)  # the whole graph's entries
        trees = max(16 * max(evidence / _DOUBTFUL, 1) ** -0.27, 4)
        sweeps = 2 + math.ceil((trees - 4) / 3)
        # An even number keeps two threads busy.
        return cls(2 * int(trees / 2), sweeps, min(sweeps, 3), min(2 * (sweeps - 2), 4))


class Forest:
    """Trees that grow on one network, in batches with random numbers of their own."""

    def __init__(
        self, network: Network, budget: Budget, trees: Trees, rng: np.random.Generator
    ) -> None:
        self.network, self.budget = network, budget
        self._batches = trees.batches(network)
        self._rngs = rng.spawn(len(self._batches))

    def deeper(self) -> Trees:
        """Add a level."""

        def grow(number: int) -> Trees:
            trees = self._split(self._batches[number], number)
            if 1 < trees.depth <= self.budget.regrouped:
                trees = contracted(self.network, self._split(trees, number))
                trees = self._sweeps(trees, 2, number)[-1]
            return trees

        self._batches = side_by_side(grow, range(len(self._batches)))
        return Trees.joined(self._batches)

    def draws(self) -> list[Trees]:
        """The trees after each of some last sweeps."""

        def draw(number: int) -> list[Trees]:
            _, sweeps, draws, _ = self.budget
            return self._sweeps(self._batches[number], sweeps, number)[-draws:]

        drawn = side_by_side(draw, range(len(self._batches)))
        return [Trees.joined(batches) for batches in zip(*drawn, strict=True)]

    def _split(self, trees: Trees, number: int) -> Trees:
        at_top = trees.depth < _TOP
        # Partners find communities within a class, and their classes find its cell types.
        by_node = at_top | ((trees.depth + number + np.arange(len(trees))) % 2 == 1)
        iterations = (2 if at_top else 1) * self.budget.sweeps
        trees = bisected(self.network, trees, by_node, iterations, self._rngs[number])
        return self._sweeps(trees, self.budget.sweeps, number)[-1]

    def _sweeps(self, trees: Trees, count: int, number: int) -> list[Trees]:
        linked, rng, visited = self.network.linked, self._rngs[number], []
        owners, n = np.arange(len(trees))[:, None], trees.labels.shape[1]
        places, isolated = (n * owners + linked).ravel(), np.delete(np.arange(n), linked)
        for _ in range(count):
            movers = places.compress(rng.random(len(places), np.float32) < _MOVING)
            trees = swept(self.network, trees, movers, rng)
            # A node without edges could be anywhere, so it joins another at random.
            others = linked[rng.integers(len(linked), size=(len(trees), len(isolated)))]
            trees.labels[:, isolated] = trees.labels[owners, others]
            visited.append(trees)
        return visited


def network_of(graph: Graph) -> Network:
    """The graph as the sweeps see it: its counts scaled to vary as much as Poisson ones would."""
    layout = Layout(graph)
    baseline, counts = layout.baseline(0), layout.counts.tocoo()
    scale = 1 / variance_ratio(counts.data, baseline(*counts.coords))
    return layout.network(baseline, 1 + graph.directed, scale)


def counts_of(graph: Graph) -> Graph:
    """The graph with what its edges count for in a sweep as their weights.

    That is the root of the weight's category: any steeper, and the light edges would be drowned.
    """
    bins = weights.quantile_bins(graph) if graph.n_edges else np.zeros(1)
    categories = weights.categorise(graph, "binary" if len(bins) == 1 else "hurdle", bins)
    if categories.weights is None:
        return categories
    return replace(categories, weights=categories.weights.astype(np.float32) ** 0.5)
