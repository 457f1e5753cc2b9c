"""The generator engine's speed in units u of the same graph, and its memory."""

import os
from functools import partial

import kronplex as kp

from .data import real
from .graphs import PAPER, communities, mostly_isolated
from .processes import over_imports, python
from .scratch import scratch
from .sizes import EFFORT, QUICK, several, size, sizes
from .yardstick import best_time, unit


def iteration_seconds(graph, levels, count=40, **options):
    """One EM iteration: the difference between two runs of different lengths."""
    options |= {"method": "variational", "restarts": 0, "tolerance": 0, "seed": 0}
    short, long = (
        best_time(partial(kp.wmgm.fit, graph, levels=levels, max_iterations=n, **options))
        for n in (5, 5 + count)
    )
    return (long - short) / count


def compile_kernels(levels, **options):
    """For `setup_cache`, whose process is its own: the compiler's memory is not counted."""
    graph = communities(size(60_000)).sample(size(60_000), seed=0)
    levels = 3 if QUICK else levels
    kp.wmgm.fit(graph, levels=levels, restarts=3, max_iterations=2, max_sweeps=20, **options)


class Planted:
    params, param_names, unit, timeout = sizes(10_000, 100_000, 1_000_000), ["nodes"], "u", 600

    def setup_cache(self):
        compile_kernels(3)

    setup_cache.timeout = 600

    def setup(self, n):
        self.graph = communities(n).sample(n, seed=0)
        self.fit = partial(kp.wmgm.fit, self.graph, levels=3, seed=0, threads=2, **EFFORT)

    def track_iteration(self, n):
        return iteration_seconds(self.graph, 3, threads=2) / unit(self.graph)

    def track_variational_fit(self, n):
        return best_time(partial(self.fit, method="variational"), 2) / unit(self.graph)

    def track_default_fit(self, n):
        return best_time(self.fit, 2) / unit(self.graph)

    def track_sample(self, n):
        return best_time(partial(communities(n).sample, n, 0)) / unit(self.graph)

    def track_two_threads_over_one(self, n):
        return best_time(self.fit, 2) / best_time(partial(self.fit, threads=1), 2)

    track_two_threads_over_one.unit = "ratio"

    def peakmem_default_fit(self, n):
        self.fit()


class Growth:
    """Seconds of a default fit on a larger graph, over those on a smaller one."""

    unit, timeout = "ratio", 900

    def _over(self, graph_of, small, large, **options):
        fit = partial(kp.wmgm.fit, seed=0, threads=2, **options, **EFFORT)
        seconds = [best_time(partial(fit, graph_of(size(n))), 2) for n in (small, large)]
        return seconds[1] / seconds[0]

    def track_a_million_planted_nodes_over_100000(self):
        return self._over(lambda n: communities(n).sample(n, seed=0), 100_000, 1_000_000, levels=3)

    def track_100000_isolated_nodes_over_10000(self):
        return self._over(mostly_isolated, 10_000, 100_000)


class Threads:
    """The planted graph, on as many threads as the machine has."""

    params = [sizes(10_000, 100_000, 1_000_000), several([1, 2, 4, 8, 16])]
    param_names, unit, timeout = ["nodes", "threads"], "seconds", 900

    def setup(self, n, threads):
        if threads > os.cpu_count():
            raise NotImplementedError("too few cores")
        compile_kernels(3)
        self.graph = communities(n).sample(n, seed=0)

    def track_iteration(self, n, threads):
        return iteration_seconds(self.graph, 3, threads=threads)

    def track_default_fit(self, n, threads):
        fit = partial(kp.wmgm.fit, self.graph, levels=3, seed=0, threads=threads, **EFFORT)
        return best_time(fit, 1)


class PaperGraph:
    unit, timeout = "u", 300

    def track_default_fit_of_500_nodes(self):
        graph = PAPER.sample(size(500, 60), seed=0)
        fit = partial(kp.wmgm.fit, graph, levels=3, seed=0, threads=2, **EFFORT)
        return best_time(fit) / unit(graph)


class FlyWire:
    unit, timeout = "u", 900

    def setup_cache(self):
        compile_kernels(8)

    setup_cache.timeout = 600

    def setup(self):
        self.graph = real("flywire")
        self.fit = partial(kp.wmgm.fit, self.graph, seed=0, threads=2, **EFFORT)

    def track_variational_fit_of_8_levels(self):
        fit = partial(self.fit, levels=size(8, 2), method="variational")
        return best_time(fit, 1) / unit(self.graph)

    def track_default_fit_of_8_levels(self):
        return best_time(partial(self.fit, levels=size(8, 2)), 1) / unit(self.graph)

    def track_fit_without_options(self):
        return best_time(self.fit, 1) / unit(self.graph)

    def time_one_run_of_8_levels(self):
        self.fit(levels=size(8, 2), method="variational", restarts=0)

    def track_fit_command(self):
        with scratch("graph.npz") as path, scratch("out") as out:
            kp.write_graph(self.graph, path)
            command = "-m", "kronplex", "fit", path, "--seed", "0", "--threads", "2", "--out", out
            return best_time(partial(python, *command), 1) / unit(self.graph)

    def track_iteration_of_10_levels_over_6(self):
        seconds = partial(iteration_seconds, self.graph, count=20)
        return seconds(size(10, 4)) / seconds(size(6, 2))

    track_iteration_of_10_levels_over_6.unit = "ratio"

    def peakmem_default_fit_of_8_levels(self):
        self.fit(levels=size(8, 2))


class StartUp:
    """`kronplex fit --levels 3` on a small file, over importing Numba and SciPy."""

    params, param_names, unit, timeout = several(["warm", "cold"]), ["cache"], "ratio", 300

    def track_fit_command(self, cache):
        cold = cache == "cold"
        with scratch("edges.csv") as path:
            kp.write_graph(PAPER.sample(100, seed=0), path)
            command = "-m", "kronplex", "fit", path, "--levels", "3", "--seed", "0"
            return over_imports(partial(python, *command, cold=cold), 1 if cold else 3)
