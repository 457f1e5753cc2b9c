"""Rates and sweeps against dense matrices."""

from dataclasses import replace

import naive_cascade as naive
import numpy as np
import pytest

import kronplex as kp
from kronplex.wmgm.cascade import tree as steps
from kronplex.wmgm.cascade.kernels import drawing, sweep
from kronplex.wmgm.cascade.layout import Layout

N = 60
KINDS = "plain", "weighted", "unobserved", "band", "proofread", "proofread band"


def problem(kind, directed, depth):
    """A network and two trees, and the same counts and exposures as matrices."""
    rng = np.random.default_rng(depth)
    matrix = (rng.random((N, N)) < 0.15) * rng.integers(1, 4 if kind == "weighted" else 2, (N, N))
    matrix = matrix * (1 - np.eye(N)) if directed else np.triu(matrix, 1) + np.triu(matrix, 1).T
    graph = kp.as_graph(matrix, directed=directed)
    if kind in KINDS[2:]:
        reach = np.minimum(np.arange(N) + 20, N) if "band" in kind else None
        graph = graph.hiding(np.arange(N) % 17 == 0, rng.integers(N, size=(300, 2)), reach)
    if "proofread" in kind:
        graph = graph.proofread(np.arange(0, N, 3))
    layout = Layout(graph)
    baseline, (u, v) = layout.baseline(0.5), np.indices((N, N)).reshape(2, -1)
    seen = u != v
    if graph.unobserved is not None:
        seen &= ~graph.unobserved.hides(u, v, directed)
    labels = rng.integers(2**depth, size=(2, N), dtype=np.int32)
    trees = steps.Trees(labels, rng.uniform(0.5, 2, (2, depth)))
    dense = graph.to_scipy().toarray(), (baseline(u, v) * seen).reshape(N, N)
    return layout.network(baseline, 1 + directed), trees, *dense


@pytest.mark.parametrize("depth", [0, 2, 3, 6])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_rates_are_the_posterior_means(kind, directed, depth):
    network, trees, counts, exposures = problem(kind, directed, depth)
    pairs = np.indices((N, N)).reshape(2, -1)[:, ::7]
    found = steps.rates(network, trees, pairs)
    for row, labels, shapes in zip(found, trees.labels, trees.shapes, strict=True):
        expected = naive.rates(counts, exposures, labels, shapes)[-1][*labels[pairs]]
        np.testing.assert_allclose(row, expected, rtol=1e-4)
    assert exposures.sum() == pytest.approx(counts.sum())


@pytest.mark.parametrize("depth", [5, 7])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_sweep_weighs_each_leaf_as_the_oracle_does(kind, directed, depth):
    network, trees, counts, exposures = problem(kind, directed, depth)
    own, tree = trees.numbered_through()[1] >> 3, (trees.labels[1], trees.shapes[1])
    families = np.column_stack([own, own ^ 1])
    scores, _ = steps.log_likelihoods(network, trees, N + np.arange(N), families)
    everyone = naive.rates_of_a_sweep(counts, exposures, *tree)
    for u, found in enumerate(scores.reshape(N, 2, 8)):
        alone = naive.rates_without(u, counts, exposures, *tree, sweep.LEFT_OUT)
        firsts = 8 * families[u] % 2**depth
        for first, rates, row in zip(firsts, (alone, everyone), found, strict=True):
            expected = naive.log_likelihoods(
                u, counts, exposures, tree[0], rates, everyone, directed
            )
            if first // 8 in tree[0] // 8:  # an empty family is never on offer
                np.testing.assert_allclose(row, expected[first : first + 8], atol=2e-3)


def test_leaves_are_drawn_by_likelihood_times_size_and_empty_ones_never():
    n, rng = 20_000, np.random.default_rng(0)
    logs, sizes = rng.normal(size=16), np.float32(np.arange(16) % 5 * 100)
    labels, families = np.ones(n, np.int32), np.tile(np.int32([0, 1]), (n, 1))
    scores = np.tile(np.float32(logs), (n, 1))
    drawing.choose(sizes, labels, np.arange(n), rng.random((n, 3)), families, scores)
    shares, expected = np.bincount(labels, minlength=16) / n, sizes * np.exp(logs)
    np.testing.assert_allclose(shares, expected / expected.sum(), atol=0.01)
    assert not shares[sizes == 0].any()


def test_a_propensity_allows_for_how_much_of_its_node_was_seen():
    graph = kp.as_graph(np.random.default_rng(0).random((300, 300)) < 0.3, directed=True)
    half = graph.with_unobserved([(u, v) for u in range(20) for v in range(150, 300)])
    outgoing = Layout(replace(half, weights=None)).baseline(0.5).propensities[0]
    assert outgoing[:20].mean() == pytest.approx(outgoing[20:].mean(), rel=0.08)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_node_is_not_left_out_of_large_classes(kind, directed):
    network, trees, counts, exposures = problem(kind, directed, 2)
    scores, _ = steps.log_likelihoods(network, trees, np.arange(N), np.tile([0, -1], (N, 1)))
    rates = naive.rates(counts, exposures, trees.labels[0], trees.shapes[0])[-1]
    for u, row in enumerate(scores):
        expected = naive.log_likelihoods(
            u, counts, exposures, trees.labels[0], rates, rates, directed
        )
        np.testing.assert_allclose(row[:8:2], expected, atol=2e-3)


@pytest.mark.parametrize("depth", [2, 4, 6])
def test_the_number_of_parts_changes_nothing(depth, monkeypatch):
    network, trees, *_ = problem("unobserved", True, depth)

    def results(parts):
        def in_parts(work, most):
            for part in reversed(range(parts)):
                work(part, parts)

        monkeypatch.setattr(steps, "in_parts", in_parts)
        rng, pairs = np.random.default_rng(0), np.indices((N, N)).reshape(2, -1)
        deeper = steps.bisected(network, trees, np.array([False, True]), 3, rng)
        swept = steps.swept(network, deeper, np.append(network.linked, N + network.linked), rng)
        return swept.labels, swept.shapes, steps.rates(network, swept, pairs)

    for parts in 3, 16:
        np.testing.assert_equal(results(parts), results(1))
