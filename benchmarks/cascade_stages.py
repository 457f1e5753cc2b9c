"""The two halves of a cascade's fit, apart: in their sum, a slowdown of one is halved.

No public function runs either alone.
"""

import numpy as np

from kronplex._jit.parallel import thread_limit
from kronplex.wmgm.cascade.classes.search import find_classes
from kronplex.wmgm.cascade.fitting import fit_forest

from .cascade import drawn
from .sizes import size


class Stages:
    timeout = 600

    def setup(self):
        self.graph = drawn(size(5000), size(100_000, 6000), size(6, 2))

    def time_search_for_classes(self):
        with thread_limit(2):
            find_classes(self.graph, size(8, 2), np.random.default_rng(0))

    def time_forest(self):
        with thread_limit(2):
            fit_forest(self.graph, None, 0, size(8, 2))
