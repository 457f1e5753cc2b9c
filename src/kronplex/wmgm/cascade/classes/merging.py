"""Joining the classes that do not clearly differ, and hanging the others on a tree.

Two classes differ if keeping them apart shortens the description of the graph: if the rates and
weights that they then have, with their priors, explain more than it takes to say which node is in
which. A cut that only follows noise does not.
"""

import numpy as np
from scipy import special
from scipy.cluster import hierarchy

from kronplex._jit.lanes import padded
from kronplex._jit.parallel import checkpoint
from kronplex._types import Array
from kronplex.wmgm.cascade.classes.blocks import Blocks, Cells, renumbered
from kronplex.wmgm.cascade.classes.kernels.evidence import EDGES, SHAPE, WEIGHTS, joining_losses
from kronplex.wmgm.cascade.layout import LEAST_VARIANCE

_AS_CHEAP = 1.5  # times the loss of the cheapest join, up to which others are made with it


def merged(blocks: Blocks, labels: Array) -> tuple[Array, float]:
    """The division of shortest description, on a path that joins the closest classes up to one.

    The number is the nats by which it is shorter than that of one class.
    """
    cells, sizes = np.array(blocks.cells(labels), np.float32), np.bincount(labels)
    into = best = np.arange(len(sizes))
    length = least = 0.0
    while len(sizes) > 1:
        checkpoint()
        pairs = nearest_pairs(Cells(*cells))
        losses, costs = _losses(cells, pairs.T, blocks.n_sides), _label_costs(*sizes[pairs.T])
        order = _disjoint(pairs, np.argsort(ratios := losses / costs, kind="stable"))
        # Where no join gains by itself, the cheapest are made, as several together may gain.
        cheapest = ratios[order[0]]
        taken = order[ratios[order] < (1 if cheapest < 1 else _AS_CHEAP * cheapest)]
        cells, joined = _joined(cells, *pairs[taken].T)
        into, sizes = joined[into], np.bincount(joined, sizes)
        length += (losses - costs)[taken].sum()
        if length < least:
            best, least = into, length
    return renumbered(best[labels]), length - least


def leaves_of(cells: Cells) -> Array:
    """A leaf for each class in the shallowest binary tree, such that alike classes are near."""
    count = len(cells.edges)
    leaves = np.zeros(count, np.int32)
    if count == 1:
        return leaves
    gaps = np.sqrt(_distances(cells)[np.triu_indices(count, 1)].clip(min=0), dtype=np.float64)
    dendrogram = hierarchy.linkage(gaps, "ward")
    order = hierarchy.leaves_list(dendrogram)
    low, high = np.sort([order[:-1], order[1:]], axis=0)
    heights = hierarchy.cophenet(dendrogram)[count * low - low * (low + 3) // 2 + high - 1]

    def hang(start: int, stop: int, room: int) -> None:
        """Cut a run of classes at its highest join that leaves each side at most `room`."""
        if stop - start > 1:
            first, last = max(start + 1, stop - room), min(stop - 1, start + room)
            cut = first + int(heights[first - 1 : last].argmax())
            leaves[order[cut:stop]] += room
            hang(start, cut, room // 2)
            hang(cut, stop, room // 2)

    hang(0, count, 1 << (count - 1).bit_length() - 1)
    return leaves


def _joined(cells: Array, kept: Array, gone: Array) -> tuple[Array, Array]:
    """The cells once each class in `gone` has joined its own in `kept`, and each one's number."""
    joined = np.arange(cells.shape[1])
    left, joined[gone] = np.delete(joined, gone), kept
    cells[:, kept] += cells[:, gone]
    cells[:, :, kept] += cells[:, :, gone]
    return cells.take(left, axis=1).take(left, axis=2), renumbered(joined)


def _distances(cells: Cells) -> Array:
    """(Q, Q) squared Hellinger distances between the classes' partners, and their weights."""
    rates = (cells.edges + SHAPE) / (cells.exposure + SHAPE)
    means, total = cells.weights / (cells.edges + 1), cells.exposure.sum()
    products = np.zeros(rates.shape, np.float32)
    for rate, mean, axis in (rates, means, 0), (rates.T, means.T, 1):
        roots = np.sqrt(rate * cells.exposure.sum(axis=axis) / total, dtype=np.float32)
        for points in [roots, roots * mean / 2] if cells.squares.any() else [roots]:
            products += points @ points.T
    distances: Array = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return distances


def nearest_pairs(cells: Cells, count: int = 1) -> Array:
    """(pairs, 2): each class with so many of its nearest."""
    distances = _distances(cells)
    np.fill_diagonal(distances, np.inf)
    near, classes = np.zeros(distances.shape, bool), np.arange(len(distances))
    for _ in range(count):
        nearest = distances.argmin(axis=1)
        near[classes, nearest], distances[classes, nearest] = True, np.inf
    return np.argwhere((near | near.T) & (classes[:, None] < classes))


def _disjoint(pairs: Array, order: Array) -> Array:
    """Those of `order` whose pairs share no class with an earlier one."""
    used: set[int] = set()
    kept = []
    for number, pair in zip(order.tolist(), pairs[order].tolist(), strict=True):
        if used.isdisjoint(pair):
            used.update(pair)
            kept.append(number)
    return np.array(kept)


def _label_costs(first: Array, second: Array) -> Array:
    """The nats that say which nodes are in which of two classes of these sizes."""
    costs: Array = -special.betaln(first + 1, second + 1) - np.log(2)
    return costs


def _losses(cells: Array, pair: Array, n_sides: int) -> Array:
    """The log evidence that is lost by joining each of (2, pairs) pairs of classes."""
    count, classes = pair.shape[1], np.arange(cells.shape[1])
    pair = pair.take(np.arange(padded(count)), axis=1, mode="clip")
    others = (classes != pair[..., None]).all(axis=0)
    # An undirected graph has each of its cells twice.
    found = _loss(cells[:, pair[[0, 0, 1, 1]], pair[[0, 1, 0, 1]]])[0] * np.float64(n_sides / 2)
    for side in [cells, cells.swapaxes(1, 2)][:n_sides]:
        rows = side.take(pair, axis=1)
        losses, variances = _loss(rows)
        found += losses.sum(axis=-1, where=others)
        if rows[WEIGHTS].any():
            found -= _shift_of_weights(rows[EDGES], rows[WEIGHTS], variances)
    return np.asarray(found[:count])


def _loss(parts: Array) -> Array:
    """`joining_losses` of cells along the second axis: the losses, and the variances."""
    found, flat = np.empty((2, *parts.shape[2:]), np.float32), parts.reshape(*parts.shape[:2], -1)
    joining_losses(np.ascontiguousarray(flat), LEAST_VARIANCE, *found.reshape(2, -1))
    return found


def _shift_of_weights(edges: Array, weights: Array, variances: Array) -> Array:
    """The evidence that one class's weights are all higher, which is a trait of single nodes."""
    first, second = weights / (edges + 1e-9)
    precision = edges[0] * edges[1] / (edges[0] + edges[1] + 1e-9) / variances
    shift, certainty = (precision * (first - second)).sum(axis=-1), precision.sum(axis=-1)
    return np.asarray(shift**2 / (certainty + 1) / 2)
