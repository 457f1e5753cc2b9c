"""The cascade: its speed in units u, its memory, its errors, and its negative controls."""

from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import kronplex as kp
from kronplex._scores import auc
from kronplex.graph import statistics

from .data import GRAPHS, at_hand, real
from .generator_speed import compile_kernels
from .graphs import communities, planted
from .peers.real import hidden_tenth, scores
from .sizes import EFFORT, QUICK, several, size, sizes
from .yardstick import best_time, unit

BRAINS = several(["worm", "larva", "flywire"])
fit_cascade = partial(kp.wmgm.fit_cascade, seed=0, threads=2, trees=2 if QUICK else None)


def binary(name):
    return replace(real(name), weights=None)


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


def drawn(n, n_edges, levels):
    """About so many edges from a cascade of dispersion 1/2, with geometric weights."""
    rng, cells = np.random.default_rng(0), np.ones((1, 1))
    for _ in range(levels):
        cells = np.kron(cells, np.ones((2, 2)))
        cells *= rng.gamma(2, 0.5, cells.shape)
    counts = rng.multinomial(n_edges, cells.ravel() / cells.sum())
    classes = np.indices(cells.shape, np.int32).reshape(2, -1).repeat(counts, axis=1)
    ends = rng.permutation(n)[((classes + rng.random(classes.shape)) * n / len(cells)).astype(int)]
    matrix = sparse.csr_array((rng.geometric(0.3, n_edges), tuple(ends)), (n, n))
    return kp.as_graph(matrix, directed=True)


class Speed:
    params, param_names, unit, timeout = BRAINS, ["graph"], "u", 600

    def setup_cache(self):
        fit_cascade(kp.datasets.celegans(), trees=2).sample(0)

    setup_cache.timeout = 600

    def setup(self, name):
        self.graph = real(name)

    def track_fit(self, name):
        return best_time(partial(fit_cascade, self.graph), 2) / unit(self.graph)

    def track_sample(self, name):
        return best_time(partial(fit_cascade(self.graph).sample, 0)) / unit(self.graph)

    def time_fit(self, name):
        fit_cascade(self.graph)

    peakmem_fit = time_fit


class Drawn:
    """Graphs that were drawn from a cascade of six levels, with 20 edges a node."""

    params, param_names, timeout = sizes(2000, 10_000, 100_000), ["nodes"], 600

    def setup_cache(self):
        fit_cascade(drawn(size(2000), size(40_000, 6000), 2), trees=2)

    def setup(self, n):
        self.graph = drawn(n, 20 * n, size(6, 2))

    def time_fit(self, n):
        fit_cascade(self.graph)

    peakmem_fit = time_fit

    def track_error(self, n):
        problem = hidden_tenth(self.graph, seed=0)
        return 1 - scores(problem, fit_cascade(problem.train).pair_chances(*problem.pairs))[0]


class HeldOut:
    params, param_names, timeout = several(GRAPHS), ["graph"], 600

    def setup(self, name):
        problem = hidden_tenth(real(name), seed=0)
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


class Proofread:
    """A random fifth of the nodes are proofread, and the pairs among the others are predicted."""

    params, param_names, timeout = several(["larva", "flywire"]), ["graph"], 600

    def setup(self, name):
        self.graph, rng = binary(name), np.random.default_rng(0)
        self.inside = rng.random(self.graph.n_nodes) < 0.2
        self.seen = self.graph.proofread(self.graph.nodes[self.inside])

    def track_error(self, name):
        cascade, edges = fit_cascade(self.seen), np.array(self.graph.edges()[:2])
        edges = edges[:, ~self.inside[edges].any(axis=0)]
        u, v = np.random.default_rng(0).choice(np.flatnonzero(~self.inside), (2, size(500_000)))
        absent = (u != v) & (self.graph.to_scipy()[u, v] == 0)
        return 1 - auc(cascade.pair_chances(*edges), cascade.pair_chances(u[absent], v[absent]))

    def track_error_of_edge_count(self, name):
        return abs(fit_cascade(self.seen).extent.edges / self.graph.n_edges - 1)

    def track_time_over_whole_graph(self, name):
        return np.divide(*(best_time(partial(fit_cascade, g), 2) for g in (self.seen, self.graph)))

    track_time_over_whole_graph.unit = "ratio"


class Placing:
    """The last tenth of the planted graph."""

    timeout = 600

    def setup(self):
        n = size(100_000)
        self.graph, self.labels = planted(communities(n), n)
        self.old = self.graph.subgraph(np.arange(n - n // 10))
        self.cascade = fit_cascade(self.old)

    def track_error(self):
        found = self.cascade.place(self.graph)
        return 1 - adjusted_rand_score(self.labels[found.is_new], found.labels[found.is_new])

    def track_time_over_fit(self):
        placing = best_time(partial(self.cascade.place, self.graph))
        return placing / best_time(partial(fit_cascade, self.old), 1)

    track_time_over_fit.unit = "ratio"


class WholeBrain:
    """170,000 nodes and 25 million directed, weighted edges, drawn from a cascade."""

    params, param_names, unit, timeout = ["cascade", "generator"], ["model"], "u", 3600

    def setup_cache(self):
        fit_cascade(kp.datasets.celegans(), trees=2)
        compile_kernels([3, 8])
        kp.write_graph(drawn(size(170_000), size(25_000_000, 3000), size(10, 3)), "brain.npz")

    setup_cache.timeout = 900

    def setup(self, model):
        self.graph, generator = kp.read_graph("brain.npz"), partial(kp.wmgm.fit, seed=0, **EFFORT)
        self.fit = partial(fit_cascade if model == "cascade" else generator, self.graph, threads=2)

    def track_fit(self, model):
        return best_time(self.fit, 1) / unit(self.graph)

    def peakmem_fit(self, model):
        self.fit()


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
        graphs = map(binary, several(at_hand(name for name in GRAPHS if name != "flywire")))
        nulls = (configuration(graph, rng) for graph in graphs)
        return sum(fit_cascade(null).levels for null in nulls)
