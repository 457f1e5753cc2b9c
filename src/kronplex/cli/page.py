"""The HTML report that `--out` leaves beside a command's data files."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context

if TYPE_CHECKING:
    from kronplex.plots.page import Section

REPORT = "report.html"

_INPUTS = "file", "node_table", "unobserved", "proofread", "known", "surveyed", "start", "truth"


def inputs_of(context: Context) -> list[str]:
    """The paths that a command was given to read."""
    return [str(path) for name in _INPUTS if (path := context.params.get(name))]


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
