from itertools import combinations

import numpy as np
import pytest
from naive_wmgm import Dense, gradient

import kronplex as kp
from benchmarks.graphs import planted
from kronplex.wmgm.generator.em import costs
from kronplex.wmgm.generator.em.ascent import Ascent
from kronplex.wmgm.generator.em.class_run import ClassRun
from kronplex.wmgm.generator.em.kernels.swaps import swap_gains
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.model.variant import Specification

pytestmark = pytest.mark.usefixtures("one_thread")

PUBLISHED = [
    "synthetic500",
    "mushroom_body",
    "medulla",
    "accessory_medulla",
    "lobula",
    "lobula_plate",
    "chr21",
    "yeast_growing",
    "yeast_quiescent",
]

every_likelihood = pytest.mark.parametrize("likelihood", ["binary", "geometric", "hurdle"])
both_directions = pytest.mark.parametrize("directed", [False, True])
every_extra = pytest.mark.parametrize(
    "extra", [None, "spurious", "unobserved", "band", "proofread", "proofread band"]
)


@every_likelihood
@both_directions
@every_extra
@pytest.mark.parametrize(("base", "levels"), [(2, 3), (3, 2), (1, 2)])
def test_bound_and_e_step_match_the_oracle(case, likelihood, directed, extra, base, levels):
    c = case(likelihood, directed, base=base, levels=levels, extra=extra)
    expected = c.dense.bound(c.tau, *c.values)
    model = c.problem.unpack(c.parameters)
    assert kp.wmgm.elbo(c.problem.graph, model, c.tau) == pytest.approx(expected, rel=1e-10)

    run = ClassRun(c.problem, c.parameters, c.tau)
    assert run.bound == pytest.approx(expected, rel=2e-6)
    after = run.iterate(1, step=1.0, learn=False)[0]
    updated = c.dense.e_step(c.tau, *c.values)
    np.testing.assert_allclose(run.memberships(), updated, atol=2e-5)
    assert after == pytest.approx(c.dense.bound(updated, *c.values), rel=2e-6)


@every_likelihood
@both_directions
@pytest.mark.parametrize("extra", [None, "unobserved", "band", "proofread and unobserved"])
def test_m_step_matches_the_oracle(case, likelihood, directed, extra):
    c = case(likelihood, directed, extra=extra)
    ClassRun(c.problem, c.parameters, c.tau).iterate(1, step=0.0, learn=True)
    lengths, probabilities, ratios = c.dense.m_step(c.tau, 2)
    model = c.problem.unpack(c.parameters)
    np.testing.assert_allclose(model.lengths, lengths, atol=1e-6)
    np.testing.assert_allclose(model.probabilities, probabilities, atol=1e-4)
    if likelihood == "hurdle":
        np.testing.assert_allclose(model.weight_ratios, ratios, atol=1e-4)


@every_likelihood
@both_directions
def test_m_steps_with_spurious_edges_end_where_the_bound_is_flat(likelihood, directed):
    p = np.array([[0.9, 0.2], [0.2, 0.7]])
    options = {"directed": directed, "weight_ratios": p if likelihood == "hurdle" else None}
    model = kp.wmgm.Model([0.5, 0.5], p, 2, likelihood=likelihood, false_edge_rate=0.2, **options)
    graph, labels = planted(model, 80)
    problem, tau = Problem.of(graph, Specification(2, 2, model.variant)), np.eye(4)[labels]
    found = problem.parameters_of(model)
    ClassRun(problem, found, tau).iterate(100, step=0.0, learn=True)
    dense = Dense(graph.to_scipy().toarray().astype(int), directed, likelihood, 2)

    def bound(values):
        p, s = values[problem.model_arrays.cells], problem.generators(found)[1]
        return dense.bound(tau, found.lengths, p, s, values[-1])

    slopes = gradient(bound, np.append(np.exp(found.log_cells[0]), found.false_rate))
    np.testing.assert_allclose(slopes, 0, atol=0.05)


@every_likelihood
@both_directions
@every_extra
def test_phases_keep_exact_sums_and_reach_a_fixed_point(
    case, monkeypatch, likelihood, directed, extra
):
    monkeypatch.setattr(costs, "_SMALL_ITERATION", 0)
    c = case(likelihood, directed, n=70, extra=extra)
    ascent = Ascent(ClassRun(c.problem, c.parameters, c.tau)).e_steps(1)
    assert not ascent.run.monotone
    tau = ascent.run.memberships().astype(float)
    phases = filter(len, np.split(np.arange(70), ascent.run.work.bounds[:: costs.MOST_SLOTS]))
    np.testing.assert_allclose(tau, c.dense.e_step(c.tau, *c.values, phases=phases), atol=1e-4)
    assert ascent.bound == pytest.approx(c.dense.bound(tau, *c.values), rel=2e-6)
    tau = ascent.e_steps(150).run.memberships().astype(float)
    np.testing.assert_allclose(tau, c.dense.e_step(tau, *c.values), atol=5e-3)


@every_likelihood
@both_directions
@every_extra
@pytest.mark.parametrize("in_place_cost", [0, np.inf])
def test_the_bound_never_falls(case, monkeypatch, likelihood, directed, extra, in_place_cost):
    monkeypatch.setattr(costs, "_SMALL_ITERATION", in_place_cost)
    c = case(likelihood, directed, n=60, levels=3, extra=extra)
    trace = ClassRun(c.problem, c.parameters, c.tau).iterate(40, step=1.0, learn=True)
    assert np.diff(trace).min() > 1e-6 * trace[-1]
    assert trace[-1] > trace[0]


def test_weights_with_more_values_than_a_byte_has(case):
    c = case("geometric", directed=True, n=40)
    c.dense.categories *= c.rng.integers(1, 3000, (40, 40))
    graph = kp.as_graph(c.dense.categories)
    assert len(np.unique(graph.weights)) > 256
    model = c.problem.unpack(c.parameters)
    assert kp.wmgm.elbo(graph, model, c.tau) == pytest.approx(c.dense.bound(c.tau, *c.values))


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_authors_bound_is_reproduced_and_beaten(data, name):
    saved = np.load(data / "wmgm_paper" / "published_fits" / f"{name}.npz")
    likelihood = "binary" if saved["binary"] else "geometric"
    model = kp.wmgm.Model(saved["lengths"], saved["probabilities"], 3, likelihood=likelihood)
    bound = kp.wmgm.elbo(saved["categories"], model, saved["memberships"])
    assert bound == pytest.approx(saved["elbo"], rel=1e-9)
    options = {"likelihood": likelihood, "method": "variational", "seed": 0}
    assert kp.wmgm.fit(saved["categories"], levels=3, **options).elbo > saved["elbo"]


@every_likelihood
@both_directions
def test_the_gains_of_swapping_classes_match_the_oracle(case, likelihood, directed):
    c = case(likelihood, directed, levels=3)
    state, expected = ClassRun(c.problem, c.parameters, c.tau).state, []
    tau = c.tau[:, order := c.rng.permutation(8)]
    for i, j in combinations(range(8), 2):
        swapped = tau.copy()
        swapped[:, [i, j]] = tau[:, [j, i]]
        expected.append(c.dense.bound(swapped, *c.values) - c.dense.bound(tau, *c.values))
    gains = np.empty(len(expected))
    swap_gains(c.problem.model_arrays, c.parameters, state.sums, state.sizes[0], order, gains)
    np.testing.assert_allclose(gains, expected, atol=1e-3)
