"""What a graph says about a pair of nodes that it does not link."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import softmax

from kronplex._jit.parallel import side_by_side, together
from kronplex._types import Array
from kronplex.graph.adjacency import grouped
from kronplex.graph.core import Graph
from kronplex.wmgm.base.candidates import LEADING
from kronplex.wmgm.base.fitted import Fitted
from kronplex.wmgm.base.kernels.rows import dense_dots
from kronplex.wmgm.base.paths import Adjacency, path_scores, scaled

MOST_CLASSES = 64

_RANKS = 16, 64
_FAINT = 0.01  # sums over paths below this say little, and their logarithms would say much
_ITERATIONS = 3
_ROUNDING = 1e-6  # of the largest square of a singular value: less is a direction of no use
_NOISE = "uniform", "degrees", *LEADING
_LOW_RANK = "lowest rank", "low rank", "lowest rank, balanced", "low rank, balanced"

Factors = tuple[Array, Array]  # of a matrix: a row for each source, and a row for each target


class Evidence:
    """The evidence of a graph that holds the share `kept` of the edges, scaled up to all of them.

    Parameters
    ----------
    graph
        It has none of the edges that are to be scored.
    cascade
        A cascade whose rates are counted from this graph.
    classes
        The given model's classes, numbered from 0.
    faint
        Whether the edges to be scored are faint ones.
    """

    def __init__(
        self, graph: Graph, cascade: Fitted, classes: Array, kept: float, faint: bool
    ) -> None:
        self.graph, self._cascade, self._kept = graph, cascade, kept
        edges, out, into, links = adjacency = Adjacency.of(graph)
        self._degrees = edges.sum(axis=1), edges.sum(axis=0)
        mutual = self._degrees[0] + self._degrees[1] - links.sum(axis=1)
        self._of_nodes = np.log1p(
            np.array([*self._degrees, mutual, out.sum(axis=1), into.sum(axis=1)]) / kept
        )
        if faint:  # a node that has many edges on the brink has lost many, as in Good–Turing
            lightest = graph.to_scipy()
            lightest.data = lightest.data == lightest.data.min()
            counts = np.array([lightest.sum(axis=1), lightest.sum(axis=0)])
            shares = (counts + 0.5) / np.add(self._degrees, 1)
            self._of_nodes = np.vstack([self._of_nodes, np.log(shares)], dtype=np.float32)
        # Hubs rule the plain decomposition. This one adds 1% to the true edges of a list.
        balanced = scaled(out, *((degree + degree.mean()) ** 0.5 for degree in self._degrees))
        self._balance = self._degrees[0].mean()
        *self._low_rank, self._blocks = together(
            lambda: _factors(edges), lambda: _factors(balanced), lambda: _blocks(edges, classes)
        )
        self.paths = path_scores(adjacency)
        self._noise = [name for name in self.paths if name in _NOISE and self.paths[name].total]

    def of(self, pairs: Array) -> dict[str, Array]:
        """Each piece of evidence on (2, m) pairs of rows, by name."""
        if not self.graph.directed:  # the end of higher degree comes first, however it is asked
            ranks = self._degrees[0][pairs].astype(np.int64) * self.graph.n_nodes + pairs
            pairs = np.where(ranks[0] > ranks[1], pairs, pairs[::-1])
        order, _ = grouped(pairs[0], self.graph.n_nodes)
        back, pairs = np.empty_like(order), pairs.astype(np.int64).take(order, axis=1)
        back[order] = np.arange(len(order))
        kinds = self._by_paths, self._by_cascade, self._by_factors, self._by_ends
        parts = together(*(partial(kind, pairs) for kind in kinds))
        return {name: each[back] for part in parts for name, each in part.items()}

    def noise(self, count: int, rng: np.random.Generator) -> Array:
        """(2, about `count`) pairs, most of them plausible edges.

        The log chance of a pair in each draw is its evidence called "noise".
        """
        share = count // len(self._noise)
        return np.hstack([self.paths[name].draw(share, rng) for name in self._noise])

    def _by_paths(self, pairs: Array) -> dict[str, Array]:
        sums = side_by_side(lambda paths: paths.at(pairs), self.paths.values())
        paths = dict(zip(self.paths, sums, strict=True))
        noise = np.mean([paths[name] / self.paths[name].total for name in self._noise], axis=0)
        if not self.graph.directed:  # a pair is drawn from either end
            noise *= 2
        del paths["uniform"]
        found = {name: np.log(1 + each / (_FAINT * self._kept)) for name, each in paths.items()}
        found["common neighbours"] = np.log(1 + paths["common neighbours"] / self._kept**2)
        return found | {"noise": np.log(noise)}

    def _by_cascade(self, pairs: Array) -> dict[str, Array]:
        names = ["cascade", "cascade back"][: 1 + self.graph.directed]
        chances = self._cascade.pair_chances(*np.hstack([pairs, pairs[::-1]][: len(names)]))
        logs = np.log(chances.astype(np.float32) / self._kept + 1e-12)
        return dict(zip(names, np.split(logs, len(names)), strict=True))

    def _by_factors(self, pairs: Array) -> dict[str, Array]:
        plain, balanced = (
            np.cumsum([_dots(part, pairs) for part in parts], axis=0) for parts in self._low_rank
        )
        ranked = zip(_LOW_RANK, [*plain, *balanced * self._balance], strict=True)
        found = {name: np.arcsinh(each / (_FAINT * self._kept)) for name, each in ranked}
        return found | {"classes": np.log(_dots(self._blocks, pairs))}

    def _by_ends(self, pairs: Array) -> dict[str, Array]:
        return {
            f"{role} {i}": values[ends]
            for role, ends in zip(("source", "target"), pairs, strict=True)
            for i, values in enumerate(self._of_nodes)
        }


def _factors(matrix: sparse.csr_array) -> list[Factors]:
    """The truncated singular value decomposition, in a part for each of `_RANKS`.

    It is found by subspace iteration from a random start (Halko, Martinsson and Tropp 2011).
    """
    n, turned = matrix.shape[0], matrix.T.tocsr()
    rank = min(_RANKS[-1], n // 4)
    projected = np.random.default_rng(0).random((n, rank), np.float32) - 0.5
    for _ in range(_ITERATIONS):
        basis = matrix @ projected
        squares, axes = _principal_axes(basis)
        basis = basis @ (axes * np.maximum(squares, _ROUNDING * squares[0]) ** -0.5)
        projected = turned @ basis
    parts = np.split(_principal_axes(projected)[1], _RANKS[:-1], axis=1)
    return [(basis @ axes, projected @ axes) for axes in parts]


def _principal_axes(columns: Array) -> tuple[Array, Array]:
    """The squares of the singular values, falling, and the right singular vectors."""
    squares, axes = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    return squares[::-1].astype(np.float32), axes[:, ::-1].astype(np.float32)


def _blocks(edges: sparse.csr_array, classes: Array) -> Factors:
    """The given model's rates over those of the degrees alone.

    That model has seen the edges that are hidden here, and would give them away. So its rates are
    counted again, and each node's class is judged anew from its neighbours' classes.
    """
    members = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    out, into = edges @ members, edges.T @ members
    counts = members.T @ out + 0.5
    shares = np.hstack([counts, counts.T])
    shares /= shares.sum(axis=1, keepdims=True)
    scores = np.hstack([out, into]) @ np.log(shares).T + np.log(members.sum(axis=0))
    members = softmax(scores, axis=1)
    rates = counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0))
    return members @ rates, members


def _dots(factors: Factors, pairs: Array) -> Array:
    """The products of the rows of (2, m) pairs."""
    found = np.empty(pairs.shape[1], np.float32)
    dense_dots(*factors, pairs[0], pairs[1], found)
    return found
