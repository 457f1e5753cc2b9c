"""`kronplex place`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from kronplex.cli.options import Json, Out
from kronplex.cli.output import report
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Read, Saved, load_fitted, read_alike


@reads_graph
def place(
    read: Read,
    fit: Saved,
    file: Annotated[
        Path, Argument(help="The network with its new nodes. It is read as the fitted one was.")
    ],
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Give classes to the new nodes of a network that has grown, and keep those of the old."""
    from kronplex.cli.folder import ResultFolder

    folder = ResultFolder(out, "place", inputs=[file, *side_files(read)], basis=[fit])
    saved = load_fitted(fit)
    graph = read_alike(saved, file, read)
    result = saved.place(graph)
    table = result.node_table()
    folder.write({"placed.csv": table})
    facts = {"n_nodes": len(table), "placed": table[table["new"]].to_dict("records")}
    notes = list(graph.notes)
    if saved.extent is not None and graph.unobserved is None:
        notes.append(
            f"the fitted network was partly proofread, but all pairs of {file} count as observed: "
            "if they were not, give --proofread"
        )
    report(facts, as_json, summary=result.summary(), notes=notes)
