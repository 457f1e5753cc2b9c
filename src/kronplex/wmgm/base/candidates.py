"""Finding the likeliest pairs without an edge, without visiting all pairs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from kronplex._jit.parallel import side_by_side
from kronplex._types import Array
from kronplex.graph.adjacency import degrees, linked
from kronplex.graph.core import Graph
from kronplex.wmgm.base.paths import Adjacency, Product, path_scores

LEADING = "resource allocation", "like the source", "like the target", "reverse"
"""The `path_scores` whose highest pairs are candidates."""

_FEWEST, _A_PLACE = 30_000, 8  # candidates by each score: in all, and for each place in the list


def candidate_pairs(
    graph: Graph, count: int, paths: Mapping[str, Product] | None = None
) -> tuple[Array, bool]:
    """(2, m) observed non-edges that should hold the likeliest `count`, and whether they are all.

    `paths` are the graph's `path_scores`, if they are at hand.
    """
    n, wanted = graph.n_nodes, max(_A_PLACE * count, _FEWEST)
    every = n * n <= 8 * wanted + len(graph.indices)
    if every:
        keys = np.arange(n * n)
    else:
        found = _leaders(graph, paths, wanted) if graph.n_edges else []
        # The pairs of hubs fill the list where paths are too few.
        hubs = (np.argsort(-each, kind="stable")[: int(wanted**0.5)] for each in degrees(graph))
        pairs = np.hstack([*found, np.reshape(np.meshgrid(*hubs), (2, -1))]).astype(np.int64)
        pairs = pairs if graph.directed else np.sort(pairs, axis=0)
        keys = pd.unique(pairs[0] * n + pairs[1])
    pairs = np.array(np.divmod(keys, n))
    once = graph.directed | (pairs[0] < pairs[1])
    return pairs[:, once & is_open(graph, pairs)], every


def is_open(graph: Graph, pairs: Array) -> Array:
    """Whether each of these (2, m) pairs of rows was observed, and is no edge."""
    found: Array = pairs[0] != pairs[1]
    if graph.n_edges:
        found &= ~linked(graph, pairs)
    if graph.unobserved is not None:
        found &= ~graph.unobserved.hides(pairs[0], pairs[1], graph.directed)
    return found


def _leaders(graph: Graph, paths: Mapping[str, Product] | None, count: int) -> list[Array]:
    """For each leading score, the (2, about `count`) pairs without an edge where it is highest."""
    scores = paths or path_scores(Adjacency.of(graph))
    edges, sent = replace(graph, weights=None).to_scipy(), np.diff(graph.indptr)
    shares = sent + sent.mean()
    lengths = np.ceil(shares * (4 * count / shares.sum())).astype(np.int64)

    def best(name: str) -> Array:
        found = scores[name].largest(lengths, edges).tocoo()
        return np.array(found.coords)[:, np.argsort(-found.data, kind="stable")[:count]]

    return side_by_side(best, [name for name in LEADING if name in scores])
