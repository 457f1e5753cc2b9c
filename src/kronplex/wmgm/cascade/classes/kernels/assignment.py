"""Sums between classes, and each node's chances of every class."""

from typing import NamedTuple

import numpy as np

from kronplex._jit.compiler import jit, jit_inline, jit_lean
from kronplex._jit.lanes import LINE, largest, load_wide, maximum, spread_wide, store
from kronplex._jit.parallel import parallel
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span

WIDTH = 4 * LINE
"""The classes that are scored at once. A table is padded to a multiple of it."""

_NEGLIGIBLE = 12.0  # nats below the likeliest class, from where a chance is not worth its `exp`


class Rows(NamedTuple):
    """A CSR matrix with a row for each node."""

    indptr: Array  # int64
    columns: Array  # uint32
    values: Array  # float32


class Choices(NamedTuple):
    """What a sweep finds for each node."""

    likeliest: Array  # its class of highest chance
    drawn: Array  # a class drawn by the chances
    gains: Array  # the log odds of the likeliest class against its present one
    anchors: Array  # a class of its own, which is given
    shares: Array  # (n, kinds) its chances, added up by the `kinship` of each class with that one


@jit_lean
def add_by_class(rows: Rows, labels: Array, out: Array) -> None:
    """Add each entry (u, v) to out[labels[u], labels[v]]."""
    for u in range(len(labels)):
        sums = out[labels[u]]
        for entry in span(rows.indptr[u], rows.indptr[u + 1]):
            sums[np.uint32(labels[rows.columns[entry]])] += rows.values[entry]


@jit_lean
def weigh_rows(rows: Rows, nodes: Array, keys: Array, factors: Array, out: Array) -> None:
    """Add to out[i] the values in the row of nodes[i], each times the factor for its key."""
    for i in range(len(nodes)):
        for entry in span(rows.indptr[nodes[i]], rows.indptr[nodes[i] + 1]):
            out[i] += rows.values[entry] * factors[keys[rows.columns[entry]]]


@jit_inline
def _tally(rows: Rows, u: int, keys: Array, sums: Array, last: Array, met: Array) -> int:
    """Add a node's row to `sums` by key, list the keys that it has, and count them."""
    count = 0
    for entry in span(rows.indptr[u], rows.indptr[u + 1]):
        key = keys[rows.columns[entry]]
        sums[key] += rows.values[entry]
        met[np.uint64(count)] = key
        count += last[key] != u
        last[key] = u
    return count


@jit_inline
def _score(table: Array, sums: Array, met: Array, count: int, scores: Array) -> float:
    """Fill `scores` with sums @ table, clear the sums, and return the highest score."""
    highest = spread_wide(-1e30)
    for at in range(0, len(scores), WIDTH):
        a = b = c = d = spread_wide(0.0)  # four sums, so that no addition waits for the one before
        for i in range(count):
            key, value = met[i], sums[met[i]]
            a += load_wide(table, (key, at)) * value
            b += load_wide(table, (key, at + LINE)) * value
            c += load_wide(table, (key, at + 2 * LINE)) * value
            d += load_wide(table, (key, at + 3 * LINE)) * value
        for line, found in enumerate((a, b, c, d)):
            store(scores, (at + line * LINE,), found)
            highest = maximum(highest, found)
    for i in range(count):
        sums[met[i]] = 0
    return float(largest(highest))


@parallel
@jit
def choose(
    block: int,
    bounds: Array,
    rows: Rows,
    keys: Array,
    table: Array,
    labels: Array,
    kinship: Array,
    uniforms: Array,
    out: Choices,
) -> None:
    """A node's log chance of class r is the sum over its row of value · table[keys[column], r]."""
    sums, last = np.zeros(len(table), np.float32), np.full(len(table), -1, np.int32)
    met, likely = np.empty(len(table) + 1, np.uint32), np.empty(table.shape[1] + 1, np.uint32)
    scores = np.empty(table.shape[1], np.float32)
    for u in range(bounds[block], bounds[block + 1]):
        highest = _score(table, sums, met, _tally(rows, u, keys, sums, last, met), scores)
        out.gains[u], count, total = highest - scores[labels[u]], 0, 0.0
        for label in range(len(kinship)):
            likely[np.uint64(count)] = label
            count += scores[label] >= highest - _NEGLIGIBLE
        for i in range(count):
            if scores[likely[i]] == highest:
                out.likeliest[u] = likely[i]
            scores[likely[i]] = np.exp(scores[likely[i]] - highest)
            total += scores[likely[i]]
        left = uniforms[u] * total
        for i in range(count):
            if left >= 0:
                out.drawn[u] = likely[i]
            left -= scores[likely[i]]
            out.shares[u, kinship[out.anchors[u], likely[i]]] += scores[likely[i]] / total
