"""Random graphs that a model of classes cannot tell from the data.

Given the classes, a graph's likelihood depends only on its degrees and on the edges in each cell.
Exchanging two edges' ends within a class keeps both. A reciprocated pair moves as one link, and
only against another, which keeps the reciprocity too.

Single exchanges do not reach every such graph. So three-cycles are also turned, and exchanges are
also made in series. Every move is as likely as its reverse, which makes the draws uniform.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex._jit.lanes import aligned_zeros
from kronplex._jit.parallel import checkpoint
from kronplex._types import Array
from kronplex.graph.adjacency import decay_of, grouped, is_banded, linked, rings_of
from kronplex.graph.core import Graph
from kronplex.wmgm.base.kernels.rewiring import BUCKET, FREE, swap, swap_in_series, take, turn

MAX_NODES = 200_000_000
MAX_EDGES = 300_000_000

_MOVES = 3  # of the average link or gap in half a run: e⁻⁶ of the data's stay through both halves
_MOST_ROUNDS = 100  # in each, every link proposes one exchange
_FEWEST = 1 << 11  # proposals of a kind, which take less time than the setting up
_SWAPS_A_CALL = 1 << 16  # so that Ctrl-C is heard
_PAIRS_A_BUCKET = 3  # on average, so that one bucket in a hundred overflows
_SERIES = 1 << 17  # over the ends: in a large graph, a series seldom does more than its parts
_CROWDED = 0.8  # the share of pairs with a one-way link, past which cycles must do the mixing
_EVEN_CYCLES = 10  # so many independent cycles are all even by chance once in a thousand graphs


def rewired(
    graph: Graph, labels: Array, rng: np.random.Generator, reciprocity: bool = True
) -> Graph:
    """A random graph with the same degrees, sides, and edges and weights between classes."""
    return next(rewirings(graph, labels, rng, reciprocity))


def rewirings(
    graph: Graph, labels: Array, rng: np.random.Generator, reciprocity: bool = True
) -> Iterator[Graph]:
    """Any number of such graphs, each for half of the work of the first.

    The chain goes halfway once, and each draw starts from there (Besag and Clifford 1989). So the
    draws are as far from each other as from the data.
    """
    if (sides := sides_of(graph)) is not None:
        labels = 2 * labels + sides
    if graph.unobserved is not None and graph.unobserved.outside is not None:
        labels = 2 * labels + graph.unobserved.outside  # so that no edge leaves what was seen
    graph, paired = replace(graph, notes=(), provenance={}), reciprocity or not graph.directed
    ends, weights = _links(graph, labels, paired)
    cells = None if graph.weights is None else _cells(graph, labels, ends, weights)
    if _is_dense(graph, sides):  # its few gaps move far more readily than its edges
        gaps = _complement(graph, sides)
        moved = _Chain(gaps, labels, *_links(gaps, labels, paired), paired, rng).draws()
        filled = (_complement(_with_links(gaps, *each), sides) for each in moved)
        draws: Iterator[tuple[Array, Array]] = (_links(each, labels, paired) for each in filled)
    else:
        draws = _Chain(graph, labels, ends, weights, paired, rng).draws()
    for ends, dealt in draws:
        if cells is not None:  # or a full cell, where nothing can move, would be copied
            shuffled = rng.permutation(len(cells))
            places = np.argsort(_cells(graph, labels, ends, dealt), kind="stable")
            dealt = np.empty_like(weights)
            dealt[places] = weights[shuffled[np.argsort(cells[shuffled], kind="stable")]]
        yield _with_links(graph, ends, dealt)


def sides_of(graph: Graph) -> Array | None:
    """(n,) each node's side, if the graph is bipartite and has too many cycles for chance."""
    n, outgoing = graph.n_nodes, np.diff(graph.indptr)
    if graph.n_edges < _EVEN_CYCLES:
        return None
    hub = outgoing.argmax()
    if graph.subgraph(graph.nodes[graph.indices[graph.indptr[hub] :][: outgoing[hub]]]).n_edges:
        return None  # a triangle at the hub settles most graphs, without a pass over the edges
    edges = replace(graph, weights=None).to_scipy()
    links = edges + edges.T
    # In the double cover, each side of a component joins the copy of the other side.
    _, parts = connected_components(sparse.block_array([[None, links], [links, None]]), False)
    own, copy = parts[:n], parts[n:]
    if (own == copy).any() or links.nnz // 2 - n + (parts.max() + 1) // 2 < _EVEN_CYCLES:
        return None
    # Components are lined up by the side that sends more, and then by the one with more nodes.
    keys = np.arange(parts.max() + 1)
    ranks = np.lexsort((keys, *(np.bincount(own, each, len(keys)) for each in (None, outgoing))))
    sides: Array = np.less(*np.argsort(ranks)[parts.reshape(2, n)])
    return sides


def nodes_like(n_fitted: int, n: int, rng: np.random.Generator) -> Array:
    """The fitted node that each of n new ones takes after, with all used about equally often."""
    n = whole_number("the number of nodes", n, 1, MAX_NODES)
    return rng.permutation(np.resize(rng.permutation(n_fitted), n))


def copied(graph: Graph, rows: Array) -> Graph:
    """A new node for each of these rows, linked to all copies of that row's partners."""
    if graph.unobserved is not None:
        raise InputError(
            "a cascade of a graph with unobserved pairs can only sample its own nodes: "
            "draw new ones from the generator's fit"
        )
    if (expected := graph.n_edges * (len(rows) / graph.n_nodes) ** 2) > MAX_EDGES:
        raise InputError(f"the sample would have {expected:,.0f} edges; the limit is {MAX_EDGES:,}")
    matrix = graph.to_scipy()[rows][:, rows].sorted_indices()
    return Graph.from_csr(matrix, np.arange(len(rows)), graph.directed)


def _links(graph: Graph, labels: Array, paired: bool) -> tuple[Array, Array]:
    """(m, 2) ends of the links, and the weight out of each. `paired` joins an edge's reverse."""
    if graph.n_edges == 0:
        return np.empty((0, 2), np.int32), np.empty((0, 2))
    matrix = graph.to_scipy().astype(np.uint8 if graph.weights is None else graph.weights.dtype)
    sources, targets = matrix.tocoo().coords
    back = matrix[targets, sources] if paired else np.zeros_like(matrix.data)
    # Links of one cell must face the same way, to exchange their weights.
    places = labels.astype(np.int64) << 32 | np.arange(graph.n_nodes)
    once = (back == 0) | (places[sources] < places[targets])
    ends = np.column_stack([sources[once], targets[once]]).astype(np.int32)
    return ends, np.column_stack([matrix.data[once], back[once]])


def _with_links(graph: Graph, ends: Array, weights: Array) -> Graph:
    mutual = np.flatnonzero(weights[:, 1] > 0)
    sources, targets, values = (
        np.append(each[:, side], each[:, 1 - side].take(mutual))
        for each, side in ((ends, 0), (ends, 1), (weights, 0))
    )
    matrix = sparse.coo_array((values, (sources, targets)), (graph.n_nodes,) * 2)
    matrix.has_canonical_format = True  # spares a sort: two counting passes put the rows in order
    return graph.with_matrix(matrix.tocsc().tocsr())


def _keys(labels: Array, ends: Array, weights: Array) -> Array:
    """(m, 2) the class of each end, and whether it sends, receives or does both."""
    kinds = np.where(weights[:, 1:] > 0, np.int32(2), np.arange(2, dtype=np.int32))
    keys: Array = 3 * labels.astype(np.int32)[ends] + kinds
    return keys


def _cells(graph: Graph, labels: Array, ends: Array, weights: Array) -> Array:
    """The order in which links take weights: by their classes and, in a band, their length."""
    first, second = _keys(labels, ends, weights).T.astype(np.int64)
    cells: Array = first << 40 | second << 16
    return cells | rings_of(np.abs(ends[:, 0] - ends[:, 1])) if is_banded(graph) else cells


def _is_dense(graph: Graph, sides: Array | None) -> bool:
    """Whether it has over half of the edges that there is room for, and all pairs fit in memory."""
    n, entries = graph.n_nodes, len(graph.indices)
    room = n * (n - 1) if sides is None else 2 * int(sides.sum()) * int((~sides).sum())
    return graph.unobserved is None and 2 * entries > room and n * n <= 16 * entries


def _complement(graph: Graph, sides: Array | None) -> Graph:
    groups = np.arange(graph.n_nodes) if sides is None else sides
    gaps = (groups[:, None] != groups) & ~graph.to_scipy().astype(bool).toarray()
    return graph.with_matrix(sparse.csr_array(gaps, dtype=np.uint8))


class _Chain:
    """The Markov chain that moves these links among the graph's observed pairs.

    Its state is the flat ends, of which each keeps its key, and a hash table of the taken pairs.
    """

    def __init__(
        self,
        graph: Graph,
        labels: Array,
        ends: Array,
        weights: Array,
        paired: bool,
        rng: np.random.Generator,
    ) -> None:
        hidden, n = graph.unobserved, graph.n_nodes
        reach, decay = np.empty(0, np.int64), np.empty(0)
        barred = np.empty((0, 2), np.int32) if hidden is None else hidden.pairs
        if hidden is not None and hidden.reach is not None:
            reach, decay = hidden.reach, decay_of(replace(graph, weights=None))
        self._keys = _keys(labels, ends, weights).ravel()
        self._order, self._starts = grouped(self._keys, int(self._keys.max(initial=0)) + 1)
        self._sizes, self._weights = np.diff(self._starts), weights
        self._n, self._rng, self._one_way = n, rng, np.flatnonzero(weights[:, 1] == 0)
        self._turns, crowded = 1, _CROWDED * n * (n - 1) / 2
        if len(self._one_way) > crowded and (~linked(graph, ends.T[::-1])).sum() > crowded:
            self._turns += 2 * _MOVES * len(self._one_way) // _FEWEST
        self._roles = 1 if paired else 2
        if not paired:
            # A node u sends as 2u and receives as 2u + 1, so an edge is not in its reverse's way.
            roles, loops = np.arange(2, dtype=np.int32), np.arange(2 * n, dtype=np.int32)
            ends, barred = 2 * ends + roles, np.append(loops, 2 * barred + roles)
            reach, decay = 2 * reach.repeat(2), decay.repeat(2)
        self._ends, self._barred, self._band = ends.ravel(), barred.ravel(), (reach, decay)

    def draws(self) -> Iterator[tuple[Array, Array]]:
        """The (m, 2) ends in random places, with their weights as they were, time after time."""
        while len(self._ends) == 0:
            yield self._ends.reshape(0, 2), self._weights
        size = BUCKET * ((len(self._ends) + len(self._barred)) // (2 * _PAIRS_A_BUCKET) + 1)
        start, table = aligned_zeros(2, 2 * size).view(np.int64)
        start[:] = FREE
        take(self._ends, start)
        take(self._barred, start)
        halfway = self._ends.copy(), start
        self._advance(*self._by_source(self._ends), *halfway)
        indptr, links = self._by_source(halfway[0])
        while True:
            ends, table[:] = halfway[0].copy(), halfway[1]
            self._advance(indptr, links.copy(), ends, table)
            yield ends.reshape(-1, 2) // self._roles, self._weights

    def _by_source(self, ends: Array) -> tuple[Array, Array]:
        """Where each node's one-way links begin, and those links."""
        order, indptr = grouped(ends[2 * self._one_way] // self._roles, self._n)
        return indptr, self._one_way[order]

    def _advance(self, indptr: Array, links: Array, *state: Array) -> None:
        rng, n_ends = self._rng, len(self._ends)
        for _ in range(self._turns if len(links) else 0):
            checkpoint()
            firsts = rng.integers(len(links), size=_FEWEST)
            turn(firsts, rng.random(_FEWEST), indptr, links, self._keys, self._roles, *state)
        self._exchange(*state)
        lengths = rng.geometric(0.4, _SERIES // (n_ends + 16))
        firsts = rng.integers(n_ends, size=lengths.sum())
        series = np.append(0, lengths.cumsum()), np.column_stack([firsts, self._partners(firsts)])
        swap_in_series(*series, rng.random(len(lengths)), *self._band, *state)

    def _exchange(self, *state: Array) -> None:
        """Let the links in turn propose to exchange an end, until they have moved far enough."""
        n_links, made, tried = len(self._ends) // 2, 0, 0
        a_round = max(n_links, _FEWEST)
        count = min(a_round, _SWAPS_A_CALL)
        # An exchange needs two gaps, so √(made / tried) of the places are gaps. The fewer they
        # are, the fewer exchanges it takes to move them all.
        while (made * tried) ** 0.5 < _MOVES * n_links / 2:
            if tried >= (_MOST_ROUNDS if made else 4) * a_round:
                break
            checkpoint()
            links = np.arange(tried, tried + count) % n_links
            firsts = 2 * links + self._rng.integers(2, size=count, dtype=bool)
            thresholds = self._rng.random(count if len(self._band[0]) else 0)
            made += swap(firsts, self._partners(firsts), thresholds, *self._band, *state)
            tried += count

    def _partners(self, firsts: Array) -> Array:
        """For each of these ends, a random one with the same key."""
        keys = self._keys.take(firsts).astype(np.int64)
        places = (self._rng.random(len(keys)) * self._sizes.take(keys)).astype(np.int64)
        return self._order.take(places + self._starts.take(keys))
