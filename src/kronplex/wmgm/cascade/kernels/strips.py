"""The rates of a cascade, eight rows at a time.

No table of all pairs of classes is ever stored. A *family* is eight leaves under one ancestor, and
its *strip* has a lane for each of them and a column for each class at every level. Classes are
numbered as in a heap: the root is 1, and the children of h are 2h and 2h + 1. In a column of a
higher level, each lane speaks for its leaf's ancestor at that level.
"""

from typing import NamedTuple

import numpy as np

from kronplex._lanes import (
    LANES,
    Lanes,
    largest,
    load,
    log,
    maximum,
    minimum,
    prefetch,
    spread,
    store,
    total,
)
from kronplex._parallel import jit_inline, jit_inner, jit_lean
from kronplex._types import Array

FAMILY_LEVELS = 3
AHEAD = 4  # nodes
COUNT, EXPOSURE, RATE, LOG_RATE = range(4)

KIN = np.float32(np.arange(LANES)[:, None] ^ np.arange(LANES) < 2 ** np.arange(8)[:, None, None])
"""KIN[j, lane] marks the lanes that have the same ancestor j levels up."""


class Network(NamedTuple):
    """Counts and exposures of pairs. Side 0 lists a node's targets, and side 1 its sources.

    A pair's exposure is the dot product of its ends' propensities, plus what is listed for it. Two
    terms suffice to give none to the pairs among nodes that were not proofread.
    """

    indptr: Array  # (2, sides, n + 1), for COUNT and EXPOSURE
    partners: Array  # uint32
    values: Array  # float32
    propensities: Array  # (2, n, 2) float32: by side, node and term
    linked: Array  # the nodes that have an edge


class Tables(NamedTuple):
    """What strips are made from, for a tree of Q leaves in F families."""

    leaves: Array  # (n,) uint32, from Q to 2Q − 1
    shapes: Array  # (depth + 1,) float32: α of each level, from the root on
    members: Array  # (n,) nodes in the order of their families
    starts: Array  # (F + 2,) where each family begins among them
    masses: Array  # (2, 2Q, 2) float32: the propensities of each class
    coarse: Array  # (2, 2F, 2F) float32: the listed sums between classes down to the families


@jit_lean
def group(keys: Array, starts: Array, order: Array) -> None:
    """A counting sort: `order[starts[k]:starts[k + 1]]` has the places of key k. −1 is no key."""
    for key in keys:
        starts[key + 2] += key >= 0
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    for place in range(len(keys)):
        if keys[place] >= 0:
            order[starts[keys[place] + 1]] = place
            starts[keys[place] + 1] += 1


@jit_lean
def add_up(network: Network, tables: Tables) -> None:
    """Fill `masses` and `coarse`."""
    indptr, partners, values, propensities, _ = network
    leaves, masses, coarse = tables.leaves, tables.masses, tables.coarse
    for u in range(len(leaves)):
        for statistic in range(2):
            for side in range(2):
                masses[side, leaves[u], statistic] += propensities[side, u, statistic]
            row = coarse[statistic, leaves[u] >> FAMILY_LEVELS]
            for entry in range(indptr[statistic, 0, u], indptr[statistic, 0, u + 1]):
                at = np.uint64(entry)
                row[np.uint64(leaves[partners[at]] >> FAMILY_LEVELS)] += values[at]
    for statistic in range(2):
        for h in range(masses.shape[1] - 1, 1, -1):
            for side in range(2):
                masses[side, h >> 1, statistic] += masses[side, h, statistic]
        width = coarse.shape[1] // 2
        while width > 1:
            for r in range(width, 2 * width):
                for s in range(width, 2 * width):
                    coarse[statistic, r >> 1, s >> 1] += coarse[statistic, r, s]
            width //= 2


@jit_inline
def refined(parent: Lanes, count: Lanes, exposure: Lanes, shape: float) -> Lanes:
    """The posterior mean of a cell's rate, given its parent's."""
    return parent * (maximum(count, 0.0) + shape) / (maximum(exposure, 0.0) * parent + shape)


@jit_inline
def lane_masses(masses: Array, side: int, family: int, up: int, term: int) -> Lanes:
    """The mass of each lane's ancestor `up` levels above the leaves."""
    first, found = masses.shape[1] // 2 + LANES * family, spread(0.0)
    for lane in range(LANES):
        found += load(KIN, (0, lane, 0)) * masses[side, (first + lane) >> up, term]
    return found


@jit_inline
def fetch(network: Network, statistic: int, side: int, u: int) -> None:
    """Start loading a node's row. Nodes come in the order of their classes, and rows are short."""
    entry = network.indptr[statistic, side, u]
    for line in range(2):
        prefetch(network.partners, (entry + 16 * line,))
        prefetch(network.values, (entry + 16 * line,))


@jit_inner
def fill_strip(network: Network, tables: Tables, side: int, family: int, strip: Array) -> None:
    """Fill the (4, 2Q, 8) counts, exposures and rates of a family's rows, or of its columns."""
    indptr, partners, values, _, _ = network
    leaves, shapes, members, starts, masses, coarse = tables
    n_leaves, depth = masses.shape[1] // 2, len(shapes) - 1
    for statistic in range(2):
        sums = strip[statistic]
        for h in range(n_leaves // 4, 2 * n_leaves):
            store(sums, (h, 0), spread(0.0))
        for place in range(starts[family], starts[family + 1]):
            u = members[place]
            fetch(network, statistic, side, members[min(place + AHEAD, len(members) - 1)])
            lane = leaves[u] % LANES
            alone, twins = load(KIN, (0, lane, 0)), load(KIN, (1, lane, 0))
            cousins = load(KIN, (2, lane, 0))
            for entry in range(indptr[statistic, side, u], indptr[statistic, side, u + 1]):
                leaf, value = leaves[partners[np.uint64(entry)]], values[np.uint64(entry)]
                store(sums, (leaf, 0), load(sums, (leaf, 0)) + alone * value)
                store(sums, (leaf >> 1, 0), load(sums, (leaf >> 1, 0)) + twins * value)
                store(sums, (leaf >> 2, 0), load(sums, (leaf >> 2, 0)) + cousins * value)

    store(strip, (RATE, 0, 0), spread(1.0))
    for level in range(depth + 1):
        up = depth - level
        own, first = (n_leaves + LANES * family) >> up, lane_masses(masses, side, family, up, 0)
        second = lane_masses(masses, side, family, up, 1)
        for h in range(1 << level, 2 << level):
            if up < FAMILY_LEVELS:
                count, listed = load(strip, (COUNT, h, 0)), load(strip, (EXPOSURE, h, 0))
            else:
                r, s = (h, own) if side else (own, h)
                count, listed = spread(coarse[COUNT, r, s]), spread(coarse[EXPOSURE, r, s])
            exposure = listed + first * masses[1 - side, h, 0] + second * masses[1 - side, h, 1]
            rate = refined(load(strip, (RATE, h >> 1, 0)), count, exposure, shapes[level])
            store(strip, (COUNT, h, 0), count)
            store(strip, (EXPOSURE, h, 0), exposure)
            store(strip, (RATE, h, 0), rate)


@jit_inner
def fill_logs(tables: Tables, side: int, strip: Array) -> tuple[Lanes, Lanes]:
    """Fill the leaves' log rates, and return each term's sums of rates times masses."""
    n_leaves, first, second = strip.shape[1] // 2, spread(0.0), spread(0.0)
    for h in range(n_leaves, 2 * n_leaves):
        rate = load(strip, (RATE, h, 0))
        store(strip, (LOG_RATE, h, 0), log(rate))
        first += rate * tables.masses[1 - side, h, 0]
        second += rate * tables.masses[1 - side, h, 1]
    return first, second


@jit_inner
def add_moments(shapes: Array, strip: Array, moments: Array) -> None:
    """Add, for each level, the two sums whose ratio estimates 1/(4α + 1).

    Given a cell's count, those of its four parts are Dirichlet-multinomial, and that ratio is how
    far their variance exceeds the multinomial one. Cells weigh as the present α says they should.
    """
    for level in range(1, len(shapes)):
        excess = scale = spread(0.0)
        for parent in range(1 << (level - 1), 1 << level):
            whole = load(strip, (COUNT, parent, 0))
            if largest(whole) > 1:
                others = maximum(whole - 1.0, 0.0)
                noise = 1.0 + others * (1 / (4 * shapes[level] + 1))
                weight = 1.0 / (noise * noise)
                exposure = maximum(load(strip, (EXPOSURE, parent, 0)), 1e-20)
                for h in range(2 * parent, 2 * parent + 2):
                    share = minimum(maximum(load(strip, (EXPOSURE, h, 0)), 0.0) / exposure, 1.0)
                    gap = load(strip, (COUNT, h, 0)) - whole * share
                    variance = whole * share * (1.0 - share)
                    excess += weight * (gap * gap - variance)
                    scale += weight * others * variance
        moments[0, level] += total(excess)
        moments[1, level] += total(scale)


@jit_lean
def look_up(
    network: Network,
    tables: Tables,
    pairs: Array,
    asked: Array,
    starts: Array,
    strip: Array,
    rates: Array,
) -> None:
    """The rates of (2, m) pairs, which `group` has sorted by their sources' families."""
    for family in range(len(starts) - 2):
        if starts[family] < starts[family + 1]:
            fill_strip(network, tables, 0, family, strip)
        for place in range(starts[family], starts[family + 1]):
            pair = asked[place]
            source, target = tables.leaves[pairs[0, pair]], tables.leaves[pairs[1, pair]]
            rates[pair] = strip[RATE, target, source % LANES]
