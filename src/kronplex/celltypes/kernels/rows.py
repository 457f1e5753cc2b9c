"""Sums of sparse rows, and the search for the most similar ones."""

from typing import NamedTuple

import numpy as np

from kronplex._jit.compiler import jit, jit_inline, jit_lean
from kronplex._jit.lanes import LINE, largest, load_wide, maximum, prefetch, spread_wide, store
from kronplex._jit.parallel import parallel
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span

NEAR_BEST = 0.6  # the share of a row's best similarity that makes another worth listing
_AHEAD = 4  # rows


class Rows(NamedTuple):
    """Sparse rows that may lie anywhere in their arrays, so that choosing some copies no entry."""

    starts: Array
    stops: Array
    columns: Array  # uint32, in no order
    values: Array  # float32
    width: int


class Groups(NamedTuple):
    """Group g is places[bounds[g]:bounds[g + 1]]."""

    places: Array
    bounds: Array


class Index(NamedTuple):
    """For each column, the rows that have it. They are listed in strips of `LINE` rows."""

    bounds: Array  # (width + 1,) of each column's entries
    strips: Array  # the strip of each entry
    values: Array  # (entries, LINE)
    squares: Array  # (strips, LINE) the rows' squared lengths


@jit_inline
def prefetch_row(rows: Rows, row: int) -> None:
    """Ask for the start of a row that will soon be read. The processor then foresees the rest."""
    for entry in range(rows.starts[row], min(rows.stops[row], rows.starts[row] + 4 * LINE), LINE):
        prefetch(rows.columns, (entry,))
        prefetch(rows.values, (entry,))


@jit_lean
def count_entries(rows: Rows, groups: Groups, width: int, entries: Array, room: Array) -> None:
    """The running totals of the groups' `entries`, and of the `room` that their means may need."""
    for group in range(len(groups.bounds) - 1):
        count = 0
        for place in span(groups.bounds[group], groups.bounds[group + 1]):
            count += rows.stops[groups.places[place]] - rows.starts[groups.places[place]]
        entries[group + 1], room[group + 1] = (
            entries[group] + count,
            room[group] + min(count, width),
        )


@parallel
@jit
def average_rows(
    block: int, blocks: Array, rows: Rows, groups: Groups, weights: Array, keys: Array, out: Rows
) -> None:
    """Row g of `out` is the weighted mean of the rows of group g, with column c added to keys[c].

    `out.starts` leaves room for each row. Those of a block are then packed together.
    """
    sums, met = np.zeros(out.width, np.float32), np.empty(out.width + 1, np.uint32)
    seen, columns, values = np.zeros(out.width, np.uint8), rows.columns, rows.values
    places, bounds = groups
    for group in range(blocks[block], blocks[block + 1]):
        count, total = np.uint64(0), np.float32(0)
        for member in range(bounds[group], bounds[group + 1]):
            if member + _AHEAD < bounds[group + 1]:
                prefetch_row(rows, places[member + _AHEAD])
            row = places[member]
            weight = weights[row]
            total += weight
            for entry in span(rows.starts[row], rows.stops[row]):
                key = keys[columns[entry]]
                met[count] = key
                count += np.uint64(seen[key] == 0)
                seen[key] = 1
                sums[key] += weight * values[entry]
        if group > blocks[block]:
            out.starts[group] = out.stops[group - 1]
        start = np.uint64(out.starts[group])
        out.stops[group] = start + count
        for place in span(0, count):
            key = met[place]
            out.columns[start + place], out.values[start + place] = key, sums[key] / total
            sums[key], seen[key] = 0, 0


@parallel
@jit
def take_roots(block: int, blocks: Array, rows: Rows, shrinking: float) -> None:
    """Replace values by their roots, and divide each row by its length to the power `shrinking`."""
    for row in range(blocks[block], blocks[block + 1]):
        values = rows.values[rows.starts[row] : rows.stops[row]]
        scale = np.float32(values.sum()) ** np.float32(-shrinking)
        for entry in range(len(values)):
            values[entry] = np.sqrt(scale * values[entry])


@parallel
@jit
def take_logs(block: int, blocks: Array, rows: Rows) -> None:
    for row in range(blocks[block], blocks[block + 1]):
        for entry in span(rows.starts[row], rows.stops[row]):
            rows.values[entry] = np.log(rows.values[entry])


@jit_inline
def _squared_length(rows: Rows, row: int) -> float:
    total = np.float32(0)
    for entry in span(rows.starts[row], rows.stops[row]):
        total += rows.values[entry] ** 2
    return total  # type: ignore[return-value]


@jit
def index_of(rows: Rows) -> Index:
    n_rows = len(rows.starts)
    bounds, last = np.zeros(rows.width + 2, np.int64), np.full(rows.width, -1)
    for row in range(n_rows):
        for column in rows.columns[rows.starts[row] : rows.stops[row]]:
            bounds[column + 2] += last[column] != row // LINE
            last[column] = row // LINE
    bounds, last[:] = np.cumsum(bounds), -1
    strips, values = np.empty(bounds[-1], np.uint32), np.zeros((bounds[-1], LINE), np.float32)
    squares = np.ones((-(-n_rows // LINE), LINE), np.float32)
    for row in range(n_rows):
        strip, lane = divmod(row, LINE)
        squares[strip, lane] = _squared_length(rows, row)
        for entry in span(rows.starts[row], rows.stops[row]):
            column = rows.columns[entry]
            bounds[column + 1] += last[column] != strip
            last[column], place = strip, bounds[column + 1] - 1
            strips[place], values[place, lane] = strip, rows.values[entry]
    return Index(bounds[:-1], strips, values, squares)


@parallel
@jit
def most_similar(
    block: int, blocks: Array, rows: Rows, index: Index, found: Array, similarities: Array
) -> None:
    """For each row, the indexed ones of highest Tanimoto similarity, x·y / (x·x + y·y − x·y).

    They are put in falling order into `found` and `similarities`, which come filled with −1 and 0.
    Those far below the best are left out.
    """
    bounds, strips, values, squares = index
    products = np.zeros(squares.shape, np.float32)
    for row in range(blocks[block], blocks[block + 1]):
        for entry in span(rows.starts[row], rows.stops[row]):
            column, value = rows.columns[entry], spread_wide(rows.values[entry])
            for place in span(bounds[column], bounds[column + 1]):
                at = strips[place], 0
                store(products, at, load_wide(products, at) + value * load_wide(values, (place, 0)))
        square, best = _squared_length(rows, row) + np.float32(1e-30), spread_wide(0)
        for strip in range(len(squares)):
            product = load_wide(products, (strip, 0))
            similarity = product / (load_wide(squares, (strip, 0)) + square - product)
            best = maximum(best, similarity)
            store(products, (strip, 0), similarity)
        least = largest(best) * np.float32(NEAR_BEST if found.shape[1] > 1 else 1)
        for strip in range(len(squares)):
            if largest(load_wide(products, (strip, 0))) >= least > 0:
                for lane in range(LINE):
                    if products[strip, lane] >= least:
                        rank(found, similarities, row, strip * LINE + lane, products[strip, lane])
            store(products, (strip, 0), spread_wide(0))


@jit_inline
def rank(found: Array, scores: Array, row: int, candidate: int, score: float) -> None:
    """Insert a candidate into a row's falling scores, if it beats the last."""
    place = found.shape[1] - 1
    if score > scores[row, place]:
        while place > 0 and score > scores[row, place - 1]:
            found[row, place], scores[row, place] = found[row, place - 1], scores[row, place - 1]
            place -= 1
        found[row, place], scores[row, place] = candidate, score


@parallel
@jit
def largest_entries(block: int, blocks: Array, rows: Rows, found: Array, values: Array) -> None:
    """Each row's largest values and their columns, in the manner of `most_similar`."""
    for row in range(blocks[block], blocks[block + 1]):
        for entry in span(rows.starts[row], rows.stops[row]):
            rank(found, values, row, rows.columns[entry], rows.values[entry])
