"""The direction in which the nodes of each class differ most."""

import numpy as np

from kronplex._parallel import jit_lean
from kronplex._types import Array
from kronplex.wmgm.cascade.kernels.strips import AHEAD, COUNT, Network, fetch

# A row's likeness to itself is all noise. Taking all of it out would let negative directions lead.
_SELF = np.float32(0.8)


@jit_lean
def profiles(
    network: Network,
    keys: Array,
    members: Array,
    indptr: Array,
    columns: Array,
    values: Array,
    places: Array,
) -> None:
    """A sparse row for each member: the roots of its shares of edges with each key and side.

    `places` has a −1 for each column.
    """
    rows, n_sides, end = network.indptr[COUNT], network.indptr.shape[1], 0
    for i in range(len(members)):
        u, start, degree = members[i], end, np.float32(1)
        for side in range(n_sides):
            fetch(network, COUNT, side, members[min(i + AHEAD, len(members) - 1)])
            for entry in range(rows[side, u], rows[side, u + 1]):
                column = np.uint64(n_sides * keys[network.partners[np.uint64(entry)]] + side)
                new = places[column] < start
                place = end if new else places[column]
                columns[end], values[end], places[column] = column, 0, place
                values[np.uint64(place)] += network.values[np.uint64(entry)]
                degree += network.values[np.uint64(entry)]
                end += new
        for place in range(start, end):
            values[place] = np.sqrt(values[place] / degree)
        indptr[i + 1] = end


@jit_lean
def leading_directions(
    indptr: Array,
    columns: Array,
    values: Array,
    starts: Array,
    iterations: int,
    sums: Array,
    scores: Array,
) -> None:
    """Turn random `scores` into each class's first principal component, by power iteration.

    `sums` has a 0 for each column.
    """
    for label in range(len(starts) - 2):
        first, stop = starts[label], starts[label + 1]
        for _ in range(iterations if stop - first > 2 else 0):
            for i in range(first, stop):
                for entry in range(indptr[i], indptr[i + 1]):
                    sums[columns[np.uint64(entry)]] += scores[i] * values[np.uint64(entry)]
            mean = square = np.float64(0)
            for i in range(first, stop):
                found = np.float32(0)
                for entry in range(indptr[i], indptr[i + 1]):
                    value = values[np.uint64(entry)]
                    found += value * (sums[columns[np.uint64(entry)]] - _SELF * scores[i] * value)
                scores[i] = found
                mean += found / (stop - first)
                square += found * found
            for i in range(first, stop):
                scores[i] = (scores[i] - mean) / np.sqrt(square + 1e-30)
            if indptr[stop] - indptr[first] < len(sums):
                for entry in range(indptr[first], indptr[stop]):
                    sums[columns[np.uint64(entry)]] = 0
            else:
                for column in range(len(sums)):
                    sums[column] = 0
