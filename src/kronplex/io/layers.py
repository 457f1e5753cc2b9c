"""Multiplexes as text: `.edges` files, and edge tables with a column that names the layer."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import Array, FilePath
from kronplex.graph.cells import encode_ids, first_place, weights_of
from kronplex.graph.columns import (
    Columns,
    Name,
    begins_with_layer,
    find_column,
    find_columns,
    matching_rows,
    usual_layer,
)
from kronplex.graph.direction import counted, orient_entries
from kronplex.graph.ids import lookalikes
from kronplex.graph.layered import merge_edges
from kronplex.graph.multiplex import Multiplex
from kronplex.graph.prepare import is_lighter
from kronplex.io.containers import CONTAINERS, suffix_of, unpacked
from kronplex.io.edge_list import edge_rows
from kronplex.io.layer_files import read_layers
from kronplex.io.refusals import naming
from kronplex.io.table import Table, read_table

MAX_ENTRIES = 2_000_000_000
"""Every edge has an entry for every layer, so a column taken for the layer by mistake is costly."""

_ASK_LAYER = "name it with layer= (--layer)"


def read_multiplex(
    path: FilePath | Sequence[FilePath],
    *,
    directed: bool | None = None,
    source: Name = None,
    target: Name = None,
    layer: Name = None,
    weight: Name = None,
    member: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    min_weight: float | None = None,
) -> Multiplex:
    """Read rows of `layer source target [weight]`, or a table with a column that names the layer.

    The file may be compressed. Direction is decided once for all layers, by the rules of
    `read_graph`, and the multiplex's `notes` say what was inferred, merged and dropped.

    Args:
        path: The file; or several, each a layer in any format of `read_graph`.
        directed: Overrides what is inferred.
        source, target, layer, weight: Columns, by name or, without a header, by number from 1.
            `weight="none"` counts each row as 1.
        member: The sheet, or the file in a `.zip`, that holds the table; or several sheets, files
            or MATLAB variables, each a layer.
        where: Keeps the rows that have these values, as `{"neuropil": ["EB", "FB"]}`.
        min_weight: Drops an edge from each layer in which its summed weight is less.
    """
    paths = [path] if isinstance(path, str | PathLike) else list(path)
    members = [member] if member is None or isinstance(member, str) else list(member)
    places = [(file, inside) for file in paths for inside in members]
    if not places:
        raise InputError("give a file, or one file or member for each layer")
    if len(places) == 1:
        return _read_rows(*places[0], directed, source, target, layer, weight, where, min_weight)
    if layer is not None:
        raise InputError("each file or member is a layer, so no column is: leave out layer")
    options = {"directed": directed, "source": source, "target": target, "weight": weight}
    return read_layers(places, options | {"where": where, "min_weight": min_weight})


def _read_rows(
    path: FilePath,
    member: str | None,
    directed: bool | None,
    source: Name,
    target: Name,
    layer: Name,
    weight: Name,
    where: Mapping[str, Any] | None,
    min_weight: float | None,
) -> Multiplex:
    if member is not None and suffix_of(path) not in CONTAINERS:
        raise InputError(f"{path}: give a member for each layer")
    with naming(path), unpacked(path, member) as file:
        table = read_table(file, [source, target, layer, weight])
        if table.frame.empty:
            raise InputError("there are no rows below the header")
        column = find_layer(table, file, layer)
        if column is None:
            raise InputError(
                f"none of the columns {list(table.frame)} seems to hold the layer: {_ASK_LAYER}"
            )
        columns = find_columns(table.frame.drop(columns=[column]), source, target, weight)
        frame, directed = edge_rows(table, columns, column, directed, bool(where))
        used = f"edges run from column {columns.source!r} to {columns.target!r}"
        notes = [*table.notes, f"{used}, with the layer in column {column!r}"]
        if where:
            frame = frame[matching_rows(frame, where)]
            notes.append(f"kept {len(frame):,} of {len(table.frame):,} rows")
            if frame.empty:
                raise InputError("no row meets all the conditions")
        multiplex = _from_rows(frame, columns, column, directed, min_weight)
    return replace(multiplex, notes=(*notes, *multiplex.notes, *lookalikes(multiplex.nodes)))


def _from_rows(
    frame: pd.DataFrame,
    columns: Columns,
    layer: Hashable,
    directed: bool | None,
    min_weight: float | None,
) -> Multiplex:
    listed, nodes = encode_ids([frame[columns.source], frame[columns.target]])
    codes, names = encode_layers(frame[layer])
    refuse_oversize(len(frame), len(names))
    weights = np.ones(len(frame)) if columns.weight is None else weights_of(frame[columns.weight])
    stated = True if directed is None and columns.directed else directed
    entries = orient_entries(listed, codes, weights, stated)
    directed, weights, notes = entries.directed, entries.weights, entries.merges + entries.inferred
    kept = directed | (entries.ends[0] < entries.ends[1])
    if min_weight is not None:
        light = kept & is_lighter(weights, min_weight)
        lost = counted(int(light.sum()), "entry", "entries")
        notes.append(f"dropped {lost} lighter than {min_weight:g}")
        kept &= ~light
    ends, rows = merge_edges(entries.ends.T[kept], directed)
    present = np.zeros((len(ends), len(names)), bool)
    present[rows, entries.layers[kept]] = True
    return Multiplex(
        nodes=nodes,
        ends=ends,
        present=present,
        layers=tuple(names),
        directed=directed,
        weights=None if (weights[kept] == 1).all() else np.bincount(rows, weights[kept]),
        notes=tuple(notes),
    )


def find_layer(table: Table, path: FilePath, layer: Name) -> Hashable | None:
    """The column that names each row's layer, if there is one."""
    frame = table.frame
    if layer is not None:
        return find_column(frame, layer)
    if not table.has_header:
        if frame.shape[1] not in (3, 4):
            raise InputError(
                f"without a header, rows must be 'layer source target [weight]', but these have "
                f"{frame.shape[1]} cells: add a header"
            )
        if ".edges" not in Path(path).name.lower() and frame["1"].nunique() > frame["3"].nunique():
            raise InputError(f"with no header, the layer may be column 1 or 3: {_ASK_LAYER}")
        if begins_with_layer(frame) is False:
            raise InputError(f"columns 1 and 2 seem to be the ends, and not 2 and 3: {_ASK_LAYER}")
        return "1"
    return usual_layer(frame)


def encode_layers(column: pd.Series) -> tuple[Array, list[Hashable]]:
    """Each cell's layer, and the layers: by number, or else as they come."""
    if column.hasnans:
        raise InputError(f"{first_place(column.isna())} names no layer")
    codes, distinct = pd.factorize(column)
    names = [str(name) for name in distinct]
    if all(re.fullmatch(r"(0|-?[1-9]\d*)(\.0+)?", name) for name in names):
        numbers, ranks = np.unique([int(name.split(".")[0]) for name in names], return_inverse=True)
        return ranks[codes], numbers.tolist()
    # Names that Unicode holds to be equal are one layer. Those that only look alike are in doubt.
    merged, _ = pd.factorize(np.array([normalize("NFKC", name) for name in names], object))
    layers: dict[str, Hashable] = {}
    for first in np.unique(merged, return_index=True)[1]:
        name = names[first]
        if (other := layers.setdefault(loosely(name), name)) != name:
            raise InputError(
                f"{first_place(column == name)}: the layer {name!r} may or may "
                f"not be {other!r}: spell them alike, or further apart"
            )
    return merged[codes], list(layers.values())


def loosely(name: Hashable) -> str:
    """A layer's name without the differences that typing makes: case, spacing, a full stop."""
    return "".join(normalize("NFKC", str(name)).casefold().split()).rstrip(".")


def refuse_oversize(n_edges: int, n_layers: int) -> None:
    """Refuse a multiplex past `MAX_ENTRIES` before any memory is spent on it."""
    if n_edges * n_layers > MAX_ENTRIES:
        raise InputError(
            f"{n_edges:,} edges in {n_layers:,} layers pass the limit of {MAX_ENTRIES:,} entries: "
            "is the right column taken for the layer?"
        )
