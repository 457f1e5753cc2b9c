"""`kronplex export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kronplex.cli.info import graph_facts
from kronplex.cli.options import File, Json
from kronplex.cli.output import progress_bar, report, tell
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Read, claim_folder


@reads_graph
def export(
    read: Read,
    file: File,
    out: Annotated[Path, Option(help="A .csv, .csv.gz, .parquet, .graphml or .npz file.")],
    as_json: Json = False,
) -> None:
    """Read and prepare a graph, and write it in another format."""
    from kronplex.io.files import write_graph

    graph = read(file)
    claim_folder(out.parent, [out.name], [file, *side_files(read)])
    if graph.unobserved is not None and out.suffix.lower() != ".npz":
        tell("note: only .npz can tell unobserved pairs from pairs without an edge")
    with progress_bar("Writing"):
        write_graph(graph, out)
    tell(f"wrote {out}")
    summary = {"nodes": graph.n_nodes, "edges": graph.n_edges, "directed": graph.directed}
    report(graph_facts(graph), as_json, summary=summary, notes=graph.notes)
