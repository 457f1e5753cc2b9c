"""The exact EM iteration, which carries all Q memberships along each edge.

    log τ_u = log L + n·(s − τ_u) + Σ over neighbours v of (e + r_uv·w)·τ_v + const

A channel is one of these sums over neighbours, on one side. The channels and s − τ_u are laid end
to end, so that one product with the stacked tables gives the whole right-hand side. Each edge is
counted for the M-step from its later end, once both ends are new: one pass does everything.
"""

from typing import NamedTuple

import numpy as np

from kronplex import _lanes as lanes
from kronplex._lanes import LANES, Lanes, load, spread, store
from kronplex._parallel import jit_inline, jit_lean, parallel
from kronplex._types import Array
from kronplex.wmgm.em.kernels.structs import GraphArrays, Links
from kronplex.wmgm.model.kernels.likelihood import EDGES, UNOBSERVED, WEIGHT
from kronplex.wmgm.model.kernels.neighbours import look_ahead, span

CHUNK = 64  # nodes whose sums are taken together, in float32
SIZE_ROW, ENTROPY_ROW = -2, -1  # of the totals, after the outer products


class ClassState(NamedTuple):
    memberships: Array  # (n, W) float32, with Q padded to W
    sizes: Array  # (views, Q) s, the column sums
    sums: Array  # (statistics, Q·Q)
    statistics: Array  # (statistics, signatures)
    digit_counts: Array  # (M,)


class ClassWork(NamedTuple):
    statistics: Array  # those that have a channel; the C channels go by side, then by these
    pair_share: float  # the graph's
    bounds: Array  # (phases·slots + 1,) the blocks' first nodes
    identity: Array  # (Q,)
    pair_places: Array  # (Q, Q) in a row of the sums
    coefficients: Array  # (statistics, signatures)
    tables: Array  # ((C + 1)·W, W) float32
    log_prior: Array  # (W,) float32
    fresh: Array  # (n, W) where a phase writes; the memberships themselves if there is one block
    gathered: Array  # (slots, CHUNK, (C + 1)·W) float32: the channels, then s − τ
    earlier: Array  # the same, over settled neighbours only, then τ if it is its own partner
    sizes: Array  # (slots, views, W) float32: s as a block sees it
    totals: Array  # (slots, (C + 1)·W + 2, W)


@jit_inline
def _gather(
    links: Links, features: Array, start: int, stop: int, rows: Array, column: int
) -> tuple[Lanes, ...]:
    """Sum the rows that some entries point to, with the features of each statistic."""
    indices, ahead = links.indices, look_ahead(links.indices, stop)
    nothing = edges = weight = unobserved = spread(0.0)
    if len(links.codes) == 0:
        for entry in span(start, stop):
            lanes.prefetch(rows, (indices[entry + ahead], column))
            edges += load(rows, (indices[entry], column))
        return nothing, edges, edges, edges * features[UNOBSERVED, 1]
    for entry in span(start, stop):
        lanes.prefetch(rows, (indices[entry + ahead], column))
        row, code = load(rows, (indices[entry], column)), links.codes[entry]
        edges += row * features[EDGES, code]
        weight += row * features[WEIGHT, code]
        unobserved += row * features[UNOBSERVED, code]
    return nothing, edges, weight, unobserved


@jit_inline
def _settled(links: Links, node: int, phase_start: int) -> int:
    """The end of a node's entries that point before its phase."""
    stop = links.lower[node]
    while stop > links.indptr[node] and links.indices[stop - 1] >= phase_start:
        stop -= 1
    return int(stop)


@jit_inline
def _keep(
    sums: tuple[Lanes, ...], statistics: Array, out: Array, row: int, at: int, width: int
) -> None:
    for channel in range(len(statistics)):
        store(out, (row, at + channel * width), sums[statistics[channel]])


@jit_inline
def _add_products(totals: Array, left: Array, n_rows: int, right: Array) -> None:
    """Add the first rows of leftᵀ @ right to the totals, four at a time."""
    for column in range(0, right.shape[1], LANES):
        for row in range(0, n_rows, 4):
            a = b = c = d = spread(0.0)
            for node in span(0, len(right)):
                part, weights = load(right, (node, column)), left[node, row:]
                a, b = a + weights[0] * part, b + weights[1] * part
                c, d = c + weights[2] * part, d + weights[3] * part
            lanes.add_to(totals, (row, column), a)
            lanes.add_to(totals, (row + 1, column), b)
            lanes.add_to(totals, (row + 2, column), c)
            lanes.add_to(totals, (row + 3, column), d)


@jit_inline
def _add_sizes_and_entropy(totals: Array, rows: Array) -> None:
    for column in range(0, rows.shape[1], LANES):
        size = entropy = spread(0.0)
        for node in range(len(rows)):
            part = load(rows, (node, column))
            size, entropy = size + part, entropy - part * lanes.log(part)
        lanes.add_to(totals, (len(totals) + SIZE_ROW, column), size)
        lanes.add_to(totals, (len(totals) + ENTROPY_ROW, column), entropy)


@jit_inline
def _softmax(work: ClassWork, gathered: Array, out: Array) -> None:
    """Fill the rows of `out` with unnormalised memberships. Two loops keep nodes overlapping."""
    width = len(work.log_prior)
    for node in range(len(gathered)):
        for column in range(0, width, LANES):
            logits = lanes.weighted_rows(gathered[node], work.tables, column)
            store(out, (node, column), logits + load(work.log_prior, (column,)))
    for node in range(len(gathered)):
        peak = load(out, (node, 0))
        for column in range(LANES, width, LANES):
            peak = lanes.maximum(peak, load(out, (node, column)))
        top = lanes.largest(peak)
        for column in range(0, width, LANES):
            store(out, (node, column), lanes.exp(load(out, (node, column)) - top))


@jit_inline
def _count_waiting(slot: int, phase: int, graph: GraphArrays, rows: Array, work: ClassWork) -> None:
    """Count a block's edges to nodes below it in its own phase, now that both ends are new."""
    block, earlier, width = phase * len(work.totals) + slot, work.earlier[slot], rows.shape[1]
    side_width = len(work.statistics) * width
    for first in range(work.bounds[block], work.bounds[block + 1], CHUNK):
        stop = min(first + CHUNK, work.bounds[block + 1])
        for side in range(graph.n_sides):
            links = graph.sides[side]
            for node in range(first, stop):
                start, end = _settled(links, node, work.bounds[block - slot]), links.lower[node]
                for column in range(0, width, LANES):
                    sums = _gather(links, graph.features, start, end, rows, column)
                    at = side * side_width + column
                    _keep(sums, work.statistics, earlier, node - first, at, width)
        _add_products(work.totals[slot], earlier, graph.n_sides * side_width, rows[first:stop])


@jit_inline
def _update_nodes(
    first: int,
    stop: int,
    place: int,
    slot: int,
    phase_start: int,
    graph: GraphArrays,
    rows: Array,
    work: ClassWork,
    step: float,
) -> None:
    """Update some nodes at once, using the slot's rows from `place` on."""
    gathered, earlier = work.gathered[slot, place:], work.earlier[slot, place:]
    sizes, width = work.sizes[slot], rows.shape[1]
    own = gathered.shape[1] - width
    for side in range(graph.n_sides):
        links = graph.sides[side]
        for node in range(first, stop):
            start, end = links.indptr[node], links.indptr[node + 1]
            middle = _settled(links, node, phase_start)
            for column in range(0, width, LANES):
                at = side * len(work.statistics) * width + column
                settled = _gather(links, graph.features, start, middle, rows, column)
                rest = _gather(links, graph.features, middle, end, rows, column)
                both = rest[0], settled[1] + rest[1], settled[2] + rest[2], settled[3] + rest[3]
                _keep(settled, work.statistics, earlier, node - first, at, width)
                _keep(both, work.statistics, gathered, node - first, at, width)
                view = graph.views[node]
                others = load(sizes, (view, column)) - load(rows, (node, column)) * (1 - view)
                store(gathered, (node - first, own + column), others)

    _softmax(work, gathered[: stop - first], earlier[:, own:])
    for node in range(first, stop):
        mass = spread(0.0)
        for column in range(0, width, LANES):
            mass += load(earlier, (node - first, own + column))
        share = np.float32(step) / lanes.total(mass)
        for column in range(0, width, LANES):
            before = load(rows, (node, column))
            after = before * (1 - step) + load(earlier, (node - first, own + column)) * share
            store(work.fresh, (node, column), after)
            store(earlier, (node - first, own + column), after * (1 - graph.views[node]))
            for view in range(graph.n_views - graph.views[node]):
                store(sizes, (view, column), load(sizes, (view, column)) + (after - before))


@jit_inline
def update_block(
    slot: int, phase: int, graph: GraphArrays, state: ClassState, work: ClassWork, step: float
) -> None:
    """Move the memberships of one block by `step` of the way to their update, and sum them up."""
    block, rows, totals = phase * len(work.totals) + slot, state.memberships, work.totals[slot]
    in_place = len(work.bounds) == 2
    together, phase_start = (1, len(rows)) if in_place else (CHUNK, work.bounds[block - slot])
    for view in range(graph.n_views):
        for q in range(state.sizes.shape[1]):
            work.sizes[slot, view, q] = state.sizes[view, q]
    for first in range(work.bounds[block], work.bounds[block + 1], CHUNK):
        stop = min(first + CHUNK, work.bounds[block + 1])
        for node in range(first, stop, together):
            last = min(node + together, stop)
            _update_nodes(node, last, node - first, slot, phase_start, graph, rows, work, step)
        _add_products(totals, work.earlier[slot], len(work.tables), work.fresh[first:stop])
        _add_sizes_and_entropy(totals, work.fresh[first:stop])


@parallel
@jit_lean
def update_phase(
    slot: int, phase: int, graph: GraphArrays, state: ClassState, work: ClassWork, step: float
) -> None:
    """Finish the slot's block of the phase before, and update its next one if there is one."""
    if phase > 0:
        _count_waiting(slot, phase - 1, graph, state.memberships, work)
    if phase * len(work.totals) < len(work.bounds) - 1:
        update_block(slot, phase, graph, state, work, step)
