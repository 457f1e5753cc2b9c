"""The listed pairs' part of the many-level iteration.

What a listed pair adds to the term of all pairs is a function of log P, which is a sum over levels.
It is taken at that sum's mean under the two nodes' marginals. A node's *coordinates* are its
marginals without those of the first base class, which the others imply, and then a 1. At M = 2
they fill one cache line for any K. The mean is a bilinear form in them. A node's *pull* is the sum
of its partners' coordinates, each times the slope of that function.

Most nodes have few pairs, so a loop over each node's would mostly wait. They are laid out in
*octets* instead, and every step is one loop over the octets of many nodes.
"""

from typing import NamedTuple

import numpy as np

from kronplex._jit import lanes
from kronplex._jit.compiler import jit_inline, jit_lean
from kronplex._jit.lanes import LANES, LINE, Lanes, load, load_wide, spread, spread_wide, store
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span
from kronplex.wmgm.generator.em.kernels.structs import EDGE_LAW, WEIGHT_LAW, Links
from kronplex.wmgm.generator.model.kernels.likelihood import log_absent, log_weight, odds, present

CHUNK, BATCH = 32, 32  # the nodes, and the octets, that each step takes together
NO_PAIR = -1.0  # as a category. That of an unobserved pair is 0.
_CATEGORY = 2  # a row of a batch, after those of the laws
_ALL_BUT_SURE = -1e-5  # a mean log-probability that is nearer to 0 is lost in the form's rounding


class Octets(NamedTuple):
    """Each node's listed pairs on one side, and its pair with itself, padded to eights."""

    starts: Array  # (n + 1,) each node's first octet
    owners: Array  # (octets,) uint32
    others: Array  # (8·(octets + BATCH),) uint32, with room to look ahead
    categories: Array  # (8·octets,) float32


class PairWork(NamedTuple):
    sides: tuple[Octets, Octets]
    n_laws: int  # 2 with weights
    as_rate: bool  # with degree correction
    false_rate: Array  # (1,) the parameters' own
    log_propensities: Array  # (2, n) float32
    generators: Array  # (2 laws, 2 sides, D padded to even, V) float32: the bilinear forms
    batch: Array  # (slots, 3, 8·(BATCH + 1)) float32
    vectors: Array  # (slots, 2 laws, CHUNK, V) float32: own coordinates times the generators
    pulls: Array  # (slots, 2 laws, CHUNK, V) float32


@jit_lean
def fill_octets(links: Links, categories: Array, views: Array, out: Octets) -> None:
    """A node's pair with itself is unobserved, if the term of all pairs holds it."""
    others, kinds = out.others, out.categories
    for node in range(len(views)):
        for octet in range(out.starts[node], out.starts[node + 1]):
            out.owners[octet] = node
        at = LANES * out.starts[node]
        for entry in span(links.indptr[node], links.indptr[node + 1]):
            others[at] = links.indices[entry]
            kinds[at] = categories[links.codes[entry]] if len(links.codes) else 1
            at += 1
        for spare in range(at, LANES * out.starts[node + 1]):
            others[spare], kinds[spare] = node, 0 if spare == at and not views[node] else NO_PAIR


@jit_inline
def weighted_rows(weights: Array, matrix: Array, column: int) -> Lanes:
    """A line of `weights @ matrix`, for a matrix with an even number of rows."""
    even = odd = spread_wide(0.0)
    for half in span(0, len(matrix) // 2):
        row = half + half
        even += weights[row] * load_wide(matrix, (row, column))
        odd += weights[row + np.uint64(1)] * load_wide(matrix, (row + np.uint64(1), column))
    return even + odd


@jit_inline
def _partners(rows: Array, others: Array, octet: int, column: int) -> tuple[Lanes, ...]:
    """A line of the row of each partner in an octet."""

    def of(i: int) -> Lanes:
        return load_wide(rows, (others[np.uint64(LANES * octet + i)], column))

    return of(0), of(1), of(2), of(3), of(4), of(5), of(6), of(7)


@jit_inline
def _fill_batch(
    octets: Octets, start: int, stop: int, first: int, rows: Array, work: PairWork, slot: int
) -> None:
    """The mean log-probabilities and the categories of some octets, and then of an empty one."""
    batch, vectors, end = work.batch[slot], work.vectors[slot], LANES * (stop - start)
    for column in range(0, rows.shape[1], LINE):
        for octet in range(start, stop):
            at, node = LANES * (octet - start), octets.owners[np.uint64(octet)] - first
            store(batch, (_CATEGORY, at), load(octets.categories, (LANES * octet,)))
            a, b, c, d, e, f, g, h = _partners(rows, octets.others, octet, column)
            for law in range(2):
                if law < work.n_laws:
                    x = load_wide(vectors, (law, node, column))
                    dots = lanes.totals((x * a, x * b, x * c, x * d, x * e, x * f, x * g, x * h))
                    store(batch, (law, at), dots + load(batch, (law, at)) if column else dots)
    for row in range(3):
        store(batch, (row, end), spread(NO_PAIR))


@jit_inline
def _add_propensities(side: int, start: int, stop: int, work: PairWork, log_p: Array) -> None:
    octets, theirs = work.sides[side], work.log_propensities[1 - side]
    others = octets.others[LANES * start : LANES * stop]
    owners, mine = octets.owners[start:stop], work.log_propensities[side]
    for at in range(len(others)):
        log_p[at] = min(log_p[at] + mine[owners[at >> 3]] + theirs[others[at]], np.float32(30))


@jit_inline
def _slopes(
    work: PairWork, batch: Array, count: int, rows: Array, coming: Array
) -> tuple[float, float]:
    """Replace a batch's log-probabilities by slopes; return its terms and false edges.

    A listed pair takes back its term as an absent edge, and adds that of a present one if it is.
    Memory is idle meanwhile, so the rows of the `coming` partners are asked for.
    """
    as_rate, false_rate = work.as_rate, work.false_rate[0]
    value = false = spread_wide(0.0)
    for at in range(0, count, LINE):
        for column in range(0, rows.shape[1], LINE):
            for i in range(LINE):
                lanes.prefetch(rows, (coming[np.uint64(at + i)], column))
        category, log_p = load_wide(batch, (_CATEGORY, at)), load_wide(batch, (EDGE_LAW, at))
        log_p = log_p if as_rate else lanes.minimum(log_p, _ALL_BUT_SURE)
        listed = lanes.minimum(category - NO_PAIR, 1.0)
        edge = lanes.minimum(category, 1.0) * listed
        term, slope, chance = present(log_p, as_rate, false_rate)
        value += term * edge - log_absent(log_p, as_rate, false_rate) * listed
        false += chance * edge
        store(batch, (EDGE_LAW, at), slope * edge + odds(log_p, as_rate) * listed)
        if work.n_laws == 2:
            log_ratio = lanes.minimum(load_wide(batch, (WEIGHT_LAW, at)), _ALL_BUT_SURE)
            term, slope = log_weight(log_ratio, category)
            value += term * edge
            store(batch, (WEIGHT_LAW, at), slope * edge)
    return lanes.total(value), lanes.total(false)


@jit_inline
def _add_partners(
    octets: Octets, start: int, stop: int, first: int, rows: Array, work: PairWork, slot: int
) -> None:
    batch, pulls = work.batch[slot], work.pulls[slot]
    for column in range(0, rows.shape[1], LINE):
        for octet in range(start, stop):
            at, node = np.uint64(LANES * (octet - start)), octets.owners[np.uint64(octet)] - first
            partners = _partners(rows, octets.others, octet, column)
            for law in range(2):
                if law < work.n_laws:
                    summed = spread_wide(0.0)
                    for i in range(LANES):
                        summed += batch[law, at + np.uint64(i)] * partners[i]
                    before = load_wide(pulls, (law, node, column))
                    store(pulls, (law, node, column), before + summed)


@jit_inline
def pull(
    first: int, stop: int, side: int, rows: Array, work: PairWork, slot: int
) -> tuple[float, float]:
    """Fill the slot's pulls for a chunk of nodes. Returns their terms and expected false edges."""
    octets, batch, pulls = work.sides[side], work.batch[slot], work.pulls[slot]
    for law in range(work.n_laws):
        vectors, generator = work.vectors[slot, law], work.generators[law, side]
        for column in range(0, rows.shape[1], LINE):
            for node in span(0, stop - first):
                own = rows[np.uint64(first) + node]
                store(vectors, (node, column), weighted_rows(own, generator, column))
                store(pulls, (law, node, column), spread_wide(0.0))

    value = false = 0.0
    for start in range(octets.starts[first], octets.starts[stop], BATCH):
        end = min(start + BATCH, octets.starts[stop])
        _fill_batch(octets, start, end, first, rows, work, slot)
        if work.as_rate:
            _add_propensities(side, start, end, work, batch[EDGE_LAW])
        coming = octets.others[LANES * end :]
        terms, false_edges = _slopes(work, batch, LANES * (end - start), rows, coming)
        value, false = value + terms, false + false_edges
        _add_partners(octets, start, end, first, rows, work, slot)
    return value, false
