"""`kronplex domains`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from kronplex.cli.info import graph_facts
from kronplex.cli.options import File, Json, Out, Seed, Threads
from kronplex.cli.output import progress_bar, report
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Read

_FILES = (
    "insulation.bedGraph",
    "insulation_domains.bed",
    "fit.npz",
    "entropy.bedGraph",
    "domains.bed",
)


@reads_graph
def domains(
    read: Read,
    file: File,
    levels: Annotated[int, Option(help="K, the Kronecker power.")] = 3,
    restarts: Annotated[int | None, Option(help="Runs of the fit after the first.")] = None,
    max_entropy: Annotated[float, Option(help="The most nats of a bin in a domain.")] = 0.1,
    min_bins: Annotated[int, Option(min=1, help="The fewest bins in a domain.")] = 3,
    window: Annotated[int, Option(min=1, help="The insulation score's window, in bins.")] = 10,
    reference: Annotated[Path | None, Option(help="A BED of domains to score against.")] = None,
    seed: Seed = None,
    threads: Threads = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find a contact map's domains, by the entropy of a fit and by insulation."""
    import kronplex as kp
    from kronplex import hic
    from kronplex.cli.folder import ResultFolder

    # All that can fail comes before the wait for the fit.
    folder = ResultFolder(out, "domains", _FILES, inputs=[file, reference, *side_files(read)])
    graph = read(file)
    known = None if reference is None else kp.read_bed(reference)
    found = {"insulation": hic.insulation_domains(graph, window)}
    with progress_bar() as progress:
        fit = kp.wmgm.fit(
            graph,
            levels=levels,
            method="variational",
            restarts=restarts,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    found["entropy"] = hic.entropy_domains(graph, fit, max_entropy, min_bins)
    tracks = hic.insulation_track(graph, window), hic.entropy_track(graph, fit)
    results = tracks[0], found["insulation"], fit, tracks[1], found["entropy"]
    folder.write(dict(zip(_FILES, results, strict=True)))
    facts, summary = graph_facts(graph) | {"seed": fit.settings["seed"]}, {}
    for method, table in found.items():
        facts[method] = {"n_domains": len(table)}
        summary[f"by {method}"] = f"{len(table):,} domains"
        if known is not None:
            score = hic.score_boundaries(graph, table, known)
            facts[method] |= asdict(score)
            summary[f"by {method}"] += (
                f", boundary F1 {score.f1:.2f} (shifted {score.shifted_f1:.2f}, "
                f"p = {score.p_value:.3f})"
            )
    report(facts, as_json, summary=summary, notes=graph.notes)
