"""The cells of a table as rows of one array of node ids."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.ids import as_ids
from kronplex.tables.cells import place
from kronplex.tables.threads import mapped


def encode_ids(columns: Sequence[pd.Series]) -> tuple[list[Array], Array]:
    """Each column as int32 rows into one array of ids, which is sorted if it can be."""
    if all(_is_signed(column) and len(column) and column.min() >= 0 for column in columns):
        numbers = [column.to_numpy() for column in columns]
        if (top := int(max(each.max() for each in numbers))) < len(numbers[0]):
            present = np.zeros(top + 1, bool)  # small numbers need no hashing
            for each in numbers:
                present[each] = True
            rank = np.cumsum(present, dtype=np.int32) - 1
            return list(mapped(rank.__getitem__, numbers)), np.flatnonzero(present)
    coded = list(mapped(_distinct_ids, columns))
    first, *others = (ids for _, ids in coded)
    if all(isinstance(ids, pd.Index) for ids in (first, *others)):  # text, which PyArrow sorts
        rows, nodes = pd.factorize(first.append(others), sort=True)
    else:
        # Through objects, because NumPy would join int64 and uint64 as float64.
        dtype = np.int64 if all(ids.dtype.kind == "i" for _, ids in coded) else object
        rows, nodes = pd.factorize(np.concatenate([np.asarray(ids, dtype) for _, ids in coded]))
        with suppress(TypeError):
            order = np.argsort(nodes)
            rows, nodes = np.argsort(order)[rows], nodes[order]
    parts = np.split(rows.astype(np.int32), np.cumsum([len(ids) for _, ids in coded])[:-1])
    return list(mapped(_looked_up, zip(parts, coded, strict=True))), as_ids(nodes)


def _is_signed(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind == "i"


def _looked_up(job: tuple[Array, tuple[Array, Array]]) -> Array:
    rows, (codes, _) = job
    found: Array = rows[codes]
    return found


def _uses_all(cells: pd.Categorical) -> bool:
    used = np.zeros(len(cells.categories) + 1, bool)
    used[cells.codes] = True
    return bool(used[:-1].all())


def _distinct_ids(column: pd.Series) -> tuple[Array, Any]:
    cells = column.to_numpy() if _is_signed(column) else column
    try:
        if isinstance(column.dtype, pd.CategoricalDtype) and _uses_all(column.array):
            codes, distinct = column.array.codes, column.array.categories
        else:  # a hash table that starts small stays in the cache; pandas hints only for an array
            codes, distinct = pd.factorize(cells, size_hint=1024)
    except (TypeError, NotImplementedError) as error:
        raise InputError(f"column {column.name!r} does not hold node ids: {error}") from error
    if codes.min(initial=0) < 0:
        raise InputError(f"{place(column, int(codes.argmin()))} has no id in {column.name!r}")
    if isinstance(distinct.dtype, pd.StringDtype):
        return codes, distinct
    ids = np.asarray(distinct)
    if ids.dtype.kind == "f":
        if (np.abs(ids) >= 2.0 ** (np.finfo(ids.dtype).nmant + 1)).any():
            raise InputError(
                f"the ids in {column.name!r} are floating-point numbers and have lost digits: "
                "load them as integers or text"
            )
        if (ids == np.floor(ids)).all():
            ids = ids.astype(np.int64)
    return codes, as_ids(ids)
