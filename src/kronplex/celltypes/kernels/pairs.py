"""The overlap of two graphs' nodes through a soft pairing of their partners, and its balancing."""

from typing import NamedTuple

import numpy as np

from kronplex._jit.compiler import jit, jit_inline
from kronplex._jit.parallel import parallel
from kronplex._types import Array
from kronplex.celltypes.kernels.rows import Rows, prefetch_row, rank
from kronplex.graph.kernels.neighbours import span

_LEADS = 16  # the entries of a row that propose candidates


class Targets(NamedTuple):
    """The rows among which candidates are sought."""

    rows: Rows
    holders: Rows  # for each column, a few of the rows that have most of it
    squares: Array  # the rows' squared lengths
    kinds: Array  # rows are paired only if these are equal, or if either is −1


@parallel
@jit
def overlaps(
    block: int,
    blocks: Array,
    rows: Rows,
    kinds: Array,
    pairing: Rows,
    targets: Targets,
    kept: int,
    candidates: Array,
    out: Array,
) -> None:
    """out[i, c] is the product of row i, `pairing`, and the target row candidates[i, c].

    Each row keeps its first `kept` candidates. The others become the targets that hold most of the
    row's largest entries, or −1. So a row costs its own length and its candidates', whatever the
    number of targets.
    """
    theirs, holders, squares, their_kinds = targets
    image, met = np.zeros(pairing.width, np.float32), np.empty(pairing.width + 1, np.uint32)
    votes, voted = np.zeros(len(squares), np.float32), np.empty(len(squares) + 1, np.uint32)
    leads, lead_values = np.empty((1, _LEADS), np.int64), np.empty((1, _LEADS), np.float32)
    shape = 1, candidates.shape[1] - kept
    fresh, fresh_values = np.empty(shape, np.int64), np.empty(shape, np.float32)
    for row in range(blocks[block], blocks[block + 1]):
        n_met, n_voted, square = np.uint64(0), np.uint64(0), np.float32(0)
        for entry in span(rows.starts[row], rows.stops[row]):
            n_met = _add(pairing, rows.columns[entry], rows.values[entry], image, met, n_met)
            square += rows.values[entry] ** 2

        leads[:], lead_values[:], fresh[:], fresh_values[:] = -1, 0, -1, 0
        for place in span(0, n_met):
            rank(leads, lead_values, 0, met[place], image[met[place]])
        for lead in range(_LEADS):
            prefetch_row(holders, max(leads[0, lead], 0))
        for slot in range(kept):
            prefetch_row(theirs, max(candidates[row, slot], 0))
        for lead in range(_LEADS):
            if leads[0, lead] >= 0:
                n_voted = _add(holders, leads[0, lead], lead_values[0, lead], votes, voted, n_voted)
        for slot in range(kept):
            if candidates[row, slot] >= 0:
                votes[candidates[row, slot]] = 0
        for place in span(0, n_voted):
            target = voted[place]
            if kinds[row] < 0 or their_kinds[target] < 0 or kinds[row] == their_kinds[target]:
                rank(fresh, fresh_values, 0, target, votes[target] / (square + squares[target]))
            votes[target] = 0

        for slot in range(kept, candidates.shape[1]):
            candidates[row, slot] = fresh[0, slot - kept]
            prefetch_row(theirs, max(candidates[row, slot], 0))
        for slot in range(candidates.shape[1]):
            target, total = candidates[row, slot], np.float32(0)
            if target >= 0:
                for entry in span(theirs.starts[target], theirs.stops[target]):
                    total += image[theirs.columns[entry]] * theirs.values[entry]
            out[row, slot] = total
        for place in span(0, n_met):
            image[met[place]] = 0


@jit_inline
def _add(
    rows: Rows, row: int, weight: float, sums: Array, met: Array, count: np.uint64
) -> np.uint64:
    """Add a multiple of a row to `sums`, and list in `met` the columns that are new there."""
    for entry in span(rows.starts[row], rows.stops[row]):
        column = rows.columns[entry]
        met[count] = column
        count += np.uint64(sums[column] == 0)
        sums[column] += weight * rows.values[entry] + np.float32(1e-30)
    return count


@jit
def balance(candidates: Array, odds: Array, room: Array, vacant: Array, steps: int) -> Array:
    """Sinkhorn's balancing with slack: the chances of each row's candidates.

    `odds` are against staying alone. A row takes one target or none, and target t has room[t]
    places, each of which is taken once or stays empty. `vacant` is the share of them that stays
    empty: it comes as a first guess, and is improved in place.
    """
    chances, demand = np.empty(odds.shape), np.empty(len(vacant) + 1)  # from the target −1
    for step in range(steps):
        demand[:] = 0
        for row in range(len(odds)):
            total = 1.0
            for slot in range(odds.shape[1]):
                total += odds[row, slot] * vacant[candidates[row, slot]]
            for slot in range(odds.shape[1]):
                demand[np.uint32(candidates[row, slot] + 1)] += odds[row, slot] / total
            if step == steps - 1:
                for slot in range(odds.shape[1]):
                    chances[row, slot] = odds[row, slot] * vacant[candidates[row, slot]] / total
        for target in range(len(vacant)):
            vacant[target] = room[target] / (room[target] + demand[target + 1])
    return chances


@jit
def take_greedily(rows: Array, targets: Array, chosen: Array, taken: Array) -> None:
    """Go through the pairs in order, and choose each whose row and target are both still free."""
    for pair in range(len(rows)):
        if chosen[rows[pair]] < 0 and not taken[targets[pair]]:
            chosen[rows[pair]], taken[targets[pair]] = targets[pair], True
