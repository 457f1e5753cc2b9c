"""Tables that say something of each node, such as its cell type."""

from collections.abc import Hashable

import pandas as pd

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.graph.columns import find_column, is_unnamed, plain, usual_id
from kronplex.io.node_table import read_nodes
from kronplex.io.refusals import naming
from kronplex.io.table import read_table

_NO_ANNOTATION = ("NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null")


def read_annotations(
    path: FilePath,
    column: str | int | None = None,
    *,
    ids: str | int | None = None,
    via: FilePath | None = None,
) -> pd.Series:
    """Read one annotation for each node, as a Series indexed by exact ids.

    Empty cells, and the NA, NaN and NULL that programs write for them, are left out.

    Args:
        path: A table with a row for each node.
        column: The annotation's column, by name or, without a header, by number from 1. Not
            needed if the table has only one besides the ids.
        ids: The column of ids. If not given, the one with a name like `root_id`, or the first.
        via: A table of two columns that pairs those ids with the graph's, such as row numbers
            of a matrix. The result is then indexed by the graph's.
    """
    with naming(path):
        table = read_nodes(path, column, ids)
        names = _columns(table.frame)
        if ids is None:
            free = [name for name in names if column is None or plain(name) != plain(column)]
            key = usual_id(free, "choose one with ids= (--ids)") or names[0]
        else:
            key = find_column(table.frame, ids)
        others = [name for name in names if name != key]
        if column is None and len(others) != 1:
            listed = ", ".join(map(repr, others[:20])) or "none besides the ids"
            raise InputError(f"choose the annotation with column= (--column): there are {listed}")
        chosen = others[0] if column is None else find_column(table.frame, column)
        if chosen == key:
            raise InputError(f"column {key!r} cannot hold both the ids and the annotations")
        frame = table.with_ids(key).dropna(subset=[key, chosen])
    annotations = frame[~frame[chosen].isin(_NO_ANNOTATION)].set_index(key)[chosen]
    return annotations if via is None else _translated(annotations, via)


def _columns(frame: pd.DataFrame) -> list[Hashable]:
    """The columns, less the row numbers that pandas and R write."""
    named = [name for name in frame.columns if not is_unnamed(name)]
    return named if len(named) > 1 else list(frame.columns)


def _translated(annotations: pd.Series, via: FilePath) -> pd.Series:
    table = read_table(via)
    with naming(via):
        names = _columns(table.frame)
        if len(names) != 2:
            raise InputError("this needs two columns: the annotations' ids and the graph's")
        links = pd.DataFrame({name: table.with_ids(name)[name] for name in names}).dropna()
        spelled = annotations.index.astype(str)
        hits = {name: links[name].astype(str).isin(spelled).sum() for name in names}
        alike = [name for name in names if plain(name) == plain(annotations.index.name)]
        key = alike[0] if alike and table.has_header else max(names, key=hits.__getitem__)
        if not hits[key]:
            raise InputError("none of its ids is in the table of annotations")
        if min(hits.values()) and not (alike and table.has_header):
            raise InputError(
                "both columns hold ids of the annotations: give the right one the name of the "
                "annotations' id column"
            )
    names.remove(key)
    left = pd.DataFrame({"id": links[key].astype(str), "node": links[names[0]]})
    joined = left.merge(pd.DataFrame({"id": spelled, "kind": annotations.to_numpy()}))
    return joined.set_index("node")["kind"].rename(annotations.name)
