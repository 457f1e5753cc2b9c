"""The Gibbs sweep: a new class for each node in turn, given the others.

A pass redraws the lowest levels of every label, whose classes lie side by side in the tables, so
that an edge costs one load for any Q. The tables do not change when the levels are reordered, so
the next pass reaches other levels by rotating the labels' digits.

A node whose class is all but certain is redrawn only every few sweeps. Its period is fixed in
advance, so the chain keeps its posterior. While few nodes move, the counts follow each move.
"""

import math
from typing import NamedTuple

import numpy as np

from kronplex import _lanes as lanes
from kronplex._lanes import LANES, Lanes, load, spread, store
from kronplex._parallel import jit_inline
from kronplex._types import Array
from kronplex.wmgm.em.kernels import sums
from kronplex.wmgm.em.kernels.newton import add_to_cells
from kronplex.wmgm.em.kernels.structs import FIRST, GraphArrays, Links, ModelArrays, Parameters
from kronplex.wmgm.model.kernels import likelihood
from kronplex.wmgm.model.kernels.likelihood import EDGES, N_STATISTICS, PAIRS, UNOBSERVED, WEIGHT
from kronplex.wmgm.model.kernels.neighbours import span

FURTHER_HITS = 4  # with degree correction: the Poisson counts behind the edges, less one each
SWEEPS, MOVED = range(2)  # of the clock: sweeps made, and the entries of the last one's movers


class Labelling(NamedTuple):
    labels: Array  # (n,) uint16
    skips: Array  # (n,) uint8: each node's period less 1, where a period is a power of 2
    clock: Array  # (2,) int64
    statistics: Array  # (statistics + 1, signatures)
    counts: Array  # (signatures, statistics) int64, which add up faster than floats
    features: Array  # (codes, statistics) int64
    digit_counts: Array  # (M,)
    identity: Array  # (Q,)
    block: int  # the number of classes that a pass chooses among
    rotations: Array  # (passes, Q) uint16, applied after each pass; together, the identity
    coefficients: Array  # (statistics, signatures)
    tables: Array  # (3, sides, Q, padded Q) float32: n, e and w, a row for the neighbour's class
    log_prior: Array  # (padded Q,) float32
    masses: Array  # (4, views, Q) sums of outgoing and incoming propensities, products and ones
    fields: Array  # (views, sides, padded Q) float32, the term of all pairs
    logits: Array  # (padded block,) float32


@jit_inline
def fill_tables(model: ModelArrays, parameters: Parameters, state: Labelling) -> None:
    sums.fill_coefficients(model, parameters, state.coefficients)
    sums.fill_log_prior(model, parameters, state.log_prior)
    state.tables[:] = 0
    for statistic in range(WEIGHT + 1 if model.weighted else EDGES + 1):
        for side in range(state.tables.shape[1]):
            table = state.tables[statistic, side]
            sums.add_to_table(model, state.coefficients[statistic], side, state.identity, table)


@jit_inline
def _weigh_classes(graph: GraphArrays, state: Labelling) -> None:
    state.masses[:] = 0
    for node in range(len(state.labels)):
        outgoing, incoming = graph.propensities[0, node], graph.propensities[1, node]
        for view in range(graph.n_views - graph.views[node]):
            state.masses[0, view, state.labels[node]] += outgoing
            state.masses[1, view, state.labels[node]] += incoming
            state.masses[2, view, state.labels[node]] += outgoing * incoming
            state.masses[3, view, state.labels[node]] += 1


@jit_inline
def _add_to_field(state: Labelling, view: int, side: int, h: int, mass: float) -> None:
    for at in range(0, state.fields.shape[2], LANES):
        change = mass * load(state.tables, (PAIRS, side, h, at))
        store(state.fields, (view, side, at), load(state.fields, (view, side, at)) + change)


@jit_inline
def _listed_terms(
    node: int, side: int, at: int, graph: GraphArrays, model: ModelArrays, state: Labelling
) -> Lanes:
    """What a node's listed pairs on one side add to the logits of eight classes."""
    links, tables, features, result = graph.sides[side], state.tables, graph.features, spread(0)
    entries = span(links.indptr[node], links.indptr[node + 1])
    if not (model.weighted or model.degree_corrected) and len(links.codes) == 0:
        for entry in entries:
            result += load(tables, (EDGES, side, state.labels[links.indices[entry]], at))
        return result
    for entry in entries:
        other = links.indices[entry]
        h, code = state.labels[other], links.codes[entry] if len(links.codes) else np.uint8(1)
        terms = features[EDGES, code] * load(tables, (EDGES, side, h, at))
        terms += features[WEIGHT, code] * load(tables, (WEIGHT, side, h, at))
        if model.degree_corrected:
            scale = graph.propensities[side, node] * graph.propensities[1 - side, other]
            rate = (-scale) * load(tables, (PAIRS, side, h, at))
            terms += likelihood.beyond_one_hit(rate) if features[EDGES, code] else rate
        elif features[UNOBSERVED, code]:
            terms -= features[UNOBSERVED, code] * load(tables, (PAIRS, side, h, at))
        result += terms
    return result


@jit_inline
def _count_entries(
    links: Links, start: int, stop: int, signatures: Array, sign: int, state: Labelling
) -> None:
    """Add some entries of a node to the counts, given its signature with each class."""
    for entry in span(start, stop):
        place = np.uint32(signatures[state.labels[links.indices[entry]]])
        if len(links.codes):
            for statistic in range(EDGES, N_STATISTICS):
                state.counts[place, statistic] += (
                    sign * state.features[links.codes[entry], statistic]
                )
        else:
            state.counts[place, EDGES] += sign


@jit_inline
def _choose(logits: Array, count: int, uniform: float) -> int:
    top = logits[0]
    for i in range(1, count):
        top = max(top, logits[i])
    for at in range(0, count, LANES):
        store(logits, (at,), lanes.exp(lanes.minimum(load(logits, (at,)) - top, 0.0)))
    for i in range(1, count):
        logits[i] += logits[i - 1]
    choice = 0
    for i in range(count - 1):
        choice += logits[i] < uniform * logits[count - 1]
    return choice


@jit_inline
def redraw_block(
    graph: GraphArrays, model: ModelArrays, state: Labelling, follow: bool, rng: np.random.Generator
) -> None:
    """One pass over the nodes. If `follow`, the counts are kept up to date."""
    propensities, n_fields = graph.propensities, graph.n_sides * (graph.pair_share > 0)
    _weigh_classes(graph, state)
    state.fields[:] = 0
    for side in range(n_fields):
        for view in range(graph.n_views):
            for h in range(len(model.digits)):
                _add_to_field(state, view, side, h, state.masses[1 - side, view, h])

    for node in range(len(state.labels)):
        if (node + state.clock[SWEEPS]) & state.skips[node]:
            continue
        old, view = int(state.labels[node]), int(graph.views[node])
        first = old - old % state.block
        for column in range(0, state.block, LANES):
            at = first + column
            logits = load(state.log_prior, (at,))
            for side in range(graph.n_sides):
                logits += _listed_terms(node, side, at, graph, model, state)
            for side in range(n_fields):
                itself = propensities[1 - side, node] * (1 - view)
                own = itself * load(state.tables, (PAIRS, side, old, at))
                logits += propensities[side, node] * (load(state.fields, (view, side, at)) - own)
            store(state.logits, (column,), logits)
        new = first + _choose(state.logits, state.block, rng.random())
        state.labels[node] = new
        for side in range(graph.n_sides if new != old else 0):
            links, signatures = graph.sides[side], model.turned if side else model.signatures
            start, stop = links.indptr[node], links.indptr[node + 1]
            state.clock[MOVED] += stop - start
            for sign in range(-1, 2 if follow else -1, 2):
                _count_entries(
                    links, start, stop, signatures[new if sign > 0 else old], sign, state
                )
        for side in range(n_fields if new != old else 0):
            for seen_in in range(graph.n_views - view):
                _add_to_field(state, seen_in, side, old, -propensities[1 - side, node])
                _add_to_field(state, seen_in, side, new, propensities[1 - side, node])


@jit_inline
def _hits(rate: float, uniform: float) -> float:
    """A Poisson count, given that it is not 0, by inversion."""
    if uniform < 1 - rate / 2:
        return 1.0
    if rate > 500:  # the terms would underflow; the count's spread is small beside its mean
        return rate
    count, chance = 1.0, rate / math.expm1(rate)
    while uniform > chance > 0:
        uniform -= chance
        count += 1
        chance *= rate / count
    return count


@jit_inline
def count(
    graph: GraphArrays,
    model: ModelArrays,
    state: Labelling,
    followed: bool,
    rng: np.random.Generator,
) -> None:
    """Sum the statistics by signature under the present labels."""
    links, labels = graph.sides[0], state.labels
    statistics, counts = state.statistics, state.counts
    statistics[:] = 0
    if not followed:
        counts[:] = 0
    state.digit_counts[:] = 0
    _weigh_classes(graph, state)
    masses, pairs = state.masses, statistics[PAIRS]
    sums.add_pairs(model.signatures, masses[0], masses[1], graph.pair_share, pairs)
    for q in range(len(model.digits)):
        pairs[model.signatures[q, q]] -= graph.pair_share * masses[2, -1, q]
        add_to_cells(state.digit_counts, model.digits, q, masses[3, 0, q])

    for node in range(0 if followed and not model.degree_corrected else len(labels)):
        q = labels[node]
        signatures = model.signatures[q]
        stop = links.lower[node] if graph.n_sides == 1 else links.indptr[node + 1]
        if not followed:
            _count_entries(links, links.indptr[node], stop, signatures, FIRST + 1, state)
        for entry in span(links.indptr[node], stop if model.degree_corrected else 0):
            other = links.indices[entry]
            scale = graph.propensities[0, node] * graph.propensities[1, other]
            if len(links.codes) and not state.features[links.codes[entry], EDGES]:
                statistics[UNOBSERVED, signatures[labels[other]]] += scale - 1
            else:
                rate = -scale * state.tables[PAIRS, 0, labels[other], q]
                statistics[FURTHER_HITS, signatures[labels[other]]] += _hits(rate, rng.random()) - 1
    for signature in range(len(counts)):
        for statistic in range(EDGES, N_STATISTICS):
            plain = counts[signature, EDGES] * state.features[1, statistic]
            statistics[statistic, signature] += (
                counts[signature, statistic] if len(links.codes) else plain
            )
