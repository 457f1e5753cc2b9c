"""One run of the exact EM iteration: its memory, and the order of its kernels."""

import numpy as np

from kronplex._types import Array
from kronplex.wmgm import kronecker
from kronplex.wmgm.kernels import class_steps, class_sweep, likelihood
from kronplex.wmgm.kernels.lanes import EXP_FLOOR, LANES, aligned_zeros, padded
from kronplex.wmgm.kernels.structs import N_STATISTICS, Parameters
from kronplex.wmgm.problem import Problem

# Costs are rough nanoseconds. They depend on the problem alone, so results do not on the machine.
_ENTRY_COST = 1.5
IN_PLACE_COST = 3e6  # below this an iteration is not worth sharing out
_BATCH_COST = 3e5  # the least work in one compiled call
_PHASES, _SLOTS = 16, 16


def _n_channels(problem: Problem) -> int:
    return problem.network.n_sides * len(problem.edge_statistics)


class ClassRun:
    """EM from given (n, Q) memberships. It owns `parameters`, and changes them."""

    @staticmethod
    def cost(problem: Problem) -> float:
        """The rough nanoseconds of an iteration on one thread."""
        n_channels, width = _n_channels(problem), padded(problem.n_classes)
        node = 60 + (n_channels + 1) * width**2 / 5
        return problem.n_entries * width / LANES * _ENTRY_COST + problem.n_nodes * node

    def __init__(self, problem: Problem, parameters: Parameters, memberships: Array) -> None:
        n, q, width = problem.n_nodes, problem.n_classes, padded(problem.n_classes)
        cost, n_signatures = self.cost(problem), len(problem.form.factors)
        self.problem, self.parameters = problem, parameters
        self.in_place = cost < IN_PLACE_COST
        self.batch = 1 + min(int(_BATCH_COST / cost), 7)

        rows = aligned_zeros(n, width)
        rows[:, :q] = memberships
        np.maximum(rows, np.float32(np.exp(EXP_FLOOR)), out=rows)
        self.state = class_sweep.ClassState(
            rows,
            np.zeros(q),
            np.zeros((N_STATISTICS, q, q)),
            np.zeros((N_STATISTICS, n_signatures)),
            np.zeros(problem.base),
        )

        n_slots, stacked = 1 if self.in_place else _SLOTS, (_n_channels(problem) + 1) * width
        bounds = np.array([0, n]) if self.in_place else problem.blocks(_PHASES * _SLOTS, 25)
        self.work = class_sweep.ClassWork(
            statistics=np.array(problem.edge_statistics),
            bounds=bounds,
            identity=np.arange(q),
            coefficients=np.zeros((N_STATISTICS, n_signatures)),
            tables=aligned_zeros(stacked, width),
            log_prior=np.full(width, -1e30, np.float32),
            fresh=rows if self.in_place else aligned_zeros(n, width),
            gathered=aligned_zeros(n_slots, class_sweep.CHUNK, stacked),
            earlier=aligned_zeros(n_slots, class_sweep.CHUNK, stacked),
            sizes=aligned_zeros(n_slots, 2, width),
            totals=np.zeros((n_slots, stacked + 2, width)),
        )
        self.bound = float(self.iterate(1, step=0.0, learn=False)[0])

    def iterate(self, count: int, step: float, learn: bool) -> Array:
        """Do `count` iterations (an M-step if `learn`, then an E-step) and return their bounds."""
        network, form, state, work = self.problem.network, self.problem.form, self.state, self.work
        parameters, trace = self.parameters, np.empty(count)
        if self.in_place:
            class_steps.iterate_in_place(network, form, parameters, state, work, step, learn, trace)
            return trace
        for iteration in range(count):
            if learn:
                likelihood.maximise_parameters(
                    form, parameters, state.statistics, state.digit_counts
                )
            class_steps.fill_tables(form, parameters, network.pair_share, work)
            for phase in range(_PHASES):
                class_sweep.update_phase(_SLOTS, phase, network, state, work, step)
                class_steps.publish_phase(phase, state, work)
            # An edge within a phase is counted during the next, so the last needs one call more.
            class_sweep.update_phase(_SLOTS, _PHASES, network, state, work, step)
            trace[iteration] = class_steps.finish_sweep(
                form, parameters, network.pair_share, state, work
            )
        return trace

    def memberships(self) -> Array:
        """(n, Q) float32."""
        return self.state.memberships[:, : self.problem.n_classes]

    def marginals(self) -> Array:
        """(n, K, M) float32."""
        problem = self.problem
        indicators = kronecker.indicators(problem.base, problem.levels)
        marginals: Array = np.einsum("nq,qd->nd", self.memberships(), indicators)
        return marginals.reshape(-1, problem.levels, problem.base)
