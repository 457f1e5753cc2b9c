"""`kronplex export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kronplex.cli.info import graph_facts
from kronplex.cli.options import File, Json
from kronplex.cli.output import report, tell
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Read


@reads_graph
def export(
    read: Read,
    file: File,
    out: Annotated[Path, Option(help="A .csv, .csv.gz, .parquet, .graphml or .npz file.")],
    as_json: Json = False,
) -> None:
    """Read and prepare a graph, and write it in another format."""
    from kronplex.cli.folder import ResultFolder

    folder = ResultFolder(out.parent, None, inputs=[file, *side_files(read)])
    graph = read(file)
    if graph.unobserved is not None and out.suffix.lower() != ".npz":
        tell("note: only .npz can tell unobserved pairs from pairs without an edge")
    folder.write({out.name: graph})
    summary = {"nodes": graph.n_nodes, "edges": graph.n_edges, "directed": graph.directed}
    report(graph_facts(graph), as_json, summary=summary, notes=graph.notes)
