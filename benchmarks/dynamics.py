"""The three dynamics on two layers, at sizes a factor of ten apart."""

import numpy as np
from scipy import sparse

import kronplex as kp
from kronplex.multiplex import percolation, random_walk, spreading

from .sizes import sizes
from .warming import rehearse

DEGREE = 4
PUBLISHED_THRESHOLD = 2.4554


def _stack(n, layers):
    matrices = [sparse.coo_array((np.ones(len(u)), (u, v)), shape=(n, n)) for u, v in layers]
    return kp.Multiplex.from_graphs([kp.as_graph(matrix, directed=False) for matrix in matrices])


def _random_layers(n):
    return _stack(n, np.random.default_rng(0).integers(n, size=(2, 2, n * DEGREE // 2)))


def _chain(n):
    """Nodes fail one at a time, each beside a hub that a plain cascade would scan again."""
    nodes = np.arange(n)
    first = nodes[1:], np.where(nodes[1:] % 2, n, nodes[:-1])
    return _stack(n + 1, [first, (nodes, np.where(nodes % 2, nodes - 1, n))])


NETWORKS = {"uniform": _random_layers, "chain with a hub": _chain}
PROCESSES = {
    "percolation": percolation,
    "random_walk": lambda network, **options: random_walk(
        network, network.n_nodes // 10, **options
    ),
    "spreading": spreading,
}


class Dynamics:
    params = [sizes(25_000, 250_000), list(NETWORKS), list(PROCESSES)]
    param_names = ["nodes", "network", "process"]
    timeout = 300

    def setup_cache(self):
        rehearse(self, self.time_run, [100], NETWORKS, PROCESSES)

    def setup(self, n, network, process):
        self.network = NETWORKS[network](n)

    def time_run(self, n, network, process):
        PROCESSES[process](self.network, runs=1, seed=0)

    peakmem_run = time_run


class Accuracy:
    """Against what theory says of large random layers."""

    params, param_names, timeout = sizes(25_000, 250_000), ["nodes"], 300

    def setup(self, n):
        self.network = _random_layers(n)

    def track_threshold_error(self, n):
        threshold = percolation(self.network, runs=10, seed=0).threshold
        return abs(threshold * DEGREE - PUBLISHED_THRESHOLD)

    def track_spreading_error(self, n):
        """In each layer, a healthy node meets a Poisson number of infectious contacts."""
        rate, sources = 0.5, 0.05
        healthy = 1 - sources
        for _ in self.network.layers:
            healthy *= np.exp(-rate * DEGREE * (1 - healthy))
        curve = spreading(self.network, [rate], sources=sources, runs=10, seed=0)
        return abs(curve.mean.item() - (1 - healthy))
