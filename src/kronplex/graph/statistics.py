"""Degrees, clustering, reciprocity and the census of triads. All ignore weights."""

from dataclasses import replace
from itertools import combinations_with_replacement, pairwise, permutations, product

import numpy as np

from kronplex._jit.parallel import checkpoint, row_blocks
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.graph.kernels.triangles import count_triangles, join_reverses, point_upward

TRIADS = {
    "021D": "a←b→c",
    "021U": "a→b←c",
    "021C": "a→b→c",
    "111D": "a↔b←c",
    "111U": "a↔b→c",
    "201": "a↔b↔c",
    "030T": "a→b→c←a",
    "030C": "a→b→c→a",
    "120D": "a←b→c↔a",
    "120U": "a→b←c↔a",
    "120C": "a→b→c↔a",
    "210": "a→b↔c↔a",
    "300": "a↔b↔c↔a",
}
"""The connected graphs on three nodes, under the names of Holland and Leinhardt."""

UNDIRECTED_TRIADS = {"path": "a–b–c", "triangle": "a–b–c–a"}

_EDGES_A_CALL = 50_000
# A link's kind, as one of its ends sees it, is 1 if it goes out, 2 if it comes in, and 3 if both.
_KINDS = {"→": 1, "←": 2, "↔": 3, "–": 3}
_TURNED = 0, 2, 1, 3


def degrees(graph: Graph) -> tuple[Array, Array]:
    """The number of edges out of each node, and into it."""
    return np.diff(graph.indptr), np.bincount(graph.indices, minlength=graph.n_nodes)


def clustering(graph: Graph) -> Array:
    """The share of each node's pairs of neighbours that are linked, whatever the directions.

    It is 0 for a node with fewer than two neighbours.
    """
    return Triangles(graph).clustering()


def count_reciprocated(graph: Graph) -> int:
    """The number of edges of a directed graph whose reverse is an edge too."""
    linked = replace(graph, weights=None).to_scipy().astype(np.uint8)
    return int(linked.multiply(linked.T).nnz)


class Triangles:
    """One count of a graph's triangles, and what follows from it."""

    def __init__(self, graph: Graph) -> None:
        n, self._shapes = graph.n_nodes, TRIADS if graph.directed else UNDIRECTED_TRIADS
        self._links, self._by_node = np.zeros((n, 4), np.int64), np.zeros(n, np.int64)
        self._by_kinds, marks = np.zeros((4, 4, 4), np.int64), np.zeros(n, np.uint8)
        # With every link pointing to its end of higher degree, no row is longer than √(2·edges).
        ranks = np.add(*degrees(graph)) * n + np.arange(n)
        indptr, links = np.zeros(n + 2, np.int64), np.empty(len(graph.indices), np.uint32)
        point_upward(graph.indptr, graph.indices, ranks, indptr, links)
        join_reverses(indptr, links, marks, self._links)
        self._links[:, 0] = 0
        for start, stop in pairwise(row_blocks(indptr[:-1], indptr[n] // _EDGES_A_CALL + 1)):
            checkpoint()
            count_triangles(start, stop, indptr, links, marks, self._by_node, self._by_kinds)

    def clustering(self) -> Array:
        neighbours = self._links.sum(axis=1)
        shares: Array = 2 * self._by_node / np.maximum(neighbours * (neighbours - 1), 1)
        return shares

    def census(self) -> dict[str, int]:
        """How many sets of three nodes form each connected triad.

        Open triads are never visited: they are the pairs of links at a node that no triangle holds.
        """
        names, counts = _names(self._shapes), dict.fromkeys(self._shapes, 0)
        pairs = self._links.T @ self._links - np.diag(self._links.sum(axis=0))
        for one, other in combinations_with_replacement((1, 2, 3), 2):
            if pairs[one, other]:
                orders = 2 if one == other else 1
                counts[names[one, other, 0]] += int(pairs[one, other]) // orders
        for uv, uw, vw in product((1, 2, 3), repeat=3):
            if found := int(self._by_kinds[uv, uw, vw]):
                counts[names[uv, uw, vw]] += found
                for corner in (uv, uw, 0), (uv, 0, vw), (0, uw, vw):
                    counts[names[corner]] -= found
        return counts


def _names(shapes: dict[str, str]) -> dict[tuple[int, int, int], str]:
    """The name of the triad whose links uv, uw and vw have these kinds, or 0 for none."""
    names = {}
    for name, shape in shapes.items():
        kinds = dict.fromkeys(permutations("abc", 2), 0)
        for start, arrow, end in zip(shape[::2], shape[1::2], shape[2::2], strict=False):
            kinds[start, end], kinds[end, start] = _KINDS[arrow], _TURNED[_KINDS[arrow]]
        for u, v, w in permutations("abc"):
            names[kinds[u, v], kinds[u, w], kinds[v, w]] = name
    return names
