"""Subspace iteration and k-means within each class, on eight coordinates a node."""

import numpy as np

from kronplex._jit.compiler import jit, jit_lean
from kronplex._jit.lanes import LANES, load, spread, store, total
from kronplex._jit.parallel import parallel
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span
from kronplex.wmgm.cascade.classes.kernels.assignment import Rows

_LATER = np.triu(np.ones((LANES, LANES), np.float32), 1)  # row j marks the lanes after j


@parallel
@jit_lean
def multiply(
    block: int, bounds: Array, rows: Rows, scales: Array, points: Array, kept: Array, out: Array
) -> None:
    """out = scales · (rows @ points) + kept · out, with a scale and a `kept` for each row."""
    for u in range(bounds[block], bounds[block + 1]):
        summed = spread(0.0)
        for entry in span(rows.indptr[u], rows.indptr[u + 1]):
            summed += load(points, (rows.columns[entry], 0)) * rows.values[entry]
        store(out, (u, 0), summed * scales[u] + load(out, (u, 0)) * kept[u])


@jit
def centre(groups: Array, weights: Array, points: Array) -> None:
    """Take the weighted mean of its group from each point."""
    sums, masses = np.zeros((groups.max() + 1, LANES), np.float32), np.zeros(groups.max() + 1)
    for u in range(len(points)):
        store(sums, (groups[u], 0), load(sums, (groups[u], 0)) + load(points, (u, 0)) * weights[u])
        masses[groups[u]] += weights[u]
    for u in range(len(points)):
        mean = load(sums, (groups[u], 0)) * (1 / (masses[groups[u]] + 1e-30))
        store(points, (u, 0), load(points, (u, 0)) - mean)


@jit_lean
def orthonormalise(members: Array, starts: Array, points: Array) -> None:
    """Gram and Schmidt's process, on the coordinates of each class apart."""
    for label in range(len(starts) - 2):
        own = members[starts[label] : starts[label + 1]]
        for lane in range(LANES):
            products, square = spread(0.0), 1e-20
            for u in own:
                products += load(points, (u, 0)) * points[u, lane]
                square += points[u, lane] ** 2
            overlaps = products * load(_LATER, (lane, 0)) * (1 / square)
            scale = np.sqrt(len(own) / square)
            for u in own:
                value = points[u, lane]
                store(points, (u, 0), load(points, (u, 0)) - overlaps * value)
                points[u, lane] = value * scale


@jit
def lloyd(points: Array, firsts: Array, stops: Array, centres: Array, pieces: Array) -> None:
    """Give point u its nearest centre from firsts[u] to stops[u], and move those to the means."""
    sums, sizes = np.zeros(centres.shape, np.float32), np.zeros(len(centres))
    for u in range(len(points)):
        point, least, nearest = load(points, (u, 0)), np.inf, firsts[u]
        for piece in range(firsts[u], stops[u]):
            gap = point - load(centres, (piece, 0))
            distance = total(gap * gap)
            least, nearest = (distance, piece) if distance < least else (least, nearest)
        store(sums, (nearest, 0), load(sums, (nearest, 0)) + point)
        pieces[u] = nearest
        sizes[nearest] += 1
    for piece in range(len(centres)):
        if sizes[piece]:
            store(centres, (piece, 0), load(sums, (piece, 0)) * (1 / sizes[piece]))
