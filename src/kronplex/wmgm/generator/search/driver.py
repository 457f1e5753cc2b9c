"""The search for the best optimum of the bound: many starts, and then chains of moves.

Its effort is counted in runs, and follows from the problem and from what the runs find, never
from a clock. Every run has its own stream of random numbers, so threads do not affect the result.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from kronplex._jit.parallel import side_by_side
from kronplex.wmgm.generator.em.ascent import Ascent, begin
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.em.run import Run
from kronplex.wmgm.generator.options import Settings
from kronplex.wmgm.generator.search import moves, relabel, spectral, starts
from kronplex.wmgm.generator.search.starts import Start

Job = TypeVar("Job")

_TRIAL_TOLERANCE = 1e-6  # enough to rank optima; only the best is taken to the user's tolerance
# The most iterations of a trial. One that is over-relaxed gains little from a long tail.
_TRIAL, _LONG_TRIAL = 34, 120
_RUNS_A_CHAIN = 50  # of the budget, so that each chain tries every move several times
_SAME_OPTIMUM = 1e-5  # bounds closer than this, relatively, count as one optimum
# The search is cut short when so many starts share the best optimum, and so many moves in a row
# then fail. That saves nine tenths of the work on an easy graph.
_AGREEMENT, _PATIENCE = 3, 6
_FLAT = 0.25  # a run has found none if its marginals vary less, against those of sure classes


class Search:
    """One search, whose first run begins at `first` if that is given.

    Over-relaxation could take that start out of its basin, so it gets none, unless it is
    `inherited` from an earlier search.
    """

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        rng: np.random.Generator,
        first: Start | None = None,
        inherited: bool = False,
    ) -> None:
        self.problem, self.settings, self.rng, self.first = problem, settings, rng, first
        self.small, self.inherited = problem.costs.small, inherited
        default = round(settings.share * problem.costs.restarts)
        restarts = default if settings.restarts is None else settings.restarts
        self.runs, self.budget = 0, 1 + restarts if problem.base > 1 else 1
        # The numbers of the spectral starts: one by the edges, and one by any weights. They cost
        # more than a random start, so one of those comes first. Odd ones go through free blocks.
        numbers = (2, 4) if problem.costs.places_classes else (1, 2)
        self.spectral = numbers[: 1 if problem.graph.weights is None else 2]
        self.every_kind = max(len(starts.KINDS), self.spectral[-1] + 1)
        self.most_starts = min(max(self.budget // 6, self.every_kind), (self.budget + 1) // 2)
        # The chains of each round. One long chain is as accurate, but would leave all threads but
        # one idle on a small graph.
        most = min(self.budget // _RUNS_A_CHAIN, 8) if self.small else 1
        self.widths = range(2, most + 1, 2)[::-1] or range(1, 2)

    def best(self) -> Ascent:
        """The best run found, climbed to convergence."""
        leaders, agreed = self._starts()
        if agreed:
            leaders = self._chains(leaders[:1], self.budget - self.runs, _PATIENCE)
        else:
            for done, width in enumerate(self.widths):
                length = math.ceil((self.budget - self.runs) / (len(self.widths) - done) / width)
                leaders = self._chains((leaders * width)[:width], length, patience=length)
        best, most, tolerance = leaders[0], self.settings.max_iterations, self.settings.tolerance
        best.may_over_relax = False
        while not best.ended_at(tolerance) and len(best.trace) < most:
            self.settings.progress("Converging", len(best.trace) / most)
            best.climb(min(len(best.trace) + 16, most), tolerance)
        return best

    def _starts(self) -> tuple[list[Ascent], bool]:
        """The best distinct optima of independent starts, and whether several found the first."""
        most, at_once = self.most_starts, 4 if self.small else 1
        fewest = max(self.every_kind, most // 4)  # before agreement may end the search
        # No move can improve a single split, and skipping them saves 60% of the work.
        one_split = not self.small and self.problem.n_classes == 2
        leaders: list[Ascent] = []
        bounds: list[float] = []
        while len(bounds) < most and self.runs < self.budget:
            found = self._each(self._start, range(len(bounds), min(len(bounds) + at_once, most)))
            bounds += [ascent.bound for ascent in found]
            leaders = _distinct(leaders + found)[: self.widths[0]]
            if self.settings.restarts is not None:
                continue
            at_random = [bound for at, bound in enumerate(bounds) if at not in self.spectral]
            run, spectral_done = leaders[0].run, len(bounds) > self.spectral[-1]
            # Where not even a spectral start finds classes, there is nothing to move.
            fruitless = spectral_done and not self.small and self.first is None and _is_flat(run)
            settled = len(bounds) == most or (spectral_done and _agreeing(bounds) > 1)
            # Random starts that agree still count when a spectral one has beaten them.
            agreeing = max(_agreeing(bounds), _agreeing(at_random))
            if fruitless or (one_split and settled) or is_final(run):
                self.budget = self.runs
            elif agreeing >= _AGREEMENT and len(bounds) >= fewest:
                return leaders, True
        return leaders, False

    def _start(self, number: int, rng: np.random.Generator) -> tuple[Ascent, int]:
        if number == 0 and self.first is not None:
            return self._trial(self.first(rng), over_relax=self.inherited), 1
        if number in self.spectral:
            ascent = _from_clusters(self.problem, number > self.spectral[0], rng)
            return self._trial(ascent, over_relax=True), 1
        if self.problem.costs.places_classes:
            number, is_odd = divmod(number, 2)
            if is_odd:
                ascent = relabel.through_free_blocks(self.problem, None, rng, iterations=15)
                return self._trial(ascent, over_relax=True), 1
        kind = starts.KINDS[number % len(starts.KINDS)]
        return self._trial(starts.from_scratch(self.problem, kind, rng), over_relax=True), 1

    def _chains(self, leaders: list[Ascent], length: int, patience: int) -> list[Ascent]:
        """Try moves on each leader, and keep those that raise its bound."""
        repertoire = moves.repertoire(self.problem)
        # Most moves fail, so a lone chain loses little by trying two at once on idle threads.
        at_once = 2 if self.small and len(leaders) == 1 else 1

        def attempt(best: Ascent, job: tuple[int, np.random.Generator]) -> Ascent:
            move = repertoire[job[0] % len(repertoire)]
            return self._trial(move(best.run, job[1]), over_relax=True, rival=best.bound)

        def chain(best: Ascent, rng: np.random.Generator) -> tuple[Ascent, int]:
            tried = failures = 0
            while tried < length and failures < patience:
                jobs = enumerate(rng.spawn(min(at_once, length - tried)), tried)
                for ascent in side_by_side(partial(attempt, best), jobs):
                    failures = 0 if _above(ascent.bound, best.bound) else failures + 1
                    tried, best = tried + 1, ascent if ascent.bound > best.bound else best
                done = self.runs + tried * len(leaders)
                self.settings.progress("Searching", min(done / self.budget, 1))
            return best, tried

        return _distinct(self._each(chain, leaders))

    def _trial(self, ascent: Ascent, over_relax: bool, rival: float = -math.inf) -> Ascent:
        iterations = _LONG_TRIAL
        # With few classes on a small graph, the moves do more than over-relaxation.
        if not (self.small and self.problem.costs.places_classes):
            iterations = min(_TRIAL * ascent.run.batch, _LONG_TRIAL)
            ascent.may_over_relax = over_relax
        iterations = min(iterations, self.settings.max_iterations)
        return ascent.climb(iterations, max(_TRIAL_TOLERANCE, self.settings.tolerance), rival)

    def _each(
        self, work: Callable[[Job, np.random.Generator], tuple[Ascent, int]], jobs: Sequence[Job]
    ) -> list[Ascent]:
        """Do jobs side by side, and count their runs. A job that is alone keeps all threads."""
        self.settings.progress("Searching", min(self.runs / self.budget, 1))
        seeded = zip(jobs, self.rng.spawn(len(jobs)), strict=True)
        results = side_by_side(lambda job: work(*job), seeded)
        self.runs += sum(count for _, count in results)
        return [ascent for ascent, _ in results]


def _from_clusters(problem: Problem, by_weights: bool, rng: np.random.Generator) -> Ascent:
    """Start from spectral clusters: as all classes if they can be placed, or as the first level."""
    count = problem.n_classes if problem.costs.places_classes else problem.base
    labels = spectral.clusters(problem.graph, count, by_weights, rng)
    memberships = np.eye(count, dtype=np.float32)[labels]
    if problem.costs.places_classes:
        return relabel.through_free_blocks(problem, memberships, rng, iterations=6)
    level = problem.resized(count, 1)
    ascent = begin(level, starts.random_parameters(level, rng, starts.MIXED), memberships)
    if problem.levels == 1:
        return ascent
    return starts.from_fewer_levels(problem, ascent.climb(6, _TRIAL_TOLERANCE).run, rng)


def _is_flat(run: Run) -> bool:
    marginals = run.marginals()
    shares = marginals.mean(axis=0, dtype=np.float64).clip(1e-9, 1 - 1e-6)
    return bool((marginals.var(axis=0) < _FLAT * shares * (1 - shares)).all())


def is_final(run: Run) -> bool:
    """On a large graph, a run whose classes are sure and fit their places needs no more search.

    That saves half to four fifths of the work on a graph that comes from a generator.
    """
    costs = run.problem.costs
    return not costs.small and costs.places_classes and relabel.fits_its_places(run)


def _above(bound: float, other: float) -> bool:
    return bound - other > _SAME_OPTIMUM * abs(other) + 1e-3


def _agreeing(bounds: list[float]) -> int:
    """How many share the best optimum."""
    return sum(not _above(max(bounds), bound) for bound in bounds)


def _distinct(ascents: list[Ascent]) -> list[Ascent]:
    """One run for each optimum, the best first."""
    kept: list[Ascent] = []
    for ascent in sorted(ascents, key=lambda each: -each.bound):
        if not kept or _above(kept[-1].bound, ascent.bound):
            kept.append(ascent)
    return kept
