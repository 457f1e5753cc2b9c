import re
import runpy
from html import unescape
from pathlib import Path

import pytest

from kronplex.cli import COMMANDS

ROOT = Path(__file__).parents[1]
OUTPUTS = runpy.run_path(str(ROOT / "docs/outputs.py"))


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", OUTPUTS["RUNNABLE"], ids=name_of)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    """The numbers that it prints differ between processors, so they are not compared."""
    monkeypatch.chdir(tmp_path)
    assert re.search(r"```output\n\s*\w", OUTPUTS["with_outputs"](page.read_text("utf-8")))


@pytest.mark.parametrize("page", OUTPUTS["PAGES"], ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_page_of_commands_is_current():
    """Typer's versions word types and defaults differently, so those are not compared."""

    def entries(text):
        text = unescape(text)
        options = re.findall(r"^\* `(--[\w-]+).*?`: (.*?)(?:  \[.*\])?$", text, re.M)
        return re.findall(r"^## .*\n\n[A-Z].*", text, re.M), options, text.count("\n")

    script = runpy.run_path(str(ROOT / "docs/commands.py"))
    written = entries(script["PAGE"].read_text("utf-8"))
    assert written == entries(script["page"]()), "run: python docs/commands.py"
    assert len(written[0]) == len(COMMANDS)
