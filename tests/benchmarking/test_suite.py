"""What the suite covers, and how the gate reads it. The quick pass runs it."""

import inspect
import re
from pathlib import Path

import pytest

import kronplex as kp
from kronplex import cli

pytest.importorskip("asv_runner")

from benchmarks import commands, figures
from benchmarks.tools.cases import SUITE, benchmarks, cases
from benchmarks.tools.gate import BARE, patterns


def test_every_public_function_is_named_in_a_benchmark():
    text = "".join(map(Path.read_text, SUITE.glob("*.py")))
    packages = kp, kp.celltypes, kp.wmgm, kp.multiplex, kp.hic, kp.experiments, kp.datasets
    public = {
        name
        for package in packages
        for name in package.__all__
        if inspect.isfunction(getattr(package, name))
    }
    assert public - set(re.findall(r"\w+", text)) == set()


def matching(some_patterns):
    return [case for case in cases() if re.search("|".join(some_patterns), case.name)]


def test_every_plot_has_a_benchmark():
    assert set(figures.PLOTS) == set(kp.plots.__all__)


def test_the_gate_times_every_command_on_a_bare_clone():
    timed = {case.name for case in matching(patterns(with_data=False)) if case.kind == "time"}
    lines = {
        f"commands.Small.time_command({name})": line for name, line in commands.COMMANDS.items()
    }
    lines["commands.Demo.time_demo()"] = "demo"
    assert {line.split()[0] for name, line in lines.items() if name in timed} == set(cli.COMMANDS)


@pytest.mark.parametrize(
    "engine", ["generator", "cascade", "links", "motifs", "cell types", "verdict", "multiplex"]
)
def test_the_gate_has_the_time_and_the_error_of_each_engine_on_a_bare_clone(engine):
    assert {case.kind for case in matching(BARE[engine])} >= {"time", "error"}


def test_every_pattern_of_the_gate_names_a_case():
    names = [case.name for case in cases()]
    for pattern in patterns(with_data=True):
        assert any(re.search(pattern, name) for name in names), pattern
    assert "memory" in {case.kind for case in matching(patterns(with_data=False))}


def test_no_timing_is_held_to_the_limit_for_errors():
    errors = {benchmarks()[case.benchmark] for case in cases() if case.kind == "error"}
    timing = "best_time|seconds|over_imports"
    assert {each.name for each in errors if re.search(timing, each.code)} == set()
