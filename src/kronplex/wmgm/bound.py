"""The evidence lower bound of any memberships under any model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import sparse

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.convert import as_graph
from kronplex.wmgm import kronecker
from kronplex.wmgm.kernels.likelihood import fill_coefficients
from kronplex.wmgm.kernels.structs import N_STATISTICS, PAIRS, Parameters
from kronplex.wmgm.model import Model
from kronplex.wmgm.network import observed_categories
from kronplex.wmgm.problem import Problem, Variant


def elbo(data: Any, model: Model, memberships: ArrayLike) -> float:
    """The lower bound on the log-likelihood (the paper's Eq. 3), constants included.

    Args:
        data: Anything that `as_graph` takes.
        model: Gives the likelihood, the direction and the weight categories.
        memberships: (n, Q) the chance of each class for each node, the paper's τ.
    """
    graph = as_graph(data, directed=True if model.directed else None)
    if graph.directed and not model.directed:
        raise InputError("the graph is directed, but the model is not")
    if model.propensities is not None:
        raise InputError("Eq. 3 has no closed form with degree correction: use the fit's elbo")
    rows = np.asarray(memberships, dtype=np.float64)
    if rows.shape != (graph.n_nodes, model.n_classes):
        shape = graph.n_nodes, model.n_classes
        raise InputError(f"memberships must have the shape {shape}, not {rows.shape}")
    if not ((rows >= 0).all() and np.allclose(rows.sum(axis=1), 1, atol=1e-4)):
        raise InputError("each node's memberships must be shares that sum to 1")
    categories, observed = observed_categories(graph, model.likelihood, model.bins)
    variant = Variant(model.base, model.likelihood, spurious=model.false_edge_rate > 0)
    problem = Problem.of(categories, variant, model.levels)
    return exact_bound(problem, problem.parameters_of(model), rows[observed])


def exact_bound(problem: Problem, parameters: Parameters, memberships: Array) -> float:
    """Eq. 3 through the Q×Q tables, with products in the memberships' own precision."""
    coefficients = np.empty((N_STATISTICS, len(problem.form.factors)))
    fill_coefficients(problem.form, parameters, coefficients)
    sizes = memberships.sum(axis=0, dtype=np.float64)
    all_pairs = problem.network.pair_share > 0
    pair_terms = all_pairs * float(sizes @ coefficients[PAIRS, problem.form.signatures] @ sizes)
    for statistic in [PAIRS] * all_pairs + problem.edge_statistics:
        table = coefficients[statistic].astype(memberships.dtype)[problem.form.signatures]
        for rows, others in _partners(problem, statistic, memberships):
            pair_terms += float(((rows @ table) * others).sum(dtype=np.float64))
    chunks = kronecker.row_chunks(*memberships.shape)
    entropy = sum(scipy.special.entr(memberships[chunk]).sum(dtype=np.float64) for chunk in chunks)
    prior = scipy.special.xlogy(sizes, kronecker.power(parameters.lengths, problem.levels)).sum()
    return float(prior + entropy + pair_terms * problem.network.n_sides / 2)


def _partners(
    problem: Problem, statistic: int, memberships: Array
) -> Iterator[tuple[Array, Array]]:
    """Chunks of memberships, each with the sums over the nodes that a statistic pairs them with."""
    links, feature = problem.network.sides[0], problem.network.features[statistic]
    n, n_classes = memberships.shape
    for chunk in kronecker.row_chunks(n, max(n_classes, len(links.indices) // n)):
        rows = memberships[chunk]
        if statistic == PAIRS:  # the sum over all pairs counted each node with itself
            yield rows, -rows
            continue
        offsets = links.indptr[chunk.start : chunk.stop + 1]
        entries = slice(offsets[0], offsets[-1])
        values = np.ones(offsets[-1] - offsets[0], memberships.dtype)
        if len(links.codes):
            values *= feature[links.codes[entries]]
        parts = values, links.indices[entries], offsets - offsets[0]
        yield rows, sparse.csr_array(parts, shape=(len(rows), n)) @ memberships
