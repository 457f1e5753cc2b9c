"""One chain of the Gibbs sampler: its memory, and its cost."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from kronplex._types import Array
from kronplex.wmgm import kronecker
from kronplex.wmgm.kernels.chain import Alignment, Draws, sweep
from kronplex.wmgm.kernels.label_sweep import Labelling
from kronplex.wmgm.kernels.lanes import LANES, aligned_zeros, padded
from kronplex.wmgm.kernels.parameter_draws import Unknowns
from kronplex.wmgm.kernels.structs import BINARY, HURDLE, N_STATISTICS, Parameters
from kronplex.wmgm.problem import Problem
from kronplex.wmgm.sampling import draw_labels

_ALIGNED_NODES = 2000


def _block_levels(problem: Problem) -> int:
    """How many levels a pass redraws together."""
    if problem.n_classes <= 2 * LANES:
        return problem.levels
    return max(int(np.log(LANES + 1.5) / np.log(problem.base)), 1)


def _parameter_passes(problem: Problem) -> int:
    """Cells are more tightly coupled the more levels multiply them, and with false edges."""
    return -(-problem.levels // 2) * (5 if problem.form.spurious else 1)


def sweep_cost(problem: Problem) -> float:
    """The rough nanoseconds of a sweep."""
    form, levels = problem.form, _block_levels(problem)
    passes, tiles = -(-problem.levels // levels), padded(problem.base**levels) // LANES
    entry = 8 if form.degree_corrected else 1.2 if form.likelihood == BINARY else 2.2
    labels = problem.n_entries * entry * tiles + problem.n_nodes * (50 + problem.n_classes / 3)
    parameters = _parameter_passes(problem) * form.factors.size * 300
    return float(passes * labels + 1.5 * problem.n_entries + 8 * problem.n_classes**2 + parameters)


class Chain:
    """A chain that starts from labels drawn from the memberships of an optimum."""

    def __init__(
        self, problem: Problem, parameters: Parameters, memberships: Array, rng: np.random.Generator
    ) -> None:
        self.problem, self.parameters, self.rng = problem, parameters, rng
        n_signatures, n_sides = len(problem.form.factors), problem.network.n_sides
        q = problem.n_classes
        block = problem.base ** _block_levels(problem)
        width = padded(q - block + padded(block))  # room to load past the last block
        self.state = Labelling(
            labels=draw_labels(memberships, rng).astype(np.uint16),
            statistics=np.zeros((N_STATISTICS + 1, n_signatures)),
            counts=np.zeros((n_signatures, N_STATISTICS), np.int64),
            features=problem.network.features.T.astype(np.int64, order="C"),
            digit_counts=np.zeros(problem.base),
            block=block,
            rotations=_rotations(problem),
            tables=aligned_zeros(3, n_sides, q, width),
            log_prior=aligned_zeros(width),
            masses=np.zeros((3, q)),
            fields=aligned_zeros(n_sides, width),
            logits=aligned_zeros(padded(block)),
        )
        self.coefficients = np.zeros((N_STATISTICS, n_signatures))
        self.unknowns = _unknowns(problem)
        self.alignment = _alignment(problem, memberships)

    def advance(self, sweeps: int, draws_a_sweep: int = 1) -> tuple[Draws, Array]:
        """The aligned parameters and labels of the next sweeps, a row for each draw."""
        problem, base, count = self.problem, self.problem.base, sweeps * draws_a_sweep
        draws = Draws(np.empty((count, base)), np.empty((count, 2, base, base)), np.empty(count))
        labels = np.empty((sweeps, problem.n_nodes), np.uint16)
        sweep(
            problem.network,
            problem.form,
            self.parameters,
            self.state,
            self.unknowns,
            self.alignment,
            self.coefficients,
            self.rng,
            draws,
            labels,
        )
        return draws, labels


def joined(parts: Iterable[Draws]) -> Draws:
    return Draws(*map(np.concatenate, zip(*parts, strict=True)))


def _rotations(problem: Problem) -> Array:
    step = _block_levels(problem)
    shifts = [step] * ((problem.levels - 1) // step)
    digits = [np.roll(problem.form.digits, by, axis=1) for by in [*shifts, -sum(shifts)]]
    return kronecker.classes(np.array(digits), problem.base).astype(np.uint16)


def _unknowns(problem: Problem) -> Unknowns:
    form, n_cells = problem.form, int(problem.form.cells.max()) + 1
    signatures = np.arange(len(form.factors)).repeat(problem.levels)
    touched = sparse.csr_array((np.ones(len(signatures)), (form.factors.ravel(), signatures)))
    touched = sparse.vstack([touched, touched, np.ones((1, len(form.factors)))], format="csr")
    free = [form.free_probabilities, form.likelihood == HURDLE, form.spurious]
    places = np.flatnonzero(np.repeat(free, [n_cells, n_cells, 1]))
    rows = touched[places]
    indptr, indices = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
    return Unknowns(places, indptr, indices, _parameter_passes(problem))


def _alignment(problem: Problem, memberships: Array) -> Alignment:
    base, levels = problem.base, problem.levels
    nodes = np.arange(0, problem.n_nodes, -(-problem.n_nodes // _ALIGNED_NODES))
    marginals = np.einsum("nq,qd->nd", memberships[nodes], kronecker.indicators(base, levels))
    return Alignment(
        nodes=nodes,
        reference=(marginals - marginals.mean(axis=0)).reshape(-1, levels, base),
        overlap=np.zeros((levels, base, levels, base), np.float32),
        scores=np.zeros((max(base, levels),) * 2),
        digit_names=np.arange(base),
        level_names=np.arange(levels),
        earlier_names=np.arange(levels),
        exchanges=np.zeros((levels, levels)),
        renamed=np.zeros(problem.n_classes, np.uint16),
    )
