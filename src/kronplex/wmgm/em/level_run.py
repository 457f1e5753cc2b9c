"""One run of the many-level EM iteration: its memory, and the order of its kernels."""

from typing import Self

import numpy as np

from kronplex._lanes import LANES, aligned_zeros, padded
from kronplex._types import Array
from kronplex.wmgm.em.bound import exact_bound
from kronplex.wmgm.em.costs import PHASES
from kronplex.wmgm.em.kernels import level_fields, level_sweep
from kronplex.wmgm.em.kernels.level_sweep import BATCH, ENTROPY, FALSE_EDGES, LINE, LISTED
from kronplex.wmgm.em.kernels.m_step import maximise_parameters
from kronplex.wmgm.em.kernels.structs import EDGE_LAW, WEIGHT_LAW, Parameters
from kronplex.wmgm.em.kernels.sums import SMALLEST_SHARE, add_pairs
from kronplex.wmgm.em.problem import Problem
from kronplex.wmgm.em.run import Run
from kronplex.wmgm.model import kronecker
from kronplex.wmgm.model.kernels.likelihood import PAIRS


class LevelRun(Run):
    """Carries the K·M marginals of a node."""

    state: level_sweep.LevelState

    def __init__(self, problem: Problem, parameters: Parameters, classes: Array) -> None:
        super().__init__(problem, parameters, classes)
        n, base, levels = problem.n_nodes, problem.base, problem.levels
        n_fields = 2 if problem.graph.directed and problem.variant.degree_corrected else 1
        n_slots, width = problem.costs.slots, padded(levels * base, LINE)

        low = min(levels, max(-(-levels // 2), 3 if base == 2 else 1))
        n_low, n_rows = base**low, base ** (levels - low)
        n_columns = padded(n_low)
        n_halves, n_places = n_columns + padded(n_rows), n_rows * n_columns
        self.places = (np.arange(n_rows)[:, None] * n_columns + np.arange(n_low)).ravel()
        indicators, split = kronecker.indicators(base, levels), (levels - low) * base
        from_halves = aligned_zeros(n_halves, width)
        from_halves[:n_low, split : levels * base] = indicators[:n_low, split:]
        from_halves[n_columns : n_columns + n_rows, :split] = indicators[::n_low, :split]
        padding = np.zeros(n_halves, np.float32)
        padding[n_low:n_columns] = -1e30

        by_field = self._graph.n_views, n_fields, n_places
        self.tables = aligned_zeros(n_fields, problem.n_classes, n_places)
        self.state = level_sweep.LevelState(
            marginals=aligned_zeros(n, width),
            logits=aligned_zeros(n, width),
            fields=aligned_zeros(PHASES, *by_field),
            sizes=np.zeros((PHASES, *by_field)),
            gradients=np.zeros((n_slots, 2, base, base)),
            digit_counts=np.zeros((n_slots, base)),
            scalars=np.zeros((n_slots, 3)),
        )
        marginals = classes if classes.ndim == 3 else kronecker.marginals(classes, base, levels)
        flat = marginals.reshape(n, -1)
        self.state.logits[:, : levels * base] = np.log(np.maximum(flat, SMALLEST_SHARE))
        self.work = level_sweep.LevelWork(
            levels=levels,
            n_laws=1 + self._model.weighted,
            as_rate=self._model.degree_corrected,
            false_rate=parameters.false_rate,
            bounds=problem.blocks(PHASES * n_slots),
            n_columns=n_columns,
            to_halves=np.ascontiguousarray(from_halves.T),
            from_halves=from_halves,
            padding=padding,
            log_propensities=np.log(problem.graph_arrays.propensities),
            generators=aligned_zeros(2, 2, width, width),
            log_prior=aligned_zeros(width),
            fresh=aligned_zeros(n, width),
            batch=aligned_zeros(n_slots, 4, BATCH + LANES),
            others=np.zeros((n_slots, BATCH), np.uint32),
            vectors=aligned_zeros(n_slots, level_sweep.N_VECTORS, max(width, n_halves)),
            grid=aligned_zeros(n_slots, n_places),
            recent_sizes=aligned_zeros(n_slots, *by_field),
        )
        self._slots, self._arrays = n_slots, (self._graph, self.state, self.work)
        self._measure()

    def memberships(self) -> Array:
        out = np.empty((self.problem.n_nodes, self.problem.n_classes), np.float32)
        level_sweep.write_memberships(self._slots, *self._arrays, self.places, out)
        return out

    def marginals(self) -> Array:
        levels, base = self.problem.levels, self.problem.base
        return self.state.marginals[:, : levels * base].reshape(-1, levels, base).copy()

    def carried_to(self, problem: Problem) -> Self:
        run = type(self)(problem, self.parameters.copy(), self.marginals())
        # The logits and fields say more than the marginals.
        run.state.logits[:], run.state.fields[:] = self.state.logits, self.state.fields
        run._measure()
        return run

    def elbo(self, memberships: Array) -> float:
        if self.problem.variant.degree_corrected:  # Eq. 3 then has no closed form
            return self.bound
        return exact_bound(self.problem, self.parameters, memberships)

    def _pairs(self) -> Array:
        """The pairs of nodes by signature, each node's with itself included."""
        sizes = self.state.sizes.sum(axis=0)[:, :, self.places].swapaxes(0, 1).copy()
        pairs = np.zeros(len(self._model.factors))
        add_pairs(self._model.signatures, sizes[0], sizes[-1], self._graph.pair_share, pairs)
        return pairs

    def _maximise(self, step: float) -> None:
        """The M-step, with the listed pairs' terms replaced by their tangents.

        The weight law has no term of all pairs to give it curvature. It borrows that of the edges
        which the model expects, at an unchanged gradient: Fisher scoring.
        """
        graph, model, state = self.problem.graph, self._model, self.state
        before, failures = self.parameters.copy(), np.tile(self._pairs(), (2, 1))
        slopes = state.gradients.sum(axis=0).reshape(2, -1)
        successes = np.array([np.bincount(model.cells.ravel(), each) for each in slopes])
        if model.weight_law == EDGE_LAW:
            successes[EDGE_LAW] += successes[WEIGHT_LAW]
        else:
            chances, ratios = np.exp(before.log_cells[:, model.factors].sum(axis=2))
            failures[WEIGHT_LAW] *= chances + (1 - chances) * before.false_rate[0]
            heavier = failures[WEIGHT_LAW] * ratios / (1 - ratios)
            np.add.at(successes[WEIGHT_LAW], model.factors, heavier[:, None])
        false, digit_counts = state.scalars[:, FALSE_EDGES].sum(), state.digit_counts.sum(axis=0)
        share = false / (false + graph.n_pairs - graph.n_edges + SMALLEST_SHARE)
        maximise_parameters(model, self.parameters, digit_counts, successes, failures, share)
        for new, old in zip(self.parameters, before, strict=True):
            new += (1 - step) * (old - new)

    def _begin(self) -> None:
        for totals in (self.state.gradients, self.state.digit_counts, self.state.scalars):
            totals.fill(0)
        problem, model, work = self.problem, self._model, self.work
        generators = self.parameters.log_cells[[EDGE_LAW, model.weight_law]][:, model.cells]
        both_sides = np.stack([generators, generators.swapaxes(1, 2)], axis=1)
        for level in range(problem.levels):
            block = slice(level * problem.base, (level + 1) * problem.base)
            work.generators[:, :, block, block] = both_sides
            work.log_prior[block] = np.log(self.parameters.lengths)
        absent = self._absent = problem.coefficients(self.parameters)[PAIRS]
        level_fields.fill_tables(model, absent, self._graph.n_sides, self.places, self.tables)

    def _update(self, phase: int, step: float) -> None:
        level_fields.begin_phase(phase, self.tables, self.places, self.state, step)
        level_sweep.update_phase(self._slots, phase, *self._arrays, step)
        level_fields.publish_phase(phase, self.state, self.work)

    def _finish(self, step: float) -> float:
        level_sweep.tally(self._slots, *self._arrays)
        scalars = self.state.scalars.sum(axis=0)
        prior = (self.state.digit_counts * np.log(self.parameters.lengths)).sum()
        pairs = (self._pairs() * self._absent).sum() + scalars[LISTED]
        return float(prior + pairs + scalars[ENTROPY])
