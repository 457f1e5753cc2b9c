"""One run of the many-level EM iteration: its memory, and the order of its kernels."""

from typing import Self

import numpy as np

from kronplex._intrinsics import LANES
from kronplex._lanes import aligned_zeros, padded
from kronplex._types import Array
from kronplex.wmgm.em.bound import exact_bound
from kronplex.wmgm.em.costs import PHASES
from kronplex.wmgm.em.kernels import level_fields, level_sweep
from kronplex.wmgm.em.kernels.level_sweep import BATCH, ENTROPY, FALSE_EDGES, LINE, LISTED
from kronplex.wmgm.em.kernels.m_step import maximise_parameters
from kronplex.wmgm.em.kernels.structs import (
    EDGE_LAW,
    GEOMETRIC,
    HURDLE,
    PAIRS,
    WEIGHT_LAW,
    Parameters,
)
from kronplex.wmgm.em.kernels.sums import SMALLEST_SHARE, add_pairs
from kronplex.wmgm.em.problem import Problem
from kronplex.wmgm.em.run import Run
from kronplex.wmgm.model import kronecker


class LevelRun(Run):
    """Carries the K·M marginals of a node."""

    state: level_sweep.LevelState

    def __init__(self, problem: Problem, parameters: Parameters, marginals: Array) -> None:
        n, base, levels = problem.n_nodes, problem.base, problem.levels
        self.problem, self.parameters = problem, parameters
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

        self.tables = aligned_zeros(n_fields, problem.n_classes, n_places)
        self.state = level_sweep.LevelState(
            marginals=aligned_zeros(n, width),
            logits=aligned_zeros(n, width),
            fields=aligned_zeros(PHASES, n_fields, n_places),
            sizes=np.zeros((PHASES, n_fields, n_places)),
            gradients=np.zeros((2, base, base)),
            digit_counts=np.zeros(base),
            scalars=np.zeros(3),
        )
        flat = marginals.reshape(n, -1)
        self.state.logits[:, : levels * base] = np.log(np.maximum(flat, SMALLEST_SHARE))
        self.work = level_sweep.LevelWork(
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
            recent_sizes=aligned_zeros(n_slots, n_fields, n_places),
            gradients=np.zeros((n_slots, 2, base, base)),
            digit_counts=np.zeros((n_slots, base)),
            scalars=np.zeros((n_slots, 3)),
        )
        self._graph, self._model = problem.graph_arrays, problem.model_arrays
        self._measure()

    @classmethod
    def from_marginals(cls, problem: Problem, parameters: Parameters, marginals: Array) -> Self:
        return cls(problem, parameters, marginals)

    @classmethod
    def from_memberships(cls, problem: Problem, parameters: Parameters, memberships: Array) -> Self:
        marginals = kronecker.marginals(memberships, problem.base, problem.levels)
        return cls(problem, parameters, marginals)

    def memberships(self) -> Array:
        out = np.empty((self.problem.n_nodes, self.problem.n_classes), np.float32)
        level_sweep.write_all_memberships(
            len(self.work.grid), self._graph, self.state, self.work, self.places, out
        )
        return out

    def marginals(self) -> Array:
        levels, base = self.problem.levels, self.problem.base
        return self.state.marginals[:, : levels * base].reshape(-1, levels, base).copy()

    def carried_to(self, problem: Problem) -> Self:
        run = self.from_marginals(problem, self.parameters.copy(), self.marginals())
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
        sizes = self.state.sizes.sum(axis=0)[:, self.places].copy()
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
        slopes = state.gradients.reshape(2, -1)
        successes = np.array([np.bincount(model.cells.ravel(), each) for each in slopes])
        if model.likelihood == GEOMETRIC:
            successes[EDGE_LAW] += successes[WEIGHT_LAW]
        if model.likelihood == HURDLE:
            chances, ratios = np.exp(before.log_cells[:, model.factors].sum(axis=2))
            failures[WEIGHT_LAW] *= chances + (1 - chances) * before.false_rate[0]
            heavier = failures[WEIGHT_LAW] * ratios / (1 - ratios)
            np.add.at(successes[WEIGHT_LAW], model.factors, heavier[:, None])
        false = state.scalars[FALSE_EDGES]
        share = false / (false + graph.n_pairs - graph.n_edges + SMALLEST_SHARE)
        maximise_parameters(model, self.parameters, state.digit_counts, successes, failures, share)
        for new, old in zip(self.parameters, before, strict=True):
            new += (1 - step) * (old - new)

    def _fill_tables(self) -> None:
        problem, model, work = self.problem, self._model, self.work
        laws = [EDGE_LAW, EDGE_LAW] if model.likelihood == GEOMETRIC else slice(None)
        generators = self.parameters.log_cells[laws][:, model.cells]
        both_sides = np.stack([generators, generators.swapaxes(1, 2)], axis=1)
        for level in range(problem.levels):
            block = slice(level * problem.base, (level + 1) * problem.base)
            work.generators[:, :, block, block] = both_sides
            work.log_prior[block] = np.log(self.parameters.lengths)
        absent = self._absent = problem.coefficients(self.parameters)[PAIRS]
        level_fields.fill_tables(model, absent, self._graph.n_sides, self.places, self.tables)

    def _update(self, phase: int, step: float) -> None:
        state, work = self.state, self.work
        arrays = self._graph, self._model, self.parameters.false_rate[0], state, work
        level_fields.begin_phase(phase, self.tables, self.places, state, step)
        level_sweep.update_phase(len(work.grid), phase, *arrays, step)
        level_fields.publish_phase(phase, state, work)

    def _finish(self, step: float) -> float:
        state, work, false_rate = self.state, self.work, self.parameters.false_rate[0]
        level_sweep.tally(len(work.grid), self._graph, self._model, false_rate, state, work)
        totals = state.gradients, state.digit_counts, state.scalars
        for total, by_slot in zip(
            totals, (work.gradients, work.digit_counts, work.scalars), strict=True
        ):
            by_slot.sum(axis=0, out=total)
            by_slot.fill(0)
        prior = (state.digit_counts * np.log(self.parameters.lengths)).sum()
        pairs = (self._pairs() * self._absent).sum() + state.scalars[LISTED]
        return float(prior + pairs + state.scalars[ENTROPY])
