"""The one model of what the engine's steps cost, and the budgets that follow from it.

Which iteration a problem gets follows from its shape alone. Costs only say how many runs and
sweeps are made, and how they are cut into blocks. They are in rough nanoseconds on one thread,
and never measured, so a result does not depend on the machine.
"""

import math
from typing import NamedTuple

from kronplex._jit.lanes import LANES, padded
from kronplex.graph.core import Graph
from kronplex.wmgm.generator.em.kernels.structs import GraphArrays
from kronplex.wmgm.generator.model.variant import Specification

PHASES = 16  # of a sweep that threads share; it converges as fast as one node at a time
MOST_SLOTS = 16  # the blocks of a phase, and so the threads that can share it
MOST_PLACED = 32  # classes whose order is searched, at a cost of Q³
FEWEST_SWEEPS = 20  # of a chain, below which its halves are too short for R-hat
CHAINS = 2  # with split R-hat; more need as many sweeps in all

_SEARCH = 2e9  # what a small graph may spend on restarts, as its bound is the more rugged
_SMALL_ITERATION = 3e6  # below it, phases would make a fit up to seven times slower
_DEAREST_ITERATION = 2e9  # beyond it, K is not grown unasked
_CALL, _BLOCK = 3e5, 5e4  # the least work that is worth a compiled call, and a block
# What all chains may spend: in proportion to the graph, but at least a second and at most thirty.
_SAMPLING, _SAMPLING_AN_ENTRY = (1e9, 3e10), 1e4
_UNINTERRUPTED = 2e7  # a chain's work between two looks at Ctrl-C, or at whether it has mixed
# Stored entries, and the edges that fix a node's class. Searching a subgraph of that degree makes a
# fit of 36 million entries eight times faster.
_HUGE, _AMPLE_DEGREE = 20_000_000, 1000


def searched_share(graph: Graph) -> float:
    """The share of the nodes on which the optimum is searched for."""
    share = _AMPLE_DEGREE * graph.n_nodes / len(graph.indices)
    return share if len(graph.indices) > _HUGE and share < 0.5 and not graph.unobserved else 1.0


class Replicates(NamedTuple):
    """How often, and with how many runs, a model is fitted again where it does not hold."""

    searches: int  # of the whole graph
    search_runs: int
    splits: int  # of the nodes into halves
    half_runs: int


class Costs:
    """What a problem's steps cost, and how many of them are made.

    Attributes
    ----------
    few_classes
        Whether a node's Q memberships are about as easy to carry as its K·M marginals.
    exact
        Whether the iteration is the exact one, which a band needs and degree correction cannot
        have.
    small
        Whether threads gain more from separate runs than from sharing an iteration.
    levels_a_pass
        How many levels of a label the sampler redraws together. All at once would cost five times
        as much at K = 10.
    sweep_caps
        The most sweeps of a chain, and of one that has nearly mixed by then. The second lets
        slow chains reach two to four times the effective size.
    """

    def __init__(
        self,
        model: Specification,
        graph: GraphArrays,
        n_statistics: int,
        n_signatures: int,
        parts: int,
    ) -> None:
        n_nodes, n_classes, variant = graph.propensities.shape[1], model.n_classes, model.variant
        n_entries, banded = graph.n_sides * len(graph.sides[0].indices), graph.pair_share == 0
        few = max(MOST_PLACED, 2 * model.levels * model.base)
        self.few_classes = n_classes <= few or parts * n_nodes * n_classes**2 <= 5_000_000
        self.exact = banded or (self.few_classes and not variant.degree_corrected)
        self.places_classes = self.exact and model.levels > 1 and 1 < n_classes <= MOST_PLACED

        entry, node, phases = _iteration(model, self.exact, graph.n_sides, n_statistics)
        self.iteration = iteration = n_entries * entry + n_nodes * node + phases
        self.entries_a_node = node / entry
        self.small, self.affordable = iteration < _SMALL_ITERATION, iteration <= _DEAREST_ITERATION
        self.iterations_a_call = _within(1 + _CALL / iteration, 1, 8)
        self.slots = 1 if self.small else _within(iteration / (PHASES * _BLOCK), 1, MOST_SLOTS)
        placing = 1e3 * n_classes**3 if self.places_classes else 0
        self.restarts = _within(_SEARCH / (25 * iteration + placing), 24, 300)

        fitting = int(math.log(LANES + 1.5, max(model.base, 2)))  # in one vector
        self.levels_a_pass = model.levels if n_classes <= 2 * LANES else max(fitting, 1)
        # Cells are more tightly coupled the more levels multiply them, and with false edges.
        self.parameter_passes = -(-model.levels // 2) * (5 if variant.spurious else 1)
        parameters = self.parameter_passes * n_signatures * model.levels * 300
        sweep = _label_sweep(model, self.levels_a_pass, n_nodes, n_entries) + parameters
        # A call also returns no more than a few megabytes of labels.
        self.sweeps_a_call = _within(_UNINTERRUPTED / sweep, 1, 1 + (1 << 22) // n_nodes)
        self.first_round = _within(_UNINTERRUPTED / sweep, 150, 2000)
        usual, of_all = _within(_SAMPLING_AN_ENTRY * n_entries, *_SAMPLING), CHAINS * sweep
        cap = _within(usual / of_all, FEWEST_SWEEPS, 5000)
        self.sweep_caps = cap, _within(_SAMPLING[1] / of_all, cap, min(10 * cap, 20_000))
        self._spare_runs = max(usual, 3 * _SAMPLING[0]) / (60 * iteration)

    def replicates(self, restarts: int | None) -> Replicates:
        """They get most of what long chains would have cost. A run on a half costs a third."""
        runs, whole = self._spare_runs, self.restarts if restarts is None else restarts
        searches, splits = (4, 8) if runs > 20 else (2, 4)
        search_runs = _within(0.7 * runs / searches, 1, 1 + whole // 4)
        return Replicates(
            searches, search_runs, splits, _within(runs / 2 / splits, 1, 2 + whole // 32)
        )


def _iteration(model: Specification, exact: bool, sides: int, statistics: int) -> tuple[float, ...]:
    """What an EM iteration spends on an entry, on a node, and on its phases."""
    if exact:
        width = padded(model.n_classes)
        return 1.5 * width / LANES, 60 + (sides * statistics + 1) * width**2 / 5, 0
    width = padded(model.levels * (model.base - 1) + 1, 2 * LANES)
    n_laws = 1 if model.variant.likelihood == "binary" else 2
    correction = 3 if model.variant.degree_corrected else 0
    entry = (5 + 3 * n_laws + correction) * width / (2 * LANES)
    node = 200 + model.n_classes / 2 + n_laws * sides * width**2 / 3
    return entry, node, PHASES * (3e4 + model.n_classes**2 / 32)


def _label_sweep(model: Specification, levels_a_pass: int, n_nodes: int, n_entries: int) -> float:
    """What the sampler spends on redrawing all labels and counting their pairs."""
    passes, tiles = -(-model.levels // levels_a_pass), padded(model.base**levels_a_pass) // LANES
    variant = model.variant
    entry = 8 if variant.degree_corrected else 1.2 if variant.likelihood == "binary" else 2.2
    labels = n_entries * entry * tiles + n_nodes * (50 + model.n_classes / 3)
    return passes * labels + 1.5 * n_entries + 8 * model.n_classes**2


def _within(value: float, least: float, most: float) -> int:
    return int(min(max(value, least), most))
