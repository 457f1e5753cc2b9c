import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import kronplex as kp
from benchmarks.graphs import communities, planted
from kronplex.wmgm.em import costs
from kronplex.wmgm.em.ascent import begin
from kronplex.wmgm.em.level_run import LevelRun
from kronplex.wmgm.em.problem import Problem


def test_a_sweep_that_overshoots_is_taken_back_and_shortened(case):
    c = case("hurdle", directed=False, n=90, levels=4, extra="corrected")
    raw = begin(c.problem, c.parameters, c.tau).run.iterate(25, step=1.0, learn=True)
    assert np.diff(raw).min() < -1
    ascent = begin(c.problem, c.parameters, c.tau).climb(25, tolerance=0)
    assert np.diff(ascent.trace).min() > 1e-6 * ascent.bound
    assert ascent.bound > raw.max() - 1
    assert ascent.run.iterate(1, step=0.0, learn=False)[0] == pytest.approx(ascent.bound, rel=1e-6)


def test_a_run_that_stalls_has_not_converged(monkeypatch):
    options = {"levels": 2, "degree_corrected": True, "method": "variational", "restarts": 0}
    assert kp.wmgm.fit(kp.datasets.celegans(), seed=0, **options).variational.converged

    def backwards(run, step):
        run.parameters.log_cells[:] -= 200 * step

    monkeypatch.setattr(LevelRun, "_maximise", backwards)
    found = kp.wmgm.fit(kp.datasets.celegans(), seed=0, **options)
    assert not found.variational.converged
    assert "did not converge" in found.summary()["search"]
    assert len(found.variational.trace) == 1


@pytest.mark.parametrize("levels", [2, None])
def test_a_huge_dense_graph_is_searched_on_a_subgraph(monkeypatch, levels):
    graph, labels = planted(communities(1500, levels=2, degree=240), 1500)
    options = {"levels": levels, "method": "variational", "restarts": 6, "seed": 0}
    whole = kp.wmgm.fit(graph, **options)

    sizes, lay_out = [], Problem.of
    monkeypatch.setattr(costs, "_HUGE", len(graph.indices) - 1)
    monkeypatch.setattr(costs, "_AMPLE_DEGREE", 60)
    monkeypatch.setattr(Problem, "of", lambda g, s: sizes.append(g.n_nodes) or lay_out(g, s))
    found = kp.wmgm.fit(graph, **options)
    assert sizes[0] == pytest.approx(1500 / 4, rel=0.15)
    assert found.elbo == pytest.approx(whole.elbo, rel=1e-6)
    assert adjusted_rand_score(labels, found.labels) == 1
    assert len(found.variational.trace) <= 3
