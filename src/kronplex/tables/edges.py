"""From a table to its edges: the rows that are edges, with the ids that they mean."""

import re
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.tables.advice import options
from kronplex.tables.cells import is_text, matching_rows, refuse_grouping, weights_of, with_ids
from kronplex.tables.evidence import Evidence
from kronplex.tables.names import like, plain
from kronplex.tables.roles import find_columns, known_layout, konect_kind
from kronplex.tables.table import Columns, Table

_UNIT = re.compile(r"-|\([^\d,]*\)|\[[^\d,]*\]")


@dataclass(frozen=True)
class Edges:
    """A table with one row an edge, whose `notes` say how it was read, and its columns' roles."""

    table: Table
    columns: Columns

    def weights(self) -> Array:
        frame, name = self.table.frame, self.columns.weight
        if not name:
            return np.ones(len(frame), np.uint8)
        return weights_of(frame[name], f"; {options(weight='none')} counts each row as 1")

    def has(self, name: str) -> bool:
        """Whether a condition can name this column. The layer is always `layer` too."""
        return plain(name) in map(plain, self._filtered_by().columns)

    def where(self, conditions: Mapping[str, Any]) -> "Edges":
        """The rows that have these values."""
        kept = matching_rows(self._filtered_by(), conditions)
        note = f"kept {kept.sum():,} of {len(kept):,} rows by their {' and '.join(conditions)}"
        return self.among(kept, note)

    def among(self, kept: Array, note: str) -> "Edges":
        table = replace(self.table, frame=self.table.frame[kept], notes=(*self.table.notes, note))
        return replace(self, table=table)

    def with_frame(self, frame: pd.DataFrame, **roles: Any) -> "Edges":
        return Edges(replace(self.table, frame=frame), replace(self.columns, **roles))

    def _filtered_by(self) -> pd.DataFrame:
        frame, layer = self.table.frame, self.columns.layer
        return frame.assign(layer=frame[layer]) if layer and not like("layer", frame) else frame


def find_edges(
    table: Table,
    source: Hashable = None,
    target: Hashable = None,
    weight: Hashable = None,
    layer: Hashable = None,
    directed: bool | None = None,
    *,
    layered: bool = False,
    filtered_by: Collection[str] = (),
) -> Edges:
    """The edges of a table, by the rules of `find_columns`.

    No layout drops rows by a column that they will be `filtered_by`, as the user has chosen.
    """
    columns = find_columns(table, source, target, weight, layer, directed, layered=layered)
    notes = [*table.notes, *columns.notes, _describe(table, columns)]
    if table.has_header is None:
        notes.insert(len(table.notes), "found no header, so the first row is an edge")
        if not columns.weight and Evidence(table.frame).may_be_header(columns.ends):
            first = " and ".join(repr(table.frame[end].iloc[0]) for end in columns.ends)
            raise InputError(
                f"line {table.frame.index[0]}: {first} occur nowhere else, so they may be the "
                "names of the columns or an edge: pass header=True or header=False "
                "(--header or --no-header)"
            )
    if columns.why and columns.directed is not None:
        notes.append(f"{'' if columns.directed else 'un'}directed, as {columns.why}")
    edges = _without_skipped_rows(Edges(replace(table, notes=tuple(notes)), columns), filtered_by)
    if table.separator:
        if columns.weight and (table.separator == ";" or "count" in plain(columns.weight)):
            refuse_grouping(edges.table.frame[columns.weight])
        edges = edges.with_frame(with_ids(edges.table.frame, *columns.ends))
        _refuse_units(edges)
    for step in _with_full_ids, _on_two_sides, _within_layers, _a_row_a_layer:
        edges = step(edges)
    return edges


def _describe(table: Table, columns: Columns) -> str:
    weighted = f"weighted by {columns.weight!r}" if columns.weight else "and each counts 1"
    if columns.layer_weights:
        weighted = "with a column of weights for each layer"
    if table.nodes is not None:
        return f"read the edges, {weighted}"
    return f"edges run from column {columns.source!r} to {columns.target!r}, {weighted}"


def _refuse_units(edges: Edges) -> None:
    """Refuse a row of units below the header, which no weight has given away."""
    top = edges.table.frame[list(edges.columns.ends)].head(2)
    units = [all(_UNIT.fullmatch(str(cell)) for cell in row) for row in top.to_numpy()]
    if edges.table.has_header and units == [True, False]:
        raise InputError(f"line {top.index[0]} seems to hold units, not an edge: remove it")


def _without_skipped_rows(edges: Edges, spared: Collection[str]) -> Edges:
    """Without the rows that a known layout does not mean as edges."""
    frame, layout = edges.table.frame, known_layout(edges.table, edges.columns)
    if layout is None:
        return edges
    skipped = np.zeros(len(frame), bool)
    names = [name for name in frame if plain(name) not in map(plain, spared)]
    for pattern, values in layout.skipped.items():
        for cells in map(frame.get, like(pattern, names)):
            wanted = values if is_text(cells) else [int(v) for v in values if v.isdigit()]
            skipped |= (cells.isin(wanted) | (cells.isna() & ("" in values))).to_numpy(bool)
    note = f"dropped {skipped.sum():,} of {len(frame):,} rows, as {layout.why_skipped}"
    return edges.among(~skipped, note) if skipped.any() else edges


def _with_full_ids(edges: Edges) -> Edges:
    """With the digits that a known layout keeps in the name of a column, and not in its cells."""
    frame, layout = edges.table.frame.copy(deep=False), known_layout(edges.table, edges.columns)
    for name, pattern in product(edges.columns.ends, layout.ends if layout else ()):
        named = re.fullmatch(pattern, plain(name))
        if named and named.groups() and frame[name].dtype.kind in "iu":
            ids = frame[name].to_numpy(np.int64)
            frame[name] = np.where(ids < 10**9, ids + int(named[1]) * 10**9, ids)
    return edges.with_frame(frame)


def _on_two_sides(edges: Edges) -> Edges:
    """KONECT numbers each side of a bipartite graph from 1, so its ids need their side."""
    if konect_kind(edges.table) != "bip":
        return edges
    frame = edges.table.frame.copy(deep=False)
    for side, name in zip("LR", sorted(edges.columns.ends, key=list(frame).index), strict=True):
        codes, ids = pd.factorize(frame[name])
        frame[name] = pd.Categorical.from_codes(codes, [f"{side}{node}" for node in ids])
    note = "each side has its own numbers, so the ids are L1, L2, … and R1, R2, …"
    return edges.with_frame(frame).among(np.ones(len(frame), bool), note)


def _within_layers(edges: Edges) -> Edges:
    """Without the rows that join two layers, for which a multiplex has no place."""
    frame, columns = edges.table.frame, edges.columns
    if not (columns.layer and columns.target_layer):
        return edges
    layers = pd.factorize(
        pd.concat([frame[columns.layer], frame[columns.target_layer]]).astype(str)
    )
    within = np.equal(*layers[0].reshape(2, -1))
    note = f"dropped {(~within).sum():,} of {len(frame):,} rows, which join two layers"
    return edges if within.all() else edges.among(within, note)


def _a_row_a_layer(edges: Edges) -> Edges:
    frame, columns = edges.table.frame, edges.columns
    if not columns.layer_weights:
        return edges
    parts = []
    for layer, name in enumerate(columns.layer_weights, 1):
        weights = weights_of(frame[name])
        parts.append(frame[list(columns.ends)].assign(layer=layer, weight=weights)[weights > 0])
    return edges.with_frame(pd.concat(parts), weight="weight", layer="layer")
