"""SciPy's sparse `.npz`, with extra members that SciPy ignores for the rest of a `Graph`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kronplex._errors import InputError
from kronplex._store import atomic_path, open_archive
from kronplex._types import FilePath
from kronplex.graph.convert import as_graph, check_shape, from_matrix
from kronplex.graph.core import Graph
from kronplex.graph.ids import pack_ids, unpack_ids
from kronplex.io.arrays import check_indices, choose_array
from kronplex.io.refusals import parsing
from kronplex.tables.table import Table

_WHAT = ".npz archive"


def read(path: FilePath, directed: bool | None, member: str | None = None) -> Graph | Table:
    """The graph of a matrix that SciPy or `write` saved, or of one array that NumPy saved."""
    with Path(path).open("rb") as file:
        with parsing(_WHAT):
            archive = open_archive(file)
            shape = tuple(map(int, archive["shape"])) if "format" in archive else None
        if shape is None:
            return _read_dense(archive, directed, member)
        check_shape(shape)
        with parsing(_WHAT):
            stated = bool(archive["directed"]) if "directed" in archive else None
            nodes = unpack_ids(archive["nodes"]) if "nodes" in archive else None
            file.seek(0)
            matrix = sparse.load_npz(file)
            check_indices(matrix)
            if nodes is not None and not len(nodes) == len(pd.unique(nodes)) == matrix.shape[0]:
                raise InputError("it does not have one id for each row")
        graph = from_matrix(matrix, directed if stated is None else stated, nodes)
        with parsing(_WHAT):
            graph = _with_extras(graph, archive)
    return as_graph(graph, directed)


def _read_dense(archive: Any, directed: bool | None, member: str | None) -> Graph | Table:
    if "header" in archive:
        raise InputError("this is a saved result, not a graph: kronplex.load opens it")
    with parsing(_WHAT):
        arrays = {name: archive[name] for name in ([str(member)] if member in archive else archive)}
    return choose_array(arrays, member, directed, first=0)


def _with_extras(graph: Graph, archive: Any) -> Graph:
    n = graph.n_nodes
    if "masked" in archive:
        masked, pairs, reach = archive["masked"], archive["pairs"], archive.get("reach")
        sound = masked.shape == (n,) and ((pairs >= 0) & (pairs < n)).all()
        if reach is not None:
            sound &= (np.diff(reach) >= 0).all() & ((reach > np.arange(n)) & (reach <= n)).all()
            reach = reach.astype(np.int64)
        outside = archive["outside"].astype(bool) if "outside" in archive else None
        if not sound or (outside is not None and outside.shape != (n,)):
            raise InputError("its unobserved pairs do not match its nodes")
        graph = graph.hiding(masked.astype(bool), pairs, reach, outside)
    if "annotations" in archive:
        columns = json.loads(archive["annotations"].item())
        table = pd.DataFrame(columns, range(n), dtype=object).convert_dtypes()
        graph = replace(graph, annotations=table)
    if "provenance" in archive:
        graph = replace(graph, provenance={"earlier": json.loads(archive["provenance"].item())})
    return graph


def write(graph: Graph, path: FilePath) -> None:
    """Save the matrix as `scipy.sparse.save_npz` would, with all else that the graph holds."""
    matrix = graph.to_scipy()
    members: dict[str, Any] = {
        name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")
    }
    members |= {"format": b"csr", "_is_array": True}
    members |= {"nodes": pack_ids(graph.nodes), "directed": graph.directed}
    if graph.unobserved is not None:
        members |= {name: part for name, part in vars(graph.unobserved).items() if part is not None}
    if (table := graph.annotations) is not None:
        cells = table.astype(object).where(table.notna(), None).rename(columns=str)
        members["annotations"] = json.dumps(cells.to_dict("list"), default=str).encode()
    if graph.provenance:
        members["provenance"] = json.dumps(graph.provenance).encode()
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **members)
