"""The direction in which the nodes of each class differ most."""

from typing import NamedTuple

import numpy as np

from kronplex._jit.compiler import jit_inline, jit_lean
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span
from kronplex.wmgm.cascade.kernels.strips import AHEAD, COUNT, Network, entries, fetch, n_sides

# A row's likeness to itself is all noise. Taking all of it out would let negative directions lead.
_SELF = np.float32(0.8)


class Profiles(NamedTuple):
    """A sparse row for each member of one class: the roots of its shares of edges with each key."""

    indptr: Array
    columns: Array  # uint32: by key, and then by side
    values: Array  # float32
    squares: Array  # (members,) float32, of each row
    sums: Array  # (columns,) float32; all 0 between uses


@jit_inline
def _fill(network: Network, keys: Array, members: Array, profiles: Profiles) -> None:
    """Without `keys`, each partner is a key of its own."""
    indptr, columns, values, squares, sums = profiles
    sides, end, last = n_sides(network), np.uint64(0), len(members) - 1
    for i in range(len(members)):
        fetch(network, members[min(i + AHEAD, last)], members[min(i + 2 * AHEAD, last)])
        start, degree = end, np.float32(0)
        for side in range(sides):
            for entry in entries(network, COUNT, side, members[i]):
                partner, value = network.partners[entry], network.values[entry]
                degree += value
                if len(keys):
                    column = columns[end] = np.uint32(sides * keys[partner] + side)
                    end += np.uint64(sums[column] == 0)
                    sums[column] += value
                else:
                    columns[end], values[end] = sides * partner + side, value
                    end += np.uint64(1)
        if len(keys):
            for place in span(start, end):
                values[place], sums[columns[place]] = sums[columns[place]], 0
        scale = np.float32(1) / (degree + np.float32(1))
        for place in span(start, end):
            values[place] = np.sqrt(values[place] * scale)
        indptr[i + 1], squares[i] = end, degree * scale


@jit_inline
def _iterate(profiles: Profiles, scores: Array) -> None:
    """One step of the power iteration."""
    indptr, columns, values, squares, sums = profiles
    for i in range(len(scores)):
        weight = scores[i]
        for entry in span(indptr[i], indptr[i + 1]):
            sums[columns[entry]] += weight * values[entry]
    summed = square = 0.0
    for i in range(len(scores)):
        found = -_SELF * scores[i] * squares[i]
        for entry in span(indptr[i], indptr[i + 1]):
            found += values[entry] * sums[columns[entry]]
        scores[i], summed, square = found, summed + found, square + found * found
    mean, scale = summed / len(scores), 1 / np.sqrt(square + 1e-30)
    for i in range(len(scores)):
        scores[i] = (scores[i] - mean) * scale
    if 8 * indptr[len(scores)] < len(sums):
        for entry in span(0, indptr[len(scores)]):
            sums[columns[entry]] = 0
    else:
        for column in range(len(sums)):
            sums[column] = 0


@jit_lean
def leading_directions(
    part: int,
    parts: int,
    network: Network,
    keys: Array,
    by_node: Array,
    members: Array,
    starts: Array,
    iterations: int,
    profiles: Profiles,
    scores: Array,
) -> None:
    """Turn the members' random `scores` into their classes' first principal components.

    The classes of several trees are numbered right through, and `keys` has a row for each tree.
    """
    n_classes = (len(starts) - 2) // len(keys)
    for label in range(part, len(starts) - 2, parts):
        first, stop = starts[label], starts[label + 1]
        mean = 0.0
        for i in range(first, stop):
            mean += scores[i] / (stop - first)
        for i in range(first, stop):
            scores[i] -= mean
        if stop - first > 2:
            tree = label // n_classes
            own = keys[tree, : 0 if by_node[tree] else keys.shape[1]]
            _fill(network, own, members[first:stop], profiles)
            for _ in range(iterations):
                _iterate(profiles, scores[first:stop])
