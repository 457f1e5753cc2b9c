"""Domains of a contact map whose true domains are known."""

import numpy as np
import pandas as pd

import kronplex as kp

from .graphs import BIN, DOMAIN, contacts
from .scratch import scratch
from .sizes import EFFORT, several, sizes
from .warming import rehearse
from .writers import write_dump


def contact_map(n_bins):
    return _read(contacts(n_bins))


def _read(table):
    with scratch("contacts.txt") as path:
        write_dump(table, path)
        return kp.read_graph(path, region="chr1")


def _entropy_domains(graph):
    fit = kp.wmgm.fit(graph, levels=3, method="variational", seed=0, threads=2, **EFFORT)
    return kp.hic.entropy_domains(graph, fit)


# Each takes its track, `entropy_track` or `insulation_track`, on the way.
CALLERS = {"entropy": _entropy_domains, "insulation": kp.hic.insulation_domains}


class Domains:
    params = [sizes(1000, 10_000, quick=200), list(CALLERS)]
    param_names = ["bins", "caller"]
    timeout = 900

    def setup_cache(self):
        rehearse(self, self.time_domains, *self.params)

    def setup(self, n, caller):
        self.graph = contact_map(n)

    def time_domains(self, n, caller):
        CALLERS[caller](self.graph)

    peakmem_domains = time_domains

    def track_one_minus_f1(self, n, caller):
        starts = np.arange(0, n, DOMAIN) * BIN
        truth = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + DOMAIN * BIN})
        return 1 - kp.hic.score_boundaries(self.graph, CALLERS[caller](self.graph), truth).f1


class DistanceDecay:
    """Maps without domains, whose counts are noisy and whose bins differ in coverage."""

    params, param_names = sizes(2000, quick=200), ["bins"]

    def track_false_domains(self, n):
        found = 0
        for seed in several(range(20)):
            rng, table = np.random.default_rng(seed), contacts(n)
            coverage = rng.lognormal(0, 0.4, n) * (rng.random(n) > 0.03)
            left, right = table["source"], table["target"]
            counts = rng.poisson(200 * coverage[left] * coverage[right] / (1 + right - left))
            graph = _read(table.assign(weight=counts)[counts > 0])
            found += len(kp.hic.insulation_domains(graph))
        return found
