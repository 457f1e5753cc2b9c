"""Proofread nodes, and nodes that come later."""

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import kronplex as kp
from benchmarks.graphs import communities, planted
from kronplex._scores import auc
from kronplex.wmgm.cascade.prediction import Predictor
from kronplex.wmgm.cascade.tree import Trees


@pytest.fixture(scope="module")
def worm():
    return kp.datasets.celegans()


def test_the_closed_form_equals_listing_the_pairs(worm):
    rng = np.random.default_rng(0)
    inside = rng.random(worm.n_nodes) < 0.3
    listed = worm.with_unobserved(worm.nodes[np.argwhere(np.outer(~inside, ~inside))])
    trees = Trees.of_leaves(rng.integers(16, size=(1, worm.n_nodes), dtype=np.int32), 4)
    pairs = rng.integers(worm.n_nodes, size=(2, 5000))
    graphs = worm.proofread(worm.nodes[inside]), listed
    closed, plain = (Predictor.of_edges(graph).mean(trees, *pairs) for graph in graphs)
    np.testing.assert_allclose(closed, plain, rtol=1e-3)


def test_the_pairs_among_the_other_nodes_are_predicted(worm):
    inside = np.random.default_rng(0).random(worm.n_nodes) < 0.4
    seen = worm.proofread(worm.nodes[inside])
    cascade, others = kp.wmgm.fit_cascade(seen, seed=0, trees=4), worm.nodes[~inside]
    chances = cascade.edge_probability(others[:, None], others)
    linked = worm.subgraph(others).to_scipy().toarray() > 0
    assert auc(chances[linked], chances[~linked]) > 0.9
    assert cascade.extent.edges == pytest.approx(seen.n_edges + chances.sum(), rel=0.01)
    assert cascade.extent.low < worm.n_edges < cascade.extent.high
    assert inside[np.array(cascade.sample(0).edges()[:2])].any(axis=0).all()


def test_new_nodes_of_the_planted_graph_are_placed():
    graph, labels = planted(communities(4000, degree=40), 4000)
    cascade = kp.wmgm.fit_cascade(graph.subgraph(np.arange(3600)), seed=0, trees=4)
    found = cascade.place(graph)
    np.testing.assert_array_equal(found.labels[:3600], cascade.labels)
    assert adjusted_rand_score(labels[3600:], found.labels[3600:]) >= 0.99
    assert found.confidence[3600:].mean() > 0.9


def test_new_nodes_find_their_class_among_many_families():
    graph = nx.planted_partition_graph(32, 30, 0.5, 0.005, seed=0)
    graph.add_node(960)
    old = graph.subgraph(node for node in range(960) if node % 10)
    found = kp.wmgm.fit_cascade(old, seed=0, trees=4).place(graph)
    assert adjusted_rand_score(np.arange(960) // 30, found.labels[:960]) > 0.97
    assert found.confidence[960] == 0


@pytest.mark.parametrize("count", [1, 10, 20, 40])
def test_few_proofread_nodes_do_not_rule_out_the_true_number_of_edges(count):
    graph = kp.wmgm.Model([1.0], [[0.003]], 1, likelihood="binary").sample(3000, seed=0)
    for first in range(0, 5 * count, count):
        extent = kp.wmgm.fit_cascade(graph.proofread(range(first, first + count)), 0, 0).extent
        assert extent.low < graph.n_edges < extent.high <= graph.n_pairs
        assert count > 10 or str(extent).startswith("at least")


def test_new_nodes_are_not_placed_without_the_old_edges(worm):
    old, new = worm.nodes[:100], worm.nodes[100:120]
    tree = kp.wmgm.fit_cascade(worm.subgraph(old), 2, 0)
    with pytest.raises(ValueError, match="whole grown graph"):
        tree.place(worm.subgraph([*old, *new]).proofread(new))


def test_a_tree_without_held_out_gains_prints_none():
    assert "NaN" not in str(kp.wmgm.fit_cascade(nx.path_graph(3), 1, 0))
