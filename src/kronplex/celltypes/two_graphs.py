"""What puts two graphs on one footing."""

import numpy as np
from scipy import sparse

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.graph.prepare import binarize


def signatures(matrix: sparse.csr_array, seen: Array) -> Array:
    """(n, 4) the logs of degrees and strengths, as standard scores, so that graphs compare.

    Nodes count by their degree, because a region of many small ones may be in only one graph.
    `seen` is as from `seen_shares`.
    """
    degrees = np.column_stack([(matrix > 0).sum(axis=axis) for axis in (1, 0)]) / seen.T
    strengths = np.column_stack([matrix.sum(axis=axis) for axis in (1, 0)]) / seen.T
    logs = np.log1p(np.hstack([degrees, strengths * degrees.sum() / strengths.sum().clip(1e-300)]))
    counts = degrees.sum(axis=1) + 1e-9
    logs -= np.average(logs, axis=0, weights=counts)
    return np.asarray(logs / np.sqrt(np.average(logs**2, axis=0, weights=counts)).clip(1e-6))


def comparable(first: Graph, second: Graph) -> tuple[Graph, Graph, list[str]]:
    """The two graphs with weights in both or in neither, and a note if that took a change."""
    if first.directed != second.directed:
        raise InputError(
            "one graph is directed and the other is not: make both undirected with "
            "prepare.symmetrize (--symmetrize)"
        )
    if first.n_edges == 0 or second.n_edges == 0:
        raise InputError("a graph without edges has no wiring to compare")
    if (first.weights is None) == (second.weights is None):
        return first, second, []
    return binarize(first), binarize(second), ["only one graph has weights, so they were not used"]
