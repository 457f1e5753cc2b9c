"""The rates of a cascade, eight rows at a time.

No table of all pairs of classes is ever stored. A *family* is eight leaves under one ancestor, and
its *strip* has a lane for each of them and a column for each class at every level. Classes are
numbered as in a heap: the root is 1, and the children of h are 2h and 2h + 1. In a column of a
higher level, each lane speaks for its leaf's ancestor at that level.

Only the families that are marked as `split` get columns of their own below them. The leaves of any
other keep its rate, so that a strip costs in proportion to the families, and not to the leaves.
"""

from typing import Any, NamedTuple

import numpy as np

from kronplex._jit.compiler import jit_inline, jit_inner, jit_lean
from kronplex._jit.lanes import (
    LANES,
    Lanes,
    largest,
    load,
    log,
    maximum,
    minimum,
    plus_next,
    plus_second,
    prefetch,
    spread,
    store,
    total,
)
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span

FAMILY_LEVELS = 3
AHEAD = 4  # nodes
COUNT, EXPOSURE, RATE, LOG_RATE = range(4)

KIN = np.float32(np.arange(LANES)[:, None] ^ np.arange(LANES) < 2 ** np.arange(8)[:, None, None])
"""KIN[j, lane] marks the lanes that have the same ancestor j levels up."""


class Network(NamedTuple):
    """Counts and exposures of pairs. Side 0 lists a node's targets, and side 1 its sources.

    A pair's exposure is the dot product of its ends' propensities, plus what is listed for it. Two
    terms suffice to give none to the pairs among nodes that were not proofread. All that is listed
    for a node lies together, because nodes are visited in the order of their classes.
    """

    bounds: Array  # (n, 2·sides + 1) of a node's entries: COUNT on each side, then EXPOSURE
    partners: Array  # uint32
    values: Array  # float32
    propensities: Array  # (n, 2, 2) float32: by node, side and term
    linked: Array  # the nodes that have an edge


class Tables(NamedTuple):
    """What strips are made from, for a tree of Q leaves in F families.

    Those of several trees have a first axis for the tree, and number their families right through.
    """

    leaves: Array  # (n,) uint16, from Q to 2Q − 1
    shapes: Array  # (depth + 1,) float32: α of each level, from the root on
    members: Array  # nodes in the order of their families
    starts: Array  # where each family begins among them
    masses: Array  # (2, 2Q, 2) float32: the propensities of each class
    coarse: Array  # (2, 2C, 2C + 16) float32: the listed sums of classes, down to C = F or Q


@jit_inline
def family_of(tables: Tables, number: int) -> tuple[Tables, int]:
    """The tables of the tree that holds a family, and the family's number within that tree."""
    leaves, shapes, members, starts, masses, coarse = tables
    tree, family = divmod(number, masses.shape[2] // (2 * LANES))
    own = starts[number - family :]
    return Tables(leaves[tree], shapes[tree], members, own, masses[tree], coarse[tree]), family


@jit_inline
def n_sides(network: Network) -> int:
    return int(network.bounds.shape[1] // 2)


@jit_inline
def entries(network: Network, statistic: int, side: int, u: int) -> Any:
    at = statistic * n_sides(network) + side
    return span(network.bounds[u, at], network.bounds[u, at + 1])


@jit_inline
def fetch(network: Network, soon: int, later: int) -> None:
    """Start loading one node's entries, and the bounds of the next one's."""
    prefetch(network.bounds, (later, 0))
    prefetch(network.propensities, (later, 0, 0))
    for line in range(4):
        prefetch(network.partners, (network.bounds[soon, 0] + 16 * line,))
        prefetch(network.values, (network.bounds[soon, 0] + 16 * line,))


@jit_lean
def add_rows(network: Network, tables: Tables) -> None:
    """Fill the lowest rows of each tree's `coarse`."""
    up = FAMILY_LEVELS if tables.coarse.shape[2] < tables.masses.shape[2] else 0
    for tree in range(len(tables.leaves)):
        leaves, coarse = tables.leaves[tree], tables.coarse[tree]
        for u in range(len(leaves)):
            for statistic in range(2):
                row = coarse[statistic, leaves[u] >> up]
                for entry in entries(network, statistic, 0, u):
                    row[np.uint64(leaves[network.partners[entry]] >> up)] += network.values[entry]


@jit_lean
def add_up(network: Network, tables: Tables) -> None:
    """Fill each tree's `masses`, and the higher levels of its `coarse`."""
    for tree in range(len(tables.leaves)):
        leaves, masses, coarse = tables.leaves[tree], tables.masses[tree], tables.coarse[tree]
        for u in range(len(leaves)):
            for side in range(2):
                for term in range(2):
                    masses[side, leaves[u], term] += network.propensities[u, side, term]
        for statistic in range(2):
            for h in range(masses.shape[1] - 1, 1, -1):
                for side in range(2):
                    masses[side, h >> 1, statistic] += masses[side, h, statistic]
            width = coarse.shape[1] // 2
            while width > 1:
                for r in span(width, 2 * width):
                    above, row = coarse[statistic, r >> np.uint64(1)], coarse[statistic, r]
                    for s in range(width // 2, width):
                        above[s] += row[2 * s] + row[2 * s + 1]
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
def _add_members(network: Network, tables: Tables, side: int, family: int, strip: Array) -> None:
    leaves, members, last = tables.leaves, tables.members, len(tables.members) - 1
    for place in range(tables.starts[family], tables.starts[family + 1]):
        u = members[place]
        fetch(network, members[min(place + AHEAD, last)], members[min(place + 2 * AHEAD, last)])
        lane = load(KIN, (0, leaves[u] % LANES, 0))
        for statistic in range(2):
            for entry in entries(network, statistic, side, u):
                at = leaves[network.partners[entry]], statistic, 0
                store(strip, at, load(strip, at) + lane * network.values[entry])


@jit_inline
def _between(tables: Tables, statistic: int, side: int, own: int, other: int) -> float:
    r, s = (other, own) if side else (own, other)
    return tables.coarse[statistic, np.uint64(r), np.uint64(s)]  # type: ignore[no-any-return]


@jit_inline
def _below(top: int, levels: int) -> Any:
    """The classes so many levels below this one."""
    return span(top << levels, (top + 1) << levels)


@jit_inline
def split_linked(tables: Tables, side: int, family: int, split: Array) -> None:
    """Mark the families that this one has an edge with."""
    for other in range(len(split)):
        split[other] = _between(tables, COUNT, side, len(split) + family, len(split) + other) > 0


@jit_inline
def _add_family(
    network: Network, tables: Tables, side: int, family: int, split: Array, strip: Array
) -> None:
    """Fill the listed sums below the level of the families: from `coarse`, if that has them."""
    n_families, has_leaves = len(split), tables.coarse.shape[1] == len(strip)
    for top in range(n_families, 2 * n_families):
        if split[top - n_families]:
            for leaf in range(LANES * top, LANES * (top + 1)):
                for statistic in range(2):
                    store(strip, (leaf, statistic, 0), spread(0.0))
                    for lane in range(LANES if has_leaves else 0):
                        own = LANES * (n_families + family) + lane
                        strip[leaf, statistic, lane] = _between(tables, statistic, side, own, leaf)
    if not has_leaves:
        _add_members(network, tables, side, family, strip)
    for top in range(n_families, 2 * n_families):
        if split[top - n_families]:
            for h in range(2 * top, 2 * top + 2):
                for statistic in range(2):
                    cousins = spread(0.0)
                    for child in range(2 * h, 2 * h + 2):
                        both = load(strip, (2 * child, statistic, 0))
                        twins = plus_next(both + load(strip, (2 * child + 1, statistic, 0)))
                        store(strip, (child, statistic, 0), twins)
                        cousins += twins
                    store(strip, (h, statistic, 0), plus_second(cousins))


@jit_inline
def _refine(strip: Array, h: int, product: Lanes, shape: float) -> None:
    """Complete a column's exposure with the `product` of the masses, and fill its rate."""
    exposure = load(strip, (h, EXPOSURE, 0)) + product
    parent = load(strip, (np.uint64(h) >> np.uint64(1), RATE, 0))
    store(strip, (h, EXPOSURE, 0), exposure)
    store(strip, (h, RATE, 0), refined(parent, load(strip, (h, COUNT, 0)), exposure, shape))


@jit_inner
def fill_strip(
    network: Network, tables: Tables, side: int, family: int, split: Array, strip: Array
) -> None:
    """Fill the (2Q, 4, 8) counts, exposures and rates of a family's rows, or of its columns."""
    _add_family(network, tables, side, family, split, strip)
    shapes, masses, n_families = tables.shapes, tables.masses, len(split)
    depth, theirs = len(shapes) - 1, masses[1 - side]
    store(strip, (0, RATE, 0), spread(1.0))
    for level in range(depth + 1):
        up, shape = depth - level, shapes[level]
        first = lane_masses(masses, side, family, up, 0)
        second = lane_masses(masses, side, family, up, 1)
        if up >= FAMILY_LEVELS:
            own = (n_families + family) >> (up - FAMILY_LEVELS)
            for h in range(1 << level, 2 << level):
                for statistic in range(2):
                    store(
                        strip, (h, statistic, 0), spread(_between(tables, statistic, side, own, h))
                    )
                _refine(strip, h, first * theirs[h, 0] + second * theirs[h, 1], shape)
        else:
            for other in range(n_families):
                if split[other]:
                    for h in _below(n_families + other, FAMILY_LEVELS - up):
                        _refine(strip, h, first * theirs[h, 0] + second * theirs[h, 1], shape)


@jit_inner
def add_logs(tables: Tables, side: int, split: Array, strip: Array) -> None:
    """Give a log rate to the leaves of the split families, and to the other families.

    Column 0 gets, for each term, the sum of those rates times their masses.
    """
    theirs, of_first, of_second = tables.masses[1 - side], spread(0.0), spread(0.0)
    for top in range(len(split), 2 * len(split)):
        for h in _below(top, FAMILY_LEVELS * split[top - len(split)]):
            rate = load(strip, (h, RATE, 0))
            store(strip, (h, LOG_RATE, 0), log(rate))
            of_first, of_second = of_first + rate * theirs[h, 0], of_second + rate * theirs[h, 1]
    store(strip, (0, 0, 0), of_first)
    store(strip, (0, 1, 0), of_second)


@jit_inner
def add_moments(shapes: Array, split: Array, strip: Array, moments: Array) -> None:
    """Add, for each level, the two sums whose ratio estimates 1/(4α + 1).

    Given a cell's count, those of its four parts are Dirichlet-multinomial, and that ratio is how
    far their variance exceeds the multinomial one. Cells weigh as the present α says they should.
    """
    for level in range(1, len(shapes)):
        excess = scale = spread(0.0)
        below = max(level + FAMILY_LEVELS - len(shapes), 0)  # from a family down to the parents
        for top in range(1 << (level - 1 - below), 1 << (level - below)):
            if below and not split[top - len(split)]:
                continue
            for parent in range(top << below, (top + 1) << below):
                whole = load(strip, (parent, COUNT, 0))
                if largest(whole) > 1:
                    others = maximum(whole - 1.0, 0.0)
                    noise = 1.0 + others * (1 / (4 * shapes[level] + 1))
                    weight = 1.0 / (noise * noise)
                    exposure = maximum(load(strip, (parent, EXPOSURE, 0)), 1e-20)
                    for h in range(2 * parent, 2 * parent + 2):
                        share = minimum(maximum(load(strip, (h, EXPOSURE, 0)), 0.0) / exposure, 1.0)
                        gap = load(strip, (h, COUNT, 0)) - whole * share
                        variance = whole * share * (1.0 - share)
                        excess += weight * (gap * gap - variance)
                        scale += weight * others * variance
        moments[0, level] += total(excess)
        moments[1, level] += total(scale)


@jit_lean
def look_up(
    part: int,
    parts: int,
    network: Network,
    forest: Tables,
    pairs: Array,
    asked: Array,
    starts: Array,
    split: Array,
    strip: Array,
    rates: Array,
) -> None:
    """Each tree's rates of (2, m) pairs, which `group` has sorted by their sources' families."""
    for number in range(part, len(starts) - 2, parts):
        if starts[number] == starts[number + 1]:
            continue
        tables, family = family_of(forest, number)
        first = number // len(split) * pairs.shape[1]  # of this tree's rates
        for other in range(len(split)):
            split[other] = False
        for place in range(starts[number], starts[number + 1]):
            target = tables.leaves[pairs[1, asked[place] - first]]
            split[(target >> FAMILY_LEVELS) - len(split)] = True
        fill_strip(network, tables, 0, family, split, strip)
        for place in range(starts[number], starts[number + 1]):
            pair = asked[place] - first
            source, target = tables.leaves[pairs[0, pair]], tables.leaves[pairs[1, pair]]
            rates[asked[place]] = strip[target, RATE, source % LANES]
