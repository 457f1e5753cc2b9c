"""Choosing M, K and the variant: by held-out prediction, or else by the penalised bound."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kronplex.graph.core import Graph
from kronplex.wmgm.effort import Effort
from kronplex.wmgm.em.problem import MAX_MEMBERSHIPS, Problem
from kronplex.wmgm.em.run import Run
from kronplex.wmgm.holdout import Loss, Split
from kronplex.wmgm.model.prediction import pair_chances, weight_losses
from kronplex.wmgm.model.variant import Specification
from kronplex.wmgm.search import starts
from kronplex.wmgm.search.driver import Search
from kronplex.wmgm.selection.scores import Candidate, Selection

MOST_CLASSES = 1024  # to which K is grown
_CANDIDATE_SHARE = 1 / 6  # of a whole search


@dataclass(eq=False)
class Contender:
    """A candidate at its optimum."""

    candidate: Candidate
    loss: Loss
    run: Run | None  # let go once it cannot be chosen
    capped: bool = False  # K could grow no further


def choose(
    graph: Graph,
    split: Split | None,
    specifications: Sequence[Specification],
    levels: Sequence[int] | None,
    effort: Effort,
    rng: np.random.Generator,
) -> tuple[Run, Candidate, Selection]:
    """The simplest candidate that does about as well as the best, with its run.

    Parameters
    ----------
    graph, split
        Candidates are fitted to the split's training graph, if there is a split.
    specifications
        One for each base and variant, whose levels do not matter.
    levels
        Those to try, rising. None grows them while the loss falls.
    effort, rng
        Those of a whole search.
    """
    tried: list[Contender] = []
    for specification in specifications:
        problem = Problem.of(split.train if split else graph, specification)
        for contender in _grow(problem, split, levels, effort, rng):
            tried.append(contender)
            best = _least(tried)
            for each in tried:
                if each.loss.clearly_above(best, errors=2):
                    each.run = None
    # Among many larger models one wins by luck, so more parameters need more evidence than levels.
    left = [each for each in tried if each.run is not None]
    fewest = min(each.candidate.parameters for each in left)
    left = [each for each in left if each.candidate.parameters == fewest]
    good = (each for each in left if not each.loss.clearly_above(_least(left)))
    chosen = min(good, key=lambda each: each.candidate.levels)
    assert chosen.run is not None
    selection = Selection(tuple(each.candidate for each in tried), chosen.capped)
    return chosen.run, chosen.candidate, selection


def judged(run: Run, split: Split | None) -> Contender:
    """A run on the split's training graph with its losses, or one on the whole graph."""
    problem, auc, log_loss, bits = run.problem, math.nan, math.nan, math.nan
    if split is None:  # Schwarz's penalty, with each level counted as a parameter
        n_pairs = problem.graph.n_pairs
        penalty = (problem.n_parameters + problem.levels) * math.log(n_pairs) / 2
        loss = Loss((np.array([(penalty - run.bound) / n_pairs]),))
    else:
        fitted = problem.unpack(run.parameters), run.memberships()
        loss = (score := split.score(partial(pair_chances, *fitted))).loss
        if split.ranks:
            auc, log_loss, bits = score.auc, loss.value, score.bits
        if problem.variant.likelihood != "binary":
            weights = split.density * weight_losses(*fitted, split.edges, split.weights)
            loss = Loss((loss.samples[0] + weights, *loss.samples[1:]))
    flags = problem.variant.degree_corrected, problem.variant.spurious
    size = problem.base, problem.levels
    candidate = Candidate(*size, *flags, problem.n_parameters, auc, log_loss, loss.value, bits)
    return Contender(candidate, loss, run)


def _least(contenders: list[Contender]) -> Loss:
    return min((each.loss for each in contenders), key=lambda loss: loss.value)


def _grow(
    problem: Problem,
    split: Split | None,
    levels: Sequence[int] | None,
    effort: Effort,
    rng: np.random.Generator,
) -> Iterator[Contender]:
    """One base and variant at rising K."""
    fewer: Run | None = None
    leader: Loss | None = None
    failures = 0
    for count in levels or itertools.count(1):
        problem = problem.resized(problem.base, count)
        first = None if fewer is None else partial(starts.from_fewer_levels, problem, fewer)
        fewer = Search(problem, _brief(effort, problem), rng, first, first is not None).best().run
        contender = judged(fewer, split)
        last = problem.base == 1 or (levels is None and not _can_grow(problem))
        contender.capped = last and count > 1 and levels is None
        yield contender
        if leader is None or leader.clearly_above(contender.loss):
            leader, failures = contender.loss, 0
        else:
            failures += 1
        # On a small graph one step is lost in the noise of the scores, and a second one is cheap.
        if last or (levels is None and failures > problem.costs.small):
            return


def _brief(effort: Effort, problem: Problem) -> Effort:
    def progress(stage: str, share: float) -> None:
        effort.progress(f"Trying base {problem.base}, levels {problem.levels}", share)

    tolerance = max(effort.tolerance, 1e-5)
    return replace(effort, progress=progress, tolerance=tolerance, share=_CANDIDATE_SHARE)


def _can_grow(problem: Problem) -> bool:
    most = min(MOST_CLASSES, problem.n_nodes, MAX_MEMBERSHIPS // problem.n_nodes)
    if problem.n_classes * problem.base > most:
        return False
    return bool(problem.resized(problem.base, problem.levels + 1).costs.affordable)
