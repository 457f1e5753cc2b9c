"""Arithmetic on sparse rows: the drivers of `kernels.rows`."""

import numpy as np
from scipy import sparse

from kronplex._jit.parallel import row_blocks
from kronplex._types import Array
from kronplex.celltypes.kernels.rows import (
    Groups,
    Rows,
    average_rows,
    count_entries,
    index_of,
    largest_entries,
    most_similar,
)
from kronplex.graph.adjacency import grouped

BLOCKS = 16


def as_rows(matrix: sparse.csr_array) -> Rows:
    bounds = matrix.indptr.astype(np.int64)
    entries = matrix.indices.astype(np.uint32), matrix.data.astype(np.float32)
    return Rows(bounds[:-1], bounds[1:], *entries, int(matrix.shape[1]))


def as_matrix(rows: Rows) -> sparse.csr_array:
    counts, bounds = lengths(rows), _bounds(rows)
    entries = np.arange(bounds[-1]) + (rows.starts - bounds[:-1]).repeat(counts)
    arrays = rows.values[entries], rows.columns[entries], bounds
    return sparse.csr_array(arrays, shape=(len(counts), rows.width))


def lengths(rows: Rows) -> Array:
    """The number of each row's entries."""
    return np.asarray(rows.stops - rows.starts)


def chosen(rows: Rows, places: Array) -> Rows:
    return rows._replace(starts=rows.starts[places], stops=rows.stops[places])


def groups_of(labels: Array, count: int) -> Groups:
    """The places of each label. Those of −1 are left out."""
    order, bounds = grouped(labels.astype(np.int64, copy=False), count)
    return Groups(order[: bounds[count]], bounds[:-1])


def rekeyed(rows: Rows, keys: Array, width: int) -> Rows:
    """The rows with column c moved to keys[c]. Values that meet are added."""
    bounds = np.arange(len(rows.starts) + 1)
    return _averaged(rows, Groups(bounds[:-1], bounds), None, keys, width)


def means(rows: Rows, labels: Array, count: int, weights: Array | None = None) -> Rows:
    """The weighted mean row of each class. Rows of class −1 are left out."""
    return _averaged(rows, groups_of(labels, count), weights, np.arange(rows.width), rows.width)


def nearest(rows: Rows, among: Rows, count: int = 1) -> tuple[Array, Array]:
    """(n, count) the most similar of `among` to each row, or −1, and their similarities."""
    found, similarities = _empty_ranking(rows, count)
    most_similar(BLOCKS, blocks_of(rows), rows, index_of(among), found, similarities)
    return found, similarities


def largest(rows: Rows, count: int) -> tuple[Array, Array]:
    """(n, count) the columns of each row's largest positive values, or −1, and those values."""
    found, values = _empty_ranking(rows, count)
    largest_entries(BLOCKS, blocks_of(rows), rows, found, values)
    return found, values


def listed(columns: Array, values: Array, width: int) -> Rows:
    """The rows of what `largest` gives."""
    starts = np.arange(len(columns)) * columns.shape[1]
    stops = starts + np.count_nonzero(values, axis=1)
    return Rows(starts, stops, columns.astype(np.uint32).ravel(), values.ravel(), int(width))


def blocks_of(rows: Rows) -> Array:
    """Ranges of the rows that are about equal work."""
    return evenly(_bounds(rows))


def evenly(work: Array) -> Array:
    """`row_blocks` to within a thousandth of the rows, as the threads wait while it runs."""
    step = len(work) // 1000 + 1
    bounds = np.append(np.arange(0, len(work) - 1, step), len(work) - 1)
    return np.asarray(bounds[row_blocks(work[bounds], BLOCKS, step)])


def sizes_of(rows: Rows, groups: Groups, width: int = 0) -> Array:
    """(2, groups + 1) as from `count_entries`, for means of so many columns."""
    totals = np.zeros((2, len(groups.bounds)), np.int64)
    count_entries(rows, groups, int(width), *totals)
    return totals


def _bounds(rows: Rows) -> Array:
    bounds = np.zeros(len(rows.starts) + 1, np.int64)
    np.cumsum(lengths(rows), out=bounds[1:])
    return bounds


def _empty_ranking(rows: Rows, count: int) -> tuple[Array, Array]:
    shape = len(rows.starts), count
    return np.full(shape, -1, np.int32), np.zeros(shape, np.float32)


def _averaged(rows: Rows, groups: Groups, weights: Array | None, keys: Array, width: int) -> Rows:
    work, room = sizes_of(rows, groups, width)
    entries = np.empty(room[-1], np.uint32), np.empty(room[-1], np.float32)
    out = Rows(room[:-1], np.empty(len(room) - 1, np.int64), *entries, int(width))
    weights = (
        np.ones(len(rows.starts), np.float32) if weights is None else weights.astype(np.float32)
    )
    arguments = rows, groups, weights, keys.astype(np.uint32, copy=False), out
    average_rows(BLOCKS, evenly(work), *arguments)
    return out
