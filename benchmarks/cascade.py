"""The cascade: its speed in units u, its memory, its errors, and its negative controls."""

from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import kronplex as kp
from kronplex.graph import statistics

from .graphs import communities, planted
from .peers.real import GRAPHS, hidden_tenth, real_graph, scores
from .sizes import QUICK, several, size
from .yardstick import best_time, unit

BRAINS = several(["worm", "larva", "flywire"])
fit_cascade = partial(kp.wmgm.fit_cascade, seed=0, threads=2, trees=2 if QUICK else None)


def binary(name):
    return replace(real_graph(name), weights=None)


def three_cycles(graph):
    linked = graph.to_scipy()
    return (linked @ linked).multiply(linked.T).sum() / 3


def configuration(graph, rng):
    """The edges' ends joined at random. The few repeated pairs and loops are dropped."""
    ends = np.array(graph.edges()[:2])
    ends = rng.permuted(ends, axis=1 if graph.directed else None)
    matrix = sparse.csr_array((np.ones(graph.n_edges), tuple(ends)), (graph.n_nodes,) * 2)
    matrix = matrix if graph.directed else matrix + matrix.T
    return kp.as_graph(matrix.sign(), directed=graph.directed)


class Speed:
    params, param_names, unit, timeout = BRAINS, ["graph"], "u", 600

    def setup_cache(self):
        fit_cascade(kp.datasets.celegans(), trees=2).sample(0)

    setup_cache.timeout = 600

    def setup(self, name):
        self.graph = real_graph(name)

    def track_fit(self, name):
        return best_time(partial(fit_cascade, self.graph), 2) / unit(self.graph)

    def track_sample(self, name):
        return best_time(partial(fit_cascade(self.graph).sample, 0)) / unit(self.graph)

    def peakmem_fit(self, name):
        fit_cascade(self.graph)


class HeldOut:
    params, param_names, timeout = several(GRAPHS), ["graph"], 600

    def setup(self, name):
        problem = hidden_tenth(real_graph(name), seed=0)
        chances = fit_cascade(problem.train).pair_chances(*problem.pairs)
        self.auc, self.bits = scores(problem, chances)

    def track_error(self, name):
        return 1 - self.auc

    def track_pairs_per_hidden_edge(self, name):
        """Two to the minus bits, so that lower is better."""
        return 2**-self.bits


class Surrogates:
    """The share of the data's statistic that a surrogate lacks."""

    params, param_names, timeout = BRAINS, ["graph"], 600

    def setup(self, name):
        graph = binary(name)
        self.graphs = fit_cascade(graph).sample(0), graph

    def track_clustering_lost(self, name):
        return 1 - np.divide(*(statistics.clustering(graph).mean() for graph in self.graphs))

    def track_three_cycles_lost(self, name):
        return 1 - np.divide(*map(three_cycles, self.graphs))


class Controls:
    timeout = 600

    def track_planted_error(self):
        graph, labels = planted(communities(size(10_000)), size(10_000))
        return 1 - adjusted_rand_score(labels, fit_cascade(graph).labels)

    def track_levels_in_random_graphs(self):
        n = size(2000)
        graphs = nx.fast_gnp_random_graph(n, 10 / n, 0), nx.random_regular_graph(3, n, 0)
        return sum(fit_cascade(graph).levels for graph in graphs)

    def track_levels_in_rewired_graphs(self):
        rng = np.random.default_rng(0)
        graphs = map(binary, several(name for name in GRAPHS if name != "flywire"))
        nulls = (configuration(graph, rng) for graph in graphs)
        return sum(fit_cascade(null).levels for null in nulls)
