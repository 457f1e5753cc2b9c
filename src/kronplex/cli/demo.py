"""`kronplex demo`."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from kronplex.cli import cascade
from kronplex.cli import fit as fitting
from kronplex.cli import reconstruct as layers
from kronplex.cli.options import Json, Seed, Threads
from kronplex.cli.output import progress_bar, report, tell
from kronplex.cli.page import REPORT, model_sections, page_of

_FOLDER = "kronplex-demo"
_TITLE = "kronplex demo: the connectome of C. elegans"
_MISSING = "missing.csv"
_SHARE = 0.25


def demo(
    context: Context,
    seed: Seed = 0,
    threads: Threads = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help=f"The folder for the results. A new {_FOLDER} if not given."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the generator, cascade, missing edges and layers of the bundled worm, in a report."""
    import kronplex as kp
    from kronplex.cli.first_run import sampler_compiled_aside
    from kronplex.cli.folder import ResultFolder
    from kronplex.datasets.worm import CELEGANS
    from kronplex.plots import sections
    from kronplex.plots.page import Section

    assert seed is not None
    out = out or _new_folder()
    names = [*fitting.FILES, *cascade.FILES, _MISSING, layers.PROBABILITIES, layers.SAVED, REPORT]
    folder = ResultFolder(out, "demo", names)
    tell("Fitting the connectome of the C. elegans hermaphrodite (Cook et al. 2019).")
    graph, truth = kp.datasets.celegans(), kp.datasets.celegans_layers()
    with sampler_compiled_aside(threads, cascade=True), progress_bar() as progress:
        fit = kp.wmgm.fit(graph, levels=3, seed=seed, threads=threads, progress=progress)
        tree = kp.wmgm.fit_cascade(graph, None, seed, threads, progress=progress)
        missing = kp.wmgm.missing_edges(tree, graph, 100)
    tell("Telling its chemical from its electrical synapses, with most of them hidden.")
    with progress_bar() as progress:
        seen = truth.observe(_SHARE, seed=seed)
        result = kp.multiplex.reconstruct(seen, seed=seed, threads=threads, progress=progress)
    score = result.score(truth)
    facts = layers.facts_of(result, score, None, out / layers.PROBABILITIES, seed)
    lines, trust = layers.summaries(result, score, None)

    name = f"{CELEGANS.name} (Cook et al. 2019), bundled"
    parts = model_sections([fit, tree], graph, [name], threads)
    note = "Each row is a pair without an edge, and the chance that its edge was missed."
    parts.append(Section("Missing edges", notes=[note], tables={"The likeliest": missing}))
    own = sections.of_reconstruction(result, lines, trust, [], (truth, score), None)
    parts += sections.named({"The layers": own})
    page = page_of(context, _TITLE, parts, seed)
    files = fitting.files_of(fit) | cascade.files_of(tree) | {_MISSING: missing}
    folder.write(files | layers.files_of(result) | {REPORT: page})
    likeliest = (f"{row.source} → {row.target}" for row in missing.head(3).itertuples())
    summary = fit.summary() | {"cascade": tree.summary()["cascade"]}
    summary |= fitting.explained_lines(kp.wmgm.explained(fit, tree))
    summary |= (
        {"likely missed": ", ".join(likeliest), "": ""}
        | lines
        | trust
        | {"report": str(out / REPORT)}
    )
    more = {"cascade": cascade.facts_of(tree), "reconstruction": facts, "report": str(out / REPORT)}
    report(fitting.facts_of(fit, graph) | more, as_json, summary=summary, notes=fit.notes)


def _new_folder() -> Path:
    names = (_FOLDER if number == 1 else f"{_FOLDER}-{number}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
