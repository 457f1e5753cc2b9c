"""The evidence lower bound of any memberships under any model."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from kronplex._checks import as_numbers, of_kind
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.convert import as_graph
from kronplex.wmgm.em.kernels.listed_terms import Likely, listed_terms
from kronplex.wmgm.em.kernels.structs import Parameters
from kronplex.wmgm.em.kernels.sums import add_pairs
from kronplex.wmgm.em.problem import Problem
from kronplex.wmgm.model import kronecker, weights
from kronplex.wmgm.model.adjacency import observed
from kronplex.wmgm.model.generator import Model
from kronplex.wmgm.model.kernels.likelihood import PAIRS
from kronplex.wmgm.model.variant import Specification


def elbo(data: Any, model: Model, memberships: ArrayLike) -> float:
    """The lower bound on the log-likelihood (the paper's Eq. 3), constants included.

    Parameters
    ----------
    data
        Anything that `as_graph` takes.
    model
        Gives the likelihood, the direction and the weight categories.
    memberships
        (n, Q) the chance of each class for each node, the paper's τ.

    Returns
    -------
    float
        The bound, in nats.
    """
    of_kind("model", model, Model, "a Model, such as `fit.model`")
    graph = as_graph(data, directed=True if model.directed else None)
    if graph.directed and not model.directed:
        raise InputError("the graph is directed, but the model is not")
    if model.variant.degree_corrected:
        raise InputError("Eq. 3 has no closed form with degree correction: use the fit's elbo")
    rows = as_numbers("memberships", memberships)
    if rows.shape != (graph.n_nodes, model.n_classes):
        shape = graph.n_nodes, model.n_classes
        raise InputError(f"memberships must have the shape {shape}, not {rows.shape}")
    if not ((rows >= 0).all() and np.allclose(rows.sum(axis=1), 1, atol=1e-4)):
        raise InputError("each node's memberships must be shares that sum to 1")
    categories, seen = observed(weights.categorise(graph, model.likelihood, model.bins))
    problem = Problem.of(categories, Specification(model.base, model.levels, model.variant))
    return exact_bound(problem, problem.parameters_of(model), rows[seen].astype(float, copy=False))


def exact_bound(problem: Problem, parameters: Parameters, memberships: Array) -> float:
    """Eq. 3 through the Q×Q tables, with products in the memberships' own precision."""
    coefficients, graph = problem.coefficients(parameters), problem.graph_arrays
    likely, signatures = _likely(memberships), problem.model_arrays.signatures
    proofread = np.repeat(graph.views == 0, np.diff(likely.indptr))
    sizes = np.array(
        [
            np.bincount(likely.classes, each, problem.n_classes)
            for each in (likely.shares, likely.shares * proofread)
        ]
    )
    pairs, all_pairs = np.zeros(coefficients.shape[1]), graph.pair_share > 0
    add_pairs(signatures, sizes, sizes, float(all_pairs), pairs)
    pair_terms, n_blocks = float(pairs @ coefficients[PAIRS]), problem.costs.slots
    for statistic in [PAIRS] * all_pairs + problem.edge_statistics:
        table = coefficients[statistic].astype(memberships.dtype)[signatures]
        by_block = np.empty(n_blocks)
        listed_terms(n_blocks, problem.blocks(n_blocks), graph, likely, statistic, table, by_block)
        pair_terms += by_block.sum()
    entropy = scipy.special.entr(likely.shares).sum(dtype=np.float64)
    prior = scipy.special.xlogy(sizes[0], kronecker.power(parameters.lengths, problem.levels)).sum()
    return float(prior + entropy + pair_terms * graph.n_sides / 2)


def _likely(memberships: Array) -> Likely:
    """Of a node's many classes, all but a few are lost in the rounding of the others."""
    least, n_classes = np.finfo(memberships.dtype).eps / 16, memberships.shape[1]

    def of_chunk(chunk: slice) -> tuple[Array, ...]:
        kept = memberships[chunk] > least
        classes = np.flatnonzero(kept) % n_classes
        return kept.sum(axis=1), classes.astype(np.uint16), memberships[chunk][kept]

    chunks = kronecker.by_chunks(of_chunk, *memberships.shape)
    counts, classes, shares = map(np.concatenate, zip(*chunks, strict=True))
    return Likely(np.append(0, counts.cumsum()), classes, shares)
