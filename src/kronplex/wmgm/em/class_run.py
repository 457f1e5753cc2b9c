"""One run of the exact EM iteration: its memory, and the order of its kernels."""

from functools import reduce
from typing import Self

import numpy as np

from kronplex._lanes import EXP_FLOOR, aligned_zeros, padded
from kronplex._types import Array
from kronplex.wmgm.em.costs import MOST_SLOTS, PHASES
from kronplex.wmgm.em.kernels import class_steps, class_sweep
from kronplex.wmgm.em.kernels.m_step import learn_from_sums
from kronplex.wmgm.em.kernels.structs import N_STATISTICS, Parameters
from kronplex.wmgm.em.problem import Problem
from kronplex.wmgm.em.run import Run
from kronplex.wmgm.model import kronecker


class ClassRun(Run):
    """Carries all Q memberships of a node."""

    state: class_sweep.ClassState

    def __init__(self, problem: Problem, parameters: Parameters, memberships: Array) -> None:
        n, q, width = problem.n_nodes, problem.n_classes, padded(problem.n_classes)
        costs = problem.costs
        self.problem, self.parameters = problem, parameters
        self.monotone, self.batch = costs.small, costs.iterations_a_call

        rows = aligned_zeros(n, width)
        rows[:, :q] = memberships
        np.maximum(rows, np.float32(np.exp(EXP_FLOOR)), out=rows)
        self.state = class_sweep.ClassState(
            rows,
            np.zeros(q),
            np.zeros((N_STATISTICS, q * q)),
            np.zeros((N_STATISTICS, costs.n_signatures)),
            np.zeros(problem.base),
        )

        n_slots, stacked = 1 if self.monotone else MOST_SLOTS, (costs.n_channels + 1) * width
        self.work = class_sweep.ClassWork(
            statistics=np.array(problem.edge_statistics),
            bounds=np.array([0, n]) if self.monotone else problem.blocks(PHASES * n_slots),
            identity=np.arange(q),
            pair_places=np.arange(q * q, dtype=np.int32).reshape(q, q),
            coefficients=np.zeros((N_STATISTICS, costs.n_signatures)),
            tables=aligned_zeros(stacked, width),
            log_prior=np.full(width, -1e30, np.float32),
            fresh=rows if self.monotone else aligned_zeros(n, width),
            gathered=aligned_zeros(n_slots, class_sweep.CHUNK, stacked),
            earlier=aligned_zeros(n_slots, class_sweep.CHUNK, stacked),
            sizes=aligned_zeros(n_slots, 2, width),
            totals=np.zeros((n_slots, stacked + 2, width)),
        )
        self._graph, self._model = problem.graph_arrays, problem.model_arrays
        self._measure()

    @classmethod
    def from_marginals(cls, problem: Problem, parameters: Parameters, marginals: Array) -> Self:
        def outer(high: Array, low: Array) -> Array:
            product: Array = high[:, None] * low
            return product.reshape(-1, problem.n_nodes)

        # With nodes last, each product runs along memory.
        memberships = reduce(outer, np.ascontiguousarray(marginals.transpose(1, 2, 0)))
        return cls(problem, parameters, memberships.T)

    @classmethod
    def from_memberships(cls, problem: Problem, parameters: Parameters, memberships: Array) -> Self:
        return cls(problem, parameters, memberships)

    def memberships(self) -> Array:
        return self.state.memberships[:, : self.problem.n_classes]

    def marginals(self) -> Array:
        return kronecker.marginals(self.memberships(), self.problem.base, self.problem.levels)

    def iterate(self, count: int, step: float, learn: bool) -> Array:
        if not self.monotone:
            return super().iterate(count, step, learn)
        trace, arrays = np.empty(count), (self.parameters, self.state, self.work)
        class_steps.iterate_in_place(self._graph, self._model, *arrays, step, learn, trace)
        return trace

    def _maximise(self, step: float) -> None:
        learn_from_sums(
            self._model, self.parameters, self.state.statistics, self.state.digit_counts
        )

    def _fill_tables(self) -> None:
        class_steps.fill_tables(self._model, self.parameters, self._graph.pair_share, self.work)

    def _update(self, phase: int, step: float) -> None:
        class_sweep.update_phase(MOST_SLOTS, phase, self._graph, self.state, self.work, step)
        class_steps.publish_phase(phase, self.state, self.work)

    def _finish(self, step: float) -> float:
        graph, state, work = self._graph, self.state, self.work
        # An edge within a phase is counted during the next, so the last needs one call more.
        class_sweep.update_phase(MOST_SLOTS, PHASES, graph, state, work, step)
        return class_steps.finish_sweep(self._model, self.parameters, graph.pair_share, state, work)
