"""One run of the many-level EM iteration: its memory, and the order of its kernels."""

import numpy as np

from kronplex._parallel import checkpoint
from kronplex._types import Array
from kronplex.wmgm import kronecker
from kronplex.wmgm.kernels import level_fields, level_sweep
from kronplex.wmgm.kernels.lanes import LANES, aligned_zeros, padded
from kronplex.wmgm.kernels.level_sweep import BATCH, ENTROPY, LINE, LISTED
from kronplex.wmgm.kernels.likelihood import SMALLEST_SHARE, fill_coefficients
from kronplex.wmgm.kernels.structs import (
    BINARY,
    EDGE_LAW,
    GEOMETRIC,
    N_STATISTICS,
    PAIRS,
    Parameters,
)
from kronplex.wmgm.problem import Problem, copy

_PHASES = 16
_MOST_SLOTS = 16
_BLOCK_COST = 5e4  # rough nanoseconds of the least work worth a block


def _costs(problem: Problem) -> tuple[float, float]:
    """The rough nanoseconds that an iteration spends on an entry, and on a node."""
    width = padded(problem.levels * problem.base, LINE)
    n_laws = 1 + (problem.form.likelihood != BINARY)
    entry = (5 + 3 * n_laws + 3 * problem.form.degree_corrected) * width / LINE
    return entry, 200 + 1.5 * problem.n_classes + n_laws * (1 + problem.directed) * width**2 / 3


class LevelRun:
    """EM from given (n, K, M) marginals. It owns `parameters`, and changes them."""

    in_place = False
    batch = 1

    @staticmethod
    def cost(problem: Problem) -> float:
        """The rough nanoseconds of an iteration on one thread."""
        entry, node = _costs(problem)
        fields = _PHASES * (3e4 + problem.n_classes**2 / 4)
        return problem.n_entries * entry + problem.n_nodes * node + fields

    def __init__(self, problem: Problem, parameters: Parameters, marginals: Array) -> None:
        n, base, levels = problem.n_nodes, problem.base, problem.levels
        self.problem, self.parameters = problem, parameters
        n_fields = 2 if problem.directed and problem.form.degree_corrected else 1
        n_slots = int(np.clip(self.cost(problem) / (_PHASES * _BLOCK_COST), 1, _MOST_SLOTS))
        width, (entry_cost, node_cost) = padded(levels * base, LINE), _costs(problem)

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
            fields=aligned_zeros(_PHASES, n_fields, n_places),
            sizes=np.zeros((_PHASES, n_fields, n_places)),
            gradients=np.zeros((2, base, base)),
            digit_counts=np.zeros(base),
            scalars=np.zeros(3),
        )
        flat = marginals.reshape(n, -1)
        self.state.logits[:, : levels * base] = np.log(np.maximum(flat, SMALLEST_SHARE))
        self.work = level_sweep.LevelWork(
            bounds=problem.blocks(_PHASES * n_slots, node_cost / entry_cost),
            n_columns=n_columns,
            to_halves=np.ascontiguousarray(from_halves.T),
            from_halves=from_halves,
            padding=padding,
            log_propensities=np.log(problem.network.propensities),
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
        self.bound = float(self.iterate(1, step=0.0, learn=False)[0])

    def iterate(self, count: int, step: float, learn: bool) -> Array:
        """Do `count` iterations (an M-step if `learn`, then an E-step) and return their bounds."""
        trace = np.empty(count)
        for iteration in range(count):
            if learn:
                self._maximise(step)
            absent = self._fill_tables()
            self._sweep(step)
            state = self.state
            prior = (state.digit_counts * np.log(self.parameters.lengths)).sum()
            pairs = (self._pairs() * absent).sum() + state.scalars[LISTED]
            trace[iteration] = prior + pairs + state.scalars[ENTROPY]
        return trace

    def take_over(self, other: "LevelRun") -> None:
        """Start from another run's memberships, which say more than their marginals."""
        self.state.logits[:], self.state.fields[:] = other.state.logits, other.state.fields
        self.bound = float(self.iterate(1, step=0.0, learn=False)[0])

    def memberships(self) -> Array:
        """(n, Q) float32."""
        out = np.empty((self.problem.n_nodes, self.problem.n_classes), np.float32)
        level_sweep.write_all_memberships(
            len(self.work.grid), self.problem.network, self.state, self.work, self.places, out
        )
        return out

    def marginals(self) -> Array:
        """(n, K, M) float32."""
        levels, base = self.problem.levels, self.problem.base
        return self.state.marginals[:, : levels * base].reshape(-1, levels, base).copy()

    def _pairs(self) -> Array:
        """The pairs of nodes by signature, each node's with itself included."""
        sizes = self.state.sizes.sum(axis=0)[:, self.places].copy()
        pairs = np.zeros(len(self.problem.form.factors))
        level_fields.count_pairs(self.problem.form, sizes[0], sizes[-1], pairs)
        return pairs * self.problem.network.pair_share

    def _maximise(self, step: float) -> None:
        problem, before = self.problem, copy(self.parameters)
        n_empty = float(problem.graph.n_pairs - problem.graph.n_edges)
        level_fields.maximise_parameters(
            problem.form, self.parameters, self.state, self._pairs(), n_empty
        )
        for new, old in zip(self.parameters, before, strict=True):
            new += (1 - step) * (old - new)

    def _fill_tables(self) -> Array:
        """Lay the parameters out for a sweep, and return log(1 − P) by signature."""
        problem, form, work = self.problem, self.problem.form, self.work
        laws = [EDGE_LAW, EDGE_LAW] if form.likelihood == GEOMETRIC else slice(None)
        generators = self.parameters.log_cells[laws][:, form.cells]
        both_sides = np.stack([generators, generators.swapaxes(1, 2)], axis=1)
        for level in range(problem.levels):
            block = slice(level * problem.base, (level + 1) * problem.base)
            work.generators[:, :, block, block] = both_sides
            work.log_prior[block] = np.log(self.parameters.lengths)
        coefficients = np.empty((N_STATISTICS, len(form.factors)))
        fill_coefficients(form, self.parameters, coefficients)
        absent: Array = coefficients[PAIRS]
        level_fields.fill_tables(form, absent, problem.network.n_sides, self.places, self.tables)
        return absent

    def _sweep(self, step: float) -> None:
        network, form, state, work = self.problem.network, self.problem.form, self.state, self.work
        n_slots, false_rate = len(work.grid), self.parameters.false_rate[0]
        for phase in range(_PHASES):
            checkpoint()
            level_fields.begin_phase(phase, self.tables, self.places, state, step)
            level_sweep.update_phase(n_slots, phase, network, form, false_rate, state, work, step)
            level_fields.publish_phase(phase, state, work)
        level_sweep.tally(n_slots, network, form, false_rate, state, work)
        for name in ("gradients", "digit_counts", "scalars"):
            getattr(work, name).sum(axis=0, out=getattr(state, name))
            getattr(work, name).fill(0)
