import re
import runpy
import shlex
from html import unescape
from pathlib import Path

import pytest

import kronplex as kp
from kronplex.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
RUNNABLE = [ROOT / "README.md", *sorted(ROOT.glob("docs/tutorials/*.md"))]


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", RUNNABLE, ids=name_of)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.S):
        if language == "python":
            exec(code, names)
        for arguments in re.findall(r"^kronplex (.*)", code, re.M):
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(arguments, comments=True))
            assert stop.value.code == 0, capsys.readouterr().err
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=name_of)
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


def test_the_reference_names_everything_public():
    text = "".join(
        (ROOT / "docs" / name).read_text("utf-8") for name in ("reference.md", "plots.md")
    )
    packages = kp, kp.datasets, kp.experiments, kp.hic, kp.multiplex, kp.plots, kp.wmgm
    public = {*COMMANDS, *(name for package in packages for name in package.__all__)}
    assert public - set(re.findall(r"\w+", text)) == {"__version__"}
