import numpy as np
import pytest
from naive_wmgm import ManyLevels, power

import kronplex as kp
from benchmarks.graphs import communities, planted
from kronplex.wmgm.generator.em.ascent import Ascent
from kronplex.wmgm.generator.em.bound import exact_bound
from kronplex.wmgm.generator.em.class_run import ClassRun
from kronplex.wmgm.generator.em.level_run import LevelRun
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.model.variant import Specification, Variant
from kronplex.wmgm.generator.search import starts

pytestmark = pytest.mark.usefixtures("one_thread")

VARIANTS = [
    *[(each, None) for each in ("binary", "geometric", "hurdle")],
    *[(each, "spurious") for each in ("binary", "geometric", "hurdle")],
    ("geometric", "unobserved"),
    ("hurdle", "corrected"),
    ("hurdle", "unobserved"),
    ("binary", "corrected"),
    ("binary", "proofread"),
    ("hurdle", "corrected, proofread and unobserved"),
    ("hurdle", "corrected and unobserved"),
]
every_variant = pytest.mark.parametrize(("likelihood", "extra"), VARIANTS)
both_directions = pytest.mark.parametrize("directed", [False, True])


def begun(c):
    """A run, its memberships, and the oracle."""
    run = LevelRun(c.problem, c.parameters, c.tau)
    return run, run.memberships().astype(float), ManyLevels(**vars(c.dense))


@every_variant
@both_directions
@pytest.mark.parametrize(("base", "levels", "step"), [(2, 4, 1.0), (3, 2, 0.5), (2, 6, 1.0)])
def test_bound_and_e_step_match_the_oracle(case, likelihood, extra, directed, base, levels, step):
    c = case(likelihood, directed, n=18, base=base, levels=levels, extra=extra)
    run, tau, oracle = begun(c)
    assert run.bound == pytest.approx(oracle.bound(tau, *c.values), rel=3e-6)
    phases = np.split(np.arange(18), run.work.bounds[1:-1])
    for _ in range(2):  # the second starts from levels that are no longer independent
        bound = run.iterate(1, step, learn=False)[0]
        tau = oracle.e_step(tau, *c.values, phases=phases, step=step)
        np.testing.assert_allclose(run.memberships(), tau, atol=1e-4)
        assert bound == pytest.approx(oracle.bound(tau, *c.values), rel=1e-5)


@every_variant
@both_directions
@pytest.mark.parametrize("step", [1.0, 0.25])
def test_m_step_matches_the_oracle(case, likelihood, extra, directed, step):
    c = case(likelihood, directed, n=30, levels=3, extra=extra)
    (run, tau, oracle), before = begun(c), c.parameters.copy()
    run.iterate(1, step, learn=True)
    best = c.problem.pack(*oracle.m_step(tau, *c.values))
    if likelihood != "hurdle":
        best.log_cells[1] = before.log_cells[1]
    for found, old, new in zip(run.parameters, before, best, strict=True):
        np.testing.assert_allclose(found, old + step * (new - old), atol=2e-4)


@pytest.mark.parametrize("levels", [2, 9])
def test_nodes_with_as_many_edges_as_a_batch_holds_or_more(case, levels):
    c = case("hurdle", directed=True, n=131, levels=levels)
    c.dense.categories[:] = 0
    for hub, degree in enumerate([127, 128, 130]):
        c.dense.categories[hub, np.delete(np.arange(131), hub)[:degree]] = 1 + np.arange(degree) % 3
    c.problem = Problem.of(kp.as_graph(c.dense.categories, directed=True), c.problem.specification)
    run, tau, oracle = begun(c)
    assert run.bound == pytest.approx(oracle.bound(tau, *c.values), rel=3e-6)


@pytest.mark.parametrize("likelihood", ["binary", "hurdle"])
def test_cliques_whose_chances_press_against_0_and_1_are_kept(likelihood):
    """Their mean log-probability is lost in rounding, and their logits are huge."""
    labels = np.arange(64).repeat(6)
    weights = (labels[:, None] == labels) * (1 - np.eye(len(labels), dtype=int))
    graph = kp.as_graph(weights * (1 if likelihood == "binary" else 2))
    problem = Problem.of(graph, Specification(2, 6, Variant(likelihood)))
    parameters = problem.pack(np.full(2, 0.5), np.eye(2), np.full((2, 2), 0.9), 0)
    run = Ascent(LevelRun(problem, parameters, np.eye(64)[labels])).climb(30, 1e-7).run
    np.testing.assert_allclose(run.memberships(), np.eye(64)[labels], atol=1e-6)
    np.testing.assert_allclose(problem.generators(parameters)[0], np.eye(2), atol=1e-3)


def test_a_run_is_carried_over_with_its_memberships(case):
    c = case("binary", directed=False, n=30, levels=4)
    run = Ascent(begun(c)[0]).e_steps().run
    np.testing.assert_allclose(run.carried_to(c.problem).memberships(), run.memberships())


@every_variant
@both_directions
@pytest.mark.parametrize(("base", "levels"), [(2, 5), (3, 3), (9, 1)])
def test_the_bound_is_exact_for_certain_classes(case, likelihood, extra, directed, base, levels):
    c = case(likelihood, directed, n=20, base=base, levels=levels, extra=extra)
    tau = np.eye(base**levels)[c.tau.argmax(axis=1)]
    run = LevelRun(c.problem, c.parameters, tau)
    np.testing.assert_allclose(run.memberships(), tau, atol=1e-6)
    assert run.bound == pytest.approx(c.dense.bound(tau, *c.values), rel=3e-6)


@both_directions
def test_the_error_is_within_its_bound(case, directed):
    """The gap is at least 0, and at most the listed pairs' whole expected −log(1 − P)."""
    c = case("binary", directed, n=30, levels=4)
    run = Ascent(LevelRun(c.problem, c.parameters, c.tau)).e_steps(3).run
    tau = run.memberships().astype(float)
    listed = (c.dense.categories > 0) + np.eye(30)
    whole = (listed * (tau @ -np.log1p(-power(c.values[1], 4)) @ tau.T)).sum()
    gap = c.dense.bound(tau, *c.values) - run.bound
    assert 0 <= gap <= whole / (1 if directed else 2)


@every_variant
@both_directions
def test_the_bound_never_falls(case, likelihood, extra, directed):
    """Nothing is taken back here. The hurdle's M-step overshoots on so dense a graph, at step 1."""
    c = case(likelihood, directed, n=90, levels=4, extra=extra)
    run = LevelRun(c.problem, c.parameters, c.tau)
    trace = run.iterate(25, step=0.1 if likelihood == "hurdle" else 1.0, learn=True)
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
    levels = Ascent(LevelRun(problem, start, tau)).climb(60, 1e-8).run
    np.testing.assert_allclose(levels.parameters.log_cells, exact.parameters.log_cells, atol=5e-3)
    assert levels.bound == pytest.approx(exact.bound, rel=1e-4)
    assert exact_bound(problem, start, levels.memberships()) == pytest.approx(exact.bound, rel=1e-5)
