"""GraphML and GML, through NetworkX."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._store import atomic_path
from kronplex._types import Array, FilePath
from kronplex.graph.cells import weights_of
from kronplex.graph.columns import find_columns
from kronplex.graph.core import Graph
from kronplex.graph.direction import tidy
from kronplex.graph.ids import as_ids
from kronplex.io.containers import open_file
from kronplex.io.edge_list import from_rows
from kronplex.io.refusals import parsing
from kronplex.io.rows import integers_or_text

_ENDS = "source node", "target node"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_graphml(
    path: FilePath,
    weight: Hashable | None = None,
    where: Mapping[str, Any] | None = None,
) -> Graph:
    import networkx as nx

    with parsing("GraphML file"), open_file(path) as file:
        network = nx.read_graphml(file, force_multigraph=True)
    ids = list(network)
    nodes = as_ids(ids) if network.graph.get("id_type") == "text" else integers_or_text(ids)
    return _from_network(network, nodes, weight, where)


def read_gml(
    path: FilePath,
    weight: Hashable | None = None,
    where: Mapping[str, Any] | None = None,
) -> Graph:
    """The ids are the nodes' labels if each has its own, and otherwise GML's numbers."""
    import networkx as nx

    with parsing("GML file"), open_file(path) as file:
        text = file.read().decode("utf-8-sig")
        # NetworkX refuses repeated edges unless the file declares them, which few writers do.
        if not re.search(r"\bmultigraph\s+1", text):
            text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
        network = nx.parse_gml(text, label=None)
    labels = [str(label) for _, label in network.nodes(data="label") if label is not None]
    distinct = len(set(labels)) == len(network)
    nodes = integers_or_text(labels) if distinct else as_ids(list(network))
    return _from_network(network, nodes, weight, where)


def _from_network(
    network: Any,
    nodes: Array,
    weight: Hashable | None,
    where: Mapping[str, Any] | None,
) -> Graph:
    row = {node: index for index, node in enumerate(network)}
    default = network.graph.get("edge_default", {})
    edges = pd.DataFrame([default | data for *_, data in network.edges(data=True)], dtype=object)
    for end, name in enumerate(_ENDS):
        edges[name] = np.array([row[edge[end]] for edge in network.edges()], np.int32)
    annotations = pd.DataFrame([data for _, data in network.nodes(data=True)], dtype=object)
    column = find_columns(edges, *_ENDS, weight).weight

    def build(rows: pd.DataFrame) -> Graph:
        if column is None:
            weights, used = np.ones(len(rows)), "each edge counts 1"
        else:
            weights = weights_of(rows[column].infer_objects().fillna(1))
            used = f"weighted by {column!r}"
        sources, targets = (rows[end].to_numpy() for end in _ENDS)
        matrix, notes = tidy(sources, targets, weights, len(nodes))
        matrix = matrix if network.is_directed() else (matrix + matrix.T).tocsr()
        return Graph.from_csr(matrix, nodes, network.is_directed(), (used, *notes))

    annotations = annotations.convert_dtypes()
    graph = from_rows(edges, where, build)
    return replace(graph, annotations=annotations if annotations.size else None)


def write_graphml(graph: Graph, path: FilePath) -> None:
    """Write the nodes with their annotations, and the edges with their `weight`."""
    import networkx as nx

    names = [str(node) for node in graph.nodes.tolist()]
    if len(set(names)) < len(names) or _NOT_XML.search("".join(names)):
        raise InputError(
            "GraphML cannot keep ids that are alike as text or hold control characters: write .npz"
        )
    network = replace(graph, nodes=np.array(names, object)).to_networkx()
    network.graph["id_type"] = "text" if graph.nodes.dtype == object else "integer"
    annotations = pd.DataFrame() if graph.annotations is None else graph.annotations
    for name, column in annotations.items():
        known = column.notna().to_numpy()
        for node, cell in zip(np.array(names, object)[known], column[known].tolist(), strict=True):
            plain = cell if isinstance(cell, int | float) else _NOT_XML.sub("\ufffd", str(cell))
            network.nodes[node][str(name)] = plain
    with atomic_path(path) as scratch:
        nx.write_graphml_xml(network, scratch)
