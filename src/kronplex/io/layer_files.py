"""Multiplexes kept as one graph a layer: several files, or several members of one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.graph.core import Graph
from kronplex.graph.multiplex import Multiplex
from kronplex.io.files import read_graph
from kronplex.io.rows import as_text


def read_layers(
    places: Sequence[tuple[FilePath, str | None]], options: Mapping[str, Any]
) -> Multiplex:
    """The multiplex of the graphs at these paths and members, whose names the layers take."""
    names = [Path(member or path).name for path, member in places]
    short = [name.partition(".")[0] for name in names]
    names = short if len(set(short)) == len(short) else [str(m or path) for path, m in places]
    if len(set(names)) < len(names):
        raise InputError("each layer must be named once")

    def read(index: int, **changes: Any) -> Graph:
        path, member = places[index]
        return read_graph(path, member=member, **{**options, **changes})

    graphs = [read(index) for index in range(len(places))]
    # Direction is one for all layers, and a single directed layer rules the other answer out.
    if any(graph.directed for graph in graphs):
        graphs = [g if g.directed else read(i, directed=True) for i, g in enumerate(graphs)]
    if any(graph.unobserved is not None for graph in graphs):
        raise InputError("a layer has unobserved pairs, which a whole multiplex cannot hold")
    if any(graph.nodes.dtype == object for graph in graphs):
        graphs = [replace(graph, nodes=as_text(graph.nodes)) for graph in graphs]
    layers = dict(zip(names, graphs, strict=True))
    notes = tuple(f"{name}: {note}" for name, graph in layers.items() for note in graph.notes)
    return replace(Multiplex.from_graphs(layers), notes=notes)
