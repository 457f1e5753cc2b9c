"""Writing a table of results in the format that its name asks for."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from kronplex._errors import InputError
from kronplex._store import atomic_path
from kronplex._types import FilePath
from kronplex.graph.convert import from_matrix
from kronplex.graph.prepare import with_nodes
from kronplex.io import arrow
from kronplex.io.bed import write_bed
from kronplex.io.containers import suffix_of
from kronplex.io.markup import write_graphml
from kronplex.io.table import write_csv


def write_table(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a table, such as `fit.node_table()`, atomically and with its ids exact.

    Parameters
    ----------
    frame
        The table. Its index is not written.
    path
        Its suffix is `.csv`, `.csv.gz`, `.parquet`, `.npz` (an array a column), `.graphml` (a node
        a row, named by the first column), `.bed` or `.bedGraph`.
    """
    suffix = Path(path).suffix.lower()
    if suffix_of(path) == ".csv":
        write_csv(frame, path)
    elif suffix == ".parquet":
        arrow.write(frame, path)
    elif suffix in (".bed", ".bedgraph"):
        write_bed(frame, path)
    elif suffix == ".graphml":
        write_graphml(with_nodes(from_matrix(sparse.csr_array((0, 0)), False), frame), path)
    elif suffix == ".npz":
        columns = {str(name): _without_objects(column) for name, column in frame.items()}
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **columns)
    else:
        raise InputError(
            f"cannot write {path}: the name must end in .csv, .csv.gz, .parquet, .npz, .graphml, "
            ".bed or .bedGraph"
        )


def _without_objects(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "biuf" and (column.dtype.kind == "f" or not column.hasnans):
        return np.asarray(column)
    return np.array(["" if pd.isna(cell) is True else str(cell) for cell in column.tolist()], str)
