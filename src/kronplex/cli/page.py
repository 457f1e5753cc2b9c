"""The HTML report that `--out` leaves beside a command's data files."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context

from kronplex.cli.output import progress_bar, tell

if TYPE_CHECKING:
    from kronplex.plots.page import Section

REPORT = "report.html"

_INPUTS = "file", "node_table", "unobserved", "known", "surveyed", "start", "truth"


def inputs_of(context: Context) -> list[str]:
    """The paths that a command was given to read."""
    return [str(path) for name in _INPUTS if (path := context.params.get(name))]


@contextmanager
def writing_report(context: Context, out: Path, title: str, seed: int) -> Iterator[list["Section"]]:
    """Yield a list to put the report's sections in, and then write it."""
    with progress_bar("Writing the report"):
        from kronplex.plots.page import write_page

        sections: list[Section] = []
        yield sections
        named = Path(file).name if (file := context.params.get("file")) else None
        heading = f"{title} of {named}" if named else title
        write_page(out / REPORT, heading, sections, _command(context, seed))
    tell(f"wrote {out / REPORT}")


def _command(context: Context, seed: int) -> str:
    """The arguments as typed, which `main` leaves in the context, with the seed spelled out."""
    words = list(context.obj)
    if not any(word.partition("=")[0] == "--seed" for word in words):
        # Whatever follows a -- is taken for a file.
        end = words.index("--") if "--" in words[1:] else len(words)
        words[end:end] = "--seed", str(seed)
    return shlex.join(["kronplex", *words])
