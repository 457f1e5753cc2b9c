"""Time, memory and error of each reconstruction, and of what is made from one."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import kronplex as kp
from kronplex.multiplex import Theory, advise_budget, entropy, reconstruct

from .graphs import layers
from .sizes import several, size, sizes
from .warming import rehearse

# The options of `observe`, and those of `reconstruct`.
VARIANTS = {
    "stacked": ({}, {}),
    "cavity": ({}, {"method": "cavity"}),
    "em": ({}, {"method": "em", "max_iterations": 100}),
    "block em": ({}, {"method": "em", "max_iterations": 100, "model": "block"}),
    "erdos-renyi em": ({}, {"method": "em", "max_iterations": 100, "model": "erdos-renyi"}),
    "classes": ({}, {"classes": True}),
    "overlapping": ({}, {"exclusive": False}),
    "sum": ({"aggregate": "sum"}, {}),
}
HUBS = {"no hub": 0, "hub": 0.1}  # the share of the edges that go to one node


def _layers(n_edges, hub, **options):
    return layers(n_edges, hub=int(HUBS[hub] * n_edges), **options)


class Methods:
    params = [sizes(5000, 200_000, quick=500), several(HUBS), list(VARIANTS)]
    param_names = ["edges", "hub", "variant"]
    timeout = 900

    def setup_cache(self):
        rehearse(self, self.time_reconstruct, [500], ["hub"], VARIANTS)
        # Large enough for the threaded, single-precision kernels.
        large = size(60_000, 500)
        rehearse(self, self.time_reconstruct, [large], ["hub"], ["stacked", "em", "sum"])

    def setup(self, n_edges, hub, variant):
        observing, options = VARIANTS[variant]
        self.truth = _layers(n_edges, hub)
        seen = self.truth.observe(0.25, seed=0, **observing)
        self.reconstruct = partial(reconstruct, seen, seed=0, threads=2, **options)

    def time_reconstruct(self, *case):
        self.reconstruct()

    peakmem_reconstruct = time_reconstruct

    def track_log_loss(self, *case):
        return self.reconstruct().score(self.truth).log_loss


def _save_and_load(result):
    with TemporaryDirectory() as folder:
        result.save(Path(folder, "result.npz"))
        kp.load(Path(folder, "result.npz"))


# Each takes a reconstruction and the true multiplex.
USES = {
    "advise_budget": lambda result, truth: advise_budget(
        result, 0.2, draws=size(12, 2), seed=0, threads=2
    ),
    "aggregate": lambda result, truth: truth.aggregate(),
    "degree_distribution": lambda result, truth: result.degree_distribution(draws=10, seed=0),
    "entropy": lambda result, truth: entropy(result),
    "interval": lambda result, truth: replace(result).interval(),
    "next_nodes": lambda result, truth: result.next_nodes(truth.n_nodes // 10),
    "observe": lambda result, truth: truth.observe(0.25, seed=0),
    "sample": lambda result, truth: result.sample(seed=0),
    "save and load": lambda result, truth: _save_and_load(result),
    "score": lambda result, truth: result.score(truth),
    "sweep": lambda result, truth: kp.experiments.sweep(
        truth, [0.25, 0.5], repeats=size(3, 1), seed=0, threads=2
    ),
    "theory": lambda result, truth: Theory.of(result).critical_budget(),
    "to_pandas": lambda result, truth: result.to_pandas(),
}


class Results:
    params = [sizes(5000, 200_000, quick=500), several(HUBS), list(USES)]
    param_names = ["edges", "hub", "use"]
    timeout = 900

    def setup_cache(self):
        rehearse(self, self.time_use, self.params[0], ["hub"], USES)

    def setup(self, n_edges, hub, use):
        self.truth = _layers(n_edges, hub, n_layers=2)
        self.result = reconstruct(self.truth.observe(0.25, seed=0), "cavity", seed=0)

    def time_use(self, n_edges, hub, use):
        USES[use](self.result, self.truth)

    peakmem_use = time_use
