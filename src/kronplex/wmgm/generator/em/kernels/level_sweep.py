"""The EM iteration for many levels, which carries only a node's D coordinates along each edge.

The term of all pairs, log(1 − P), is exact. The E-step follows the tangent of what the listed
pairs add to it, which `level_pairs` gives.

The Q memberships of a node are never stored. They are the softmax of a logit for each coordinate,
plus the field of all pairs as its phase saw it, on the grid of `level_fields`.
"""

import math
from typing import NamedTuple

import numpy as np

from kronplex._jit import lanes
from kronplex._jit.compiler import jit_inline, jit_lean
from kronplex._jit.lanes import EXP_FLOOR, LINE, Lanes, load_wide, spread_wide, store
from kronplex._jit.parallel import parallel
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span
from kronplex.wmgm.generator.em.kernels.level_fields import FieldWork, fill_tables, move_fields
from kronplex.wmgm.generator.em.kernels.level_pairs import CHUNK, PairWork, pull, weighted_rows
from kronplex.wmgm.generator.em.kernels.structs import FIRST, GraphArrays

ENTROPY, LISTED, FALSE_EDGES = range(3)  # places in the scalars
_NEGLIGIBLE = -20.0  # as a logit below the largest: such a membership is lost in the rounding


class LevelState(NamedTuple):
    """F is 2 if the graph is directed and the model degree-corrected, and else 1."""

    coordinates: Array  # (n, V) float32, with D = K·(M − 1) + 1 padded to V
    logits: Array  # (n, V) float32
    fields: Array  # (phases, views, F, grid) float32
    turned_fields: Array  # the same by column and then by row, with the rows padded instead
    sizes: Array  # (phases, views, F, grid) each phase's memberships, summed with each propensity
    pairs: Array  # (signatures,) of nodes, each node's with itself included
    gradients: Array  # (2, M, M) of the listed pairs' terms in the log generators
    digit_counts: Array  # (M,)
    scalars: Array  # (3,) the entropy, the listed pairs' terms and the expected false edges


class LevelWork(NamedTuple):
    bounds: Array  # (phases·slots + 1,) the blocks' first nodes
    n_columns: int  # of the grid, padded
    to_halves: Array  # (D, H) float32, from a node's logits to those of the columns, then the rows
    from_halves: Array  # (H, V) from the masses of the columns and rows to the coordinates
    padding: Array  # (H,) float32, which rules out the padded columns and rows
    log_prior: Array  # (V,) float32
    fresh: Array  # (n, V) where a phase writes its coordinates
    updates: Array  # (slots, CHUNK, V) float32, the logits of a full step
    halves: Array  # (slots, 2, H) float32: the logits, and the masses, of the columns and rows
    grid: Array  # (slots, grid) float32
    rows: Array  # (slots, padded rows)
    recent_sizes: Array  # (slots, views, F, grid) float32
    products: Array  # (slots, 2, V, V) coordinates times pulls
    coordinate_sums: Array  # (slots, V)
    scalars: Array  # (slots, a cache line)


@jit_inline
def _with_field(logits: Lanes, fields: Array, at: int, scales: tuple[float, float]) -> Lanes:
    logits += scales[0] * load_wide(fields, (0, at))
    return logits + scales[1] * load_wide(fields, (1, at)) if len(fields) == 2 else logits


@jit_inline
def _likely_rows(
    turned: Array, scales: tuple[float, float], work: LevelWork, slot: int
) -> tuple[Array, float]:
    """The rows of the grid whose largest logit is near the largest of all, and that logit."""
    halves, peaks, n_columns = work.halves[slot, 0], work.halves[slot, 1], work.n_columns
    rows, peak = work.rows[slot], spread_wide(-math.inf)
    for row in range(0, len(rows), LINE):
        of_rows = spread_wide(-math.inf)
        for column in span(0, turned.shape[1] // len(rows)):
            at = row + len(rows) * int(column)
            logits = _with_field(spread_wide(halves[column]), turned, at, scales)
            of_rows = lanes.maximum(of_rows, logits)
        of_rows += load_wide(halves, (n_columns + row,))
        store(peaks, (row,), of_rows)
        peak = lanes.maximum(peak, of_rows)
    top, count = lanes.largest(peak), np.uint64(0)
    for row in span(0, len(rows)):
        rows[count] = row
        count += np.uint64(peaks[row] >= top + np.float32(_NEGLIGIBLE))
    return rows[:count], top


@jit_inline
def _softmax(
    node: int, phase: int, graph: GraphArrays, state: LevelState, work: LevelWork, slot: int
) -> tuple[Array, float, float]:
    """Fill the slot's grid, and its sums by column and row, with unnormalised memberships.

    Only the likely rows are filled, which on a large graph are few. Returns those rows, the factor
    that normalises the memberships, and their entropy.
    """
    halves, masses, n_columns = work.halves[slot, 0], work.halves[slot, 1], work.n_columns
    for column in range(0, len(halves), LINE):
        summed = weighted_rows(state.logits[node], work.to_halves, column)
        store(halves, (column,), summed + load_wide(work.padding, (column,)))
    scales, view = (graph.propensities[0, node], graph.propensities[1, node]), graph.views[node]
    rows, top = _likely_rows(state.turned_fields[phase, view], scales, work, slot)

    grid, fields = work.grid[slot], state.fields[phase, view]
    for column in range(0, len(masses), LINE):
        store(masses, (column,), spread_wide(0.0))
    mass = energy = spread_wide(0.0)
    for row in rows:
        of_row, shift = spread_wide(0.0), halves[np.uint64(n_columns + row)]
        for column in range(0, n_columns, LINE):
            at = row * n_columns + column
            logits = _with_field(load_wide(halves, (column,)), fields, at, scales) + shift
            logits = lanes.maximum(logits - top, EXP_FLOOR)  # rounded as `top` was, so at most 0
            terms = lanes.exp(logits)
            store(grid, (at,), terms)
            store(masses, (column,), load_wide(masses, (column,)) + terms)
            of_row, energy = of_row + terms, energy + terms * logits
        masses[np.uint64(n_columns + row)], mass = lanes.total(of_row), mass + of_row
    scale = 1 / lanes.total(mass)
    return rows, scale, -math.log(scale) - lanes.total(energy) * scale


@jit_inline
def _move_logits(
    first: int,
    stop: int,
    n_sides: int,
    state: LevelState,
    work: LevelWork,
    pairs: PairWork,
    slot: int,
    step: float,
) -> None:
    updates, width = work.updates[slot], state.logits.shape[1]
    for node in range(stop - first):
        for column in range(0, width, LINE):
            store(updates, (node, column), load_wide(work.log_prior, (column,)))
    for side in range(n_sides):
        pull(first, stop, side, state.coordinates, pairs, slot)
        for law in range(pairs.n_laws):
            pulls, generator = pairs.pulls[slot, law], pairs.generators[law, 1 - side]
            for column in range(0, width, LINE):
                for node in span(0, stop - first):
                    terms = weighted_rows(pulls[node], generator, column)
                    store(updates, (node, column), load_wide(updates, (node, column)) + terms)
    for node in range(first, stop):
        for column in range(0, width, LINE):
            kept = load_wide(state.logits, (node, column)) * (1 - step)
            moved = load_wide(updates, (node - first, column)) * step
            store(state.logits, (node, column), kept + moved)


@jit_inline
def _update(
    slot: int,
    phase: int,
    graph: GraphArrays,
    state: LevelState,
    work: LevelWork,
    pairs: PairWork,
    step: float,
) -> None:
    """Move the logits of a phase's block by `step` of the way to their update."""
    block, grid, sizes = phase * len(work.grid) + slot, work.grid[slot], work.recent_sizes[slot]
    for first in range(work.bounds[block], work.bounds[block + 1], CHUNK):
        stop = min(first + CHUNK, work.bounds[block + 1])
        if step:
            _move_logits(first, stop, graph.n_sides, state, work, pairs, slot, step)
        for node in range(first, stop):
            rows, scale, entropy = _softmax(node, phase, graph, state, work, slot)
            work.scalars[slot, ENTROPY] += entropy
            for view in range(graph.n_views - graph.views[node]):
                for side in range(sizes.shape[1]):
                    share = spread_wide(scale * graph.propensities[side, node])
                    for row in rows:
                        for at in range(row * work.n_columns, (row + 1) * work.n_columns, LINE):
                            size = load_wide(sizes, (view, side, at))
                            store(sizes, (view, side, at), size + share * load_wide(grid, (at,)))
            for column in range(0, work.fresh.shape[1], LINE):
                masses = weighted_rows(work.halves[slot, 1], work.from_halves, column)
                store(work.fresh, (node, column), masses * scale)


@jit_inline
def _publish(slot: int, phase: int, state: LevelState, work: LevelWork) -> None:
    """Let the next phases see a block's new coordinates."""
    block = phase * len(work.grid) + slot
    for node in range(work.bounds[block], work.bounds[block + 1]):
        for column in range(0, work.fresh.shape[1], LINE):
            store(state.coordinates, (node, column), load_wide(work.fresh, (node, column)))


@jit_inline
def _collect_sizes(phase: int, state: LevelState, work: LevelWork, out: Array) -> None:
    """Add up the slots' sizes as those of this phase, unless it is −1, and then all phases'."""
    for number in range(out.shape[0] * out.shape[1]):
        view, side = divmod(number, out.shape[1])
        if phase >= 0:
            sizes = state.sizes[phase, view, side]
            sizes[:] = 0
            for slot in range(len(work.recent_sizes)):
                recent = work.recent_sizes[slot, view, side]
                for at in range(len(sizes)):
                    sizes[at], recent[at] = sizes[at] + recent[at], 0.0
        for at in range(out.shape[2]):
            of_all = 0.0
            for each in range(len(state.sizes)):
                of_all += state.sizes[each, view, side, at]
            out[view, side, at] = of_all


@jit_inline
def _add_chunk(rows: Array, work: LevelWork, pairs: PairWork, slot: int) -> None:
    """Add up a chunk's coordinates, and their products with its pulls."""
    for column in range(0, rows.shape[1], LINE):
        summed = spread_wide(0.0)
        for node in range(len(rows)):
            summed += load_wide(rows, (node, column))
        lanes.add_to(work.coordinate_sums, (slot, column), summed)
        for law in range(pairs.n_laws):
            for row in span(0, pairs.generators.shape[2]):
                summed = spread_wide(0.0)
                for node in range(len(rows)):
                    summed += rows[node, row] * load_wide(pairs.pulls, (slot, law, node, column))
                lanes.add_to(work.products, (slot, law, row, column), summed)


@jit_inline
def _tally(slot: int, coordinates: Array, work: LevelWork, pairs: PairWork) -> None:
    """Sum the outgoing listed pairs' terms and gradients, in one slot of every phase."""
    for block in range(slot, len(work.bounds) - 1, len(work.grid)):
        for first in range(work.bounds[block], work.bounds[block + 1], CHUNK):
            stop = min(first + CHUNK, work.bounds[block + 1])
            terms, false_edges = pull(first, stop, FIRST, coordinates, pairs, slot)
            work.scalars[slot, LISTED] += terms
            work.scalars[slot, FALSE_EDGES] += false_edges
            _add_chunk(coordinates[first:stop], work, pairs, slot)


@parallel
@jit_lean
def sweep(
    slot: int,
    first: int,
    stop: int,
    graph: GraphArrays,
    state: LevelState,
    work: LevelWork,
    pairs: PairWork,
    fields: FieldWork,
    absent: Array,
    step: float,
) -> None:
    """Do the slot's part of some stages of an E-step, given log(1 − P) by signature.

    Each phase has two stages: the phase before is published, and then its own nodes are updated.
    Two more publish the last phase and tally the listed pairs.
    """
    for stage in range(first, stop):
        phase, updating = divmod(stage, 2)
        is_over = phase == len(state.fields)
        if updating and is_over:
            _tally(slot, state.coordinates, work, pairs)
        elif updating:
            _update(slot, phase, graph, state, work, pairs, step)
        else:
            if phase > 0:
                _publish(slot, phase - 1, state, work)
            if slot == 0:
                _collect_sizes(phase - 1, state, work, fields.sizes)
            if slot == 0 and step and not is_over:
                if phase == 0:
                    fill_tables(absent, graph.n_sides, fields)
                move_fields(state.fields[phase], state.turned_fields[phase], fields, step)


@parallel
@jit_lean
def write_memberships(
    slot: int, graph: GraphArrays, state: LevelState, work: LevelWork, out: Array
) -> None:
    """Write the memberships into (n, rows, columns) zeros, in one slot of every phase."""
    n_slots, grid = len(work.grid), work.grid[slot]
    for block in range(slot, len(work.bounds) - 1, n_slots):
        for node in range(work.bounds[block], work.bounds[block + 1]):
            rows, scale, _ = _softmax(node, block // n_slots, graph, state, work, slot)
            for row in rows:
                terms, shares = grid[row * work.n_columns :], out[node, row]
                for column in range(len(shares)):
                    shares[column] = np.float32(scale) * terms[column]
