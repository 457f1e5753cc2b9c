"""The HTML report that `--out` leaves beside a command's data files."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context

from kronplex.cli.output import progress_bar

if TYPE_CHECKING:
    from kronplex.graph.core import Graph
    from kronplex.plots.page import Section
    from kronplex.wmgm import Cascade, Check, Fit

REPORT = "report.html"

# A report's check draws about this many edges in all, so that it is a small part of the wait.
_DRAWN_EDGES = 6_000_000
_MOST_CHECKED_EDGES = 10_000_000
_INPUTS = "file", "node_table", "unobserved", "proofread", "known", "surveyed", "start", "truth"


def inputs_of(context: Context) -> list[str]:
    """The paths that a command was given to read."""
    return [str(path) for name in _INPUTS if (path := context.params.get(name))]


def model_sections(
    models: Sequence["Fit | Cascade"], graph: "Graph", files: Sequence[str], threads: int | None
) -> list["Section"]:
    """What a report says of a graph and of the models that were fitted to it."""
    from kronplex.plots.model_sections import of_models
    from kronplex.plots.sections import of_input

    checked = [(model, _check_of(model, graph, threads)) for model in models]
    return [of_input(graph, files), *of_models(checked, graph)]


def _check_of(result: "Fit | Cascade", graph: "Graph", threads: int | None) -> "Check | None":
    """The model check for a report: of fewer samples on a large graph, and none on a huge one."""
    from kronplex import wmgm

    if graph.n_edges > _MOST_CHECKED_EDGES:
        return None
    samples, seed = max(2, min(_DRAWN_EDGES // max(graph.n_edges, 1), 10)), result.settings["seed"]
    with progress_bar("Checking") as progress:
        return wmgm.check(
            result, graph, samples=samples, seed=seed, threads=threads, progress=progress
        )


def page_of(
    context: Context, title: str, sections: Sequence["Section"], seed: int | None
) -> Callable[[Path], None]:
    """A function that writes the report to a path."""
    from kronplex.plots.page import write_page

    named = Path(file).name if (file := context.params.get("file")) else None
    heading = f"{title} of {named}" if named else title
    return partial(write_page, title=heading, sections=sections, command=_command(context, seed))


def _command(context: Context, seed: int | None) -> str:
    """The arguments as typed, which `main` leaves in the context, with the seed spelled out."""
    words = list(context.obj)
    if seed is not None and not any(word.partition("=")[0] == "--seed" for word in words):
        # Whatever follows a -- is taken for a file.
        end = words.index("--") if "--" in words[1:] else len(words)
        words[end:end] = "--seed", str(seed)
    return shlex.join(["kronplex", *words])
