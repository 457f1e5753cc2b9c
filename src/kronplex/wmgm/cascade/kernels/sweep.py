"""Drawing nodes' leaves afresh, each from among its own family and another.

A node's log chance for a leaf is the log of the leaf's size, plus Σ count·log ω − Σ exposure·ω over
the node's pairs. In its own family, the ω of its edges are those of the graph without it, so that
it cannot vote for the leaf that it is in.
"""

from typing import NamedTuple

import numpy as np

from kronplex._lanes import (
    LANES,
    Lanes,
    exp,
    largest,
    load,
    log,
    maximum,
    prefetch,
    spread,
    store,
    total,
)
from kronplex._parallel import jit_inline, jit_lean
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
    add_moments,
    fetch,
    fill_logs,
    fill_strip,
    lane_masses,
)

LEFT_OUT = 4
"""The lowest levels, from which a node is left out. Higher cells hardly feel one node."""

OFFERS = 2
"""The families that a node chooses among. The first is its own."""


class Scratch(NamedTuple):
    strip: Array  # (4, 2Q, 8)
    own: Array  # (2Q, 2): a node's counts and listed exposures with each class; all 0 between nodes
    touched: Array  # (Q + 1,) uint32: the leaves among them
    last: Array  # (2Q,) the node that last touched each leaf
    mirrored: Array  # (2, LEFT_OUT, 8): the node's part in the columns of its own classes
    lanes: Array  # (2, LEFT_OUT, 8): the lanes' masses


@jit_lean
def offer(network: Network, labels: Array, movers: Array, lots: Array, families: Array) -> None:
    """Offer each mover the family of a node with a neighbour in common; −1 if it is its own."""
    indptr, partners = network.indptr[COUNT], network.partners
    last = len(indptr) - 1
    for i in range(len(movers)):
        u = movers[i]
        families[i, 0] = labels[u] >> FAMILY_LEVELS
        outgoing = indptr[0, u + 1] - indptr[0, u]
        degree = outgoing + last * (indptr[last, u + 1] - indptr[last, u])
        for k in range(1, OFFERS):
            families[i, k] = -1
            if degree:
                place = int(lots[i, k, 0] * degree)
                side = int(place >= outgoing)
                v = partners[indptr[side, u] + place - side * outgoing]
                first, stop = indptr[last - side, v], indptr[last - side, v + 1]
                w = partners[first + int(lots[i, k, 1] * (stop - first))]
                families[i, k] = labels[w] >> FAMILY_LEVELS
                for earlier in range(k):
                    if families[i, earlier] == families[i, k]:
                        families[i, k] = -1


@jit_inline
def _listed(
    network: Network, leaves: Array, statistic: int, side: int, u: int, table: Array
) -> Lanes:
    """The sum of a node's listed values, each times the table's row for its partner."""
    indptr, partners, values, _, _ = network
    found = spread(0.0)
    for entry in range(indptr[statistic, side, u], indptr[statistic, side, u + 1]):
        found += load(table, (leaves[partners[np.uint64(entry)]], 0)) * values[np.uint64(entry)]
    return found


@jit_inline
def _tally(network: Network, leaves: Array, side: int, u: int, scratch: Scratch) -> int:
    """Fill `own`, `touched` and `mirrored` for a node, and count the leaves that it touches."""
    indptr, partners, values, _, _ = network
    _, own, touched, last, mirrored, _ = scratch
    n_touched, other, home = 0, indptr.shape[1] - 1 - side, leaves[u]
    for statistic in range(2):
        for entry in range(indptr[statistic, side, u], indptr[statistic, side, u + 1]):
            leaf = leaves[partners[np.uint64(entry)]]
            own[leaf, statistic] += values[np.uint64(entry)]
            touched[np.uint64(n_touched)] = leaf
            n_touched += last[leaf] != u
            last[leaf] = u
        near = spread(0.0)
        for entry in range(indptr[statistic, other, u], indptr[statistic, other, u + 1]):
            v = partners[np.uint64(entry)]
            counts = ((leaves[v] ^ home) < LANES) & (v != u)
            value = values[np.uint64(entry)] * np.float32(counts)
            near += load(KIN, (0, leaves[v] % LANES, 0)) * value
        store(mirrored, (statistic, 0, 0), near)
        for up in range(1, LEFT_OUT):
            pooled = spread(0.0)
            for lane in range(0, LANES, 1 << up):
                kin = load(KIN, (up, lane, 0))
                pooled += kin * total(kin * near)
            store(mirrored, (statistic, up, 0), pooled)
    for i in range(n_touched):
        leaf = touched[i]
        for up in range(1, LEFT_OUT):
            own[np.uint64(leaf >> up), COUNT] += own[leaf, COUNT]
            own[np.uint64(leaf >> up), EXPOSURE] += own[leaf, EXPOSURE]
    return n_touched


@jit_inline
def _without_itself(network: Network, tables: Tables, side: int, u: int, scratch: Scratch) -> Lanes:
    """Σ count·log ω over a node's edges on one side, for the leaves of its own family."""
    strip, own, touched, last, mirrored, lanes = scratch
    home, shapes, masses = tables.leaves[u], tables.shapes, tables.masses[1 - side]
    near, far = network.propensities[side, u], network.propensities[1 - side, u]
    n_touched, found = _tally(network, tables.leaves, side, u, scratch), spread(0.0)
    for up in range(LEFT_OUT):
        mirror, kin = load(mirrored, (EXPOSURE, up, 0)), load(KIN, (up, home % LANES, 0))
        for term in range(2):
            mirror += (load(lanes, (term, up, 0)) - kin * near[term]) * far[term]
        store(mirrored, (EXPOSURE, up, 0), mirror)
    first, second, depth = near[0], near[1], len(shapes) - 1
    for i in range(n_touched):
        leaf = touched[i]
        if own[leaf, COUNT] == 0:
            continue
        # As in `refined`, but for 1/ω, so that no division waits for the one before.
        inverse = 1.0 / load(strip, (RATE, leaf >> LEFT_OUT, 0))
        for step in range(LEFT_OUT):
            above = np.uint64(LEFT_OUT - 1 - step)
            h, kin = np.uint64(leaf) >> above, load(KIN, (above, home % LANES, 0))
            at_home, shape = (
                np.float32(h == np.uint64(home) >> above),
                shapes[np.uint64(depth) - above],
            )
            count = load(strip, (COUNT, h, 0)) - kin * own[h, COUNT]
            count -= load(mirrored, (COUNT, above, 0)) * at_home
            mine = own[h, EXPOSURE] + first * masses[h, 0] + second * masses[h, 1]
            exposure = load(strip, (EXPOSURE, h, 0)) - kin * mine
            exposure -= load(mirrored, (EXPOSURE, above, 0)) * at_home
            inverse = (maximum(exposure, 0.0) + inverse * shape) * (
                1.0 / (maximum(count, 0.0) + shape)
            )
        found -= log(inverse) * own[leaf, COUNT]
    for i in range(n_touched):
        last[touched[i]] = -1
        for up in range(LEFT_OUT):
            h = np.uint64(touched[i] >> up)
            own[h, COUNT] = own[h, EXPOSURE] = 0
    return found


@jit_lean
def score(
    network: Network,
    tables: Tables,
    movers: Array,
    offers: Array,
    starts: Array,
    scratch: Scratch,
    scores: Array,
    moments: Array,
) -> None:
    """Add up the (movers · OFFERS, 8) log likelihoods of offers, which `group` has sorted."""
    strip, leaves = scratch.strip, tables.leaves
    for family in range(len(starts) - 2):
        if tables.starts[family] == tables.starts[family + 1]:
            continue
        for side in range(network.indptr.shape[1]):
            fill_strip(network, tables, side, family, strip)
            if side == 0:
                add_moments(tables.shapes, strip, moments)
            if starts[family] == starts[family + 1]:
                break
            first, second = fill_logs(tables, side, strip)
            for up in range(LEFT_OUT):
                for term in range(2):
                    masses = lane_masses(tables.masses, side, family, up, term)
                    store(scratch.lanes, (term, up, 0), masses)
            for place in range(starts[family], starts[family + 1]):
                row = offers[place]
                u = movers[row // OFFERS]
                later = offers[min(place + AHEAD, starts[-1] - 1)]
                prefetch(scores, (later, 0))
                for each in range(network.indptr.shape[1]):
                    if each == side or later % OFFERS == 0:
                        fetch(network, COUNT, each, movers[later // OFFERS])
                        fetch(network, EXPOSURE, each, movers[later // OFFERS])
                if row % OFFERS:
                    found = _listed(network, leaves, COUNT, side, u, strip[LOG_RATE])
                else:
                    found = _without_itself(network, tables, side, u, scratch)
                found -= _listed(network, leaves, EXPOSURE, side, u, strip[RATE])
                found -= first * network.propensities[side, u, 0]
                found -= second * network.propensities[side, u, 1]
                store(scores, (row, 0), load(scores, (row, 0)) + found)


@jit_lean
def choose(
    movers: Array,
    families: Array,
    sizes: Array,
    sharpness: float,
    lots: Array,
    scores: Array,
    labels: Array,
) -> None:
    """Draw each mover's leaf. An empty leaf stays empty. `scores` is overwritten."""
    for i in range(len(movers)):
        u, highest, mass = movers[i], np.float32(-1e30), np.float32(0)
        for k in range(OFFERS):
            row, found = OFFERS * i + k, spread(-1e30)
            if families[i, k] >= 0:
                size = load(sizes, (LANES * families[i, k],))
                if k == 0:
                    size -= load(KIN, (0, labels[u] % LANES, 0)) * 0.9
                found = load(scores, (row, 0)) + log(maximum(size, 0.1))
                found -= maximum(0.05 - size, 0.0) * 1e30
            store(scores, (row, 0), found)
            highest = max(highest, largest(found))
        for row in range(OFFERS * i, OFFERS * (i + 1)):
            found = (load(scores, (row, 0)) - highest) * sharpness
            chances = maximum(exp(found) - 1e-15, 0.0)
            store(scores, (row, 0), chances)
            mass += total(chances)
        left = mass * lots[i]
        for k in range(OFFERS):
            for lane in range(LANES):
                if left >= 0 and scores[OFFERS * i + k, lane] > 0:
                    labels[u] = LANES * families[i, k] + lane
                    left -= scores[OFFERS * i + k, lane]
