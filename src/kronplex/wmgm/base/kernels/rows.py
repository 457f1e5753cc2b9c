"""Parts of the product of two matrices, which is never formed.

`dense` is scratch space for one row, which is 0 before and after.
"""

from typing import NamedTuple

import numpy as np

from kronplex._jit.compiler import jit_inline, jit_lean
from kronplex._jit.lanes import prefetch
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import first_entry, span

MOST_FOLLOWED = 512
"""Of a longer row, `largest` follows an even sample, so that a hub costs no more than this."""

_AHEAD, _LINE = 4, 16  # pairs between asking for a row and reading it; entries in a cache line
_SEARCH = 12  # the cost of finding an entry, in entries read; searching spares a hub's whole row


class Rows(NamedTuple):
    indptr: Array
    indices: Array
    values: Array  # positive


@jit_lean
def dots(left: Rows, right: Rows, sources: Array, targets: Array, dense: Array, out: Array) -> None:
    """Row u of `left` times row v of `right`, for pairs in which each source's stand together."""
    for i in range(len(sources)):
        u, v = sources[i], targets[i]
        coming = right.indptr[targets[min(i + _AHEAD, len(targets) - 1)]]
        for line in coming, coming + _LINE:
            prefetch(right.indices, (line,))
            prefetch(right.values, (line,))
        start, stop = left.indptr[u], left.indptr[u + 1]
        if i == 0 or sources[i - 1] != u:
            for entry in span(start, stop):
                dense[left.indices[entry]] = left.values[entry]
        total, end = np.float32(0), right.indptr[v + 1]
        if end - right.indptr[v] <= _SEARCH * (stop - start):
            for entry in span(right.indptr[v], end):
                total += dense[right.indices[entry]] * right.values[entry]
        else:
            for entry in span(start, stop):
                found = first_entry(right.indptr, right.indices, v, left.indices[entry])
                if found < end and right.indices[found] == left.indices[entry]:
                    total += left.values[entry] * right.values[found]
        out[i] = total
        if i + 1 == len(sources) or sources[i + 1] != u:
            for entry in span(start, stop):
                dense[left.indices[entry]] = 0


@jit_lean
def dense_dots(left: Array, right: Array, sources: Array, targets: Array, out: Array) -> None:
    """The same for dense matrices, with the pairs in any order."""
    for i in range(len(sources)):
        u, v, total = np.uint64(sources[i]), np.uint64(targets[i]), np.float32(0)
        for column in span(0, left.shape[1]):
            total += left[u, column] * right[v, column]
        out[i] = total


@jit_inline
def _count_above(values: Array, count: int, least: np.float32) -> int:
    above = np.float32(0)  # a sum of the values' own type fills the vectors
    for i in span(0, count):
        above += np.float32(1) if values[i] > least else np.float32(0)
    return int(above)


@jit_inline
def _threshold(values: Array, count: int, size: int) -> tuple[np.float32, int]:
    """The `size` largest of `count` values are those above a number, and so many that equal it.

    Bisection counts in vectors, and so takes a fraction of a heap's time.
    """
    low, high, ties = np.float32(0), np.float32(0), size
    if _count_above(values, count, low) <= size:
        return low, 0
    for i in span(0, count):
        high += values[i]
    middle, high = high / np.float32(size), high + high
    while ties and low < middle < high:
        above = _count_above(values, count, middle)
        if above > size:
            low = middle
        else:
            high, ties = middle, size - above
        middle = (low + high) * np.float32(0.5)
    return high, ties


@jit_lean
def largest(
    start: int,
    stop: int,
    left: Rows,
    right: Rows,
    barred: Rows,
    dense: Array,
    touched: Array,
    sums: Array,
    out: Rows,
) -> None:
    """Fill these rows of `out`, which start as 0, with the largest entries of left @ right.

    The entries of `barred` are passed over. `touched` and `sums` are as long as `right.values`.
    """
    for u in range(start, stop):
        count, first, size = 0, out.indptr[u], out.indptr[u + 1] - out.indptr[u]
        for entry in span(left.indptr[u], left.indptr[u + 1]):
            w, factor = left.indices[entry], left.values[entry]
            step = (right.indptr[w + 1] - right.indptr[w]) // MOST_FOLLOWED + 1
            at, end = np.uint64(right.indptr[w] + u % step), np.uint64(right.indptr[w + 1])
            while at < end:
                v = touched[np.uint64(count)] = right.indices[at]
                dense[v] += factor * right.values[at]
                at, count = at + np.uint64(step), count + 1
        for entry in span(barred.indptr[u], barred.indptr[u + 1]):
            dense[barred.indices[entry]] = 0
        for i in span(0, count):  # a column that was touched again has 0 there
            sums[i], dense[touched[i]] = dense[touched[i]], 0
        least, ties = _threshold(sums, count, size)
        for i in span(0, count):
            if sums[i] >= least and (sums[i] > least or ties > 0):
                ties -= sums[i] == least
                out.indices[first], out.values[first] = touched[i], sums[i]
                first += 1
