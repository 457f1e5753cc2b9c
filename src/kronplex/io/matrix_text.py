"""Adjacency matrices as text: bare, or with ids in the first row and column."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy import sparse

from kronplex._errors import InputError
from kronplex._types import Array, FilePath
from kronplex.graph.cells import weights_of
from kronplex.graph.columns import NUMBER, usual_ends
from kronplex.graph.convert import from_matrix, with_notes
from kronplex.graph.core import Graph
from kronplex.io.layout import content, find_separator, split, trimmed
from kronplex.io.rows import typed
from kronplex.io.spreadsheets import refuse_grouping, refuse_rounded
from kronplex.io.text import first_lines, numbered_lines

_ZEROS = frozenset(["", "0", "0.0", "0,0", "0.000000000000000000e+00"])
_WIDEST_TABLE = 8
"""More columns of bare numbers than this are a matrix, however few of its rows have been seen."""


@dataclass(frozen=True)
class Shape:
    """Where a matrix begins, the ids above its columns, and whether its rows begin with an id."""

    separator: str
    first_line: int
    width: int
    columns: list[str] | None
    labelled: bool


def find_shape(head: str, sure: bool = False) -> Shape | None:
    """The shape of the matrix that begins with `head`, or None if this is rather a table."""
    lines = dict(islice(content(head.split("\n")), 50))
    if len(lines) < 2:
        return None
    separator = find_separator(list(lines.values()))
    numbers, rows = list(lines), [split(line, separator) for line in lines.values()]
    for top in range(min(len(rows) - 1, 10)):
        cells, body = trimmed(lines[numbers[top]], separator), rows[top + 1 :]
        if usual_ends(cells, sure=True):
            return None
        if len(cells) < 2:
            continue
        if columns := _column_ids(cells, body):
            return Shape(separator, numbers[top] + 1, len(columns), columns, True)
        if _all_numbers([cells]):
            body = [cells, *body]
            headed = top > 0 and len(rows[top - 1]) == len(cells) and any(rows[top - 1][1:])
            if _all_numbers(body) and (sure or (_is_square(body, len(cells)) and not headed)):
                return Shape(separator, numbers[top], len(cells), None, False)
            return None
        fits = _all_numbers(body) and cells[0] and len(cells) == len(body[0])
        if fits and (sure or (_is_square(body, len(cells)) and not usual_ends(cells))):
            return Shape(separator, numbers[top] + 1, len(cells), cells, False)
    return None


def _column_ids(cells: list[str], body: list[list[str]]) -> list[str] | None:
    """The ids in a header, if most rows below begin with one of them and go on with numbers."""
    labels = [row[0] for row in body]
    # R leaves the corner out, and between blanks an empty corner cannot be seen.
    is_number = NUMBER.fullmatch(cells[0]) is not None
    cornerless = cells[0] != "" and all(any(row[len(cells) : len(cells) + 1]) for row in body)
    if is_number and not (cornerless and labels == cells[: len(labels)]):
        return None
    columns = cells if cornerless else cells[1:]
    known = set(map(str.casefold, labels)) & set(map(str.casefold, columns))
    numbers = [NUMBER.fullmatch(cell or "0") is not None for row in body for cell in row[1:]]
    numeric = len(columns) > 1 and 4 * sum(numbers) >= 3 * len(numbers)
    # pandas numbers both the rows and the columns of a table that has no names.
    if columns == list("012")[: len(columns)] and len(body) > len(columns):
        return None
    return columns if numeric and 2 * len(known) > len(labels) else None


def _all_numbers(rows: list[list[str]]) -> bool:
    return all(NUMBER.fullmatch(cell or "0") for row in rows for cell in row)


def _is_square(rows: list[list[str]], width: int) -> bool:
    if width > _WIDEST_TABLE:
        return True
    if width < 3 or len(rows) != width:
        return False
    # Three edges with weights are a square of numbers too, but not one with an empty diagonal.
    diagonal = "".join("".join(row[i : i + 1]) for i, row in enumerate(rows))
    return width > 3 or not diagonal.strip("0.,e+")


def read(path: FilePath, directed: bool | None) -> Graph:
    """The graph of a matrix whose rows are sources. An empty cell is 0."""
    if (shape := find_shape(first_lines(path), sure=True)) is None:
        raise InputError(
            "a matrix must be a square of numbers, bare or with the same ids in its first row and "
            "its first column"
        )
    labels, lines, places = [], [], []
    cells: list[str] = []
    for number, line in numbered_lines(path):
        row = split(line, shape.separator) if number >= shape.first_line else []
        if not any(row) or (row[0].startswith(("#", "%")) and row[0] not in (shape.columns or ())):
            continue
        values = row[shape.labelled :]
        if len(values) < shape.width or any(values[shape.width :]):
            raise InputError(
                f"line {number}: expected {shape.width:,} numbers in a row of the matrix, "
                f"but found {len(values):,}"
            )
        filled = [column for column, cell in enumerate(values) if cell not in _ZEROS]
        labels.append(row[0])
        lines.append(number)
        places.append(np.array(filled, np.int32))
        cells.extend(values[column] for column in filled)
    if len(lines) != shape.width:
        raise InputError(f"the matrix has {len(lines):,} rows but {shape.width:,} columns")
    rows = np.repeat(np.arange(len(lines)), list(map(len, places)))
    text = pd.Series(cells, pd.Index(np.array(lines)[rows], name="line"), object)
    if shape.separator == ";":
        refuse_grouping(text)
    nodes, order = _nodes(labels if shape.labelled else shape.columns, shape.columns, lines)
    entries = weights_of(text), (rows, order[np.concatenate(places)])
    matrix = sparse.coo_array(entries, shape=(shape.width, shape.width))
    return with_notes(
        from_matrix(matrix, directed, nodes), ["read a matrix whose rows are sources"]
    )


def _nodes(
    labels: list[str] | None, columns: list[str] | None, lines: list[int]
) -> tuple[Array | None, Array]:
    """The ids of the rows, and the row that each column stands for."""
    if labels is None or columns is None:
        return None, np.arange(len(lines))
    refuse_rounded(pd.Series(labels, pd.Index(lines, name="line"), object))
    for ids, side in (labels, "row"), (columns, "column"):
        name, times = Counter(ids).most_common(1)[0]
        if times > 1:
            raise InputError(f"more than one {side} of the matrix has the id {name!r}")
    row = {label: index for index, label in enumerate(labels)}
    for name in columns:
        if name not in row:
            raise InputError(f"the matrix has a column {name!r} but no such row")
    return typed(np.array(labels, object)), np.array([row[name] for name in columns])
