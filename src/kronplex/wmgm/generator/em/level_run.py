"""One run of the many-level EM iteration: its memory, and the order of its kernels."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from kronplex._jit.lanes import LANES, LINE, aligned_zeros, padded
from kronplex._jit.parallel import checkpoint
from kronplex._types import Array
from kronplex.wmgm.generator.em.bound import exact_bound
from kronplex.wmgm.generator.em.costs import PHASES
from kronplex.wmgm.generator.em.kernels import level_fields, level_sweep
from kronplex.wmgm.generator.em.kernels.level_pairs import BATCH, CHUNK, PairWork
from kronplex.wmgm.generator.em.kernels.level_sweep import ENTROPY, FALSE_EDGES, LISTED
from kronplex.wmgm.generator.em.kernels.m_step import maximise_parameters
from kronplex.wmgm.generator.em.kernels.structs import EDGE_LAW, WEIGHT_LAW, Parameters
from kronplex.wmgm.generator.em.kernels.sums import SMALLEST_SHARE
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.em.run import Run
from kronplex.wmgm.generator.model import kronecker
from kronplex.wmgm.generator.model.kernels.likelihood import PAIRS

_STAGES = 2 * PHASES + 2  # of `level_sweep.sweep`


class _Grid(NamedTuple):
    """Where the classes lie on the grid, and how their D coordinates follow from that."""

    n_low: int  # the classes of the low levels
    to_marginals: Array  # (D, K·M), from coordinates
    to_halves: Array  # these three are those of `LevelWork`
    from_halves: Array
    padding: Array


@lru_cache(maxsize=32)
def _grid(base: int, levels: int) -> _Grid:
    low = min(levels, max(-(-levels // 2), 4 if base == 2 else 1))
    n_low, n_rows, n_free = base**low, base ** (levels - low), levels * (base - 1)
    n_columns, width = padded(n_low, LINE), padded(n_free + 1, LINE)
    n_halves = n_columns + padded(n_rows, LINE)

    first, *others = np.eye(base)
    of_a_level = np.reshape(others, (-1, base)) - first
    to_marginals = np.vstack([np.kron(np.eye(levels), of_a_level), np.tile(first, levels)])
    indicators = kronecker.indicators(base, levels)[:, np.arange(levels * base) % base > 0]
    from_halves, to_halves = aligned_zeros(n_halves, width), aligned_zeros(width, n_halves)
    split = (levels - low) * (base - 1)
    from_halves[:n_low, split:n_free] = indicators[:n_low, split:]
    from_halves[n_columns : n_columns + n_rows, :split] = indicators[::n_low, :split]
    to_halves[:] = from_halves.T
    from_halves[:n_low, n_free] = 1
    padding = np.zeros(n_halves, np.float32)
    padding[n_low:n_columns] = padding[n_columns + n_rows :] = -1e30
    halves = to_halves[: padded(n_free, 2)], from_halves[: n_columns + padded(n_rows, 2)]
    return _Grid(n_low, to_marginals, *halves, padding)


class LevelRun(Run):
    """Carries the marginals of a node's levels, as its coordinates."""

    state: level_sweep.LevelState

    def __init__(self, problem: Problem, parameters: Parameters, classes: Array) -> None:
        super().__init__(problem, parameters, classes)
        n, base, levels = problem.n_nodes, problem.base, problem.levels
        n_fields = 2 if problem.graph.directed and problem.variant.degree_corrected else 1
        grid = self._grid = _grid(base, levels)
        n_slots, n_coordinates = problem.costs.slots, len(grid.to_marginals)
        kinds, signatures = kronecker.blocks(base, levels, problem.graph.directed, grid.n_low)
        width, n_columns = grid.from_halves.shape[1], padded(grid.n_low, LINE)
        n_places = len(kinds) * n_columns

        by_field = self._graph.n_views, n_fields, n_places
        self.state = level_sweep.LevelState(
            coordinates=aligned_zeros(n, width),
            logits=aligned_zeros(n, width),
            fields=aligned_zeros(PHASES, *by_field),
            turned_fields=aligned_zeros(
                PHASES, *by_field[:2], grid.n_low * padded(len(kinds), LINE)
            ),
            sizes=np.zeros((PHASES, *by_field)),
            pairs=np.zeros(len(self._model.factors)),
            gradients=np.zeros((2, base, base)),
            digit_counts=np.zeros(base),
            scalars=np.zeros(3),
        )
        marginals = classes if classes.ndim == 3 else kronecker.marginals(classes, base, levels)
        logs = np.log(np.maximum(marginals, SMALLEST_SHARE))
        self.state.logits[:, : n_coordinates - 1] = (logs[:, :, 1:] - logs[:, :, :1]).reshape(n, -1)
        self.work = level_sweep.LevelWork(
            bounds=problem.blocks(PHASES * n_slots),
            n_columns=n_columns,
            to_halves=grid.to_halves,
            from_halves=grid.from_halves,
            padding=grid.padding,
            log_prior=aligned_zeros(width),
            fresh=aligned_zeros(n, width),
            updates=aligned_zeros(n_slots, CHUNK, width),
            halves=aligned_zeros(n_slots, 2, len(grid.padding)),
            grid=aligned_zeros(n_slots, n_places),
            rows=np.zeros((n_slots, padded(len(kinds), LINE)), np.int64),
            recent_sizes=aligned_zeros(n_slots, *by_field),
            products=np.zeros((n_slots, 2, width, width)),
            coordinate_sums=np.zeros((n_slots, width)),
            scalars=np.zeros((n_slots, LINE)),
        )
        self._pairs = PairWork(
            sides=problem.listed.octets,
            n_laws=2 if self._model.weighted else 1,
            as_rate=self._model.degree_corrected,
            false_rate=parameters.false_rate,
            log_propensities=np.log(problem.graph_arrays.propensities),
            generators=aligned_zeros(2, 2, padded(n_coordinates, 2), width),
            batch=aligned_zeros(n_slots, 3, LANES * BATCH + LINE),
            vectors=aligned_zeros(n_slots, 2, CHUNK, width),
            pulls=aligned_zeros(n_slots, 2, CHUNK, width),
        )
        self._fields = level_fields.FieldWork(
            partners=kinds.argsort(axis=1, kind="stable"),
            kinds=np.sort(kinds, axis=1),
            signatures=signatures,
            tables=aligned_zeros(n_fields, signatures.shape[1], n_columns, n_columns),
            sizes=aligned_zeros(*by_field),
            pooled=aligned_zeros(n_columns),
            wide_pooled=np.zeros(grid.n_low),
            pairs=np.zeros(signatures.shape[1:]),
        )
        self._slots, self._arrays = n_slots, (self._graph, self.state, self.work)
        self._measure()

    def memberships(self) -> Array:
        n, n_low = self.problem.n_nodes, self._grid.n_low
        out = np.zeros((n, self.problem.n_classes // n_low, n_low), np.float32)
        level_sweep.write_memberships(self._slots, *self._arrays, out)
        return out.reshape(n, -1)

    def marginals(self) -> Array:
        table = self._grid.to_marginals.astype(np.float32)
        marginals: Array = (self.state.coordinates[:, : len(table)] @ table).clip(min=0)
        return marginals.reshape(-1, self.problem.levels, self.problem.base)

    def carried_to(self, problem: Problem) -> Self:
        run = type(self)(problem, self.parameters.copy(), self.marginals())
        # The logits and fields say more than the marginals.
        run.state.logits[:], run.state.fields[:] = self.state.logits, self.state.fields
        run.state.turned_fields[:] = self.state.turned_fields
        run._measure()
        return run

    def elbo(self, memberships: Array) -> float:
        if self.problem.variant.degree_corrected:  # Eq. 3 then has no closed form
            return self.bound
        return exact_bound(self.problem, self.parameters, memberships)

    def _maximise(self, step: float) -> None:
        """The M-step, with the listed pairs' terms replaced by their tangents.

        The weight law has no term of all pairs to give it curvature. It borrows that of the edges
        which the model expects, at an unchanged gradient: Fisher scoring.
        """
        graph, model, state = self.problem.graph, self._model, self.state
        before, failures = self.parameters.copy(), np.tile(state.pairs, (2, 1))
        slopes = state.gradients.reshape(2, -1)
        successes = np.array([np.bincount(model.cells.ravel(), each) for each in slopes])
        if model.weight_law == EDGE_LAW:
            successes[EDGE_LAW] += successes[WEIGHT_LAW]
        else:
            chances, ratios = np.exp(before.log_cells[:, model.factors].sum(axis=2))
            failures[WEIGHT_LAW] *= chances + (1 - chances) * before.false_rate[0]
            heavier = failures[WEIGHT_LAW] * ratios / (1 - ratios)
            np.add.at(successes[WEIGHT_LAW], model.factors, heavier[:, None])
        false, digit_counts = state.scalars[FALSE_EDGES], state.digit_counts
        share = false / (false + graph.n_pairs - graph.n_edges + SMALLEST_SHARE)
        maximise_parameters(model, self.parameters, digit_counts, successes, failures, share)
        for new, old in zip(self.parameters, before, strict=True):
            new += max(1 - step, 0) * (old - new)

    def _sweep(self, step: float) -> float:
        absent = self.problem.coefficients(self.parameters)[PAIRS]
        self._begin()
        arrays = *self._arrays, self._pairs, self._fields, absent
        together = _STAGES if self._slots == 1 else 1  # a slot waits for the others between stages
        for first in range(0, _STAGES, together):
            checkpoint()
            level_sweep.sweep(self._slots, first, first + together, *arrays, step)
        self._finish()
        state = self.state
        prior = state.digit_counts @ np.log(self.parameters.lengths)
        return float(prior + state.pairs @ absent + state.scalars[LISTED] + state.scalars[ENTROPY])

    def _begin(self) -> None:
        """Write the parameters in the terms of the coordinates."""
        table, base, work = self._grid.to_marginals, self.problem.base, self.work
        used, by_level = len(table), table.reshape(-1, base)
        for totals in (work.products, work.coordinate_sums, work.scalars):
            totals.fill(0)
        generators = self.parameters.log_cells[[EDGE_LAW, self._model.weight_law]]
        forms = (by_level @ generators[:, self._model.cells]).reshape(2, used, -1) @ table.T
        self._pairs.generators[:, 0, :used, :used] = forms
        self._pairs.generators[:, 1, :used, :used] = forms.mT
        work.log_prior[:used] = (
            (by_level @ np.log(self.parameters.lengths)).reshape(used, -1).sum(1)
        )

    def _finish(self) -> None:
        """Turn the slots' totals into the state's sums."""
        state, work, share = self.state, self.work, self._graph.pair_share
        # A proofread node pairs with all nodes, and any other with the proofread ones.
        sizes = state.sizes.sum(axis=0)
        outgoing, incoming = share * sizes[::-1, 0], sizes[:, -1].copy()
        outgoing[1:] -= outgoing[:-1]
        level_fields.sum_pairs(outgoing, incoming, self._fields, state.pairs)

        table, base = self._grid.to_marginals, self.problem.base
        used, by_level = len(table), table.reshape(-1, base)
        products = work.products.sum(axis=0)[:, :used, :used] @ table
        state.gradients[:] = share * by_level.T @ products.reshape(2, -1, base)
        counts = work.coordinate_sums.sum(axis=0)[:used] @ table
        state.digit_counts[:] = counts.reshape(-1, base).sum(axis=0)
        state.scalars[:] = work.scalars[:, :3].sum(axis=0) * [1, share, share]
