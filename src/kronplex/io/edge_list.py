"""Edge lists: tables with one row an edge."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.io import arrow
from kronplex.io.contact_maps import from_dump, is_dump
from kronplex.io.containers import suffix_of
from kronplex.io.table import read_table, write_csv
from kronplex.tables.names import Name, may_have_role, plain
from kronplex.tables.table import Table


def read(
    path: FilePath,
    source: Name = None,
    target: Name = None,
    weight: Name = None,
    layer: Name = None,
    header: bool | None = None,
    where: Mapping[str, Any] | None = None,
    directed: bool | None = None,
    may_be_dump: bool = False,
) -> Table | Graph:
    """An edge table; or a Juicer dump or a stored matrix, which only their cells tell from one."""
    given = [source, target, weight, layer]
    asked = {plain(name) for name in (*given, *(where or ())) if name not in (None, "none")}

    def pick(names: Sequence[str]) -> list[str]:
        if not asked <= set(map(plain, names)):  # the refusal will list all the columns
            return list(names)
        return [*may_have_role(names), *(name for name in names if plain(name) in asked)]

    table = read_table(path, given, header, pick)
    if not (table.separator or isinstance(table.frame.index, pd.RangeIndex)):
        return as_graph(table.frame, directed)
    return from_dump(table, path) if may_be_dump and is_dump(table) else table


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
