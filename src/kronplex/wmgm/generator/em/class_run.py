"""One run of the exact EM iteration: its memory, and the order of its kernels."""

from collections.abc import Callable

import numpy as np

from kronplex._jit.lanes import EXP_FLOOR, aligned_zeros, padded
from kronplex._jit.parallel import checkpoint
from kronplex._types import Array
from kronplex.wmgm.generator.em.costs import MOST_SLOTS, PHASES
from kronplex.wmgm.generator.em.kernels import class_steps, class_sweep
from kronplex.wmgm.generator.em.kernels.m_step import score_orders
from kronplex.wmgm.generator.em.kernels.structs import Parameters
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.em.run import Run, copied
from kronplex.wmgm.generator.model import kronecker
from kronplex.wmgm.generator.model.kernels.likelihood import EDGES, N_STATISTICS


class ClassRun(Run):
    """Carries all Q memberships of a node."""

    state: class_sweep.ClassState

    def __init__(self, problem: Problem, parameters: Parameters, classes: Array) -> None:
        super().__init__(problem, parameters, classes)
        n, q, width = problem.n_nodes, problem.n_classes, padded(problem.n_classes)
        costs, n_signatures = problem.costs, len(self._model.factors)
        self.monotone, self.batch = costs.small, costs.iterations_a_call

        rows = aligned_zeros(n, width)
        rows[:, :q] = classes if classes.ndim == 2 else kronecker.memberships(classes)
        np.maximum(rows, np.float32(np.exp(EXP_FLOOR)), out=rows)
        self.state = class_sweep.ClassState(
            rows,
            np.zeros((self._graph.n_views, q)),
            np.zeros((N_STATISTICS, q * q)),
            np.zeros((N_STATISTICS, n_signatures)),
            np.zeros(problem.base),
        )

        n_slots, n_statistics = 1 if self.monotone else MOST_SLOTS, len(problem.edge_statistics)
        stacked = (self._graph.n_sides * n_statistics + 1) * width
        bounds = np.array([0, n]) if self.monotone else problem.blocks(PHASES * n_slots)
        offsets = np.full(3, -1)
        offsets[np.array(problem.edge_statistics) - EDGES] = width * np.arange(n_statistics)
        self.work = class_sweep.ClassWork(
            statistics=np.array(problem.edge_statistics),
            offsets=offsets,
            pair_share=self._graph.pair_share,
            bounds=bounds,
            identity=np.arange(q),
            pair_places=np.arange(q * q, dtype=np.int32).reshape(q, q),
            coefficients=np.zeros((N_STATISTICS, n_signatures)),
            tables=aligned_zeros(stacked, width),
            log_prior=np.full(width, -1e30, np.float32),
            fresh=rows if self.monotone else aligned_zeros(n, width),
            settled=problem.listed.settled(None if self.monotone else tuple(bounds[::n_slots])),
            scalars=aligned_zeros(n_slots, 2, class_sweep.CHUNK),
            gathered=aligned_zeros(n_slots, class_sweep.CHUNK, stacked),
            earlier=aligned_zeros(n_slots, class_sweep.CHUNK, stacked),
            sizes=aligned_zeros(n_slots, self._graph.n_views, width),
            totals=np.zeros((n_slots, stacked + 2, width)),
        )
        self._measure()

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

    def saved(self, iterations: int) -> Callable[[], None]:
        if iterations > 1 or self.monotone:
            return super().saved(iterations)
        restore = copied(*self.state[1:], *self.parameters)

        def take_back() -> None:
            restore()
            self.state.memberships[:] = self.work.fresh

        return take_back

    def _maximise(self, step: float) -> None:
        sums, sizes, order = self.state.sums, self.state.sizes[0], self.work.identity
        score_orders(self._model, self.parameters, sums, sizes, order[None], np.empty(1))

    def _sweep(self, step: float) -> float:
        class_steps.fill_tables(self._model, self.parameters, self.work)
        for phase in range(PHASES):
            checkpoint()
            class_sweep.update_phase(MOST_SLOTS, phase, self._graph, self.state, self.work, step)
            class_sweep.publish_phase(MOST_SLOTS, phase, self.state, self.work)
        # An edge within a phase is counted during the next, so the last needs one call more.
        class_sweep.update_phase(MOST_SLOTS, PHASES, self._graph, self.state, self.work, step)
        return class_steps.finish_sweep(self._model, self.parameters, self.state, self.work)
