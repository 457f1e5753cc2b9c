"""What the analyses and plots ask of a fitted model, whichever kind it is."""

import zlib
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kronplex._printing import Summarised
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.graph.ids import positions
from kronplex.wmgm.model import kronecker


class Fitted(Summarised):
    """A model of one graph, whose nodes have classes.

    Attributes:
        nodes: (n,) the user's ids, in the order of every array by node.
        n_edges: The number of edges that were fitted.
        provenance: The graph's: its file, that file's hash, and the steps of its preparation.
        graph_digest: `digest_of` the graph, if it is known.
    """

    nodes: Array
    n_edges: int
    provenance: Mapping[str, Any]
    graph_digest: str | None

    @property
    @abstractmethod
    def directed(self) -> bool: ...

    @property
    @abstractmethod
    def weighted(self) -> bool:
        """Whether the model describes weights."""

    @property
    @abstractmethod
    def levels(self) -> int: ...

    @property
    @abstractmethod
    def labels(self) -> Array:
        """(n,) each node's likeliest class."""

    @abstractmethod
    def labels_at(self, depth: int) -> Array:
        """(n,) the coarser classes of the first `depth` levels, which rise with `labels`."""

    @abstractmethod
    def as_seen(self, graph: Graph) -> Graph:
        """The graph with only the edges, and the weights, that a sample could have."""

    @abstractmethod
    def pair_chances(self, sources: Array, targets: Array) -> Array:
        """The chance of an edge between these (m,) rows."""

    def false_chances(self, chances: Array) -> Array | None:
        """The chance that edges with these `pair_chances` are false, if the model has such."""
        return None

    @abstractmethod
    def likeliest_non_edges(self, graph: Graph, count: int) -> tuple[Array, Array, bool]:
        """Their source and target rows, the likeliest first, and whether none can be missing."""

    @abstractmethod
    def sample(self, seed: int | None = None, *, n: int | None = None) -> Graph:
        """A new graph on the same nodes, which keep their classes, or on `n` nodes like them."""

    def edge_probability(self, sources: ArrayLike, targets: ArrayLike) -> Array:
        """The chance of an edge between nodes with these ids, given their classes.

        It does not look at whether the graph has that edge. A node and itself give 0.
        """
        u, v = np.broadcast_arrays(positions(self.nodes, sources), positions(self.nodes, targets))
        return np.where(u == v, 0.0, self.pair_chances(u.flatten(), v.flatten()).reshape(u.shape))


def digest_of(graph: Graph) -> str:
    """A checksum of a graph's edges, weights and observed pairs, in the order of its rows.

    Saved results hold it, so it must not change with the types that a graph is stored in.
    """
    checksum = zlib.crc32(np.append(graph.indptr, graph.n_pairs).astype("<i8").data)
    weights = np.empty(0) if graph.weights is None else graph.weights
    for values, kind in (graph.indices, "<i4"), (weights, "<f4"):
        for chunk in kronecker.row_chunks(len(values), 1):
            checksum = zlib.crc32(np.ascontiguousarray(values[chunk], kind).data, checksum)
    return f"{checksum:08x}"
