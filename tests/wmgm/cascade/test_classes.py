"""The classes that a cascade reports, on graphs whose classes are known."""

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import kronplex as kp
from benchmarks import families
from benchmarks.classes import worst_share_wrong
from benchmarks.families import GRADIENTS, HARD, WITH_CLASSES, WITHOUT_CLASSES, draw
from kronplex.wmgm import fit_cascade
from kronplex.wmgm.cascade.classes.search import find_classes

N = 600


@pytest.mark.parametrize("kind", WITH_CLASSES)
def test_planted_classes_are_found(kind):
    graph, blocks = draw(WITH_CLASSES[kind], 1000, seed=0)
    assert adjusted_rand_score(blocks, fit_cascade(graph, seed=0, trees=2).labels) >= 0.95


@pytest.mark.parametrize("kind", WITHOUT_CLASSES)
def test_a_graph_without_classes_gets_one_and_no_tree(kind):
    cascade = fit_cascade(draw(WITHOUT_CLASSES[kind], N, seed=0)[0], seed=0, trees=2)
    assert (cascade.levels, cascade.labels.max()) == (0, 0)


@pytest.mark.parametrize("kind", ["logistic degrees", "random acyclic"])
def test_a_smooth_spread_of_traits_is_one_class(kind):
    assert not fit_cascade(draw(GRADIENTS[kind], N, seed=0)[0], seed=0, trees=2).labels.any()


@pytest.mark.parametrize("kind", HARD)
def test_sure_nodes_are_right_at_every_depth(kind):
    graph, blocks = draw(HARD[kind], 1500, seed=0)
    cascade = fit_cascade(graph, seed=0, trees=4)
    right = families.with_its_block(blocks, cascade.labels)
    assert right.mean() < 0.995
    assert (cascade.confidence > 0.9).mean() > 0.5
    assert cascade.confidence.mean() == pytest.approx(right.mean(), abs=0.05)
    assert worst_share_wrong(blocks, cascade) < 0.1


def test_the_top_of_the_tree_has_the_coarser_blocks():
    graph, blocks = draw(WITH_CLASSES["nested"], 1000, seed=0)
    cascade = fit_cascade(graph, seed=0, trees=2)
    for depth in 1, 2:
        assert len(set(zip(blocks // 4, cascade.labels_at(depth), strict=True))) <= 2 + depth
    assert adjusted_rand_score(blocks // 4, cascade.labels_at(1)) > 0.4


def test_plain_blocks_predict_and_sample_by_themselves():
    graph, blocks = draw(WITH_CLASSES["weights alone"], N, seed=0)
    cascade = fit_cascade(graph, seed=0, trees=2)
    assert (cascade.levels, cascade.witnesses) == (2, 0)
    sources, targets, weights = cascade.sample(0).edges()
    inside = blocks[sources] == blocks[targets]
    assert (weights[inside].mean(), weights[~inside].mean()) == pytest.approx((16, 2), rel=0.05)


def test_a_given_depth_cuts_the_classes_or_leaves_them_whole():
    graph, blocks = draw(families.five, N, seed=0)
    shallow, deep = (fit_cascade(graph, levels, seed=0, trees=2) for levels in (1, 5))
    assert adjusted_rand_score(blocks, deep.labels) > 0.95
    np.testing.assert_array_equal(shallow.labels, deep.labels_at(1))


def test_the_karate_club_has_its_two_factions_at_any_seed():
    club = nx.karate_club_graph()
    factions = [club.nodes[node]["club"] for node in club]
    for seed in range(5):
        cascade = fit_cascade(club, seed=seed, trees=4)
        assert cascade.levels == 1
        assert adjusted_rand_score(factions, cascade.labels) > 0.75


def test_a_graph_too_small_to_hide_edges_has_classes_too():
    cascade = fit_cascade(nx.barbell_graph(6, 0), seed=0)
    assert cascade.held_out is None
    assert adjusted_rand_score(np.arange(12) // 6, cascade.labels) == 1


@pytest.mark.parametrize("model", ["cascade", "generator"])
def test_a_new_node_that_is_like_no_class_is_doubted(model):
    rng = np.random.default_rng(0)
    graph, blocks = families.blocks(N + 20, rng, count=4, inside=0.9)
    strangers, others = np.arange(N + 20, N + 40).repeat(40), rng.integers(N, size=800)
    grown = families.linking(N + 40, *np.hstack([graph.edges()[:2], [strangers, others]]))
    old = graph.subgraph(np.arange(N))
    fitted = fit_cascade(old, seed=0, trees=2)
    if model == "generator":
        fitted = kp.wmgm.fit(old, 4, 1, method="variational", restarts=8, seed=0)
    placed = fitted.place(grown)
    assert adjusted_rand_score(blocks, placed.labels[: N + 20]) == 1
    assert placed.confidence[N : N + 20].min() > 0.75
    assert placed.confidence[N + 20 :].max() < 0.1


def test_new_nodes_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    graph, _ = families.five(N, rng)
    ends = np.hstack([graph.edges()[:2], N + rng.integers(50, size=(2, 500))])
    placed = fit_cascade(graph, seed=0, trees=2).place(families.linking(N + 50, *ends))
    assert not placed.confidence[N:].any()


def test_a_search_that_ends_at_its_limit_says_so():
    many, few = (fit_cascade(nx.ring_of_cliques(count, 8), seed=0, trees=2) for count in (300, 20))
    assert ("limit" in repr(many), "limit" in repr(few)) == (True, False)


@pytest.mark.parametrize("kind", ["random acyclic", "random strengths"])
def test_a_smooth_gradient_is_one_class_in_every_draw(kind):
    for seed in range(10):
        graph, _ = draw(GRADIENTS[kind], 1000, seed)
        assert not find_classes(graph, 8, np.random.default_rng(seed)).leaves.any()
