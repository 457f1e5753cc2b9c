"""`kronplex cascade`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from kronplex.cli.info import graph_facts
from kronplex.cli.options import File, Json, Out, Seed, Threads
from kronplex.cli.output import progress_bar, report
from kronplex.cli.page import REPORT, inputs_of, model_sections, page_of
from kronplex.cli.reading import reads_graph
from kronplex.cli.saved import CASCADE, Read

if TYPE_CHECKING:
    from kronplex.wmgm import Cascade

FILES = CASCADE, "cascade_nodes.csv", "cascade_levels.csv"


@reads_graph
def cascade(
    context: Context,
    read: Read,
    file: File,
    levels: Annotated[
        int | None, Option(help="The depth, at most 12. Chosen by prediction if not given.")
    ] = None,
    trees: Annotated[
        int | None, Option(help="Independent trees to average. Suited to the graph if not given.")
    ] = None,
    seed: Seed = None,
    threads: Threads = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find a tree of classes in a network: the random cascade."""
    from kronplex import wmgm
    from kronplex.cli.folder import ResultFolder

    folder = ResultFolder(out, "cascade", [*FILES, REPORT], inputs=inputs_of(context))
    graph = read(file)
    with progress_bar("Fitting") as progress:
        result = wmgm.fit_cascade(graph, levels, seed, threads, trees=trees, progress=progress)
    if out is not None:
        parts = model_sections([result], graph, inputs_of(context), threads)
        page = page_of(context, "The cascade", parts, result.settings["seed"])
        folder.write(files_of(result) | {REPORT: page})
    facts = graph_facts(graph) | facts_of(result)
    report(facts, as_json, summary=result.summary(), notes=result.notes)


def files_of(result: "Cascade") -> dict[str, Any]:
    return dict(zip(FILES, (result, result.node_table(), result.level_table()), strict=True))


def facts_of(result: "Cascade") -> dict[str, Any]:
    return {
        "levels": result.levels,
        "n_classes": len(set(result.labels.tolist())),
        "dispersion": result.dispersion,
        "agreement": result.agreement,
        "gains": result.gains,
        "held_out": result.held_out and asdict(result.held_out),
        "seed": result.settings["seed"],
    }
