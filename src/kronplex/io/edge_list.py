"""Edge lists: tables with one row an edge."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.graph.columns import (
    Columns,
    Name,
    begins_with_layer,
    find_column,
    find_columns,
    idle_columns,
    matching_rows,
    plain,
    spelled_values,
    stated_direction,
    usual_layer,
)
from kronplex.graph.convert import from_table, with_notes
from kronplex.graph.core import Graph
from kronplex.io import arrow
from kronplex.io.contact_maps import from_dump, is_dump
from kronplex.io.containers import suffix_of
from kronplex.io.spreadsheets import refuse_grouping
from kronplex.io.table import Table, read_table, write_csv

_RARE = 0.1


def read(
    path: FilePath,
    directed: bool | None,
    source: Name = None,
    target: Name = None,
    weight: Name = None,
    layer: Name = None,
    header: bool | None = None,
    where: Mapping[str, Any] | None = None,
    may_be_dump: bool = False,
) -> Graph:
    """The graph of an edge table, or of a Juicer dump, which only its numbers tell from one."""
    others = [layer, *(where or ())]
    find_idle = partial(idle_columns, source=source, target=target, weight=weight, others=others)

    def roles(table: Table) -> tuple[Hashable | None, Columns]:
        column = _find_layer(table, path, source, target, weight, layer)
        rest = table.frame if column is None else table.frame.drop(columns=[column])
        return column, find_columns(rest, source, target, weight)

    def find_weight(start: Table) -> Hashable:
        with suppress(ValueError):  # the whole table may tell more, or is refused below
            found = roles(start)[1].weight
            return None if plain(found) in map(plain, where or ()) else found
        return None

    table = read_table(path, [source, target, weight, layer], header, find_idle, find_weight)
    if may_be_dump and is_dump(table):
        return from_dump(table, path)
    column, columns = roles(table)
    if header is None and not table.has_header:
        _refuse_possible_header(table.frame, columns)
    frame, directed = edge_rows(table, columns, column, directed, bool(where))
    graph = from_rows(frame, where, lambda rows: from_table(rows, columns, directed, column))
    headless = [] if table.has_header else ["found no header, so the first row is an edge"]
    return with_notes(graph, [*table.notes, *headless])


def edge_rows(
    table: Table, columns: Columns, layer: Hashable | None, directed: bool | None, filtered: bool
) -> tuple[pd.DataFrame, bool | None]:
    """The rows with ids of one type, and their direction as far as it is known beforehand.

    Rows that will be `filtered` get the direction of all, since a few could mislead, and have
    their layer under the name `layer` too.
    """
    if columns.weight is not None and (table.separator == ";" or "count" in plain(columns.weight)):
        refuse_grouping(table.frame[columns.weight])
    if directed is None:
        directed = stated_direction(table.frame)
    frame = table.with_ids(columns.source, columns.target)
    if filtered and directed is None and not columns.directed:
        directed = from_table(frame, columns, None, layer).directed
    if filtered and layer is not None and "layer" not in map(plain, frame.columns):
        frame["layer"] = frame[layer]
    return frame, directed


def from_rows(
    frame: pd.DataFrame, where: Mapping[str, Any] | None, build: Callable[[pd.DataFrame], Graph]
) -> Graph:
    """`build` a graph from the rows that meet those conditions whose columns the table has."""
    names = set(map(plain, frame.columns))
    own = {str(k): spelled_values(v) for k, v in (where or {}).items() if plain(k) in names}
    if not own:
        return build(frame)
    kept = matching_rows(frame, own)
    note = f"kept {kept.sum():,} of {len(frame):,} rows by their {' and '.join(own)}"
    return build(frame[kept]).after("rows", note, conditions=own)


def write(graph: Graph, path: FilePath) -> None:
    """Write each edge once. The header says whether it has a direction: `pre` and `post` do."""
    is_csv = suffix_of(path) == ".csv"
    if is_csv and graph.nodes.dtype == object:
        text = [str(node) for node in graph.nodes]
        if len(set(text)) < len(text) or any(not node or node != node.strip() for node in text):
            raise InputError(
                "CSV cannot keep ids that are empty, padded or alike as text: write .npz"
            )
    sources, targets, weights = graph.edges()
    ends = ("pre", "post") if graph.directed else ("source", "target")
    columns = {end: graph.nodes[rows] for end, rows in zip(ends, (sources, targets), strict=True)}
    write_rows = write_csv if is_csv else arrow.write
    write_rows(pd.DataFrame(columns | {"weight": weights}), path)


def _find_layer(
    table: Table, path: FilePath, source: Name, target: Name, weight: Name, layer: Name
) -> Hashable | None:
    frame = table.frame
    if layer is not None:
        return None if layer == "none" else find_column(frame, layer)
    if table.has_header:
        return usual_layer(frame, source, target, weight)
    width, may_be_layered = frame.shape[1], suffix_of(path) == ".edges"
    if width < 3 or "1" in map(str, (source, target, weight)) or str(weight) == "3":
        return None
    if source is not None or target is not None:
        return "1" if may_be_layered and width <= 4 else None
    if not may_be_layered:
        return "1" if width == 4 and begins_with_layer(frame) else None
    # The suffix is used for both `layer u v [weight]` and `u v weight [time]`.
    if width <= 4 and (layered := begins_with_layer(frame)) is not None:
        return "1" if layered else None
    raise InputError(
        "the columns of this .edges file may be `layer u v [weight]` or `u v weight`: "
        "pass layer=1 or layer='none' (--layer)"
    )


def _refuse_possible_header(frame: pd.DataFrame, columns: Columns) -> None:
    """Refuse a first row of text that shares no id with the others, and is unlike them.

    It is unlike them if it is spelled in a way that none is, or if hardly any stands so alone.
    """
    ends = frame[[columns.source, columns.target]]
    if len(ends) < 3 or columns.weight is not None or any(d.kind != "O" for d in ends.dtypes):
        return
    codes, ids = pd.factorize(ends.to_numpy().ravel())
    if codes.min() < 0:
        return
    alone = (np.bincount(codes)[codes] == 1).reshape(-1, 2).all(axis=1)
    if not alone[0]:
        return
    styles = [_style(str(node)) for node in ids[:1000]]
    unusual = len(set(styles[2:])) <= len(styles[2:]) // 3 and not {*styles[:2]} & {*styles[2:]}
    if unusual or alone.mean() <= _RARE:
        raise InputError(
            f"line {frame.index[0]}: {ids[0]!r} and {ids[1]!r} occur nowhere else, so they may be "
            "the names of the columns or an edge: pass header=True or header=False "
            "(--header or --no-header)"
        )


def _style(name: str) -> tuple[bool, ...]:
    return name.isupper(), name.islower(), any(map(str.isdigit, name)), "_" in name or " " in name
