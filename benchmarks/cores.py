"""How a fit uses a second core, and how it would use many, which is measured on one.

Every set of independent jobs is run in turn and timed, and is then charged the time that so many
cores would need for it. Memory, caches and the waking of threads are taken to cost nothing more.
"""

import heapq
import sys
import time
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np

import kronplex as kp
from kronplex._jit import parallel
from kronplex.wmgm.cascade.forest import Budget, Forest, counts_of, network_of
from kronplex.wmgm.cascade.tree import Trees

from .cascade import drawn
from .data import real
from .graphs import communities
from .sizes import EFFORT, QUICK, several, size
from .typed_graphs import flywire_part, lattice, some_labels
from .yardstick import best_time

CORES = 16


class Rehearsal:
    """Stands in for `side_by_side`. It has the seconds that were shared out, and those saved."""

    def __init__(self):
        self.shared = self.saved = 0.0

    def __call__(self, work, jobs):
        jobs, available = list(jobs), parallel._threads.get()()
        threads = min(available, len(jobs))
        if threads < 2:
            return [work(job) for job in jobs]
        token = parallel._threads.set(lambda: available // threads)
        began, shared, saved = time.perf_counter(), self.shared, self.saved
        results, busy = [], [0.0] * threads
        for job in jobs:
            start = time.perf_counter() - self.saved
            results.append(work(job))
            heapq.heapreplace(busy, busy[0] + time.perf_counter() - self.saved - start)
        parallel._threads.reset(token)
        seconds = time.perf_counter() - began
        self.shared, self.saved = shared + seconds, saved + seconds - max(busy)
        return results


def rehearsed(call):
    """The share of a call's time that has no parallel work, and its time on `CORES` over one."""
    rehearsal, real = Rehearsal(), parallel.side_by_side
    users = [each for name, each in sys.modules.items() if name.startswith("kronplex")]
    users = [each for each in users if vars(each).get("side_by_side") is real]
    with ExitStack() as stack:
        for module in users:
            stack.enter_context(patch.object(module, "side_by_side", rehearsal))
        stack.enter_context(patch.object(parallel, "_CORES", CORES))
        stack.enter_context(patch.object(parallel._forked, "is_set", lambda: True))  # no pool
        began = time.perf_counter()
        call(threads=CORES)
        seconds = time.perf_counter() - began
    return 1 - rehearsal.shared / seconds, 1 - rehearsal.saved / seconds


class _Rehearsed:
    unit, timeout = "ratio", 900

    def prepare(self, call):
        call()  # a module that was first imported during a rehearsal would keep the stand-in
        if not QUICK:
            rehearsed(call)  # loads the kernels that run without a pool
        self.call = call

    def track_serial_share(self, *case):
        return rehearsed(self.call)[0]

    def track_time_on_16_cores_over_one(self, *case):
        return rehearsed(self.call)[1]


class ManyCores(_Rehearsed):
    params = [several(["planted", "flywire"]), ["generator", "cascade"]]
    param_names = ["graph", "model"]

    def setup(self, name, model):
        n = size(100_000)
        graph = real("flywire") if name == "flywire" else communities(n).sample(n, seed=0)
        fit = partial(kp.wmgm.fit, levels=None if name == "flywire" else 3, **EFFORT)
        if model == "cascade":
            fit = partial(kp.wmgm.fit_cascade, trees=2 if QUICK else None)
        self.prepare(partial(fit, graph, seed=0))


class CellTypes(_Rehearsed):
    """With 2% of the labels."""

    params, param_names = [several(["lattice", "visual"]), ["find", "predict"]], ["graph", "task"]

    def setup(self, name, task):
        graph, types = flywire_part(True) if name == "visual" else lattice(size(40, 4), 30, 0)
        labels = [some_labels(types, 0.02, 0)] if task == "predict" else []
        self.prepare(partial(getattr(kp.celltypes, task), graph, *labels))


class OneTree:
    """Timed on real threads. No public function grows only one tree. FlyWire's have 12 levels."""

    params = [several(["drawn", "flywire"]), several([8, 12])]
    param_names, unit, timeout = ["graph", "levels"], "ratio", 600

    def setup(self, name, levels):
        n = size(60_000)
        self.graph = real("flywire") if name == "flywire" else drawn(n, 20 * n, size(8, 2))
        self.network = network_of(counts_of(self.graph))

    def _grow(self, levels, threads):
        budget, root = Budget.for_graph(self.graph), Trees.roots(1, self.graph.n_nodes)
        forest = Forest(self.network, budget, root, np.random.default_rng(0))
        with parallel.thread_limit(threads):
            for _ in range(size(levels, 2)):
                forest.deeper()
            forest.draws()

    def track_two_threads_over_one(self, name, levels):
        two, one = (best_time(partial(self._grow, levels, threads)) for threads in (2, 1))
        return two / one
