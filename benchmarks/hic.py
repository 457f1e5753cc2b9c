"""Domains of a contact map whose true domains are known."""

import numpy as np
import pandas as pd

import kronplex as kp

from .graphs import BIN, DOMAIN, contacts
from .scratch import scratch
from .sizes import EFFORT, sizes
from .warming import rehearse
from .writers import write_dump


def contact_map(n_bins):
    with scratch("contacts.txt") as path:
        write_dump(contacts(n_bins), path)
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
