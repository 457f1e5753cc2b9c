"""The search for the best optimum of the bound: many starts, and then chains of moves.

Its effort is counted in runs, and follows from the problem and from what the runs find, never
from a clock. Every run has its own stream of random numbers, so threads do not affect the result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kronplex._parallel import side_by_side
from kronplex._types import Progress
from kronplex.wmgm import moves, relabel, starts
from kronplex.wmgm.ascent import Ascent, is_small, iteration_cost
from kronplex.wmgm.problem import Problem

Job = TypeVar("Job")
Start = Callable[[np.random.Generator], Ascent]

_BUDGET = 2e9  # rough nanoseconds that a search of a small graph may take
_FEWEST_RUNS, _MOST_RUNS = 24, 300
_TRIAL_TOLERANCE = 1e-6
# The most iterations of a trial. Large graphs gain more from another move than from a long tail.
_SMALL_TRIAL, _LARGE_START, _LARGE_MOVE = 120, 40, 20
_LONE_ROUND = 24  # runs after which the two chains of a lone leader go on from the better
_SAME_OPTIMUM = 1e-5  # bounds closer than this, relatively, count as one optimum
_AGREEMENT = 3  # starts that must share the best optimum for the search to be cut short


def default_restarts(problem: Problem) -> int:
    run_cost = 25 * iteration_cost(problem) + relabel.cost(problem)
    return int(np.clip(_BUDGET / run_cost, _FEWEST_RUNS, _MOST_RUNS))


@dataclass
class Search:
    """`restarts` is the number of runs after the first; None also lets agreement end it early."""

    problem: Problem
    rng: np.random.Generator
    restarts: int | None
    max_iterations: int
    tolerance: float
    progress: Progress
    first: Start | None = None
    effort: float = 1  # a share of the default number of restarts
    runs: int = 0

    def __post_init__(self) -> None:
        self.adaptive = self.restarts is None
        default = round(self.effort * default_restarts(self.problem))
        planned = default if self.restarts is None else self.restarts
        self.budget = 1 + planned * (self.problem.base > 1)
        self.small = is_small(self.problem)
        self.plentiful = self.small and self.budget > 100

    def best(self) -> Ascent:
        """The best run found, climbed to convergence."""
        leaders, agreed = self._starts()
        if agreed:
            patience = len(moves.repertoire(self.problem))
            leaders = self._chains(leaders[:1], self.budget - self.runs, patience)
        while self.runs < self.budget and not agreed:
            leaders = self._round(leaders)
        best = leaders[0]
        while not best.converged_to(self.tolerance) and len(best.trace) < self.max_iterations:
            self.progress("Converging", len(best.trace) / self.max_iterations)
            best.climb(min(len(best.trace) + 16, self.max_iterations), self.tolerance)
        return best

    def _starts(self) -> tuple[list[Ascent], bool]:
        """The best distinct optima of independent starts, and whether several found the first."""
        keep = int(np.clip(self.budget // 50, 1, 8)) if self.small else 1
        most = min(max(self.budget // 6, 4), (self.budget + 1) // 2)
        # Where starts are cheap, a few more keep three unlucky ones from ending the search.
        fewest = len(starts.KINDS) * (3 if self.plentiful else 1)
        leaders: list[Ascent] = []
        bounds: list[float] = []
        while len(bounds) < most:
            numbers = range(len(bounds), min(len(bounds) + (4 if self.small else 1), most))
            found = self._each(self._start, numbers)
            bounds += [ascent.bound for ascent in found]
            leaders = _distinct(leaders + found)[:keep]
            if self.adaptive and len(bounds) >= fewest:
                agreeing = sum(not _above(leaders[0].bound, bound) for bound in bounds)
                if agreeing >= _AGREEMENT:
                    return leaders, True
        return leaders, False

    def _start(self, number: int, rng: np.random.Generator) -> tuple[Ascent, int]:
        problem = self.problem
        if number == 0 and self.first is not None:
            ascent = self.first(rng)
        elif number % 2 and relabel.applies(problem):
            ascent = relabel.through_free_blocks(problem, None, rng, iterations=15)
        else:
            kind = starts.KINDS[number // (1 + relabel.applies(problem)) % len(starts.KINDS)]
            parameters = starts.random_parameters(problem, rng, kind)
            ascent = starts.from_parameters(problem, parameters, rng)
        return self._trial(ascent, _LARGE_START), 1

    def _round(self, leaders: list[Ascent]) -> list[Ascent]:
        """Spend a share of the remaining runs on moves, and return the better half."""
        runs = (self.budget - self.runs) / len(leaders).bit_length()
        chains = leaders
        if self.plentiful and len(leaders) % 2:  # a second chain from the best keeps threads busy
            chains = [*leaders, leaders[0]]
            runs = min(runs, _LONE_ROUND) if len(leaders) == 1 else runs
        length = math.ceil(runs / len(chains))
        return self._chains(chains, length, patience=length)[: max(len(leaders) // 2, 1)]

    def _chains(self, leaders: list[Ascent], length: int, patience: int) -> list[Ascent]:
        """Try moves on each leader, and keep those that raise its bound."""
        repertoire = moves.repertoire(self.problem)

        def chain(best: Ascent, rng: np.random.Generator) -> tuple[Ascent, int]:
            tried = failures = 0
            while tried < length and failures < patience:
                move = repertoire[tried % len(repertoire)]
                ascent = self._trial(move(best.run, rng), _LARGE_MOVE, rival=best.bound)
                tried, failures = tried + 1, 0 if _above(ascent.bound, best.bound) else failures + 1
                best = ascent if ascent.bound > best.bound else best
                self.progress("Searching", min((self.runs + tried * len(leaders)) / self.budget, 1))
            return best, tried

        return _distinct(self._each(chain, leaders))

    def _trial(self, ascent: Ascent, if_large: int, rival: float = -math.inf) -> Ascent:
        iterations = min(_SMALL_TRIAL if self.small else if_large, self.max_iterations)
        return ascent.climb(iterations, max(_TRIAL_TOLERANCE, self.tolerance), rival)

    def _each(
        self, work: Callable[[Job, np.random.Generator], tuple[Ascent, int]], jobs: Sequence[Job]
    ) -> list[Ascent]:
        """Do jobs side by side, and count their runs. A job that is alone keeps all threads."""
        self.progress("Searching", min(self.runs / self.budget, 1))
        seeded = zip(jobs, self.rng.spawn(len(jobs)), strict=True)
        results = side_by_side(lambda job: work(*job), seeded)
        self.runs += sum(count for _, count in results)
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
