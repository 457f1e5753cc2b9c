"""Whether `compare` and `differences` find what differs, and nothing else."""

from functools import partial

import numpy as np

import kronplex as kp

from . import pairs
from .data import flywire_annotations, real
from .graphs import DEGREES
from .sizes import QUICK, several, size
from .typed_graphs import flywire_part, lattice
from .yardstick import best_time, unit

ALIKE = "of_blocks", "of_heavy_tails", "of_generators"
UNLIKE = {
    "noise_and_communities": pairs.noise_and_communities,
    "scaled_weights": pairs.scaled_weights,
    "largest_probability": partial(pairs.changed_by_a_tenth, cell=(0, 0)),
    "middle_probability": partial(pairs.changed_by_a_tenth, cell=(0, 1)),
    "least_probability": partial(pairs.changed_by_a_tenth, cell=(1, 1)),
}


def p_values(draw, count):
    return np.array([kp.wmgm.compare(*draw(number)).p_value for number in several(range(count))])


class FalseAlarms:
    params, param_names, unit, timeout = list(ALIKE), ["pairs"], "%", 300

    def track_tests_that_reject(self, name):
        return 100 * np.mean(p_values(getattr(pairs, name), 300) < 0.05)


class Halves:
    params = several(["worm", "larva", "platynereis", "enron", "neuropil"])
    param_names, unit, timeout = ["network"], "%", 300

    def setup(self, network):
        self.graph = real(network)

    def track_tests_that_reject(self, network):
        return 100 * np.mean(p_values(partial(pairs.halves, self.graph), 200) < 0.05)


class Misses:
    params, param_names, unit, timeout = list(UNLIKE), ["change"], "%", 300

    def track_missed(self, change):
        return 100 * np.mean(p_values(UNLIKE[change], 100) >= 0.05)


class Drawn:
    params, param_names = several(DEGREES), ["degrees"]

    def setup(self, degrees):
        n = size(20_000)
        self.graphs = [DEGREES[degrees](n).sample(n, seed) for seed in range(2)]

    def time_verdict(self, degrees):
        kp.wmgm.compare(*self.graphs)


def errors_of_dealing(graph, types, seed, changed=20):
    """How many of the halved pairs of types are missed, and how many others are found."""
    first, second, halved = pairs.dealt(graph, types, seed, changed)
    table = kp.celltypes.differences(first, second, types).query("q_value < 0.05")
    found = set(zip(table["source"], table["target"], strict=True))
    return len(halved - found), len(found - halved)


class DrawnTypes:
    def setup(self):
        self.graph, self.types = lattice(size(20, 8), 60, seed=0)
        self.halves = pairs.halves(self.graph, 0)

    def time_differences(self):
        kp.celltypes.differences(*self.halves, self.types)

    def track_pairs_missed_or_false(self):
        return sum(errors_of_dealing(self.graph, self.types, seed=0))


class VisualSystem:
    timeout = 300

    def setup(self):
        self.graph, self.types = lattice(8, 60, 0) if QUICK else flywire_part(visual=True)

    def _dealt(self):
        errors = [errors_of_dealing(self.graph, self.types, seed) for seed in several(range(10))]
        return np.mean(errors, axis=0)

    def _halves(self):
        halves = (pairs.halves(self.graph, seed) for seed in several(range(30)))
        return [kp.celltypes.differences(*each, self.types) for each in halves]

    def track_halved_pairs_missed(self):
        return self._dealt()[0]

    def track_other_pairs_found(self):
        return self._dealt()[1]

    def track_percent_of_pairs_that_differ_between_halves(self):
        return 100 * np.mean([np.mean(table["p_value"] < 0.05) for table in self._halves()])

    def track_percent_of_halves_with_a_discovery(self):
        return 100 * np.mean([table["q_value"].min() < 0.05 for table in self._halves()])


class FlyWire:
    """The right hemisphere, against a copy that lacks a fifth of its synapses."""

    unit, timeout = "u", 300

    def setup(self):
        graph = real("flywire")
        thinned = graph.to_scipy()
        thinned.data = np.random.default_rng(0).binomial(thinned.data, 0.8)
        thinned.eliminate_zeros()
        self.graphs = graph, graph.with_matrix(thinned)
        self.types = flywire_annotations("cell_types.csv.gz", "cell_type")

    def track_verdict(self):
        return best_time(lambda: kp.wmgm.compare(*self.graphs, threads=2)) / unit(self.graphs[0])

    def track_differences(self):
        least = size(10, 1)
        found = partial(kp.celltypes.differences, *self.graphs, self.types, least_edges=least)
        return best_time(found) / unit(self.graphs[0])
