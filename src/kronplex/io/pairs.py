"""Tables that name pairs of nodes of a graph that has been read."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import Array, FilePath
from kronplex.graph.cells import encode_ids
from kronplex.graph.core import Graph
from kronplex.graph.ids import rows_of, spelled_like
from kronplex.io.refusals import naming
from kronplex.io.table import read_table
from kronplex.tables.cells import place, with_ids
from kronplex.tables.roles import find_columns


def id_pairs(frame: pd.DataFrame, ends: Sequence[Hashable], nodes: Array) -> Array:
    """The (m, 2) ids in the columns `ends`, with the types that they have in `nodes`."""
    codes, ids = encode_ids([frame[end] for end in ends])
    pairs: Array = spelled_like(nodes, ids)[np.column_stack(codes)]
    return pairs


def hide_pairs(graph: Graph, path: FilePath) -> Graph:
    """The graph in which the pairs that a table lists are unobserved."""
    with naming(path):
        table = read_table(path)
        if table.has_header and set(table.frame.columns[:2]) <= set(map(str, graph.nodes)):
            table = read_table(path, header=False)
        ends = find_columns(table, weight="none", directed=graph.directed).ends
        frame = with_ids(table.frame, *ends)
        pairs = id_pairs(frame, ends, graph.nodes)
        if (unknown := rows_of(graph.nodes, pairs) < 0).any():
            cell = int(unknown.argmax())
            raise InputError(
                f"{place(frame[ends[0]], cell // 2)}: node {pairs.item(cell)!r} is not in the "
                "graph: if it has no edges, add it with node_table= (--node-table)"
            )
    return graph.with_unobserved(pairs)
