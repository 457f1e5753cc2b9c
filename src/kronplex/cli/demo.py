"""`kronplex demo`."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

from kronplex.cli import fitting, types
from kronplex.cli import reconstruct as layers
from kronplex.cli.output import tell
from kronplex.cli.preamble import REPORT, Run, command

_FOLDER = "kronplex-demo"


@command(seed=0, without=["reading"])
def demo(
    run: Run,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help=f"The folder for the results. A new {_FOLDER} if not given."),
    ] = None,
) -> None:
    """Find the bundled worm's models, missing edges, cell types and layers, in a report."""
    import kronplex as kp
    from kronplex.cli import typed
    from kronplex.cli.first_run import sampler_compiled_aside
    from kronplex.datasets.worm import CELEGANS
    from kronplex.plots import sections
    from kronplex.plots.page import Section

    run.out = out = out or _new_folder()
    models = [*fitting.FIT_FILES, *fitting.CASCADE_FILES]
    run.claim([*models, "missing.csv", *types.TABLES, *layers.FILES, REPORT])
    tell("Fitting the connectome of the C. elegans hermaphrodite (Cook et al. 2019).")
    graph, truth = kp.datasets.celegans(), kp.datasets.celegans_layers()
    with sampler_compiled_aside(run.threads, cascade=True, types=True):
        with run.working() as shared:
            fit = kp.wmgm.fit(graph, levels=3, **shared)
            tree = kp.wmgm.fit_cascade(graph, **shared)
            missing = kp.wmgm.missing_edges(tree, graph, 100)
        tell("Telling its chemical from its electrical synapses, with most of them hidden.")
        with run.working() as shared:
            result = kp.multiplex.reconstruct(truth.observe(0.25, seed=run.seed), **shared)
        tell("Predicting each cell's type from its wiring and the types of other cells.")
        with run.working() as shared:
            predicted = kp.celltypes.predict(graph, kp.datasets.celegans_types(), **shared)
    cells = typed.predicted(graph, predicted)
    score = result.score(truth)
    facts = layers.facts_of(run, result, score, None)
    lines, trust = layers.summaries(result, score, None)

    name = f"{CELEGANS.name} (Cook et al. 2019), bundled"
    parts = fitting.model_sections(run, [fit, tree], graph, [name])
    note = "Each row has the chance that a pair's edge was missed, if a tenth of all edges were."
    parts.append(Section("Missing edges", notes=[note], tables={"The likeliest": missing}))
    own = sections.of_reconstruction(result, lines, trust, [], (truth, score), None)
    parts += sections.named({"The cell types": cells.sections(), "The layers": own})
    page = run.page("kronplex demo: the connectome of C. elegans", parts)
    files = fitting.fit_files(fit) | fitting.cascade_files(tree) | {"missing.csv": missing}
    run.write(files | types.files_of(cells) | layers.files_of(result) | page)
    likeliest = (f"{row.source} → {row.target}" for row in missing.head(3).itertuples())
    summary = fit.summary() | {"cascade": tree.summary()["cascade"]}
    summary |= fitting.explained_lines(kp.wmgm.explained(fit, tree))
    page_path = {"report": str(out / REPORT)}
    summary |= {"likely missed": ", ".join(likeliest), "cell types": cells.summary["held out"]}
    summary |= {"": ""} | lines | trust | page_path
    more = {"cascade": fitting.cascade_facts(tree), "types": cells.facts, "reconstruction": facts}
    run.report(fitting.fit_facts(fit, graph) | more | page_path, summary, fit.notes)


def _new_folder() -> Path:
    names = (_FOLDER if number == 1 else f"{_FOLDER}-{number}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
