"""Adjacency matrices as text: bare, or with ids in the first row, the first column or both."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from kronplex._errors import InputError
from kronplex._types import Array, FilePath
from kronplex.graph.convert import from_matrix, with_notes
from kronplex.graph.core import Graph
from kronplex.io.dialect import Dialect, Head, read_head, trimmed, usual_width
from kronplex.io.rows import joined, read_rows, typed
from kronplex.tables.advice import options
from kronplex.tables.cells import NUMBER, integers_or_text, refuse_grouping, weights_of, with_ids
from kronplex.tables.names import instead_of_weight, plain, usual_ends, usual_weights

_ZEROS = pa.array(["", "0", "0.0", "0,0", "0.000000000000000000e+00"])
_GAPS = {"", "na", "n/a", "-"}
_WIDEST_TABLE = 8
"""More columns of bare numbers than this are a matrix, however few of its rows have been seen."""


@dataclass(frozen=True)
class Shape:
    """Where a matrix's numbers begin, the ids above them, and whether rows begin with an id."""

    first_line: int
    width: int
    columns: list[str] | None
    labelled: bool


def find_shape(head: Head, sure: bool = False) -> Shape | None:
    """The shape of the matrix that begins so, or None if this is rather a table."""
    lines, rows = list(head.rows)[:50], list(head.rows.values())[:50]
    for top in range(min(len(rows) - 1, 10)):
        cells, body = trimmed(rows[top]), rows[top + 1 :]
        n_rows = len(head.rows) - top - 1 if head.is_whole else None
        if usual_ends(cells, sure=True):
            return None
        if len(cells) < 2 or not _are_numbers([row[1:] for row in body], 0.75):
            continue
        if columns := _column_ids(cells, body, n_rows, sure):
            return Shape(lines[top] + 1, len(columns), columns, True)
        if len(cells) != max(len(trimmed(row)) for row in body) and not _are_numbers([cells]):
            continue  # a title
        labelled = not _are_numbers([row[:1] for row in body], 0.75)
        if not _are_numbers([cells[labelled:]]):
            fits = sure or (_is_square(body, len(cells), n_rows) and not usual_ends(cells))
            return (
                Shape(lines[top] + 1, len(cells), cells, False)
                if fits and cells[0] and not labelled
                else None
            )
        width, numbers = len(cells) - labelled, [row[labelled:] for row in rows[top:]]
        fits = _is_square(numbers, width, n_rows and n_rows + 1)
        if labelled:
            fits = fits and width > 3 and _are_distinct([row[0] for row in rows[top:]])
        elif _are_distinct(cells):  # perhaps ids, which `read` tells by the number of rows
            fits = fits or _is_square(body, width, n_rows, is_hollow=not _are_counted(cells))
        return Shape(lines[top], width, None, labelled) if sure or fits else None
    return None


def _column_ids(
    cells: list[str], body: list[list[str]], n_rows: int | None, sure: bool
) -> list[str] | None:
    """The ids in a header, if the rows below begin with ids too."""
    labels = [row[0] for row in body]
    # R leaves the corner out, and between blanks an empty corner cannot be seen.
    cornerless = cells[0] != "" and all(any(row[len(cells) : len(cells) + 1]) for row in body)
    columns, is_open = (cells, True) if cornerless else (cells[1:], cells[0] == "")
    if len(columns) < 2 or (NUMBER.fullmatch(cells[0]) and not cornerless):
        return None
    if _are_counted(columns) and len(columns) <= 3 and len(body) > len(columns):
        return None  # pandas numbers both the rows and the columns of a table that has no names
    if 2 * len({*map(_loosely, labels)} & {*map(_loosely, columns)}) > len(labels):
        return columns
    if not (_are_distinct(labels) and _are_distinct(columns)) or usual_width(body) <= len(columns):
        return None
    if _are_numbers([labels]) and not all(map(str.isdecimal, labels)):
        return None
    # Where rows and columns differ, they must not be a table's row numbers and names.
    if sure or usual_ends(cells) or usual_weights(columns):
        return columns if sure else None
    if all(map(str.isdecimal, columns)):
        return columns if is_open or re.search("pre|source|from|id$", plain(cells[0])) else None
    if all(map(str.isdecimal, labels)):
        is_square = _is_square([row[1:] for row in body], len(columns), n_rows)
        return columns if is_square and is_open and _are_counted(labels) else None
    measures = sum(instead_of_weight(name) is not None for name in columns)
    return columns if (is_open or len(columns) > 3) and 2 * measures <= len(columns) else None


def _are_distinct(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells)


def _are_numbers(rows: list[list[str]], share: float = 1) -> bool:
    cells = Counter(cell for row in rows for cell in row)
    fitting = sum(n for cell, n in cells.items() if NUMBER.fullmatch(cell) or cell.lower() in _GAPS)
    return fitting >= share * cells.total()


def _is_square(
    rows: list[list[str]], width: int, n_rows: int | None, is_hollow: bool = False
) -> bool:
    """Whether rows are a matrix. A few edges are a square too, but not with an empty diagonal."""
    if width > _WIDEST_TABLE or width < 3 or n_rows != width:
        return width > _WIDEST_TABLE
    diagonal = "".join("".join(row[i : i + 1]) for i, row in enumerate(rows))
    has_times = all(re.fullmatch(r"\d{9,13}", row[-1]) for row in rows)
    return not diagonal.lower().strip("0.,e+-/na") or not (width == 3 or is_hollow or has_times)


def _loosely(name: str) -> str:
    """An id without what R does to the name of a column: `X101` for 101, `KC.0` for `KC 0`."""
    return re.sub(r"^x(?=[\d._])|\.0$", "", re.sub(r"[^\w.]", ".", name.casefold()))


def _are_counted(ids: list[str]) -> bool:
    """Whether ids are those that pandas and R make up: 0, 1, …; 1, 2, …; V1, V2, …"""
    numbers = [name.lstrip("VX") for name in ids]
    return any(numbers == [str(i + start) for i in range(len(ids))] for start in (0, 1))


def read(path: FilePath, directed: bool | None, transposed: bool = False) -> Graph:
    """The graph of a matrix whose rows are sources, unless `transposed`. An empty cell is 0."""
    head = read_head(path)
    if (shape := find_shape(head) or find_shape(head, sure=True)) is None:
        raise InputError("a matrix must be rows of numbers, perhaps with ids above or before them")

    n_cells = usual_width(head.rows.values())
    names = ("",) * (shape.width + shape.labelled)
    dialect = Dialect(head.separator, names, False, shape.first_line, n_cells)
    labels, rows, columns, cells, lines = _filled_cells(path, dialect, shape.labelled)
    header, n_rows = shape.columns, len(lines)
    if header is None and labels is None and n_rows == shape.width + 1:
        header, kept = trimmed(head.rows[shape.first_line]), rows > 0
        rows, columns, cells, n_rows = rows[kept] - 1, columns[kept], cells[kept], n_rows - 1
    nodes, order, note = _nodes(labels, header, n_rows, shape.width)
    columns, n = order[columns], shape.width if nodes is None else len(nodes)
    # Whatever stands on the diagonal, be it NaN or a dash, is dropped as a self-loop.
    proper = (rows != columns) & cells.notna().to_numpy()
    if head.separator == ";":
        refuse_grouping(cells[proper])
    weights = np.zeros(len(cells))
    weights[proper] = weights_of(cells[proper])
    weights[rows == columns] = pd.to_numeric(cells[rows == columns].astype(object), "coerce") != 0
    matrix = sparse.coo_array((weights, (rows, columns)), shape=(n, n))
    matrix.eliminate_zeros()
    directed = True if directed is None and note else directed
    graph = from_matrix(matrix.T if transposed else matrix, directed, nodes)
    read_as = f"read a matrix whose {'columns' if transposed else 'rows'} are sources"
    return with_notes(graph, [read_as + note])


def _filled_cells(
    path: FilePath, dialect: Dialect, labelled: bool
) -> tuple[pd.Series | None, Array, Array, pd.Series, pd.Index]:
    """The rows' ids; the row, column and content of each cell that is not 0; the rows' lines."""

    def convert(cells: list[pa.Array]) -> tuple[Any, ...]:
        # As one array, since a call for each of thousands of columns is slow.
        flat = pa.concat_arrays(cells[labelled:])
        filled = np.flatnonzero(pc.invert(pc.is_in(flat, _ZEROS)))
        columns, rows = np.divmod(filled, max(len(cells[0]), 1))
        return typed(cells[0]), rows, columns, typed(flat.take(filled))

    lines, parts = read_rows(path, dialect, convert)
    firsts, rows, columns, cells = map(list, zip(*parts, strict=True))
    starts = np.cumsum([0, *map(len, firsts)])[:-1]
    row = np.concatenate([part + start for part, start in zip(rows, starts, strict=True)])
    labels = pd.Series(joined(firsts), lines) if labelled else None
    return labels, row, np.concatenate(columns), pd.Series(joined(cells), lines[row]), lines


def _nodes(
    labels: pd.Series | None, header: list[str] | None, n_rows: int, width: int
) -> tuple[Array | None, Array, str]:
    """The ids, the row among them of each column, and a remark if rows and columns differ."""
    rows = None if labels is None else _spelled(labels)
    columns = None if header is None else _spelled(pd.Series(header, [1] * width, object))
    if rows and columns:
        for spell in str, _loosely:
            row_of = {spell(name): index for index, name in enumerate(rows)}
            if len(row_of) == n_rows == width and row_of.keys() == set(map(spell, columns)):
                return integers_or_text(rows), np.array([row_of[spell(c)] for c in columns]), ""
        made_up = _are_counted(rows), _are_counted(columns)
        if not any(made_up) or (n_rows != width and not all(made_up)):
            everyone = {name: index for index, name in enumerate(dict.fromkeys(rows + columns))}
            note = f": {n_rows:,} of them and {width:,} targets, {len(everyone):,} nodes in all"
            return integers_or_text([*everyone]), np.array([everyone[c] for c in columns]), note
        rows = columns if made_up == (True, False) else rows
    if n_rows != width:
        raise InputError(
            f"the matrix has {n_rows:,} rows but {width:,} columns: give both their ids, or for a "
            f"list of edges name its columns, as {options(source=1, target=2, weight='none')}"
        )
    ids = rows or columns
    return None if ids is None else integers_or_text(ids), np.arange(width), ""


def _spelled(ids: pd.Series) -> list[str]:
    column = with_ids(ids.replace("", None).to_frame("id"), "id")["id"]
    if column.hasnans:
        raise InputError("a row or column of the matrix has no id")
    spelled = [str(int(name) if isinstance(name, float) else name) for name in column.tolist()]
    for name, times in Counter(spelled).most_common(1):
        if times > 1:
            raise InputError(f"more than one row or column of the matrix has the id {name!r}")
    return spelled
