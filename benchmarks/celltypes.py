"""Cell types, with labels and without, on real brains and on controls."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import kronplex as kp
from kronplex._scores import auc

from .data import flywire_annotations
from .links import annotations
from .sizes import several, size
from .typed_graphs import flywire_part, geometric, lattice, some_labels, unevenly_detected
from .yardstick import best_time, unit

SEEDS = several(range(3))


def typed(name, seed=0):
    """A graph and its nodes' types. The seed is that of the uneven detection."""
    if name == "lattice":
        return lattice(size(20, 5), 12, seed)
    if name in ("worm", "larva"):
        return annotations("worm" if name == "worm" else "celltype")
    graph, types = flywire_part(visual=name != "central")
    return unevenly_detected(graph, seed) if name == "uneven" else graph, types


def outcomes(graph, types, known, seed):
    """The rows of the typed nodes without a label, with their `type` and whether it is `right`."""
    hidden = types.drop(known.index)
    table = kp.celltypes.predict(graph, known, seed).loc[hidden.index]
    return table.assign(type=hidden, right=table["annotation"] == hidden)


def calibration_error(table):
    return abs(table["confidence"].mean() - table["right"].mean())


def _compile():
    worm = kp.datasets.celegans()
    kp.celltypes.predict(worm, kp.datasets.celegans_types()[::2], threads=2)
    kp.celltypes.predict(worm, kp.datasets.celegans_types()[::2], threads=1)


class Speed:
    """The visual system, with 2% of its labels."""

    unit, timeout = "u", 900

    def setup(self):
        self.graph, self.types = typed("visual")
        self.known = some_labels(self.types, 0.02, 0)
        _compile()

    def _in_units(self, function, *arguments, **options):
        return best_time(partial(function, self.graph, *arguments, **options)) / unit(self.graph)

    def track_find(self):
        return self._in_units(kp.celltypes.find, threads=2)

    def track_predict(self):
        return self._in_units(kp.celltypes.predict, self.known, threads=2)

    def time_predict(self):
        kp.celltypes.predict(self.graph, self.known, threads=2)

    def track_wiring(self):
        return self._in_units(kp.celltypes.wiring, self.types)

    def track_defining_partners(self):
        return self._in_units(kp.celltypes.defining_partners, self.types)


class Drawn:
    """Thirty types on a lattice, of 19,000 nodes."""

    timeout = 600

    def setup_cache(self):
        _compile()

    def setup(self):
        self.graph, self.types = lattice(size(25, 4), 30, 0)
        self.known = some_labels(self.types, 0.02, 0)

    def time_find(self):
        kp.celltypes.find(self.graph, threads=2)

    def time_predict(self):
        kp.celltypes.predict(self.graph, self.known, threads=2)

    peakmem_predict = time_predict

    def time_wiring(self):
        kp.celltypes.wiring(self.graph, self.types)


class ManyTypes:
    """140,000 nodes of 8,750 types, each with one label."""

    timeout = 900

    def setup_cache(self):
        _compile()

    setup_cache.timeout = 900

    def setup(self):
        self.graph, types = lattice(4, size(8750, 20), 0)
        self.known = some_labels(types, 0, 0)

    def peakmem_predict(self):
        kp.celltypes.predict(self.graph, self.known)


class Found:
    """One minus the adjusted Rand index, with the count chosen. The mean of three seeds."""

    params = several(["lattice", "worm", "visual", "uneven", "central"])
    param_names, timeout = ["graph"], 900

    def setup(self, name):
        self.cases = [typed(name, seed) for seed in SEEDS]

    def track_error(self, name):
        scores = []
        for seed, (graph, types) in enumerate(self.cases):
            found = kp.celltypes.find(graph, seed=seed).annotations[types.index]
            scores.append(adjusted_rand_score(found.to_numpy(), pd.factorize(types)[0]))
        return 1 - np.mean(scores)


class Predicted:
    """From a share of each type's labels, and at least one. Three seeds are pooled."""

    params = several(
        [
            "worm 0.1",
            "lattice 0.02",
            *(f"{name} {share}" for name in ("visual", "uneven", "central") for share in (0, 0.02)),
            *(f"larva {share}" for share in (0.02, 0.1, 0.5)),
        ]
    )
    param_names, timeout = ["case"], 900

    def setup(self, case):
        (name, share), tables = case.split(), []
        for seed in SEEDS:
            graph, types = typed(name, seed)
            tables.append(outcomes(graph, types, some_labels(types, float(share), seed), seed))
        self.table = pd.concat(tables)

    def track_error(self, case):
        return 1 - self.table["right"].mean()

    def track_error_over_types(self, case):
        return 1 - self.table.groupby("type")["right"].mean().mean()

    def track_calibration_error(self, case):
        return calibration_error(self.table)


class Unnamed:
    """The visual system with 2% of its labels, but none for 12 of its 50 commonest types."""

    timeout = 900

    def setup(self):
        (graph, types), self.parts = typed("visual"), []
        for seed in SEEDS:
            common = types.value_counts().index[:50]
            unnamed = np.random.default_rng(seed).choice(common, 12, replace=False)
            known = some_labels(types[~types.isin(unnamed)], 0.02, seed)
            table = outcomes(graph, types, known, seed)
            inside = table["type"].isin(unnamed)
            self.parts.append((table[inside], table[~inside]))

    def track_ranking_error(self):
        return 1 - np.mean([auc(*(each["novel"].to_numpy() for each in p)) for p in self.parts])

    def track_confident_mistakes(self):
        return np.mean([(unnamed["confidence"] > 0.9).mean() for unnamed, _ in self.parts])


class OneRegion:
    """The visual system, with 5% of the medulla's labels and no others."""

    timeout = 900

    def setup(self):
        self.graph, self.types = typed("visual")
        neuropils = flywire_annotations("neurons.csv.gz", "group").reindex(self.types.index)
        self.medulla = self.types[neuropils == "ME"]

    def track_calibration_error(self):
        labels = [self.medulla.sample(frac=0.05, random_state=seed) for seed in SEEDS]
        tables = [outcomes(self.graph, self.types, known, s) for s, known in enumerate(labels)]
        return calibration_error(pd.concat(tables))


class Controls:
    timeout = 600

    def track_types_in_a_random_graph(self):
        n = size(3000)
        return kp.celltypes.find(nx.gnm_random_graph(n, 10 * n, 0, directed=True)).count

    def track_types_in_a_geometric_graph(self):
        return kp.celltypes.find(geometric(size(5000), 20, 0)).count

    def track_calibration_error_of_shuffled_labels(self):
        graph, types = kp.datasets.celegans(), kp.datasets.celegans_types()
        tables = []
        for seed in SEEDS:
            shuffled = pd.Series(np.random.default_rng(seed).permutation(types), types.index)
            tables.append(outcomes(graph, shuffled, some_labels(shuffled, 0.5, seed), seed))
        return calibration_error(pd.concat(tables))
