"""Matrix Market, NumPy `.npy` and MATLAB files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.graph.columns import Columns
from kronplex.graph.convert import as_graph, check_shape, from_matrix, from_table, with_notes
from kronplex.graph.core import Graph
from kronplex.io.refusals import choose, optional, parsing

_NOT_NUMBERS = {"cell", "struct", "char", "object", "function", "opaque", "unknown"}


def is_graph_shaped(shape: tuple[int, ...]) -> bool:
    """Whether an array may be an adjacency matrix, or rows of `source target [weight]`."""
    return len(shape) == 2 and shape[0] > 1 and shape[1] in (shape[0], 2, 3)


def from_array(array: Any, directed: bool | None) -> Graph:
    """The graph of a square matrix, or of an (E, 2) or (E, 3) list of edges."""
    if sparse.issparse(array) or not is_graph_shaped(array.shape) or len(array) == array.shape[1]:
        return from_matrix(array, directed)
    frame = pd.DataFrame(np.asarray(array), columns=range(1, array.shape[1] + 1))
    if array.dtype.kind == "f" and (array[:, :2] % 1 > 0).any():
        raise InputError(
            f"an array of shape {array.shape} is not square, and its ids are not whole"
        )
    return from_table(frame, Columns(1, 2, 3 if 3 in frame else None, False), directed)


def check_indices(matrix: Any) -> None:
    """Refuse a sparse matrix on which SciPy's routines would write out of bounds."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():
            raise InputError("its offsets fall")


def read_market(path: FilePath, directed: bool | None) -> Graph:
    """The graph of a Matrix Market file. As for any matrix, the ids count from 0."""
    with parsing("Matrix Market file"):
        *shape, _, _, field, symmetry = scipy.io.mminfo(path)
    check_shape(tuple(shape))
    _refuse_cut_numbers(path, field)
    with parsing("Matrix Market file"):
        matrix = scipy.io.mmread(path, spmatrix=False)
    if symmetry != "symmetric":
        return from_matrix(matrix, directed)
    graph = with_notes(from_matrix(matrix, False), ["the file says that it is symmetric"])
    if sparse.issparse(matrix) and (matrix.row > matrix.col).sum() == 2 * graph.n_edges > 0:
        raise InputError(
            "the file lists each pair twice: change `symmetric` to `general` in line 1"
        )
    return as_graph(graph, directed)


def _refuse_cut_numbers(path: FilePath, field: str) -> None:
    """SciPy reads 2,5 as 2, and so too 2.5 where the header says `integer`."""
    cut = re.compile(rb",|\.0*[1-9]" if field == "integer" else rb",")
    with Path(path).open("rb") as file:
        for number, line in enumerate(file, 1):
            if cut.search(line) and not line.startswith(b"%"):
                shown = line.decode(errors="replace").strip()[:60]
                raise InputError(f"line {number}: {shown!r} is not a row of {field} entries")


def read_npy(path: FilePath, directed: bool | None) -> Graph:
    with parsing(".npy file"):
        # Mapping checks the header's claim against the file's size, and refuses pickles.
        array = np.lib.format.open_memmap(path, mode="r")
    return from_array(array, directed)


def read_matlab(path: FilePath, directed: bool | None, member: str | None = None) -> Graph:
    """The graph of a variable, which must be named if several could be one."""
    with parsing("MATLAB file"):
        is_hdf5 = scipy.io.matlab.matfile_version(str(path))[0] == 2
    name, array = (_hdf5_variable if is_hdf5 else _v5_variable)(str(path), member)
    with parsing("MATLAB file"):
        check_indices(array)
    return with_notes(from_array(array, directed), [f"read the variable {name!r}"])


def choose_array(shapes: Mapping[Any, tuple[int, ...]], member: str | None) -> str:
    """The name of the array to read, once its size has passed."""
    name: str = choose(
        [n for n, shape in shapes.items() if is_graph_shaped(shape)], member, "matrix"
    )
    if shapes[name][1] > 3:
        check_shape(shapes[name])
    return name


def _v5_variable(path: str, member: str | None) -> tuple[str, Any]:
    with parsing("MATLAB file"):
        listed = scipy.io.whosmat(path)
    name = choose_array({n: shape for n, shape, kind in listed if kind not in _NOT_NUMBERS}, member)
    with parsing("MATLAB file"):
        return name, scipy.io.loadmat(path, variable_names=[name], spmatrix=False)[name]


def _hdf5_variable(path: str, member: str | None) -> tuple[str, Any]:
    h5py = optional("h5py", "matlab")
    shapes = {}
    with parsing("MATLAB file"), h5py.File(path, "r") as file:
        for name, item in file.items():
            if "MATLAB_sparse" in item.attrs:
                shapes[name] = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
            elif isinstance(item, h5py.Dataset) and item.attrs.get("MATLAB_class") not in [
                kind.encode() for kind in _NOT_NUMBERS
            ]:
                shapes[name] = item.shape[::-1]  # MATLAB stores columns first
    name = choose_array(shapes, member)
    with parsing("MATLAB file"), h5py.File(path, "r") as file:
        item = file[name]
        if isinstance(item, h5py.Dataset):
            return name, item[()].T
        data, rows, offsets = (np.asarray(item.get(part, [])) for part in ("data", "ir", "jc"))
        parts = data, rows.astype(np.int64), offsets.astype(np.int64)
        return name, sparse.csc_array(parts, shape=shapes[name])
