"""The cells of a table as node ids and as weights. Errors name a row by the table's index."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.ids import as_ids


def place(column: pd.Series, row: int) -> str:
    """Where a row is, for a message: `line 7` if the index is named `line`, else `row 5`."""
    return f"{'line' if column.index.name == 'line' else 'row'} {column.index[row]}"


def first_place(faulty: pd.Series) -> str:
    """The `place` of the first row that is marked."""
    return place(faulty, int(faulty.argmax()))


def encode_ids(columns: Sequence[pd.Series]) -> tuple[list[Array], Array]:
    """Each column as int32 rows into one array of ids, which is sorted if it can be."""
    with ThreadPoolExecutor() as pool:  # hashing integers releases the GIL
        coded = list(pool.map(_distinct_ids, columns))
    # Through objects, because NumPy would join int64 and uint64 as float64.
    dtype = np.int64 if all(ids.dtype == np.int64 for _, ids in coded) else object
    rows, nodes = pd.factorize(np.concatenate([ids.astype(dtype) for _, ids in coded]))
    with suppress(TypeError):
        order = np.argsort(nodes)
        rows, nodes = np.argsort(order)[rows], nodes[order]
    parts = np.split(rows.astype(np.int32), np.cumsum([len(ids) for _, ids in coded])[:-1])
    return [part.take(codes) for part, (codes, _) in zip(parts, coded, strict=True)], as_ids(nodes)


def _distinct_ids(column: pd.Series) -> tuple[Array, Array]:
    # A hash table that starts small stays in the cache. pandas takes the hint only with an array.
    cells = column.to_numpy() if column.dtype == np.int64 else column
    try:
        codes, distinct = pd.factorize(cells, size_hint=1024)
    except TypeError as error:
        raise InputError(f"column {column.name!r} does not hold node ids: {error}") from error
    if codes.min(initial=0) < 0:
        raise InputError(f"{place(column, int(codes.argmin()))} has no id in {column.name!r}")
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


def weights_of(column: pd.Series) -> Array:
    """A column of numbers, or of text that spells them, as checked weights."""
    values = np.asarray(column)
    if values.dtype.kind == "O":
        try:
            values = column.to_numpy(na_value=np.nan).astype(np.float64)
        except (TypeError, ValueError, OverflowError):
            values = _with_decimal_commas(column)
    return checked_weights(values, lambda row: place(column, row))


def _with_decimal_commas(column: pd.Series) -> Array:
    text = column.astype(object).fillna("nan").astype(str)
    commas = text.str.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)?").to_numpy(bool)
    spelled = text.mask(commas, text.str.replace(",", "."))
    faulty = pd.to_numeric(spelled, errors="coerce").isna().to_numpy() & (text != "nan").to_numpy()
    if faulty.any():
        row = int(faulty.argmax())
        raise InputError(f"{place(column, row)}: the weight {text.iloc[row]!r} is not a number")
    if commas.any() and (
        text[commas].str.fullmatch(r"[1-9]\d{0,2},\d{3}").all()
        or text.str.contains(".", regex=False).any()
    ):
        row = int(commas.argmax())
        raise InputError(
            f"{place(column, row)}: the comma in the weight {text.iloc[row]!r} may mark decimals "
            "or thousands: write weights with a decimal point and no grouping"
        )
    values: Array = spelled.to_numpy(object).astype(np.float64)
    return values


def checked_weights(values: Array, where: Callable[[int], Any]) -> Array:
    """Refuse weights that are not real, finite and at least 0, naming the first by `where`."""
    if values.dtype.kind not in "biuf":
        kind = "complex numbers" if values.dtype.kind == "c" else f"of type {values.dtype}"
        raise InputError(f"weights must be real numbers, but these are {kind}")
    if values.size and not (values.min() >= 0 and np.isfinite(values.max())):
        first = int(np.argmin((values >= 0) & np.isfinite(values)))
        value = values.flat[first]
        fault = "missing or NaN" if np.isnan(value) else "negative" if value < 0 else "infinite"
        shown = f" ({value})" if value < 0 else ""
        raise InputError(f"{where(first)}: the weight is {fault}{shown}")
    return values
