"""Types carried from one graph to another, and nodes matched between two."""

import numpy as np
import pandas as pd

import kronplex as kp
from kronplex.wmgm.base.surrogates import rewired

from .paired_graphs import PAIRS, copies, hemispheres, shuffled
from .sizes import QUICK, size
from .typed_graphs import lattice
from .yardstick import best_time, unit


def _small(graph):
    return kp.prepare.best_connected(graph, 300) if QUICK else graph


def _compile():
    worm = kp.datasets.celegans()
    kp.celltypes.match(worm, worm, threads=2)
    kp.celltypes.transfer(worm, kp.datasets.celegans_types(), worm, threads=2)


class Matched:
    params, param_names = ["worm", "larva", "larva with the edges between", "ages"], ["pair"]
    timeout = 300

    def setup(self, name):
        self.pair = PAIRS[name.split()[0]](0)
        between = self.pair.whole if "between" in name else None
        self.table = kp.celltypes.match(*map(_small, self.pair[:2]), between=between)

    def track_error(self, name):
        return 1 - self.pair.right(self.table).sum() / len(self.pair.truth)

    def track_calibration_error(self, name):
        return abs(self.table["confidence"].mean() - self.pair.right(self.table).mean())


class Transferred:
    """From the right central brain, or the whole right hemisphere, to the left central brain."""

    params, param_names, timeout = ["central", "whole"], ["reference"], 300

    def setup(self, name):
        right, types, left, truth = hemispheres(0, whole=name == "whole")
        table = kp.celltypes.transfer(_small(right), types, _small(left))
        self.table = table.join(truth.rename("type"), how="inner")
        self.accuracy = (self.table["annotation"] == self.table["type"]).mean()

    def track_error(self, name):
        return 1 - self.accuracy

    def track_calibration_error(self, name):
        return abs(self.table["confidence"].mean() - self.accuracy)


class Central:
    """The two central brains, on two threads."""

    timeout = 900

    def setup(self):
        right, self.types, left, _ = hemispheres(0)
        self.graphs = _small(right), _small(left)
        _compile()

    def track_transfer(self):
        right, left = self.graphs
        seconds = best_time(lambda: kp.celltypes.transfer(right, self.types, left, threads=2))
        return seconds / (unit(right) + unit(left))

    track_transfer.unit = "u"

    def time_match(self):
        kp.celltypes.match(*self.graphs, threads=2)

    def peakmem_match(self):
        kp.celltypes.match(*self.graphs, threads=2)


class Drawn:
    """A lattice of planted types, and a shuffled copy of it."""

    timeout = 300

    def setup(self):
        self.graph, self.types = lattice(size(15, 5), 12, 0)
        self.copy = shuffled(self.graph, 0)

    def time_transfer(self):
        kp.celltypes.transfer(self.graph, self.types, self.copy, threads=2)

    def time_match(self):
        kp.celltypes.match(self.graph, self.copy, threads=2)

    def track_error_of_transfer(self):
        table = kp.celltypes.transfer(self.graph, self.types, self.copy)
        return (table["annotation"] != self.types[table.index]).mean()


class Controls:
    timeout = 300

    def setup(self):
        self.worm = kp.datasets.celegans()
        everyone = np.zeros(self.worm.n_nodes, np.int64)
        self.unrelated = shuffled(rewired(self.worm, everyone, np.random.default_rng(0)), 0)

    def track_missed_in_a_copy(self):
        pair = copies(self.worm, self.worm, 0)
        return 1 - pair.right(kp.celltypes.match(*pair[:2])).sum() / len(pair.truth)

    def track_sure_in_a_rewiring(self):
        tables = (
            kp.celltypes.match(self.worm, self.unrelated),
            kp.celltypes.transfer(self.worm, kp.datasets.celegans_types(), self.unrelated),
        )
        sure = pd.concat([table["confidence"] for table in tables]) > 0.9
        return sure.sum() / (2 * self.worm.n_nodes)
