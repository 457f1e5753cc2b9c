"""Run the code on pages of the manual, and write what it prints into their `output` blocks.

    python docs/outputs.py [PAGE ...]

Blocks marked `python` are run, and so are the `kronplex` lines of those marked `sh`. Code that
needs the reader's own files is marked `py` or `console`.
"""

import io
import os
import re
import shlex
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import kronplex as kp
from kronplex.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
RUNNABLE = [page for page in PAGES if "```output\n" in page.read_text("utf-8")]


def with_outputs(text):
    """The page with each `output` block holding what the block before it prints. Writes files."""
    kp.write_graph(kp.datasets.celegans(), "worm.csv")
    names, printed = {}, ""

    def run(block):
        nonlocal printed
        language, code = block.groups()
        if language == "output":
            assert printed, "the block before an output printed nothing"
            lines = "\n".join(line.rstrip() for line in printed.splitlines())
            return f"```output\n{lines}\n```"
        with redirect_stdout(io.StringIO()) as stream:
            if language == "python":
                exec(code, names)
            for arguments in re.findall(r"^kronplex (.*)", code, re.M):
                try:
                    main(shlex.split(arguments, comments=True))
                except SystemExit as stop:
                    if stop.code:
                        raise RuntimeError(f"failed: kronplex {arguments}") from stop
        printed = stream.getvalue()
        return block[0]

    return re.sub(r"```(python|sh|output)\n(.*?)```", run, text, flags=re.S)


if __name__ == "__main__":
    os.environ["COLUMNS"] = "88"
    for page in [Path(name).resolve() for name in sys.argv[1:]] or RUNNABLE:
        with TemporaryDirectory() as folder, chdir(folder):
            page.write_text(with_outputs(page.read_text("utf-8")), encoding="utf-8")
