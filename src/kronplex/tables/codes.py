"""Numbering the distinct cells of a column, which is most of the work on a large table."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kronplex._types import Array

LARGE = 1_000_000
"""On fewer cells than this, the kernels save less time than Numba takes to start."""


def coded(column: pd.Series) -> tuple[Array, Any]:
    """Each cell's place among the distinct ones, or -1 if it is empty; and those."""
    is_text = column.dtype == pd.ArrowDtype(pa.string()) and not column.hasnans
    if len(column) < LARGE or not (is_text or column.dtype in (np.int32, np.int64)):
        return pd.factorize(column)  # type: ignore[no-any-return]
    from kronplex.tables.kernels.hashing import hash_texts, number_keys

    codes = np.empty(len(column), np.int32)
    if not is_text:
        numbers = np.ascontiguousarray(column.to_numpy(), np.int64)
        return codes, pd.Index(numbers[number_keys(numbers.view(np.uint64), codes)])
    parts = list(filter(len, column.array.__arrow_array__().chunks))
    keys, checks = np.empty(len(column), np.uint64), np.empty(len(column), np.uint32)
    tops = np.cumsum([0, *map(len, parts[:-1])])
    for part, top in zip(parts, tops, strict=True):
        starts, text = bytes_of(part)
        words = np.ndarray(max(len(text) - 7, 0), np.uint64, text, strides=(1,))
        hash_texts(starts, text, words, keys[top : top + len(part)], checks[top:])
    firsts = number_keys(keys, codes)
    if not np.array_equal(checks[firsts][codes], checks):  # two texts share a key
        return pd.factorize(column)  # type: ignore[no-any-return]
    rows = np.split(firsts, firsts.searchsorted(tops[1:]))  # a `take` of all would copy the text
    found = [part.take(own - top) for part, own, top in zip(parts, rows, tops, strict=True)]
    return codes, pd.Index(pd.array(pa.concat_arrays(found), "string[pyarrow]"))


def bytes_of(cells: pa.Array) -> tuple[Array, Array]:
    """Where each cell of text begins and the last one ends, and the bytes of all."""
    _, offsets, text = cells.buffers()
    starts = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return starts, np.frombuffer(text or b"", np.uint8)
