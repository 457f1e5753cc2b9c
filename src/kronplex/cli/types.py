"""`kronplex types`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from kronplex._errors import InputError
from kronplex.cli.graphs import graph_facts
from kronplex.cli.options import File, given, refuse
from kronplex.cli.preamble import REPORT, Run, command
from kronplex.cli.reading import Annotations, Column, Ids, Via

if TYPE_CHECKING:
    from pandas import Series

    from kronplex.cli.typed import Typed
    from kronplex.graph.core import Graph
    from kronplex.plots.page import Section

TABLES = "typed_nodes.csv", "type_summary.csv", "wiring.csv", "to_check.csv"
SAVED = "types.npz"


@command(seed=0)
def types(
    run: Run,
    file: File,
    count: Annotated[
        int | None, Option(min=1, help="The number of types to find. Chosen if not given.")
    ] = None,
    annotations: Annotations = None,
    column: Column = None,
    ids: Ids = None,
    via: Via = None,
) -> None:
    """Find cell types from the wiring or, with --annotations, predict them from a few labels."""
    from kronplex import celltypes
    from kronplex.cli import typed
    from kronplex.plots.sections import of_input

    if annotations is not None:
        refuse(given(count=count), "does not go with --annotations, whose labels name the types")
    run.claim([*TABLES, *([SAVED] if annotations is None else []), REPORT])
    graph = run.read(file)
    known = run.read.annotations(annotations, column, ids, via, graph)
    with run.working("Finding types") as shared:
        if known is None:
            found = celltypes.find(graph, count, **shared)
            result, saved = typed.found(graph, found), {SAVED: found}
        else:
            result, saved = typed.predicted(graph, celltypes.predict(graph, known, **shared)), {}
    present(run, "The cell types", graph, of_input(graph, run.inputs), result, saved)


def types_of_each(
    run: Run,
    paths: list[Path] | None,
    graphs: Sequence["Graph"],
    column: str | None,
    ids: str | None,
    via: Path | None = None,
) -> "list[Series] | None":
    """Each graph's types, from one table for all or from one for each, if any was given."""
    if not paths:
        refuse(given(column=column, ids=ids, via=via), "needs --annotations")
        return None
    if len(paths) not in (1, len(graphs)):
        raise InputError("give --annotations once for all the networks, or once for each")
    tables = [
        run.read.annotations(path, column, ids, via, graph)
        for path, graph in zip(paths, graphs, strict=False)
    ]
    return tables * (len(graphs) // len(paths))


def present(
    run: Run, title: str, graph: "Graph", read: "Section", result: "Typed", more: dict[str, Any]
) -> None:
    """Write the `TABLES`, the report and any more files, and print the summary."""
    if run.out is not None:
        page = run.page(title, [read, *result.sections()])
        run.write(files_of(result) | more | page)
    facts = graph_facts(graph) | result.facts | {"doubts": result.doubts, "seed": run.seed}
    caution = {"caution": "\n".join(result.doubts)} if result.doubts else {}
    run.report(facts, result.summary | caution, result.notes)


def files_of(result: "Typed") -> dict[str, Any]:
    return dict(zip(TABLES, result.tables, strict=True))
