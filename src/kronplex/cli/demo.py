"""`kronplex demo`."""

import os
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from kronplex.cli import fit as fitting
from kronplex.cli import reconstruct as layers
from kronplex.cli.options import Json, Seed, Threads
from kronplex.cli.output import progress_bar, report, tell
from kronplex.cli.page import REPORT, page_of

_FOLDER = "kronplex-demo"
_TITLE = "kronplex demo: the connectome of C. elegans"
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
    """Show both engines on the bundled connectome of the worm C. elegans, and leave a report."""
    import kronplex as kp
    from kronplex.cli.first_run import sampler_compiled_aside
    from kronplex.cli.folder import ResultFolder
    from kronplex.datasets.worm import CELEGANS
    from kronplex.plots import sections

    assert seed is not None
    out, names = out or _new_folder(), [*fitting.FILES, layers.PROBABILITIES, REPORT]
    folder = ResultFolder(out, "demo", names)
    tell("Fitting the connectome of the C. elegans hermaphrodite (Cook et al. 2019).")
    graph, truth = kp.datasets.celegans(), kp.datasets.celegans_layers()
    with sampler_compiled_aside(threads), progress_bar() as progress:
        fit = kp.wmgm.fit(graph, levels=3, seed=seed, threads=threads, progress=progress)
    tell("Telling its chemical from its electrical synapses, with most of them hidden.")
    with progress_bar() as progress:
        seen = truth.observe(_SHARE, seed=seed)
        result = kp.multiplex.reconstruct(seen, seed=seed, threads=threads, progress=progress)
    score = result.score(truth)
    facts = layers.facts_of(result, score, None, out / layers.PROBABILITIES, seed)
    lines, trust = layers.summaries(result, score, None)

    check = fitting.check_of(fit, graph, threads)
    parts = [sections.of_input(graph, [f"{CELEGANS.name} (Cook et al. 2019), bundled"])]
    engines = {
        "The generator": sections.of_fit(fit, graph, check),
        "The layers": sections.of_reconstruction(result, lines, trust, [], (truth, score), None),
    }
    for engine, own in engines.items():
        parts += [replace(part, title=f"{engine}: {part.title.lower()}") for part in own]
    page = page_of(context, _TITLE, parts, seed)
    folder.write(fitting.files_of(fit) | layers.files_of(result) | {REPORT: page})
    summary = fit.summary() | {"": ""} | lines | trust | {"report": out / REPORT}
    more = {"reconstruction": facts, "report": out / REPORT}
    report(fitting.facts_of(fit, graph) | more, as_json, summary=summary, notes=fit.notes)


def _new_folder() -> Path:
    names = (_FOLDER if number == 1 else f"{_FOLDER}-{number}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
