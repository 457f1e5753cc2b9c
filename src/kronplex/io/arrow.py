"""Parquet and Feather tables."""

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._store import atomic_path
from kronplex._types import FilePath
from kronplex.graph.columns import refuse_repeated_names
from kronplex.io.containers import PARQUET, suffix_of
from kronplex.io.refusals import optional, parsing


def read(path: FilePath) -> pd.DataFrame:
    """The columns with their stored types, and text as objects."""
    kind = "parquet" if suffix_of(path) in PARQUET else "feather"
    library = optional(f"pyarrow.{kind}", "parquet")
    with parsing(f"{kind.title()} file"):
        table = library.read_table(path)
        table.validate(full=True)
        frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    refuse_repeated_names(frame.columns)
    names = [name for name in frame if not name.startswith("__index_level_")]
    return pd.DataFrame({name: _widened(frame[name]) for name in names}, copy=False)


def _widened(column: pd.Series) -> pd.Series:
    """Text as objects and integers as int64, as they come from a text file."""
    if column.dtype.kind == "O":
        return column.astype(object)
    fits = column.dtype.kind in "iu" and column.dtype != np.uint64
    return column.astype(np.int64) if fits else column


def write(frame: pd.DataFrame, path: FilePath) -> None:
    pyarrow = optional("pyarrow", "parquet")
    # Integers that pass int64 are held as objects, which Arrow would force into int64.
    long = [name for name in frame.select_dtypes(exclude="number") if _is_unsigned(frame[name])]
    try:
        frame = frame.astype(dict.fromkeys(long, np.uint64))
        with atomic_path(path) as scratch:
            frame.rename(columns=str).to_parquet(scratch, index=False)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise InputError(f"a Parquet column must be of one type: write .npz ({error})") from error


def _is_unsigned(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column, skipna=False) == "integer" and bool(column.min() >= 0)
