"""Whether the figures of two commits show a regression."""

import traceback
from statistics import median
from typing import NamedTuple

# By kind: the factor, and the absolute amount besides, by which a figure may rise. That of a time
# lies midway, as a ratio, between no change and a slowdown of a third.
LIMITS = {"time": (1.15, 0), "memory": (1.1, 0), "error": (1.02, 0.002)}
# By how many the bad attempts outnumber the good ones in a regression. Errors are seeded.
MARGINS = {"time": 3, "memory": 3, "error": 1}
# The seconds of timing after which a majority of so many pairs decides. Short calls are noisier.
DECISIVE = {5: 0, 3: 1, 2: 3, 1: 6}
OK, SUSPECT, SKIPPED, NEW = "ok", "suspect", "skipped", "new"
REGRESSED, BROKEN = "REGRESSED", "BROKEN"


class OldCommitError(Exception):
    """A case runs at the new commit, and raises at the old one."""


class Figures(NamedTuple):
    """A case's figure at each commit, or None where it asks to be skipped."""

    old: float | None
    new: float | None

    @classmethod
    def typical(cls, pairs):
        """The middle of pairs of adjacent calls, by ratio: a slow spell hits both of a pair."""
        old = median(pair.old for pair in pairs)
        return cls(old, old * median(pair.new / pair.old if pair.old else 1 for pair in pairs))

    def within(self, factor, amount):
        return self.new <= self.old + abs(self.old) * (factor - 1) + amount

    def __str__(self):
        ratio = f"{self.new / self.old:.2f}" if self.old else ""
        return f"{self.old:10.4g} {self.new:10.4g} {ratio:>6}"


def are_decisive(pairs, seconds):
    """Whether enough of the pairs of times lie on one side of the limit."""
    majority = abs(sum(1 if pair.within(*LIMITS["time"]) else -1 for pair in pairs))
    return any(majority >= least and seconds >= after for least, after in DECISIVE.items())


def judge(name, kind, attempt, retry=True):
    """Print and return a case's verdict. It is ok once most of its attempts were.

    One good attempt does not clear a suspect, since a process can be lucky. Without `retry`, a
    suspect stays one.
    """

    def say(verdict, figures="", reason=""):
        print(f"{verdict:10} {figures!s:28} {name} {reason}".rstrip(), flush=True)
        return verdict

    margin = 0
    while True:
        try:
            figures = attempt()
        except OldCommitError as error:
            return say(NEW, reason=f"- the old commit raises {error!s:.80}")
        except Exception:
            traceback.print_exc()
            return say(BROKEN)
        if figures.old is None and figures.new is None:
            return say(SKIPPED)
        # asv takes any NotImplementedError in `setup` for a skip, also one from kronplex.
        if None in figures:
            return say(BROKEN, "only one commit skips it")
        margin += -1 if figures.within(*LIMITS[kind]) else 1
        verdict = say({-1: OK, MARGINS[kind]: REGRESSED}.get(margin, SUSPECT), figures)
        if verdict != SUSPECT or not retry:
            return verdict


def passes(verdicts):
    """Skipped and new cases do not count, so some case must have been compared."""
    return set(verdicts) - {SKIPPED, NEW} == {OK}
