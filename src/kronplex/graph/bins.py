"""Bins of weights, given by their lower edges and closed on the right.

A weight's rank is the number of edges below it. Rank 0 is no edge.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.core import Graph, compact

CHUNK = 1 << 22
"""Entries handled at once, to keep wide temporaries small."""


def bin_edges(bins: ArrayLike) -> Array:
    """The checked edges, less a last one of infinity."""
    edges = np.array(bins, np.float64, ndmin=1)
    if edges.ndim == 1 and len(edges) and edges[-1] == np.inf:
        edges = edges[:-1]
    if not (
        edges.ndim == 1 and len(edges) and np.isfinite(edges).all() and (np.diff(edges) > 0).all()
    ):
        raise InputError(f"the bins must be rising edges, not {bins!r}")
    return edges


def is_short(weights: Array) -> bool:
    """Whether weights are small whole numbers, which can index a table."""
    return weights.dtype in (np.uint8, np.uint16)


def rank(weights: Array, edges: Array) -> Array:
    """The number of `edges` below each weight, in the smallest type that holds it."""
    ranks = np.empty(len(weights), np.min_scalar_type(len(edges)))
    table = np.searchsorted(edges, np.arange(2**16)).astype(ranks.dtype)
    for start in range(0, len(weights), CHUNK):
        part = weights[start : start + CHUNK]
        found = table.take(part) if is_short(weights) else np.searchsorted(edges, part)
        ranks[start : start + CHUNK] = found
    return ranks


def ranked(graph: Graph, edges: Array) -> Graph:
    """The graph with each weight replaced by its rank."""
    weights = np.ones(len(graph.indices), np.uint8) if graph.weights is None else graph.weights
    ranks = rank(weights, edges)
    if ranks.all():
        return replace(graph, weights=compact(ranks))
    matrix = graph.to_scipy()
    matrix.data = ranks
    matrix.eliminate_zeros()
    return graph.with_matrix(matrix)
