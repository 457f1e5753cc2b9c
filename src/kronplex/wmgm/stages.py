"""The stages of a fit, on checked input: choosing, searching, scoring and sampling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kronplex._types import Array, Progress
from kronplex.graph.core import Graph
from kronplex.wmgm import holdout, kronecker, selection, starts
from kronplex.wmgm.ascent import Ascent, is_small
from kronplex.wmgm.bound import exact_bound
from kronplex.wmgm.gibbs import sample_posterior
from kronplex.wmgm.level_run import LevelRun
from kronplex.wmgm.model import Model
from kronplex.wmgm.posterior import Posterior
from kronplex.wmgm.prediction import expected_links
from kronplex.wmgm.problem import Problem, Variant
from kronplex.wmgm.result import Candidate, HeldOut, Variational
from kronplex.wmgm.search import Search, Start

_CANDIDATE_EFFORT = 1 / 6  # of a whole search
_SCORING_ITERATIONS = 8
_MEAN_MAY_DIFFER = 0.1  # from the draws, in its expected edges
_HUGE = 20_000_000  # stored entries
_SAMPLE_DEGREE = 1000  # enough edges a node for a subgraph to show the classes


@dataclass(frozen=True)
class Stages:
    """What all stages share. The graph's weights are categories, and it has no masked nodes."""

    graph: Graph
    rng: np.random.Generator
    restarts: int | None
    max_iterations: int
    tolerance: float
    progress: Progress

    def optimum(
        self, variants: Sequence[Variant], levels: Sequence[int] | None, start: Model | None
    ) -> tuple[Search, Ascent, HeldOut | None]:
        """The best optimum of the best candidate, and how well that predicts."""
        degree = len(self.graph.indices) / self.graph.n_nodes
        if (
            len(self.graph.indices) > _HUGE
            and degree > 2 * _SAMPLE_DEGREE
            and self.graph.unobserved is None
        ):
            return self._through_subgraph(_SAMPLE_DEGREE / degree, variants, levels, start)
        split, first_levels = holdout.split(self.graph, self.rng), levels[0] if levels else 1
        if split is None or (len(variants) == 1 and levels and len(levels) == 1):
            problem = Problem.of(self.graph, variants[0], first_levels)
            first = None if start is None else partial(starts.from_model, problem, start)
            search = self.search(problem, first)
            best = search.best()
            return search, best, None if split is None else self._check(split, variants[0], best)

        problems = [Problem.of(split.train, variant, 1) for variant in variants]
        chosen, candidates = selection.try_all(split, problems, levels, self._try_candidate)
        assert chosen.ascent is not None
        run = chosen.ascent.run
        problem = Problem.of(self.graph, run.problem.variant, run.problem.levels)
        effort = 1 if is_small(problem) else 1 / 3  # much of the search has been done on the way
        search = self.search(problem, lambda rng: starts.from_run(problem, run), effort)
        return search, search.best(), _held_out(split, chosen.score, candidates)

    def search(self, problem: Problem, first: Start | None, effort: float = 1) -> Search:
        limits = self.restarts, self.max_iterations, self.tolerance
        return Search(problem, self.rng, *limits, self.progress, first, effort)

    def variational(self, search: Search, best: Ascent) -> Variational:
        run, problem = best.run, best.run.problem
        memberships, bound = np.array(run.memberships(), order="C", copy=None), best.bound
        if isinstance(run, LevelRun) and not problem.form.degree_corrected:
            bound = exact_bound(problem, run.parameters, memberships)
        model = problem.model(run.parameters)
        model = model.reordered(_put_in_order(problem, model.probabilities, memberships))
        converged = best.converged_to(self.tolerance)
        return Variational(model, memberships, np.array(best.trace), bound, converged, search.runs)

    def posterior(
        self, problem: Problem, optimum: Variational, max_sweeps: int | None
    ) -> tuple[Model, Array, Posterior]:
        """The posterior mean, the memberships and the draws."""
        parameters, base = problem.parameters_of(optimum.model), problem.base
        sampled = sample_posterior(
            problem, parameters, optimum.memberships, self.rng, max_sweeps, self.progress
        )
        lengths, generators, rates = sampled.draws
        edges, ratios = generators.swapaxes(0, 1)
        draws = lengths, edges, ratios, rates
        mean = problem.model(problem.parameters(*(each.mean(axis=0) for each in draws)))
        # Where the chains wander between unlike generators, their mean is like none of them.
        drawn = [
            expected_links(problem.model(problem.parameters(*(each[at] for each in draws))), labels)
            for at, labels in zip(sampled.label_draws, sampled.labels, strict=True)
        ]
        ratio = expected_links(mean, sampled.memberships) / np.mean(drawn)
        identified = abs(ratio - 1) < _MEAN_MAY_DIFFER or not problem.form.free_probabilities

        if identified:
            order = _put_in_order(problem, mean.probabilities, sampled.memberships)
            model, memberships = mean.reordered(order), sampled.memberships
        else:
            order, model, memberships = np.arange(base), optimum.model, optimum.memberships
        new_names = kronecker.classes(np.argsort(order)[problem.form.digits], base)
        posterior = Posterior(
            lengths[:, order],
            edges[:, order][:, :, order] / problem.scale_of(model),
            None if model.weight_ratios is None else ratios[:, order][:, :, order],
            rates if problem.form.spurious else None,
            new_names.astype(np.uint16)[sampled.labels],
            sampled.label_draws,
            bool(identified),
            sampled.r_hat,
            sampled.effective_size,
            sampled.chains,
            sampled.sweeps,
            sampled.tied_levels,
        )
        return model, memberships, posterior

    def _through_subgraph(
        self,
        share: float,
        variants: Sequence[Variant],
        levels: Sequence[int] | None,
        start: Model | None,
    ) -> tuple[Search, Ascent, HeldOut | None]:
        """Choose, search and score on a share of the nodes, and make one run on all."""
        rows = np.flatnonzero(self.rng.random(self.graph.n_nodes) < share)
        part = replace(self, graph=self.graph.subgraph(self.graph.nodes[rows]))
        _, found, held_out = part.optimum(variants, levels, start)
        problem = Problem.of(self.graph, found.run.problem.variant, found.run.problem.levels)
        first = partial(starts.from_subgraph, problem, found.run, rows)
        search = replace(self, restarts=0).search(problem, first)
        return search, search.best(), held_out

    def _try_candidate(self, problem: Problem, first: Start | None) -> Ascent:
        def progress(stage: str, share: float) -> None:
            self.progress(f"Trying base {problem.base}, levels {problem.levels}", share)

        rough = replace(self, progress=progress, tolerance=max(self.tolerance, 1e-5))
        return rough.search(problem, first, _CANDIDATE_EFFORT).best()

    def _check(self, split: holdout.Split, variant: Variant, best: Ascent) -> HeldOut:
        """Score the optimum as one run finds it again on the training graph, which saves a search.

        The fitted classes have seen the hidden edges, and EM from them would not forget those.
        """
        self.progress("Scoring", 0)
        problem = Problem.of(split.train, variant, best.run.problem.levels)
        ascent = starts.from_a_few_nodes(problem, best.run, self.rng)
        ascent.climb(_SCORING_ITERATIONS, 1e-5)
        return _held_out(split, selection.scored(split, ascent).score, ())


def _held_out(
    split: holdout.Split, score: holdout.Score, candidates: tuple[Candidate, ...]
) -> HeldOut:
    degrees = split.score_degrees()
    n_edges = split.edges.shape[1]
    return HeldOut(n_edges, score.auc, score.log_loss, degrees.auc, degrees.log_loss, candidates)


def _put_in_order(problem: Problem, probabilities: Array, memberships: Array) -> Array:
    """The base classes by falling diagonal probability; the memberships are rearranged to match.

    With something held fixed, the user's order stands.
    """
    if not (problem.form.free_lengths and problem.form.free_probabilities):
        return np.arange(problem.base)
    order = np.argsort(-probabilities.diagonal(), kind="stable")
    columns = kronecker.classes(order[problem.form.digits], problem.base)
    for chunk in kronecker.row_chunks(*memberships.shape):
        memberships[chunk] = memberships[chunk].take(columns, axis=1)
    return order
