"""Weighing nodes' leaves afresh, each among its own family and another.

A node's log chance for a leaf is the log of the leaf's size, plus Σ count·log ω − Σ exposure·ω over
the node's pairs. In its own family, the ω of its edges may be those of the graph without it, so
that it cannot vote for the leaf that it is in. Two families without an edge between them count as
one cell.
"""

from typing import NamedTuple

import numpy as np

from kronplex._jit import lanes
from kronplex._jit.compiler import jit_inline, jit_lean
from kronplex._jit.lanes import LANES, Lanes, load, maximum, spread, store
from kronplex._types import Array
from kronplex.wmgm.cascade.kernels.strips import (
    AHEAD,
    COUNT,
    EXPOSURE,
    FAMILY_LEVELS,
    KIN,
    LOG_RATE,
    RATE,
    Network,
    Tables,
    add_logs,
    add_moments,
    entries,
    family_of,
    fetch,
    fill_strip,
    lane_masses,
    n_sides,
    split_linked,
)

LEFT_OUT = 4
"""The lowest levels, from which a node is left out. Higher cells hardly feel one node."""


class Offers(NamedTuple):
    """Row 2i offers mover i its own family, and row 2i + 1 another."""

    rows: Array  # in the order of their families
    nodes: Array  # the mover of each of those
    starts: Array  # where each family begins among them
    leave_out: bool  # whether a node is left out of its own family


class Scratch(NamedTuple):
    strips: Array  # (sides, 2Q, 4, 8)
    split: Array  # (sides, F) bool
    own: Array  # (sides, 2, 2Q): a node's listed sums with each class; all 0 between nodes
    touched: Array  # (sides, Q + 1) uint16: the leaves among them
    masses: Array  # (sides, 2, LEFT_OUT, 8): the lanes' masses, by term
    saved: Array  # (2, LEFT_OUT, 8): the columns of a node's own classes


@jit_inline
def _listed(
    network: Network, leaves: Array, statistic: int, side: int, u: int, scratch: Scratch, row: int
) -> Lanes:
    """The sum of a node's listed values, each times the strip's row for its partner."""
    strip, split, found = scratch.strips[side], scratch.split[side], spread(0.0)
    for entry in entries(network, statistic, side, u):
        leaf = np.uint64(leaves[network.partners[entry]])
        family = leaf >> np.uint64(FAMILY_LEVELS)
        h = leaf if split[family - np.uint64(len(split))] else family
        found += load(strip, (h, row, 0)) * network.values[entry]
    return found


@jit_inline
def _tally(network: Network, leaves: Array, side: int, u: int, scratch: Scratch) -> int:
    """Fill `own` and `touched` for a node, and count the leaves that it has edges with."""
    own, touched, n_touched = scratch.own[side], scratch.touched[side], 0
    for entry in entries(network, COUNT, side, u):
        leaf = leaves[network.partners[entry]]
        touched[np.uint64(n_touched)] = leaf
        n_touched += own[COUNT, leaf] == 0
        own[COUNT, leaf] += network.values[entry]
    for i in range(n_touched):
        for up in range(1, LEFT_OUT):
            own[COUNT, np.uint64(touched[i] >> up)] += own[COUNT, touched[i]]
    for entry in entries(network, EXPOSURE, side, u):
        for up in range(LEFT_OUT):
            own[EXPOSURE, np.uint64(leaves[network.partners[entry]] >> up)] += network.values[entry]
    return n_touched


@jit_inline
def _clear(
    network: Network, leaves: Array, side: int, u: int, n_touched: int, scratch: Scratch
) -> None:
    own, touched = scratch.own[side], scratch.touched[side]
    for i in range(n_touched):
        for up in range(LEFT_OUT):
            own[COUNT, np.uint64(touched[i] >> up)] = 0
    for entry in entries(network, EXPOSURE, side, u):
        for up in range(LEFT_OUT):
            own[EXPOSURE, np.uint64(leaves[network.partners[entry]] >> up)] = 0


@jit_inline
def _take_from_columns(network: Network, home: int, side: int, u: int, scratch: Scratch) -> None:
    """Take the pairs that have a node at their far end out of the columns of its own classes."""
    strip, masses, far = scratch.strips[side], scratch.masses[side], network.propensities[u]
    for statistic in range(2):
        leaves = load(scratch.own, (n_sides(network) - 1 - side, statistic, home & -LANES))
        twins = lanes.plus_next(leaves)
        cousins = lanes.plus_second(twins)
        pooled = leaves, twins, cousins, lanes.plus_fourth(cousins)
        for up in range(LEFT_OUT):
            taken, column = pooled[up], load(strip, (home >> up, statistic, 0))
            if statistic == EXPOSURE:
                for term in range(2):
                    taken += load(masses, (term, up, 0)) * far[1 - side, term]
            store(scratch.saved, (statistic, up, 0), column)
            store(strip, (home >> up, statistic, 0), column - taken)


@jit_inline
def _without_itself(
    network: Network, tables: Tables, side: int, u: int, n_touched: int, scratch: Scratch
) -> Lanes:
    """Σ count·log ω over a node's edges on one side, for the leaves of its own family."""
    strip, own, touched = scratch.strips[side], scratch.own[side], scratch.touched[side]
    home, shapes, masses = int(tables.leaves[u]), tables.shapes, tables.masses[1 - side]
    first, second = network.propensities[u, side, 0], network.propensities[u, side, 1]
    _take_from_columns(network, home, side, u, scratch)
    found, depth = spread(0.0), len(shapes) - 1
    for i in range(n_touched):
        leaf = touched[i]
        # As in `refined`, but for 1/ω, so that no division waits for the one before.
        inverse = 1.0 / load(strip, (leaf >> LEFT_OUT, RATE, 0))
        for step in range(LEFT_OUT):
            up = LEFT_OUT - 1 - step
            h, kin = np.uint64(leaf >> up), load(KIN, (up, home % LANES, 0))
            count = load(strip, (h, COUNT, 0)) - kin * own[COUNT, h]
            mine = own[EXPOSURE, h] + first * masses[h, 0] + second * masses[h, 1]
            exposure, shape = load(strip, (h, EXPOSURE, 0)) - kin * mine, shapes[depth - up]
            inverse = (maximum(exposure, 0.0) + inverse * shape) * (
                1.0 / (maximum(count, 0.0) + shape)
            )
        found -= lanes.log(inverse) * own[COUNT, leaf]
    for statistic in range(2):
        for up in range(LEFT_OUT):
            store(strip, (home >> up, statistic, 0), load(scratch.saved, (statistic, up, 0)))
    return found


@jit_inline
def _weigh(network: Network, tables: Tables, u: int, leave_out: bool, scratch: Scratch) -> Lanes:
    """A node's log likelihood in each leaf of the family whose strips are filled."""
    leaves, sides, found = tables.leaves, n_sides(network), spread(0.0)
    for side in range(sides):
        found -= _listed(network, leaves, EXPOSURE, side, u, scratch, RATE)
        for term in range(2):
            found -= load(scratch.strips, (side, 0, term, 0)) * network.propensities[u, side, term]
        if not leave_out:
            found += _listed(network, leaves, COUNT, side, u, scratch, LOG_RATE)
    if leave_out:
        outgoing = incoming = 0
        for side in range(sides):
            outgoing, incoming = incoming, _tally(network, leaves, side, u, scratch)
        touched = outgoing if sides == 2 else incoming, incoming
        for side in range(sides):
            found += _without_itself(network, tables, side, u, touched[side], scratch)
        for side in range(sides):
            _clear(network, leaves, side, u, touched[side], scratch)
    return found


@jit_lean
def score(
    part: int,
    parts: int,
    network: Network,
    forest: Tables,
    offers: Offers,
    scratch: Scratch,
    scores: Array,
    moments: Array,
) -> None:
    """Fill a part of the (offers, 8) log likelihoods, and of the families' sums that estimate α."""
    rows, nodes, starts, leave_out = offers
    n_families, last = len(starts) - 2, len(nodes) - 1
    sharing = max(parts // n_families, 1)  # parts that take shares of one family
    for job in range(part, n_families * sharing, parts):
        number, share = divmod(job, sharing)
        if forest.starts[number] == forest.starts[number + 1]:
            continue
        tables, family = family_of(forest, number)
        begin, count = starts[number], starts[number + 1] - starts[number]
        for side in range(n_sides(network) if count else 1):
            split, strip = scratch.split[side], scratch.strips[side]
            split_linked(tables, side, family, split)
            fill_strip(network, tables, side, family, split, strip)
            add_logs(tables, side, split, strip)
            if side == 0 and share == 0:
                add_moments(tables.shapes, split, strip, moments[number])
            for up in range(LEFT_OUT):
                for term in range(2):
                    masses = lane_masses(tables.masses, side, family, up, term)
                    store(scratch.masses, (side, term, up, 0), masses)
        for at in range(begin + count * share // sharing, begin + count * (share + 1) // sharing):
            fetch(network, nodes[min(at + AHEAD, last)], nodes[min(at + 2 * AHEAD, last)])
            alone = leave_out and rows[at] % 2 == 0
            store(scores, (rows[at], 0), _weigh(network, tables, nodes[at], alone, scratch))
