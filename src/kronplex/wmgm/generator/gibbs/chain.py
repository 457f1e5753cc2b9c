"""One chain of the Gibbs sampler, and its memory."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from kronplex._jit.lanes import aligned_zeros, padded
from kronplex._types import Array
from kronplex.wmgm.generator.em.kernels.structs import WEIGHT_LAW, Parameters
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.gibbs.kernels.label_sweep import TURNS_AHEAD, Labelling
from kronplex.wmgm.generator.gibbs.kernels.parameter_draws import Unknowns
from kronplex.wmgm.generator.gibbs.kernels.sweeps import Alignment, Draws, sweep
from kronplex.wmgm.generator.model import kronecker
from kronplex.wmgm.generator.model.drawing import draw_labels
from kronplex.wmgm.generator.model.kernels.likelihood import N_STATISTICS

_ALIGNED_NODES = 2000  # enough to tell levels apart, at a cost that does not grow with the graph
# A node in less doubt is redrawn up to so much less often, which halves a fit of a clear graph.
_DOUBTFUL, _LONGEST_PERIOD = 1e-3, 16


class Chain:
    """A chain that starts from labels drawn from the memberships of an optimum."""

    def __init__(
        self, problem: Problem, parameters: Parameters, memberships: Array, rng: np.random.Generator
    ) -> None:
        self.problem, self.parameters, self.rng = problem, parameters, rng
        n_signatures, n_sides = len(problem.model_arrays.factors), problem.graph_arrays.n_sides
        q = problem.n_classes
        block = problem.base**problem.costs.levels_a_pass
        rows, signatures = _table_rows(problem, block)
        self.state = Labelling(
            labels=draw_labels(memberships, rng).astype(np.uint16),
            skips=_skips(memberships),
            clock=np.array([0, 2**50]),  # nothing has been counted yet
            statistics=np.zeros((N_STATISTICS + 1, n_signatures)),
            counts=np.zeros((n_signatures, N_STATISTICS), np.int64),
            features=problem.graph_arrays.features.T.astype(np.int64, order="C"),
            digit_counts=np.zeros(problem.base),
            order=np.zeros(problem.n_nodes + TURNS_AHEAD, np.uint32),
            ends=np.zeros(len(rows) + 2, np.int64),
            block=block,
            rotations=_rotations(problem),
            coefficients=np.zeros((N_STATISTICS, n_signatures)),
            rows=rows,
            signatures=signatures,
            tables=aligned_zeros(3, *signatures.shape[:2], padded(block)),
            log_prior=aligned_zeros(q + padded(block)),  # with room to load past the last block
            spare=np.zeros(q),
            masses=np.zeros((4, problem.graph_arrays.n_views, q)),
            fields=aligned_zeros(problem.graph_arrays.n_views, n_sides, padded(block)),
            logits=aligned_zeros(padded(block)),
        )
        self.unknowns = _unknowns(problem)
        self.alignment = _alignment(problem, memberships)

    def advance(self, count: int) -> tuple[Draws, Array]:
        """The aligned parameters and labels of the next sweeps, a row for each."""
        problem, base = self.problem, self.problem.base
        draws = Draws(np.empty((count, base)), np.empty((count, 2, base, base)), np.empty(count))
        labels = np.empty((count, problem.n_nodes), np.uint16)
        arrays = problem.graph_arrays, problem.model_arrays, self.parameters
        sweep(*arrays, self.state, self.unknowns, self.alignment, self.rng, draws, labels)
        return draws, labels


def joined(parts: Iterable[Draws]) -> Draws:
    return Draws(*map(np.concatenate, zip(*parts, strict=True)))


def _table_rows(problem: Problem, block: int) -> tuple[Array, Array]:
    """The `rows` and the `signatures` of a `Labelling`."""
    directed, n_sides = problem.graph.directed, problem.graph_arrays.n_sides
    kinds, signatures = kronecker.blocks(problem.base, problem.levels, directed, block)
    rows = (kinds[:, :, None] * block + np.arange(block)).reshape(len(kinds), 1, -1)
    by_row = signatures[:n_sides].reshape(n_sides, -1, block)
    return rows.repeat(n_sides, axis=1).astype(np.uint32), by_row


def _skips(memberships: Array) -> Array:
    doubts = np.maximum(1 - memberships.max(axis=1), _DOUBTFUL / _LONGEST_PERIOD / 1.5)
    return np.asarray(2 ** np.log2(_DOUBTFUL / doubts).clip(min=0).astype(np.uint8) - 1, np.uint8)


def _rotations(problem: Problem) -> Array:
    step = problem.costs.levels_a_pass
    shifts = [step] * ((problem.levels - 1) // step)
    digits = [np.roll(problem.model_arrays.digits, by, axis=1) for by in [*shifts, -sum(shifts)]]
    return kronecker.classes(np.array(digits), problem.base).astype(np.uint16)


def _unknowns(problem: Problem) -> Unknowns:
    model, n_cells = problem.model_arrays, int(problem.model_arrays.cells.max()) + 1
    signatures = np.arange(len(model.factors)).repeat(problem.levels)
    touched = sparse.csr_array((np.ones(len(signatures)), (model.factors.ravel(), signatures)))
    touched = sparse.vstack([touched, touched, np.ones((1, len(model.factors)))], format="csr")
    free = [model.free_probabilities, model.weight_law == WEIGHT_LAW, model.spurious]
    places = np.flatnonzero(np.repeat(free, [n_cells, n_cells, 1]))
    rows = touched[places]
    indptr, indices = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
    return Unknowns(places, indptr, indices, problem.costs.parameter_passes)


def _alignment(problem: Problem, memberships: Array) -> Alignment:
    base, levels = problem.base, problem.levels
    nodes = np.arange(0, problem.n_nodes, -(-problem.n_nodes // _ALIGNED_NODES))
    marginals = kronecker.marginals(memberships[nodes], base, levels)
    return Alignment(
        nodes=nodes,
        reference=marginals - marginals.mean(axis=0),
        overlap=np.zeros((levels, base, levels, base), np.float32),
        scores=np.zeros((max(base, levels),) * 2),
        digit_names=np.arange(base),
        level_names=np.arange(levels),
        earlier_names=np.arange(levels),
        exchanges=np.zeros((levels, levels)),
        renamed=np.zeros(problem.n_classes, np.uint16),
    )
