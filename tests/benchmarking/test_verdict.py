"""The regression gate's verdict on given figures."""

import math

import pytest

from benchmarks.tools.verdict import (
    BROKEN,
    NEW,
    OK,
    REGRESSED,
    SKIPPED,
    SUSPECT,
    Figures,
    OldCommitError,
    are_decisive,
    judge,
    passes,
)


def verdict(kind, *attempts, retry=True):
    return judge("case", kind, (Figures(*figures) for figures in attempts).__next__, retry)


@pytest.mark.parametrize(
    ("kind", "old", "allowed", "too_much"),
    [
        ("time", 2.0, 2.28, 2.32),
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


def test_a_majority_of_good_attempts_clears_a_suspect(capsys):
    assert verdict("time", (1, 2), (1, 1), (1, 1)) == OK
    said = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert said == ["suspect", "suspect", "ok"]


def test_one_lucky_attempt_does_not_clear_a_suspect():
    assert verdict("time", (1, 2), (1, 2), (1, 1), (1, 2), (1, 2)) == REGRESSED


def test_without_retries_a_suspect_stays_one():
    assert verdict("time", (1, 2), (1, 1), retry=False) == SUSPECT


def test_an_error_is_measured_once():
    assert verdict("error", (1, 2), (1, 1)) == verdict("error", (1, 2), retry=False) == REGRESSED


def test_timing_stops_once_the_pairs_agree():
    same, slower = Figures(1, 1), Figures(1, 4 / 3)
    for pair, other in (same, slower), (slower, same):
        assert are_decisive([pair] * 5, seconds=0.1)
        assert not are_decisive([pair] * 4, seconds=0.1)
        assert are_decisive([pair] * 3, seconds=2)
        assert not are_decisive([pair, other, pair, pair], seconds=2)
        assert are_decisive([pair], seconds=10)
        assert not are_decisive([pair, other], seconds=100)


def test_a_case_that_the_old_commit_cannot_run_is_new(capsys):
    def attempt():
        raise OldCommitError("no attribute celltypes")

    assert judge("case", "time", attempt) == NEW
    assert "no attribute celltypes" in capsys.readouterr().out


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
    assert passes([OK, SKIPPED, NEW])
    for verdicts in [], [SKIPPED, NEW], [OK, SUSPECT], [OK, REGRESSED], [OK, BROKEN]:
        assert not passes(verdicts)
