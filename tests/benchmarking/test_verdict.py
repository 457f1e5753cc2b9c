"""The regression gate's verdict on given figures."""

import math

import pytest

from benchmarks.tools.verdict import BROKEN, OK, REGRESSED, SKIPPED, Figures, judge, passes


def verdict(kind, *attempts):
    return judge("case", kind, (Figures(*figures) for figures in attempts).__next__)


@pytest.mark.parametrize(
    ("kind", "old", "allowed", "too_much"),
    [
        ("time", 2.0, 2.28, 2.32),
        ("speed", 100, 129, 131),
        ("memory", 400e6, 439e6, 441e6),
        ("error", 0.5, 0.511, 0.513),
        ("error", 0, 0.0019, 0.0021),
        ("error", -1, -0.979, -0.977),
        ("error", 0.5, 0.5, math.nan),
    ],
)
def test_limits(kind, old, allowed, too_much):
    for new in old, old - 0.1, allowed:
        assert verdict(kind, (old, new)) == OK
    assert verdict(kind, *[(old, too_much)] * 3) == REGRESSED


def test_one_good_attempt_clears_a_suspect(capsys):
    assert verdict("time", (1, 2), (1, 2), (1, 1)) == OK
    said = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert said == ["suspect", "suspect", "ok"]


def test_a_case_is_skipped_only_if_both_commits_skip_it():
    assert verdict("time", (None, None)) == SKIPPED
    assert verdict("time", (1, None)) == verdict("time", (None, 1)) == BROKEN


def test_a_case_that_raises_is_broken(capsys):
    assert judge("case", "error", lambda: 1 / 0) == BROKEN
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_slow_spell_is_not_a_slowdown():
    pairs = [Figures(*pair) for pair in [(1, 1), (1, 1), (1, 3), (3, 3), (3, 3)]]
    assert Figures.typical(pairs) == (1, 1)
    assert Figures.typical([Figures(old, 1.5 * new) for old, new in pairs]) == (1, 1.5)


def test_the_gate_passes_if_something_was_compared_and_nothing_failed():
    assert passes([OK, SKIPPED])
    for verdicts in [], [SKIPPED], [OK, REGRESSED], [OK, BROKEN]:
        assert not passes(verdicts)
