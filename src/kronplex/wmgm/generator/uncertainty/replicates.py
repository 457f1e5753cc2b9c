"""Fitting a model again: by other searches of its graph, and on random halves of the nodes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from kronplex._jit.parallel import side_by_side
from kronplex._types import Array
from kronplex.wmgm.generator.em.ascent import begin
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.model import kronecker
from kronplex.wmgm.generator.model.generator import Model
from kronplex.wmgm.generator.model.matching import align
from kronplex.wmgm.generator.model.values import Values
from kronplex.wmgm.generator.options import Settings
from kronplex.wmgm.generator.search.driver import Search
from kronplex.wmgm.generator.uncertainty.spread import Resampling

_TOLERANCE, _MOST_ITERATIONS = 1e-5, 100  # far finer than replicates differ

Result = TypeVar("Result")


def search_again(
    problem: Problem, settings: Settings, rng: np.random.Generator
) -> list[tuple[Model, Array]]:
    """The model and the labels that each of a few independent searches ends with."""
    plan = problem.costs.replicates(settings.restarts)

    def search(own: np.random.Generator) -> tuple[Model, Array]:
        run = Search(problem, _brief(problem, settings, plan.search_runs), own).best().run
        labels = kronecker.classes(run.marginals().argmax(axis=2), problem.base)
        return problem.unpack(run.parameters), labels

    return _repeat(search, plan.searches, "Searching again", settings, rng)


def fit_halves(
    problem: Problem,
    optimum: Model,
    memberships: Array,
    settings: Settings,
    rng: np.random.Generator,
) -> list[list[Model]]:
    """The models of the two halves of each split.

    A half's first run starts from the whole graph's optimum, which a short search would miss. Its
    other runs show whether these nodes prefer another.
    """
    graph, plan = problem.graph, problem.costs.replicates(settings.restarts)
    parameters = problem.parameters_of(optimum)
    marginals = kronecker.marginals(memberships, problem.base, problem.levels)

    def fit_half(side: Array, own: np.random.Generator) -> Model:
        part = graph.subgraph(graph.nodes[side])
        if part.n_edges == 0:
            return replace(optimum, probabilities=0 * optimum.probabilities)
        half = Problem.of(part, problem.specification, parts=2)
        first = begin(half, parameters, marginals[side]).e_steps()
        search = Search(half, _brief(half, settings, plan.half_runs), own, lambda _: first)
        return half.unpack(search.best().run.parameters)

    def split(own: np.random.Generator) -> list[Model]:
        first = own.permutation(graph.n_nodes) < graph.n_nodes // 2
        return [fit_half(first, own), fit_half(~first, own)]

    return _repeat(split, plan.splits, "Fitting halves", settings, rng)


def resampling(
    model: Model, halves: Sequence[Sequence[Model]], searches: Sequence[Model]
) -> Resampling:
    """The replicates in the terms of the fitted model."""
    # With degree correction a generator has no scale of its own.
    density = Values.of(model).level_density if model.variant.degree_corrected else None

    def stacked(models: Sequence[Model]) -> Values:
        scaled = (Values.of(each).at_density(density) for each in models)
        aligned = (each.reordered(align(model, each)[0]) for each in scaled)
        return Values.combined(lambda *arrays: np.array(arrays), *aligned)

    first, second = zip(*halves, strict=True)
    return Resampling(stacked(first), stacked(second), stacked(searches))


def _brief(problem: Problem, settings: Settings, runs: int) -> Settings:
    """At most so many runs. Like the fit's own search, it ends sooner if its starts agree."""
    return Settings(
        max_iterations=min(settings.max_iterations, _MOST_ITERATIONS),
        tolerance=max(settings.tolerance, _TOLERANCE),
        share=(runs - 1) / problem.costs.restarts,
    )


def _repeat(
    work: Callable[[np.random.Generator], Result],
    count: int,
    stage: str,
    settings: Settings,
    rng: np.random.Generator,
) -> list[Result]:
    def job(numbered: tuple[int, np.random.Generator]) -> Result:
        settings.progress(stage, numbered[0] / count)
        return work(numbered[1])

    return side_by_side(job, enumerate(rng.spawn(count)))
