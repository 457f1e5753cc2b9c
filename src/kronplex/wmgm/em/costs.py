"""The one model of what the engine's steps cost, and the budgets that follow from it.

Which iteration a problem gets follows from its shape alone. Costs only say how many runs and
sweeps are made, and how they are cut into blocks. They are in rough nanoseconds on one thread,
and never measured, so a result does not depend on the machine.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kronplex._intrinsics import LANES
from kronplex._lanes import padded
from kronplex.graph.core import Graph
from kronplex.wmgm.effort import FEWEST_SWEEPS
from kronplex.wmgm.model.variant import Specification

PHASES = 16  # of a sweep that threads share
MOST_SLOTS = 16  # the blocks of a phase
MOST_PLACED = 32  # classes whose order is searched

_SEARCH, _SMALL_ITERATION, _DEAREST_ITERATION = 2e9, 3e6, 1e9
_CALL, _BLOCK = 3e5, 5e4  # the least work that is worth a compiled call, and a block
_SAMPLING, _SAMPLING_AN_ENTRY = (1e9, 3e10), 1e4  # for all chains together
_CHEAP_SWEEP, _FIRST_ROUND, _UNINTERRUPTED = 2e6, 3e7, 2e7
_HUGE, _AMPLE_DEGREE = 20_000_000, 1000  # stored entries, and the edges that fix a node's class


def searched_share(graph: Graph) -> float:
    """The share of the nodes on which the optimum is searched for."""
    share = _AMPLE_DEGREE * graph.n_nodes / len(graph.indices)
    return share if len(graph.indices) > _HUGE and share < 0.5 and not graph.unobserved else 1.0


@dataclass(frozen=True)
class Costs:
    """Of one problem. A channel is a sum over the listed pairs of one side."""

    specification: Specification
    n_nodes: int
    n_entries: int
    n_sides: int
    n_channels: int
    n_signatures: int
    banded: bool

    @property
    def few_classes(self) -> bool:
        """Whether a node's Q memberships are about as easy to carry as its K·M marginals."""
        model = self.specification
        few = max(MOST_PLACED, 2 * model.levels * model.base)
        return model.n_classes <= few or self.n_nodes * model.n_classes**2 <= 5_000_000

    @property
    def exact(self) -> bool:
        """Degree correction has only the many-level iteration, and a band only the exact one."""
        return self.banded or (self.few_classes and not self.specification.variant.degree_corrected)

    @property
    def places_classes(self) -> bool:
        model = self.specification
        return self.exact and model.levels > 1 and 1 < model.n_classes <= MOST_PLACED

    @cached_property
    def _by_part(self) -> tuple[float, float, float]:
        """What an iteration spends on an entry, on a node, and on its phases."""
        model, variant = self.specification, self.specification.variant
        if self.exact:
            width = padded(model.n_classes)
            return 1.5 * width / LANES, 60 + (self.n_channels + 1) * width**2 / 5, 0
        width = padded(model.levels * model.base, 2 * LANES)
        n_laws = 1 + (variant.likelihood != "binary")
        entry = (5 + 3 * n_laws + 3 * variant.degree_corrected) * width / (2 * LANES)
        node = 200 + 1.5 * model.n_classes + n_laws * self.n_sides * width**2 / 3
        return entry, node, PHASES * (3e4 + model.n_classes**2 / 4)

    @property
    def iteration(self) -> float:
        entry, node, phases = self._by_part
        return self.n_entries * entry + self.n_nodes * node + phases

    @property
    def entries_a_node(self) -> float:
        return self._by_part[1] / self._by_part[0]

    @property
    def small(self) -> bool:
        """Whether threads gain more from separate runs than from sharing an iteration."""
        return self.iteration < _SMALL_ITERATION

    @property
    def affordable(self) -> bool:
        return self.iteration <= _DEAREST_ITERATION

    @property
    def iterations_a_call(self) -> int:
        return 1 + min(int(_CALL / self.iteration), 7)

    @property
    def slots(self) -> int:
        return int(np.clip(self.iteration / (PHASES * _BLOCK), 1, MOST_SLOTS))

    @property
    def restarts(self) -> int:
        placing = 1e3 * self.specification.n_classes**3 * self.places_classes
        return int(np.clip(_SEARCH / (25 * self.iteration + placing), 24, 300))

    @property
    def levels_a_pass(self) -> int:
        """How many levels of a label the sampler redraws together."""
        if self.specification.n_classes <= 2 * LANES:
            return self.specification.levels
        return max(int(math.log(LANES + 1.5, self.specification.base)), 1)

    @property
    def parameter_passes(self) -> int:
        """Cells are more tightly coupled the more levels multiply them, and with false edges."""
        model = self.specification
        return -(-model.levels // 2) * (5 if model.variant.spurious else 1)

    @cached_property
    def sweep(self) -> float:
        """A sweep of the sampler."""
        model, variant, levels = self.specification, self.specification.variant, self.levels_a_pass
        passes, tiles = -(-model.levels // levels), padded(model.base**levels) // LANES
        entry = 8 if variant.degree_corrected else 1.2 if variant.likelihood == "binary" else 2.2
        labels = self.n_entries * entry * tiles + self.n_nodes * (50 + model.n_classes / 3)
        parameters = self.parameter_passes * self.n_signatures * model.levels * 300
        return passes * labels + 1.5 * self.n_entries + 8 * model.n_classes**2 + parameters

    @property
    def chains(self) -> int:
        return 4 if self.sweep < _CHEAP_SWEEP else 2

    @property
    def sweeps_a_call(self) -> int:
        """Between two looks at Ctrl-C, and with a few megabytes of labels."""
        return int(np.clip(_UNINTERRUPTED / self.sweep, 1, 1 + (1 << 22) // self.n_nodes))

    @property
    def first_round(self) -> int:
        return int(np.clip(_FIRST_ROUND / self.sweep, 50 + 200 // self.chains, 2000))

    @property
    def sweep_caps(self) -> tuple[int, int]:
        """The most sweeps of a chain, and of one that has nearly mixed by then."""
        budget = np.clip(_SAMPLING_AN_ENTRY * self.n_entries, *_SAMPLING)
        usual, most = np.array([budget, _SAMPLING[1]]) / (self.chains * self.sweep)
        cap = int(np.clip(usual, FEWEST_SWEEPS, 5000))
        return cap, int(np.clip(most, cap, min(10 * cap, 20_000)))
