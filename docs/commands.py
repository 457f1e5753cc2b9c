"""Write commands.md, beside this file, from the parser of the command line."""

import re
from pathlib import Path

from typer.cli import get_docs_for_click
from typer.main import get_command

from kronplex.cli import application

PAGE = Path(__file__).with_suffix(".md")
HEADING = """# Commands

<!-- Written by docs/commands.py: do not edit. -->

`kronplex COMMAND --help` prints the same lists. To choose a command, start from
[your question](index.md). The reference says
[what all commands share](reference.md#what-all-commands-share).

"""


def page():
    """Typer's page, with fewer headings, and the reading options listed once."""
    root = get_command(application())
    context = root.context_class(root, help_option_names=[])
    text = get_docs_for_click(obj=root, ctx=context, name="kronplex")
    text = text[text.index("## `kronplex") :]
    text = re.sub(r"\*\*Usage\*\*:\n\n```console\n\$ (.*)\n```", r"Usage: `\1`", text)
    text = re.sub(r"\*\*(Arguments|Options)\*\*:\n\n", "", text)
    text = re.sub(
        r"^(\* .*\n)\n(?=\* )", r"\1", text, flags=re.M
    )  # arguments and options as one list
    reading = re.search(r"\* `--directed /.*?\* `--drop-isolated`.*?\n", text, re.S)[0]
    text = text.replace(reading, "* The [reading options](#reading-options).\n")
    return f"{HEADING}{text}## Reading options\n\n{reading}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
