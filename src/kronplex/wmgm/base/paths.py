"""Scores of pairs that are sums over paths: each is a product of two sparse matrices."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kronplex._jit.parallel import checkpoint, row_blocks, side_by_side
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm.base.kernels import rows

_ENTRIES_A_CALL = 100_000
_NEAREST = 24
_FAINT = 0.01


class Product:
    """The score Σ_w left[u, w] · right[v, w] of a pair (u, v). No entry is negative."""

    def __init__(self, left: sparse.csr_array, right: sparse.csr_array) -> None:
        self._left, self._right = left, right
        right.sort_indices()

    @cached_property
    def total(self) -> float:
        """The sum over all pairs."""
        return float(self._left.sum(axis=0, dtype=float) @ self._right.sum(axis=0, dtype=float))

    def at(self, pairs: Array) -> Array:
        """The scores of (2, m) pairs of rows. It is quickest if they are in order of source."""
        checkpoint()
        found = np.empty(pairs.shape[1], np.float32)
        sources, targets = np.ascontiguousarray(pairs, np.int64)
        dense = np.zeros(self._left.shape[1], np.float32)
        rows.dots(_rows(self._left), _rows(self._right), sources, targets, dense, found)
        return found

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """(2, count) independent pairs, each with a chance in proportion to its score."""
        left, right = self._left, self._right.T.tocsr()
        before = np.append(0, right.data.cumsum(dtype=np.float64))
        starts, stops = before[right.indptr[:-1]], before[right.indptr[1:]]
        through = left.data * (stops - starts)[left.indices]
        entries = np.repeat(np.arange(left.nnz), rng.multinomial(count, through / through.sum()))
        middles = left.indices[entries]
        ends = np.searchsorted(before[1:-1], rng.uniform(starts[middles], stops[middles]), "right")
        return np.array([np.searchsorted(left.indptr, entries, "right") - 1, right.indices[ends]])

    def largest(self, lengths: Array, barred: sparse.csr_array | None = None) -> sparse.csr_array:
        """The highest scores of each source, at most so many, but for the entries of `barred`."""
        left, shape = _rows(self._left), (len(lengths), self._right.shape[0])
        barred = sparse.csr_array(shape, dtype=np.float32) if barred is None else barred
        given = left, _rows(self._right.T.tocsr()), _rows(barred)
        indptr = np.append(0, lengths.clip(1, shape[1]).cumsum())
        out = rows.Rows(indptr, np.zeros(indptr[-1], np.uint32), np.zeros(indptr[-1], np.float32))
        touched = np.empty(self._right.nnz, np.uint32)
        scratch = np.zeros(shape[1], np.float32), touched, np.empty_like(touched, np.float32)
        for start, stop in pairwise(row_blocks(left.indptr, self._left.nnz // _ENTRIES_A_CALL + 1)):
            checkpoint()
            rows.largest(start, stop, *given, *scratch, out)
        indptr = indptr.astype(sparse.get_index_dtype(maxval=indptr[-1]))
        found = sparse.csr_array((out.values, out.indices.view(np.int32), indptr), shape=shape)
        found.eliminate_zeros()
        found.sort_indices()
        return found


class Adjacency(NamedTuple):
    """The matrices of a graph that has an edge. If it is undirected, `into` is `out`."""

    edges: sparse.csr_array  # 1 for each
    out: sparse.csr_array  # the weights' logarithms, in units of the median weight; 1 on average
    into: sparse.csr_array  # its transpose
    links: sparse.csr_array  # 1 for an edge either way

    @classmethod
    def of(cls, graph: Graph) -> "Adjacency":
        matrix = graph.to_scipy()
        logs = np.log1p(matrix.data / np.median(matrix.data))
        out = _with_values(matrix, np.maximum(logs / logs.mean(), _FAINT))
        edges = _with_values(matrix, np.ones(matrix.nnz))
        if not graph.directed:
            return cls(edges, out, out, edges)
        into = out.T.tocsr()
        return cls(edges, out, into, edges.maximum(_with_values(into, edges.data)))


def path_scores(adjacency: Adjacency) -> dict[str, Product]:
    """The sums over short paths that speak for an edge, by name."""
    edges, out, into, links = adjacency
    n, directed = edges.shape[0], into is not out
    sent, received, neighbours = edges.sum(axis=1), edges.sum(axis=0), links.sum(axis=1)
    similar, by_targets, by_sources = _alike(out, into) if directed else _alike(out) * 3
    ones = sparse.csr_array(np.ones((n, 1), np.float32))
    scores = {
        "uniform": Product(ones, ones),
        "degrees": Product(sparse.csr_array(sent[:, None]), sparse.csr_array(received[:, None])),
        "common neighbours": Product(links, links),
        "resource allocation": Product(scaled(links, by_column=neighbours), links),
        "like the source": Product(similar, into),
        "like the target": Product(out, similar),
        "shared target": Product(scaled(out, by_column=received), out),
    }
    if directed:
        scores |= {
            "reverse": Product(sparse.eye_array(n, format="csr"), out),
            "shared source": Product(scaled(into, by_column=sent), into),
            "chain": Product(scaled(out, by_column=neighbours), into),
            "cycle": Product(scaled(into, by_column=neighbours), out),
            "same targets": Product(by_targets, into),
            "same sources": Product(out, by_sources),
            "back to the like": Product(similar, out),
            "back from the like": Product(into, similar),
        }
    return scores


def scaled(
    matrix: sparse.csr_array, by_row: Array | None = None, by_column: Array | None = None
) -> sparse.csr_array:
    """The matrix with its rows and its columns divided by these, which are 0 only where it is."""
    values = matrix.data
    if by_row is not None:
        values = values / np.repeat(by_row, np.diff(matrix.indptr))
    if by_column is not None:
        values = values / by_column[matrix.indices]
    return _with_values(matrix, values)


def _with_values(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    parts = values.astype(np.float32, copy=False), matrix.indices, matrix.indptr
    return sparse.csr_array(parts, shape=matrix.shape)


def _alike(*partners: sparse.csr_array) -> list[sparse.csr_array]:
    """The weights of each node's nearest neighbours by wiring, which add up to less than 1.

    There is a matrix for each kind of partner. If there are several, one for them all comes first,
    as it takes as long as the rest.
    """
    together = [sparse.hstack(partners, "csr")] if len(partners) > 1 else []
    return side_by_side(_nearest, [*together, *partners])


def _nearest(partners: sparse.csr_array) -> sparse.csr_array:
    """By the cosine of their rows, in which rare partners count more."""
    n, rare = partners.shape[0], scaled(partners, by_column=partners.sum(axis=0) ** 0.25)
    units = scaled(rare, np.sqrt(rare.power(2).sum(axis=1)))
    cosines = Product(units, units).largest(np.full(n, _NEAREST), sparse.eye_array(n, format="csr"))
    weights = cosines.power(3)
    return scaled(weights, weights.sum(axis=1) + _FAINT)


def _rows(matrix: sparse.csr_array) -> rows.Rows:
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    values = matrix.data.astype(np.float32, copy=False)
    return rows.Rows(matrix.indptr.astype(np.int64), indices, values)
