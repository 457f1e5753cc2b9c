"""`kronplex transfer` and `kronplex match`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kronplex.cli.options import File
from kronplex.cli.preamble import REPORT, Run, command
from kronplex.cli.reading import Column, Ids, Via
from kronplex.cli.types import TABLES, present, types_of_each

COUNTS, PAIRS, UNMATCHED = "type_counts.csv", "pairs.csv", "unmatched.csv"


@command(seed=0)
def transfer(
    run: Run,
    reference: Annotated[Path, Argument(help="The network whose cell types are known.")],
    file: File,
    annotations: Annotated[Path, Option(help="A table of the reference's cell types.")],
    known: Annotated[
        Path | None, Option(help="A table of any types that are known in FILE, by its own ids.")
    ] = None,
    column: Column = None,
    ids: Ids = None,
    via: Via = None,
) -> None:
    """Carry the cell types of a reference to a network that shares no ids with it."""
    from kronplex import celltypes
    from kronplex.cli import paired
    from kronplex.plots.sections import of_inputs

    run.claim([*TABLES, COUNTS, REPORT])
    typed, graph = run.read(reference), run.read(file)
    labels = run.read.annotations(annotations, column, ids, via, typed)
    own = None if known is None else run.read.annotations(known, column, ids, None, graph)
    assert labels is not None
    with run.working("Transferring types") as shared:
        table = celltypes.transfer(typed, labels, graph, known=own, **shared)
        result, counts = paired.transferred(typed, labels, graph, table)
    read = of_inputs([(reference, typed), (file, graph)], run.inputs)
    present(run, "The transferred types", graph, read, result, {COUNTS: counts})


@command(seed=0)
def match(
    run: Run,
    first: File,
    second: Annotated[Path, Argument(help="The network to match it with.")],
    pairs: Annotated[
        Path | None, Option(help="A table of known pairs, with the columns first and second.")
    ] = None,
    between: Annotated[
        Path | None, Option(help="The whole network, of which the two are sides.")
    ] = None,
    annotations: Annotated[
        list[Path] | None,
        Option(
            help="A table of cell types that pairs must share. Give it twice for one a network."
        ),
    ] = None,
    column: Column = None,
    ids: Ids = None,
) -> None:
    """Match the nodes of two networks one to one, from their wiring."""
    from kronplex import celltypes
    from kronplex.cli import paired
    from kronplex.cli.graphs import graph_facts
    from kronplex.plots.sections import of_inputs

    run.claim([PAIRS, UNMATCHED, *([COUNTS] if annotations else []), REPORT])
    seeds = None if pairs is None else run.read.annotations(pairs, "second", "first", None)
    graphs, whole = (run.read(first), run.read(second)), between and run.read(between)
    labels = types_of_each(run, annotations, graphs, column, ids)
    with run.working("Matching nodes") as shared:
        table = celltypes.match(*graphs, pairs=seeds, annotations=labels, between=whole, **shared)
    result = paired.Matched(table, graphs, labels)
    read = of_inputs(zip((first, second), graphs, strict=True), run.inputs)
    if run.out is not None:
        page = run.page(f"The nodes of {first.name} in {second.name}", [read, *result.sections()])
        counts = {} if result.counts is None else {COUNTS: result.counts}
        run.write({PAIRS: table, UNMATCHED: result.unmatched} | counts | page)
    facts = {"first": graph_facts(graphs[0]), "second": graph_facts(graphs[1])} | result.facts
    run.report(facts | {"seed": run.seed}, result.summary, [*read.notes, *table.attrs["notes"]])
