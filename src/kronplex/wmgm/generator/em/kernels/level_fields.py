"""The term of all pairs in the many-level sweep.

Classes lie on a grid, whose rows are the classes of the high levels and whose columns are those of
the low levels. Two pairs of rows whose high levels have one signature are of one *kind*, and share
a block of the Q×Q table. So the table is never formed: at K = 10, 56 blocks stand for its 1,024.
"""

from typing import NamedTuple

from kronplex._jit.compiler import jit_inline, jit_lean
from kronplex._jit.lanes import LINE, load_wide, store
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span
from kronplex.wmgm.generator.em.kernels.level_pairs import weighted_rows


class FieldWork(NamedTuple):
    """C is the number of the grid's columns, padded."""

    partners: Array  # (rows, rows) for each row, all rows in the order of their kinds with it
    kinds: Array  # (rows, rows) those kinds
    signatures: Array  # (2 sides, kinds, columns, columns) by the other node's column, then own
    tables: Array  # (F, kinds, C, C) float32: log(1 − P), laid out likewise
    sizes: Array  # (views, F, grid) float32, of all phases together
    pooled: Array  # (C,) float32, the sizes of a row's partners of one kind
    wide_pooled: Array  # (columns,) the same in float64
    pairs: Array  # (kinds, columns, columns)


@jit_inline
def _ends_a_kind(kinds: Array, at: int) -> bool:
    return at + 1 == len(kinds) or bool(kinds[at + 1] != kinds[at])


@jit_inline
def fill_tables(absent: Array, n_sides: int, work: FieldWork) -> None:
    """If a directed graph has one field, that holds both sides."""
    _, n_kinds, n_columns, _ = work.signatures.shape
    both = n_sides > len(work.tables)
    for side in range(len(work.tables)):
        for kind in range(n_kinds):
            for h in range(n_columns):
                row = work.tables[side, kind, h]
                signatures, turned = work.signatures[side, kind, h], work.signatures[1, kind, h]
                for q in range(n_columns):
                    row[q] = absent[signatures[q]] + (absent[turned[q]] if both else 0.0)


@jit_inline
def move_fields(fields: Array, turned: Array, work: FieldWork, step: float) -> None:
    """Move a phase's fields by `step` of the way to those of the present class sizes.

    `turned` gets a copy that is laid out by column.
    """
    n_views, n_fields, n_places = fields.shape
    pooled, width, height = work.pooled, len(work.pooled), turned.shape[2] // len(work.wide_pooled)
    for number in range(n_views * n_fields):
        view, side = divmod(number, n_fields)
        field, sizes = fields[view, side], work.sizes[view, n_fields - 1 - side]
        for at in range(0, n_places, LINE):
            store(field, (at,), load_wide(field, (at,)) * (1 - step))
        for row in range(len(work.kinds)):
            for at in range(len(work.kinds)):
                for column in range(0, width, LINE):
                    size = load_wide(sizes, (work.partners[row, at] * width + column,))
                    store(pooled, (column,), load_wide(pooled, (column,)) + size)
                if _ends_a_kind(work.kinds[row], at):
                    for column in range(0, width, LINE):
                        terms = weighted_rows(
                            pooled, work.tables[side, work.kinds[row, at]], column
                        )
                        place = (row * width + column,)
                        store(field, place, load_wide(field, place) + terms * step)
                    pooled[:] = 0
            for column in range(len(work.wide_pooled)):
                turned[view, side, column * height + row] = field[row * width + column]


@jit_lean
def sum_pairs(outgoing: Array, incoming: Array, work: FieldWork, out: Array) -> None:
    """Fill `out` with the pairs of each signature, given (terms, grid) sizes of their two ends."""
    pooled, width = work.wide_pooled, len(work.pooled)
    work.pairs[:], out[:] = 0, 0
    for term in range(len(outgoing)):
        for row in range(len(work.kinds)):
            own = outgoing[term, row * width :]
            for at in range(len(work.kinds)):
                sizes = incoming[term, work.partners[row, at] * width :]
                for h in range(len(pooled)):
                    pooled[h] += sizes[h]
                if _ends_a_kind(work.kinds[row], at):
                    for h in range(len(pooled)):
                        pairs, size, pooled[h] = work.pairs[work.kinds[row, at], h], pooled[h], 0.0
                        for q in span(0, len(pooled)):
                            pairs[q] += size * own[q]
    for kind in range(len(work.pairs)):
        for h in range(len(pooled)):
            for q in range(len(pooled)):
                out[work.signatures[0, kind, h, q]] += work.pairs[kind, h, q]
