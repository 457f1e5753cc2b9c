"""`kronplex motifs`."""

from typing import Annotated

from typer import Option

from kronplex.cli.options import Json, Out, Seed, Threads, names
from kronplex.cli.output import progress_bar, report
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Fitted, Read, Saved, load_fitted, read_fitted

_TABLE = "motifs.csv"


@reads_graph
def motifs(
    read: Read,
    fit: Saved,
    file: Fitted,
    samples: Annotated[int, Option(help="How many random graphs to draw from each null.")] = 20,
    nulls: Annotated[
        str | None, Option(help="Some of degrees,reciprocity,model. All if not given.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Count a network's triads, against random graphs."""
    from kronplex import wmgm
    from kronplex.cli.folder import ResultFolder

    folder = ResultFolder(out, "motifs", [_TABLE], inputs=[file, *side_files(read)], basis=[fit])
    saved = load_fitted(fit)
    graph = read_fitted(saved, file, read)
    with progress_bar("Counting") as bar:
        result = wmgm.motifs(
            saved, graph, samples, seed, nulls=names(nulls), threads=threads, progress=bar
        )
    folder.write({_TABLE: result.table})
    facts = {"samples": samples, "motifs": result.table.to_dict("records")}
    report(facts, as_json, summary=result.summary(), notes=graph.notes)
