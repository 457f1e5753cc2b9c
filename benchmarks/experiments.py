"""Populations, `Model.sample`, and the cost of an experiment."""

from importlib.util import find_spec

import numpy as np

import kronplex as kp

from .data import real
from .graphs import DEGREES, PAPER, communities
from .sizes import EFFORT, QUICK, several, size, sizes
from .warming import rehearse
from .yardstick import best_time, unit


def _subgraph_of(n):
    rng = np.random.default_rng(0)
    return lambda: PAPER.population(n, seed=0).subgraph(rng.choice(n, 500, replace=False))


class Populations:
    def setup_cache(self):
        PAPER.population(2000, seed=0).to_graph()

    def track_billion_over_thousand(self):
        """The time of a 500-node subgraph of 10^9 nodes over that of 10^3. The target is 1."""
        return best_time(_subgraph_of(10**9), 100) / best_time(_subgraph_of(10**3), 100)

    track_billion_over_thousand.unit = "ratio"

    def time_subgraph_of_a_billion(self):
        _subgraph_of(10**9)()

    def time_write_out_10000(self):
        PAPER.population(size(10_000), seed=0).to_graph()

    peakmem_subgraph_of_a_billion = time_subgraph_of_a_billion
    peakmem_write_out_10000 = time_write_out_10000


class Sampling:
    timeout = 300

    def track_million_nodes(self):
        """A million nodes and ten million edges. The target is 8 u."""
        n = size(10**6)
        model = communities(n, degree=20)
        one = unit(model.sample(n, seed=0))
        return best_time(lambda: model.sample(n, seed=0)) / one

    track_million_nodes.unit = "u"


class Drawing:
    params = [sizes(10_000, 200_000), list(DEGREES)]
    param_names = ["nodes", "degrees"]

    def setup_cache(self):
        for model in DEGREES.values():
            model(300).sample(300, seed=0)

    def setup(self, n, degrees):
        self.model = DEGREES[degrees](n)

    def time_sample(self, n, degrees):
        self.model.sample(n, seed=0)

    peakmem_sample = time_sample


class Density:
    params, param_names = sizes(200_000), ["nodes"]

    def track_error_of_mean_degree(self, n):
        degrees = [2 * communities(n).sample(n, seed).n_edges / n for seed in several(range(10))]
        return abs(np.mean(degrees) / 30 - 1)


class Designs:
    params = [
        sizes(5000, 100_000),
        several(DEGREES),
        ["uniform", "degree", "snowball", "walk", "thinning", "proofread"],
    ]
    param_names = ["nodes", "degrees", "design"]

    def setup_cache(self):
        rehearse(self, self.time_draw_a_tenth, [300], *self.params[1:])

    def setup(self, n, degrees, design):
        self.graph = DEGREES[degrees](n).sample(n, seed=0)

    def time_draw_a_tenth(self, n, degrees, design):
        kp.experiments.draw(self.graph, n // 10, design, seed=0)

    peakmem_draw_a_tenth = time_draw_a_tenth


def _subsample(n, repeats=10, **options):
    """Samples at one size of the paper's Fig. 4."""
    return kp.experiments.subsample(PAPER, n, repeats=size(repeats, 1), seed=0, **EFFORT, **options)


class Grid:
    params, param_names, timeout = sizes(200, 500, quick=40), ["nodes"], 600

    def setup_cache(self):
        for n in self.params:
            _subsample(n, repeats=1)

    def time_ten_samples(self, n):
        _subsample(n)

    peakmem_ten_samples = time_ten_samples

    def track_error(self, n):
        return _subsample(n).table["error"].mean()


def _proofread(graph, **options):
    """A fifth of the nodes."""
    n = graph.n_nodes // 5
    return kp.experiments.subsample(graph, n, designs="proofread", repeats=1, seed=0, **options)


class Proofreading:
    params = [sizes(2000, 20_000), several(["random", "edges", "degree", "partners", "snowball"])]
    param_names, timeout = ["nodes", "choice"], 600

    def setup_cache(self):
        rehearse(self, self.time_one_cell, [300], *self.params[1:])

    def setup(self, n, choice):
        self.graph = communities(n).sample(n, seed=0)

    def time_one_cell(self, n, choice):
        _proofread(self.graph, choices=choice)

    peakmem_one_cell = time_one_cell


class ProofreadBrains:
    params, param_names, timeout = several(["worm", "larva"]), ["graph"], 600

    def track_misranked_unseen_pairs(self, name):
        """1 − AUC, with a random fifth proofread. The larva's target is 0.065."""
        return 1 - _proofread(real(name), choices="random").table["auc"].mean()


class Opening:
    def setup_cache(self):
        _subsample(4, repeats=1000, out="finished")  # samples too small to fit

    def time_load_a_thousand_cells(self):
        kp.load("finished")

    peakmem_load_a_thousand_cells = time_load_a_thousand_cells


class Dask:
    """The same samples on two local workers, whose memory is out of asv's sight."""

    params, param_names, timeout = Grid.params, Grid.param_names, Grid.timeout

    def setup(self, n):
        if find_spec("distributed") is None:
            raise NotImplementedError("distributed is not installed")
        from distributed import Client

        workers = {"n_workers": 2, "threads_per_worker": 1, "processes": not QUICK}
        # Without an address, Dask serves its status on port 8787, which two runs would contest.
        local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        self.client = Client(scheduler_kwargs={"dashboard": False}, **local, **workers)
        _subsample(n, repeats=2, scheduler=self.client)  # the workers import, and load kernels

    def teardown(self, n):
        if hasattr(self, "client"):  # asv calls this after a skip too
            self.client.close()

    def time_ten_samples(self, n):
        _subsample(n, scheduler=self.client)

    def track_error(self, n):
        return _subsample(n, scheduler=self.client).table["error"].mean()
