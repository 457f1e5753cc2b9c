"""Exact triangle counts."""

import numpy as np

from kronplex._jit.compiler import jit_lean
from kronplex._jit.lanes import prefetch
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span

_AHEAD = 6  # links between asking for a row and reading it


@jit_lean
def point_upward(indptr: Array, indices: Array, ranks: Array, starts: Array, links: Array) -> None:
    """List each edge under its end of lower rank, as 4 · its other end + its kind there.

    The kind is 1 if the edge leaves that end, and 2 if it comes in. `starts` is 0 before, and then
    has the rows' bounds, with one place to spare.
    """
    for u in range(len(ranks)):
        for entry in span(indptr[u], indptr[u + 1]):
            v = np.int64(indices[entry])
            starts[np.uint64(u + (v - u) * (ranks[np.uint64(v)] < ranks[u]) + 2)] += 1
    for u in range(2, len(starts)):
        starts[u] += starts[u - 1]
    for u in range(len(ranks)):
        for entry in span(indptr[u], indptr[u + 1]):
            v = np.int64(indices[entry])
            turned = ranks[np.uint64(v)] < ranks[u]
            shift = (v - u) * turned
            row = np.uint64(u + shift + 1)
            links[np.uint64(starts[row])] = 4 * (v - shift) + 1 + turned
            starts[row] += 1


@jit_lean
def join_reverses(indptr: Array, links: Array, marks: Array, by_kind: Array) -> None:
    """Make one link of kind 3 of an edge and its reverse, in place, and count each node's kinds."""
    start = kept = 0
    for u in range(len(marks)):
        stop = indptr[u + 1]
        for entry in span(start, stop):
            marks[links[entry] >> 2] |= links[entry] & 3
        for entry in span(start, stop):
            v = links[entry] >> 2
            kind, marks[v] = marks[v], 0
            links[np.uint64(kept)] = 4 * v + kind
            kept += kind > 0
            by_kind[u, kind] += 1
            by_kind[v, (kind >> 1 | kind << 1) & 3] += 1
        start, indptr[u + 1] = stop, kept


@jit_lean
def count_triangles(
    start: int,
    stop: int,
    indptr: Array,
    links: Array,
    marks: Array,
    by_node: Array,
    by_kinds: Array,
) -> None:
    """Count the triangles u → v → w, u → w of these rows u, in a graph without cycles.

    Each is added to `by_node` at all three corners, and to `by_kinds` at the kinds of its `links`
    uv, uw and vw. `marks` is scratch space by node, which is 0 before and after.
    """
    last = np.uint64(max(indptr[stop] - _AHEAD, 0))
    for u in range(start, stop):
        for uv in span(indptr[u], indptr[u + 1]):
            marks[links[uv] >> 2] = links[uv] & 3
        for uv in span(indptr[u], indptr[u + 1]):
            if uv < last:
                prefetch(links, (indptr[links[uv + np.uint64(_AHEAD)] >> 2],))
            v, closed = links[uv] >> 2, 0
            for vw in span(indptr[v], indptr[v + 1]):
                w = np.uint64(links[vw] >> 2)
                if marks[w]:
                    by_kinds[links[uv] & 3, marks[w], links[vw] & 3] += 1
                    by_node[w] += 1
                    closed += 1
            by_node[u] += closed
            by_node[v] += closed
        for uv in span(indptr[u], indptr[u + 1]):
            marks[links[uv] >> 2] = 0


@jit_lean
def weigh_triangles(
    start: int,
    stop: int,
    indptr: Array,
    indices: Array,
    values: Array,
    places: Array,
    by_link: Array,
) -> int:
    """Add to its three links the product of the `values` of each triangle of these rows.

    The graph has no cycles. `places` is scratch space by node, which is 0 before and after.
    Returns the sum of the products' squares.
    """
    squares = 0
    for u in range(start, stop):
        for uv in range(indptr[u], indptr[u + 1]):
            places[indices[uv]] = uv + 1
        for uv in range(indptr[u], indptr[u + 1]):
            v = indices[uv]
            for vw in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
                uw = places[np.uint64(indices[vw])] - 1
                if uw >= 0:
                    product = int(values[uv] * values[uw] * values[vw])
                    by_link[uv] += product
                    by_link[uw] += product
                    by_link[vw] += product
                    squares += product * product
        for uv in range(indptr[u], indptr[u + 1]):
            places[indices[uv]] = 0
    return squares
