"""Several graphs whose nodes have types, on one list of neurons and one list of types."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from kronplex._types import Array
from kronplex.graph.adjacency import observed
from kronplex.graph.core import Graph
from kronplex.graph.labels import Annotations, Labels, numbered_alike
from kronplex.graph.unobserved import Unobserved


class Typed(NamedTuple):
    """A graph, with each node's place among the types and among the neurons, or −1 for no type."""

    graph: Graph
    types: Array
    neurons: Array

    def sizes(self, n_types: int) -> Array:
        """The number of nodes of each type."""
        return np.bincount(self.types + 1, minlength=n_types + 1)[1:]

    def matrix(self, n_neurons: int) -> sparse.csr_array:
        """The weights between typed nodes, with a row and a column for each neuron."""
        return _summed(self.graph.to_scipy(), self.neurons, n_neurons)

    def by_types(self, n_types: int) -> sparse.csr_array:
        """Each pair of types' weight as the real part, and its edges as the imaginary part."""
        weights = self.graph.to_scipy()
        return _summed(weights + 1j * weights.sign(), self.types, n_types)

    def room(self, pairs: Array, n_types: int) -> Array:
        """For each of these pairs of types, the ordered pairs of nodes that were observed."""
        return room(self.types, pairs, n_types, self.graph.unobserved, self.graph.directed)


def room(
    types: Array, pairs: Array, n_types: int, hidden: Unobserved | None, directed: bool
) -> Array:
    """For each pair of types, the ordered pairs of nodes that are not hidden. −1 is a type too."""
    sources, targets = pairs.T + 1

    def among(nodes: Array) -> Array:
        sizes = np.bincount(types[nodes] + 1, minlength=n_types + 1)
        return np.asarray(sizes[sources] * (sizes[targets] - (sources == targets)), float)

    def listed(ends: Array, both_ways: bool) -> Array:
        kinds = types[np.hstack([ends, ends[::-1]]) if both_ways else ends] + 1
        counts = sparse.csr_array((np.ones(kinds.shape[1]), kinds), (n_types + 1,) * 2)
        return np.asarray(counts[sources, targets])

    if hidden is None:
        return among(np.ones(len(types), bool))
    if hidden.reach is not None:
        seen = listed(np.array(hidden.band().nonzero()), both_ways=True)
    else:
        seen = among(~hidden.masked)
        if hidden.outside is not None:
            seen -= among(hidden.outside & ~hidden.masked)
    return np.asarray(seen - listed(hidden.pairs.T, both_ways=not directed))


def _summed(matrix: sparse.csr_array, keys: Array, n_keys: int) -> sparse.csr_array:
    """Over the rows and the columns of each key, where −1 is no key."""
    rows = np.flatnonzero(keys >= 0)
    members = sparse.csr_array((np.ones(len(rows)), (keys[rows], rows)), (n_keys, len(keys)))
    return members @ matrix @ members.T.tocsr()


def with_types(
    graphs: Sequence[Graph], annotations: Sequence[Annotations]
) -> tuple[list[Typed], Array, list[str]]:
    """The graphs with their types, the types' names, and notes.

    Nodes of several graphs are one neuron if they have the same id and the same type.
    """
    graphs = [observed(graph)[0] for graph in graphs]
    labels = [Labels.of(g.nodes, each) for g, each in zip(graphs, annotations, strict=True)]
    types, names = numbered_alike(*labels)

    ids = pd.factorize(np.concatenate([graph.nodes.astype(object) for graph in graphs]))[0]
    all_types = np.concatenate(types)
    neurons, typed = np.full(len(ids), -1), all_types >= 0
    neurons[typed] = pd.factorize((ids * len(names) + all_types)[typed])[0]
    parts = np.split(neurons, np.cumsum([graph.n_nodes for graph in graphs[:-1]]))
    # A table for all the graphs is expected to list nodes that one of them lacks.
    notes = dict.fromkeys(note for each in labels for note in each._replace(n_unmatched=0).notes())
    return list(map(Typed, graphs, types, parts)), names, list(notes)
