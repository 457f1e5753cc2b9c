"""Whether the figures of two commits show a regression."""

import traceback
from statistics import median
from typing import NamedTuple

# By kind: the factor, and the absolute amount besides, by which a figure may rise.
LIMITS = {"time": (1.15, 0), "speed": (1.3, 0), "memory": (1.1, 0), "error": (1.02, 0.002)}
ATTEMPTS = 3
OK, SUSPECT, SKIPPED, REGRESSED, BROKEN = "ok", "suspect", "skipped", "REGRESSED", "BROKEN"


class Figures(NamedTuple):
    """A case's figure at each commit, or None where it asks to be skipped."""

    old: float | None
    new: float | None

    @classmethod
    def typical(cls, pairs):
        """The middle of pairs of adjacent calls, by ratio: a slow spell hits both of a pair."""
        old = median(pair.old for pair in pairs)
        return cls(old, old * median(pair.new / pair.old for pair in pairs))

    def within(self, factor, amount):
        return self.new <= self.old + abs(self.old) * (factor - 1) + amount

    def __str__(self):
        ratio = f"{self.new / self.old:.2f}" if self.old else ""
        return f"{self.old:10.4g} {self.new:10.4g} {ratio:>6}"


def judge(name, kind, attempt):
    """Print and return a case's verdict. It has regressed if every `attempt()` says so."""

    def say(verdict, figures=""):
        print(f"{verdict:10} {figures!s:28} {name}", flush=True)
        return verdict

    for remaining in reversed(range(ATTEMPTS)):
        try:
            figures = attempt()
        except Exception:
            traceback.print_exc()
            return say(BROKEN)
        if figures.old is None and figures.new is None:
            return say(SKIPPED)
        # asv takes any NotImplementedError in `setup` for a skip, also one from kronplex.
        if None in figures:
            return say(BROKEN, "only one commit skips it")
        if figures.within(*LIMITS[kind]):
            return say(OK, figures)
        say(SUSPECT if remaining else REGRESSED, figures)
    return REGRESSED


def passes(verdicts):
    """Skipped cases do not count, so some case must have been compared."""
    return set(verdicts) - {SKIPPED} == {OK}
