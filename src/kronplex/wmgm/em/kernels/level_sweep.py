"""The EM iteration for many levels, which carries only K·M level marginals along each edge.

The term of all pairs, log(1 − P), is exact. What a listed pair adds to it is a function of log P,
which is a sum over levels; it is taken at that sum's mean under the two nodes' memberships, and
the E-step follows its tangent there. A node's pair with itself is listed as unobserved.

The Q memberships of a node are never stored. They are the softmax of a logit for each base class
at each level, plus the field of all pairs as its phase saw it, on a grid whose rows are the
classes of the high levels and whose columns are those of the low levels.
"""

import math
from typing import NamedTuple

import numpy as np

from kronplex import _lanes as lanes
from kronplex._lanes import EXP_FLOOR, LANES, Lanes, load, spread, store
from kronplex._parallel import jit_inline, jit_lean, parallel
from kronplex._types import Array
from kronplex.wmgm.em.kernels.structs import EDGE_LAW, FIRST, WEIGHT_LAW, GraphArrays, Links
from kronplex.wmgm.model.kernels.likelihood import WEIGHT, log_absent, log_weight, odds, present
from kronplex.wmgm.model.kernels.neighbours import look_ahead, span

LINE = 2 * LANES  # a row of marginals is whole cache lines
BATCH = 128  # listed pairs whose terms are computed together
ENTROPY, LISTED, FALSE_EDGES = range(3)

# Rows of a slot's batch, and of its vectors. The first two of each are by law.
_CATEGORY, _SHARE = 2, 3
_PULL, _LOGITS, _HALVES, _MASSES = 2, 4, 5, 6
N_VECTORS = 7


class LevelState(NamedTuple):
    marginals: Array  # (n, V) float32, with K·M padded to V
    logits: Array  # (n, V) float32
    fields: (
        Array  # (phases, views, F, grid) float32; F is 2 if directed and degree-corrected, else 1
    )
    sizes: Array  # (phases, views, F, grid) each phase's memberships, summed with each propensity
    gradients: Array  # (slots, 2, M, M) of the listed pairs' terms in the log generators
    digit_counts: Array  # (slots, M)
    scalars: Array  # (slots, 3) the entropy, the listed pairs' terms and the expected false edges


class LevelWork(NamedTuple):
    levels: int
    n_laws: int  # 2 with weights
    as_rate: bool  # with degree correction
    false_rate: Array  # (1,) the parameters' own
    bounds: Array  # (phases·slots + 1,) the blocks' first nodes
    n_columns: int  # of the grid, padded
    to_halves: Array  # (V, H) float32, from level logits to those of the columns, then the rows
    from_halves: Array  # (H, V), its transpose
    padding: Array  # (H,) float32, which rules out the padded columns
    log_propensities: Array  # (2, n) float32
    generators: Array  # (2 laws, 2 sides, V, V) float32: K log generators down the diagonal
    log_prior: Array  # (V,) float32
    fresh: Array  # (n, V) where a phase writes its marginals
    batch: Array  # (slots, 4, BATCH + LANES) float32
    others: Array  # (slots, BATCH) uint32, the batch's other nodes
    vectors: Array  # (slots, N_VECTORS, max(V, H)) float32
    grid: Array  # (slots, grid) float32
    recent_sizes: Array  # (slots, views, F, grid) float32


@jit_inline
def _batch_slopes(work: LevelWork, batch: Array, count: int) -> tuple[Lanes, Lanes]:
    """Replace a batch's log-probabilities by slopes; return its terms and false edges.

    A listed pair takes back its term as an absent edge, and adds that of a present one if it is.
    """
    as_rate, false_rate, value, false = work.as_rate, work.false_rate[0], spread(0.0), spread(0.0)
    for at in range(0, count, LANES):
        category, share = load(batch, (_CATEGORY, at)), load(batch, (_SHARE, at))
        edge, log_p = lanes.minimum(category, 1.0) * share, load(batch, (EDGE_LAW, at))
        term, slope, chance = present(log_p, as_rate, false_rate)
        value += term * edge - log_absent(log_p, as_rate, false_rate) * share
        false += chance * edge
        store(batch, (EDGE_LAW, at), slope * edge + odds(log_p, as_rate) * share)
        if work.n_laws == 2:
            term, slope = log_weight(load(batch, (WEIGHT_LAW, at)), category)
            value += term * edge
            store(batch, (WEIGHT_LAW, at), slope * edge)
    return value, false


@jit_inline
def _fill_batch(
    links: Links, categories: Array, start: int, stop: int, rows: Array, batch: Array, others: Array
) -> None:
    """List some entries, and leave room for a pair more. The rest are pairs that add nothing."""
    for at in range(0, min(stop - start + 1, BATCH), LANES):
        store(batch, (_CATEGORY, at), spread(1.0))
        store(batch, (_SHARE, at), spread(1.0))
    ahead, first = look_ahead(links.indices, stop), np.uint64(start)
    for at in span(0, stop - start):
        coming = links.indices[first + at + ahead]
        lanes.prefetch(rows, (coming, 0))
        lanes.prefetch(rows, (coming, rows.shape[1] - 1))
        others[at] = links.indices[first + at]
        if len(links.codes):
            batch[_CATEGORY, at] = categories[links.codes[first + at]]
    store(batch, (_SHARE, stop - start), spread(0.0))


@jit_inline
def _dots(vector: Array, rows: Array, others: Array, count: int, out: Array) -> None:
    """out[i] = vector · rows[others[i]], followed by harmless numbers."""
    for column in range(0, rows.shape[1], LINE):
        low, high = load(vector, (column,)), load(vector, (column + LANES,))
        for at in span(0, count):
            product = low * load(rows, (others[at], column))
            product += high * load(rows, (others[at], column + LANES))
            out[at] = lanes.total(product) + out[at] if column else lanes.total(product)
    store(out, (count,), spread(-1.0))


@jit_inline
def _add_rows(weights: Array, rows: Array, others: Array, count: int, out: Array) -> None:
    """out += Σ weights[i] · rows[others[i]]."""
    for column in range(0, rows.shape[1], LINE):
        low, high = load(out, (column,)), load(out, (column + LANES,))
        for at in span(0, count):
            low += weights[at] * load(rows, (others[at], column))
            high += weights[at] * load(rows, (others[at], column + LANES))
        store(out, (column,), low)
        store(out, (column + LANES,), high)


@jit_inline
def _pull(
    node: int,
    side: int,
    stop: int,
    own_share: float,
    graph: GraphArrays,
    marginals: Array,
    work: LevelWork,
    slot: int,
) -> tuple[float, float]:
    """Sum slope × marginals by law, over a node's entries up to `stop` and its pair with itself.

    Returns the sum of their terms, and their expected false edges.
    """
    links, categories = graph.sides[side], graph.features[WEIGHT]
    batch, others, vectors = work.batch[slot], work.others[slot], work.vectors[slot]
    for law in range(work.n_laws):
        for column in range(0, marginals.shape[1], LANES):
            row = lanes.weighted_rows(marginals[node], work.generators[law, side], column)
            store(vectors, (law, column), row)
            store(vectors, (_PULL + law, column), spread(0.0))

    value = false = spread(0.0)
    for start in range(links.indptr[node], stop + 1, BATCH):
        count = min(BATCH, stop - start)
        _fill_batch(links, categories, start, start + count, marginals, batch, others)
        if count < BATCH:
            others[count], batch[_CATEGORY, count], batch[_SHARE, count] = node, 0, own_share
            batch[_SHARE, count] *= 1 - graph.views[node]
            count += 1
        for law in range(work.n_laws):
            _dots(vectors[law], marginals, others, count, batch[law])
        mine, theirs = work.log_propensities[side, node], work.log_propensities[1 - side]
        for at in span(0, count if work.as_rate else 0):
            batch[EDGE_LAW, at] = min(batch[EDGE_LAW, at] + mine + theirs[others[at]], 30)
        terms, false_edges = _batch_slopes(work, batch, count)
        value, false = value + terms, false + false_edges
        for law in range(work.n_laws):
            _add_rows(batch[law], marginals, others, count, vectors[_PULL + law])
    return lanes.total(value), lanes.total(false)


@jit_inline
def _softmax(
    node: int, phase: int, graph: GraphArrays, state: LevelState, work: LevelWork, slot: int
) -> tuple[float, float]:
    """Fill the slot's grid, and its sums by column and row, with unnormalised memberships.

    Returns the factor that normalises them, and their entropy.
    """
    grid, vectors, fields = (
        work.grid[slot],
        work.vectors[slot],
        state.fields[phase, graph.views[node]],
    )
    n_columns, n_rows = work.n_columns, len(grid) // work.n_columns
    for column in range(0, len(work.padding), LANES):
        halves = lanes.weighted_rows(state.logits[node], work.to_halves, column)
        store(vectors, (_HALVES, column), halves + load(work.padding, (column,)))
        store(vectors, (_MASSES, column), spread(0.0))
    outgoing, incoming = graph.propensities[0, node], graph.propensities[1, node]
    peak = spread(-math.inf)
    for row in range(n_rows):
        row_peak = spread(-math.inf)  # so that no row waits for the one before
        for column in range(0, n_columns, LANES):
            at = row * n_columns + column
            logits = load(vectors, (_HALVES, column)) + vectors[_HALVES, n_columns + row]
            logits += outgoing * load(fields, (0, at))
            if len(fields) == 2:
                logits += incoming * load(fields, (1, at))
            store(grid, (at,), logits)
            row_peak = lanes.maximum(row_peak, logits)
        peak = lanes.maximum(peak, row_peak)

    top, mass, energy = lanes.largest(peak), spread(0.0), spread(0.0)
    for row in range(n_rows):
        row_mass = row_energy = spread(0.0)
        for column in range(0, n_columns, LANES):
            at = row * n_columns + column
            logits = lanes.maximum(load(grid, (at,)) - top, EXP_FLOOR)
            terms = lanes.exp(logits)
            store(grid, (at,), terms)
            store(vectors, (_MASSES, column), load(vectors, (_MASSES, column)) + terms)
            row_mass += terms
            row_energy += terms * logits
        vectors[_MASSES, n_columns + row] = lanes.total(row_mass)
        mass, energy = mass + row_mass, energy + row_energy
    scale = 1 / lanes.total(mass)
    return scale, -math.log(scale) - lanes.total(energy) * scale


@parallel
@jit_lean
def update_phase(
    slot: int, phase: int, graph: GraphArrays, state: LevelState, work: LevelWork, step: float
) -> None:
    """Move the logits of a phase's block by `step` of the way to their update."""
    block, width = phase * len(work.grid) + slot, state.marginals.shape[1]
    vectors, grid, sizes = work.vectors[slot], work.grid[slot], work.recent_sizes[slot]
    entropy = 0.0
    for node in range(work.bounds[block], work.bounds[block + 1]):
        for column in range(0, width, LANES):
            store(vectors, (_LOGITS, column), load(work.log_prior, (column,)))
        for side in range(graph.n_sides if step else 0):
            stop = graph.sides[side].indptr[node + 1]
            _pull(node, side, stop, 1.0, graph, state.marginals, work, slot)
            for law in range(work.n_laws):
                transposed = work.generators[law, 1 - side]
                for column in range(0, width, LANES):
                    logits = lanes.weighted_rows(vectors[_PULL + law], transposed, column)
                    store(vectors, (_LOGITS, column), load(vectors, (_LOGITS, column)) + logits)
        for column in range(0, width, LANES):
            kept = load(state.logits, (node, column)) * (1 - step)
            store(state.logits, (node, column), kept + load(vectors, (_LOGITS, column)) * step)

        scale, node_entropy = _softmax(node, phase, graph, state, work, slot)
        entropy += node_entropy
        for column in range(0, width, LANES):
            masses = lanes.weighted_rows(vectors[_MASSES], work.from_halves, column)
            store(work.fresh, (node, column), masses * scale)
        for view in range(graph.n_views - graph.views[node]):
            for side in range(sizes.shape[1]):
                share, row = spread(scale * graph.propensities[side, node]), sizes[view, side]
                for at in range(0, len(grid), LANES):
                    store(row, (at,), load(row, (at,)) + share * load(grid, (at,)))
    state.scalars[slot, ENTROPY] += entropy


@parallel
@jit_lean
def tally(slot: int, graph: GraphArrays, state: LevelState, work: LevelWork) -> None:
    """Sum the listed pairs' terms and gradients, each pair once, in one slot of every phase."""
    links, marginals, vectors = graph.sides[0], state.marginals, work.vectors[slot]
    base, levels, own_share = state.digit_counts.shape[1], work.levels, graph.pair_share
    listed = false = 0.0
    for block in range(slot, len(work.bounds) - 1, len(work.grid)):
        for node in range(work.bounds[block], work.bounds[block + 1]):
            stop = links.lower[node] if graph.n_sides == 1 else links.indptr[node + 1]
            terms, false_edges = _pull(node, FIRST, stop, own_share, graph, marginals, work, slot)
            listed, false = listed + terms, false + false_edges
            for i in range(base):
                for level in range(levels):
                    state.digit_counts[slot, i] += marginals[node, level * base + i]
                for law in range(work.n_laws):
                    for j in range(base):
                        amount = 0.0
                        for at in range(0, levels * base, base):
                            amount += marginals[node, at + i] * vectors[_PULL + law, at + j]
                        state.gradients[slot, law, i, j] += amount
    state.scalars[slot, LISTED], state.scalars[slot, FALSE_EDGES] = listed, false


@parallel
@jit_lean
def write_memberships(
    slot: int, graph: GraphArrays, state: LevelState, work: LevelWork, places: Array, out: Array
) -> None:
    """Write out the Q memberships, in one slot of every phase. `places` are theirs on the grid."""
    n_slots = len(work.grid)
    for block in range(slot, len(work.bounds) - 1, n_slots):
        for node in range(work.bounds[block], work.bounds[block + 1]):
            scale, _ = _softmax(node, block // n_slots, graph, state, work, slot)
            for q in range(len(places)):
                out[node, q] = scale * work.grid[slot, places[q]]
