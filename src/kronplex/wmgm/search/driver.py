"""The search for the best optimum of the bound: many starts, and then chains of moves.

Its effort is counted in runs, and follows from the problem and from what the runs find, never
from a clock. Every run has its own stream of random numbers, so threads do not affect the result.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from kronplex._parallel import side_by_side
from kronplex.wmgm.effort import Effort
from kronplex.wmgm.em.ascent import Ascent
from kronplex.wmgm.em.problem import Problem
from kronplex.wmgm.search import moves, relabel, starts
from kronplex.wmgm.search.starts import Start

Job = TypeVar("Job")

_TRIAL_TOLERANCE = 1e-6
# The most iterations of a trial. Large graphs gain more from another move than from a long tail.
_SMALL_TRIAL, _LARGE_TRIAL = 120, 32
_PLAIN_RUN = 6  # iterations
_RUNS_A_CHAIN = 50  # of the budget, so that each chain tries every move several times
_SAME_OPTIMUM = 1e-5  # bounds closer than this, relatively, count as one optimum
_AGREEMENT = 3  # starts that must share the best optimum for the search to be cut short


class Search:
    """One search, whose first run begins at `first` if that is given.

    If that start is `inherited` from an earlier search, a large problem of many classes gets no
    random starts, as they end far below it. Any other `first` is kept in its basin, unstirred.
    """

    def __init__(
        self,
        problem: Problem,
        effort: Effort,
        rng: np.random.Generator,
        first: Start | None = None,
        inherited: bool = False,
    ) -> None:
        self.problem, self.effort, self.rng, self.first = problem, effort, rng, first
        default = round(effort.share * problem.costs.restarts)
        restarts = default if effort.restarts is None else effort.restarts
        self.runs, self.budget = 0, 1 + restarts * (problem.base > 1)
        self.small, self.inherited, self.spent = problem.costs.small, inherited, 0
        self.most_starts = min(max(self.budget // 6, 4), (self.budget + 1) // 2)
        if inherited and not (self.small or problem.costs.few_classes):
            self.budget, self.most_starts = self.budget - self.most_starts + 1, 1
        # The chains of each round. Even numbers keep two threads busy.
        most = min(self.budget // _RUNS_A_CHAIN, 8) if self.small else 1
        self.widths = range(2, most + 1, 2)[::-1] or range(1, 2)

    def best(self) -> Ascent:
        """The best run found, climbed to convergence."""
        leaders, agreed = self._starts()
        if agreed:
            patience = len(moves.repertoire(self.problem))
            leaders = self._chains(leaders[:1], self.budget - self.spent, patience)
        for done, width in enumerate(() if agreed else self.widths):
            length = math.ceil((self.budget - self.spent) / (len(self.widths) - done) / width)
            leaders = self._chains((leaders * width)[:width], length, patience=length)
        best, most, tolerance = leaders[0], self.effort.max_iterations, self.effort.tolerance
        best.may_stir = False
        while not best.ended_at(tolerance) and len(best.trace) < most:
            self.effort.progress("Converging", len(best.trace) / most)
            best.climb(min(len(best.trace) + 16, most), tolerance)
        return best

    def _starts(self) -> tuple[list[Ascent], bool]:
        """The best distinct optima of independent starts, and whether several found the first."""
        most = self.most_starts
        fewest = max(len(starts.KINDS), most // 4)  # before agreement may end the search
        leaders: list[Ascent] = []
        bounds: list[float] = []
        while len(bounds) < most and self.spent < self.budget:
            numbers = range(len(bounds), min(len(bounds) + (4 if self.small else 1), most))
            found = self._each(self._start, numbers)
            bounds += [ascent.bound for ascent in found]
            leaders = _distinct(leaders + found)[: self.widths[0]]
            if self.effort.restarts is None and len(bounds) > 1 and self._is_final(leaders[0]):
                self.budget = self.spent
            elif self.effort.restarts is None and len(bounds) >= fewest:
                agreeing = sum(not _above(leaders[0].bound, bound) for bound in bounds)
                if agreeing >= _AGREEMENT:
                    return leaders, True
        return leaders, False

    def _is_final(self, ascent: Ascent) -> bool:
        """On a large graph, a run that leaves nothing to explain is worth no more search."""
        checkable = not self.small and self.problem.costs.places_classes
        return checkable and relabel.leaves_nothing(ascent.run)

    def _start(self, number: int, rng: np.random.Generator) -> tuple[Ascent, list[int]]:
        problem, given = self.problem, self.first if number == 0 else None
        if given is not None:
            ascent = given(rng)
        elif number % 2 and problem.costs.places_classes:
            ascent = relabel.through_free_blocks(problem, None, rng, iterations=15)
        else:
            kind = starts.KINDS[number // (1 + problem.costs.places_classes) % len(starts.KINDS)]
            parameters = starts.random_parameters(problem, rng, kind)
            ascent = starts.from_parameters(problem, parameters, rng)
        return ascent, [self._trial(ascent, stir=self.inherited or given is None)]

    def _chains(self, leaders: list[Ascent], length: int, patience: int) -> list[Ascent]:
        """Try moves on each leader, and keep those that raise its bound."""
        repertoire = moves.repertoire(self.problem)

        def chain(best: Ascent, rng: np.random.Generator) -> tuple[Ascent, list[int]]:
            costs: list[int] = []
            failures = 0
            while sum(costs) < length and failures < patience:
                ascent = repertoire[len(costs) % len(repertoire)](best.run, rng)
                costs.append(self._trial(ascent, stir=True, rival=best.bound))
                failures = 0 if _above(ascent.bound, best.bound) else failures + 1
                best = ascent if ascent.bound > best.bound else best
                done = self.spent + sum(costs) * len(leaders)
                self.effort.progress("Searching", min(done / self.budget, 1))
            return best, costs

        return _distinct(self._each(chain, leaders))

    def _trial(self, ascent: Ascent, stir: bool, rival: float = -math.inf) -> int:
        """Climb for a while, and say how much of the budget that took."""
        iterations = min(_SMALL_TRIAL if self.small else _LARGE_TRIAL, self.effort.max_iterations)
        ascent.may_stir = stir and not self.small
        ascent.climb(iterations, max(_TRIAL_TOLERANCE, self.effort.tolerance), rival)
        by_count = self.small or self.effort.restarts is not None
        return 1 if by_count else max(math.ceil(len(ascent.trace) / _PLAIN_RUN), 1)

    def _each(
        self,
        work: Callable[[Job, np.random.Generator], tuple[Ascent, list[int]]],
        jobs: Sequence[Job],
    ) -> list[Ascent]:
        """Do jobs side by side, and count their runs. A job that is alone keeps all threads."""
        self.effort.progress("Searching", min(self.spent / self.budget, 1))
        seeded = zip(jobs, self.rng.spawn(len(jobs)), strict=True)
        results = side_by_side(lambda job: work(*job), seeded)
        self.runs += sum(len(costs) for _, costs in results)
        self.spent += sum(sum(costs) for _, costs in results)
        return [ascent for ascent, _ in results]


def _above(bound: float, other: float) -> bool:
    return bound - other > _SAME_OPTIMUM * abs(other) + 1e-3


def _distinct(ascents: list[Ascent]) -> list[Ascent]:
    """One run for each optimum, the best first."""
    kept: list[Ascent] = []
    for ascent in sorted(ascents, key=lambda each: -each.bound):
        if not kept or _above(kept[-1].bound, ascent.bound):
            kept.append(ascent)
    return kept
