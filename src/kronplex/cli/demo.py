"""`kronplex demo`."""

import os
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from kronplex._errors import InputError
from kronplex.cli import fit as fitting
from kronplex.cli import reconstruct as layers
from kronplex.cli.options import Json, Seed, Threads
from kronplex.cli.output import progress_bar, report, tell
from kronplex.cli.page import REPORT, writing_report
from kronplex.cli.saved import claim_folder, write_results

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
    from kronplex.datasets.worm import CELEGANS

    assert seed is not None
    out, names = out or _new_folder(), [*fitting.FILES, layers.PROBABILITIES, REPORT]
    _refuse_strangers(out, names)
    claim_folder(out, names)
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

    write_results(out, fitting.files_of(fit) | layers.files_of(result))
    check = fitting.check_of(fit, graph, threads)
    with writing_report(context, out, _TITLE, seed) as page:
        from kronplex.plots import sections

        page.append(sections.of_input(graph, [f"{CELEGANS.name} (Cook et al. 2019), bundled"]))
        engines = {
            "The generator": sections.of_fit(fit, graph, check),
            "The layers": sections.of_reconstruction(
                result, lines, trust, [], (truth, score), None
            ),
        }
        for engine, parts in engines.items():
            page += [replace(part, title=f"{engine}: {part.title.lower()}") for part in parts]
    summary = fit.summary() | {"": ""} | lines | trust | {"report": out / REPORT}
    more = {"reconstruction": facts, "report": out / REPORT}
    report(fitting.facts_of(fit, graph) | more, as_json, summary=summary, notes=fit.notes)


def _new_folder() -> Path:
    names = (_FOLDER if number == 1 else f"{_FOLDER}-{number}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))


def _refuse_strangers(out: Path, names: list[str]) -> None:
    """Only what an earlier demo wrote may be replaced."""
    page = out / REPORT
    ours = page.is_file() and f"<title>{_TITLE}</title>".encode() in page.read_bytes()
    for name in names:
        if (out / name).exists() and not ours:
            raise InputError(f"the demo would replace {out / name}: choose another --out")
