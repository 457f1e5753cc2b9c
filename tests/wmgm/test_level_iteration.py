import numpy as np
import pytest
from naive_wmgm import power

from benchmarks.graphs import communities, planted
from kronplex.wmgm.em.ascent import Ascent
from kronplex.wmgm.em.bound import exact_bound
from kronplex.wmgm.em.class_run import ClassRun
from kronplex.wmgm.em.level_run import LevelRun
from kronplex.wmgm.em.problem import Problem
from kronplex.wmgm.model import kronecker
from kronplex.wmgm.model.variant import Specification, Variant
from kronplex.wmgm.search import starts

VARIANTS = [
    *[(each, None) for each in ("binary", "geometric", "hurdle")],
    ("geometric", "spurious"),
    ("hurdle", "unobserved"),
    ("binary", "corrected"),
    ("hurdle", "corrected and unobserved"),
]
every_variant = pytest.mark.parametrize(("likelihood", "extra"), VARIANTS)
both_directions = pytest.mark.parametrize("directed", [False, True])


def marginals_of(tau, problem):
    flat = tau @ kronecker.indicators(problem.base, problem.levels)
    return flat.reshape(len(tau), problem.levels, problem.base).astype(np.float32)


@every_variant
@both_directions
@pytest.mark.parametrize(("base", "levels"), [(2, 5), (3, 3), (9, 1)])
def test_the_bound_is_exact_for_certain_classes(case, likelihood, extra, directed, base, levels):
    c = case(likelihood, directed, n=20, base=base, levels=levels, extra=extra)
    tau = np.eye(base**levels)[c.tau.argmax(axis=1)]
    run = LevelRun(c.problem, c.parameters, marginals_of(tau, c.problem))
    np.testing.assert_allclose(run.memberships(), tau, atol=1e-6)
    assert run.bound == pytest.approx(c.dense.bound(tau, *c.values), rel=3e-6)


@both_directions
def test_the_error_is_within_its_bound(case, directed):
    """The gap is at least 0, and at most the listed pairs' whole expected −log(1 − P)."""
    c = case("binary", directed, n=30, levels=4)
    run = Ascent(LevelRun(c.problem, c.parameters, marginals_of(c.tau, c.problem))).settle(3).run
    tau = run.memberships().astype(float)
    listed = (c.dense.categories > 0) + np.eye(30)
    whole = (listed * (tau @ -np.log1p(-power(c.values[1], 4)) @ tau.T)).sum()
    gap = c.dense.bound(tau, *c.values) - run.bound
    assert 0 <= gap <= whole / (1 if directed else 2)


@every_variant
@both_directions
def test_the_bound_never_falls(case, likelihood, extra, directed):
    c = case(likelihood, directed, n=90, levels=4, extra=extra)
    run = LevelRun(c.problem, c.parameters, marginals_of(c.tau, c.problem))
    trace = Ascent(run).climb(25, tolerance=0).trace
    assert np.diff(trace).min() > 1e-6 * trace[-1]
    assert trace[-1] > trace[0]


@pytest.mark.parametrize("likelihood", ["binary", "geometric", "hurdle"])
@both_directions
def test_both_iterations_reach_one_optimum_of_a_sparse_graph(likelihood, directed):
    ratios = [[0.9, 0.7], [0.7, 0.8]] if likelihood == "hurdle" else None
    model = communities(3000, 4, likelihood=likelihood, directed=directed, weight_ratios=ratios)
    graph, labels = planted(model, 3000)
    problem, tau = Problem.of(graph, Specification(2, 4, Variant(likelihood))), np.eye(16)[labels]
    start = starts.random_parameters(problem, np.random.default_rng(0), starts.MIXED)
    exact = Ascent(ClassRun(problem, start.copy(), tau)).climb(60, 1e-8).run
    levels = Ascent(LevelRun(problem, start, marginals_of(tau, problem))).climb(60, 1e-8).run
    np.testing.assert_allclose(levels.parameters.log_cells, exact.parameters.log_cells, atol=5e-3)
    assert levels.bound == pytest.approx(exact.bound, rel=1e-4)
    assert exact_bound(problem, start, levels.memberships()) == pytest.approx(exact.bound, rel=1e-5)
