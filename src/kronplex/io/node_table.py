"""Tables with one row a node: isolated nodes, annotations, and the ids of a matrix's rows."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.graph.cells import first_place
from kronplex.graph.columns import NUMBER, find_column, is_usual_id, plain, usual_id
from kronplex.graph.core import Graph
from kronplex.graph.ids import as_ids, rows_of
from kronplex.graph.prepare import with_nodes
from kronplex.io.refusals import naming
from kronplex.io.rows import as_text
from kronplex.io.spreadsheets import refuse_rounded
from kronplex.io.table import Table, read_table

_ROW_NAMES = r"(?:matrix|row|node)?(?:index|idx)|row|unnamed0"
_ASK = "name its column of ids with node_id= (--node-id)"


def apply(graph: Graph, path: FilePath, node_id: Hashable | None, is_matrix: bool) -> Graph:
    """The graph with the table's nodes and annotations.

    The rows of a matrix that has no ids but their numbers take their names from the table.
    """
    with naming(path):
        frame = read_nodes(path, node_id).frame
        named = None if node_id is None else find_column(frame, node_id)
        if is_matrix and np.array_equal(graph.nodes, np.arange(graph.n_nodes)):
            column = _row_ids(frame) if named is None else named
            graph = _with_row_ids(graph, frame, column)
        else:
            column = _best_match(graph, frame) if named is None else named
        ids = frame[column]
        if ids.isna().any():
            raise InputError(f"{first_place(ids.isna())} has no id in {column!r}")
        refuse_rounded(ids)
        # The same id is a number in a file where all are, and text in another.
        if (ids.dtype == object) != (graph.nodes.dtype == object):
            graph = replace(graph, nodes=as_text(graph.nodes))
            ids = pd.Series(as_text(ids.to_numpy()), ids.index, object)
        if graph.n_nodes and (rows_of(graph.nodes, ids) < 0).all():
            raise InputError(f"no id in {column!r} is a node of the graph: {_ASK}")
        others = {name: _annotation(frame[name]) for name in frame if name != column}
        return with_nodes(graph, pd.DataFrame({column: ids} | others))


def read_nodes(path: FilePath, *names: Hashable | None) -> Table:
    """A table of nodes, whose header holds whichever `names` the user has given."""
    table = read_table(path, [name for name in names if isinstance(name, str)])
    if not table.has_header and any(map(_may_name_ids, table.frame.head(1).to_numpy().ravel())):
        table = read_table(path, header=True)
    return table


def _may_name_ids(name: object) -> bool:
    return is_usual_id(name) or plain(name) == "label"


def _row_ids(frame: pd.DataFrame) -> Hashable:
    """The column that names the rows of a matrix, which has no ids to match it by."""
    names: list[Hashable] = list(frame)
    if (usual := usual_id(names, _ASK)) is not None:
        return usual
    others = [name for name in names if not re.fullmatch(_ROW_NAMES, plain(name))]
    others = [name for name in others if _may_name_ids(name)] or others
    if len(others) > 1:
        raise InputError(f"cannot tell which of {', '.join(map(repr, others))} holds ids: {_ASK}")
    return (others or names)[0]


def _best_match(graph: Graph, frame: pd.DataFrame) -> Hashable:
    """The column that holds the most of the graph's ids."""
    nodes = set(map(str, graph.nodes.tolist()))

    def merit(name: Hashable) -> tuple[int, bool]:
        return len(nodes.intersection(map(str, frame[name].tolist()))), _may_name_ids(name)

    names: list[Hashable] = list(frame)
    return max(names, key=merit)


def _with_row_ids(graph: Graph, frame: pd.DataFrame, column: Hashable) -> Graph:
    n, ids = graph.n_nodes, frame[column]
    if ids.dtype == np.int64 and ids.between(0, n - 1).all():
        return graph
    if len(frame) != n:
        raise InputError(f"the table has {len(frame):,} rows, but the matrix has {n:,}")
    order, note = np.arange(n), "in the table's order"
    for name in [*(name for name in frame if re.fullmatch(_ROW_NAMES, plain(name))), column]:
        rows = frame[name].to_numpy()
        if rows.dtype == np.int64 and any((np.sort(rows) == order + k).all() for k in (0, 1)):
            order, note = np.argsort(rows), f"in the order of {name!r}"
            break
        if name != column and plain(name) != "unnamed0":
            raise InputError(f"the column {name!r} must number each row once, from 0 or 1")
    note = f"named the matrix's rows by {column!r}, {note}"
    return replace(graph, nodes=as_ids(ids)[order], notes=(*graph.notes, note))


def _annotation(column: pd.Series) -> pd.Series:
    """Numbers as numbers, unless that would respell a cell such as 007 or a long id."""
    if column.dtype != object or not len(cells := column.dropna().astype(str).unique()):
        return column
    if all(
        NUMBER.fullmatch(cell) and not re.search(r"^0\d|^\d{16}|,|\..*\.", cell) for cell in cells
    ):
        return column.astype(float)
    return column
