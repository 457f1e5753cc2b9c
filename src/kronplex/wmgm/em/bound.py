"""The evidence lower bound of any memberships under any model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import sparse

from kronplex._checks import as_numbers, of_kind
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.convert import as_graph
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
    return exact_bound(problem, problem.parameters_of(model), rows[seen])


def exact_bound(problem: Problem, parameters: Parameters, memberships: Array) -> float:
    """Eq. 3 through the Q×Q tables, with products in the memberships' own precision."""
    coefficients = problem.coefficients(parameters)
    sizes = memberships.sum(axis=0, dtype=np.float64)
    graph, pairs = problem.graph_arrays, np.zeros(coefficients.shape[1])
    all_pairs, views = graph.pair_share > 0, np.array([sizes, sizes])
    views[1] -= memberships[graph.views > 0].sum(axis=0, dtype=np.float64)
    add_pairs(problem.model_arrays.signatures, views, views, float(all_pairs), pairs)
    pair_terms = float(pairs @ coefficients[PAIRS])
    for statistic in [PAIRS] * all_pairs + problem.edge_statistics:
        table = coefficients[statistic].astype(memberships.dtype)[problem.model_arrays.signatures]
        for rows, others in _partners(problem, statistic, memberships):
            pair_terms += float(((rows @ table) * others).sum(dtype=np.float64))
    chunks = kronecker.row_chunks(*memberships.shape)
    entropy = sum(scipy.special.entr(memberships[chunk]).sum(dtype=np.float64) for chunk in chunks)
    prior = scipy.special.xlogy(sizes, kronecker.power(parameters.lengths, problem.levels)).sum()
    return float(prior + entropy + pair_terms * problem.graph_arrays.n_sides / 2)


def _partners(
    problem: Problem, statistic: int, memberships: Array
) -> Iterator[tuple[Array, Array]]:
    """Chunks of memberships, each with the sums over the nodes that a statistic pairs them with."""
    links, feature = problem.graph_arrays.sides[0], problem.graph_arrays.features[statistic]
    n, n_classes = memberships.shape
    for chunk in kronecker.row_chunks(n, max(n_classes, len(links.indices) // n)):
        rows = memberships[chunk]
        if statistic == PAIRS:  # the sum over all pairs counted a proofread node with itself
            yield rows, -rows * (problem.graph_arrays.views[chunk, None] == 0)
            continue
        offsets = links.indptr[chunk.start : chunk.stop + 1]
        entries = slice(offsets[0], offsets[-1])
        values = np.ones(offsets[-1] - offsets[0], memberships.dtype)
        if len(links.codes):
            values *= feature[links.codes[entries]]
        parts = values, links.indices[entries], offsets - offsets[0]
        yield rows, sparse.csr_array(parts, shape=(len(rows), n)) @ memberships
