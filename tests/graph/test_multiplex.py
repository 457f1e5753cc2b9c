import re

import numpy as np
import pandas as pd
import pytest
from planted_multiplex import with_hubs

import kronplex as kp
from kronplex.multiplex import Observation

EDGES = [("a", "b"), ("b", "c")]


def graph(*rows, directed=False):
    table = pd.DataFrame(rows, columns=["source", "target", "weight"])
    return kp.as_graph(table, directed=directed)


def test_layers_are_matched_by_id():
    both = kp.Multiplex.from_graphs(
        {"x": graph(("a", "b", 2)), "y": graph(("c", "b", 1), ("b", "a", 3))}
    )
    assert both.edges.tolist() == [["a", "b"], ["b", "c"]]
    assert both.present.tolist() == [[True, True], [False, True]]
    assert both.aggregate().total_weight == 6
    assert (both.layer("x").n_nodes, both.layer("x").n_edges) == (3, 1)
    assert both.select(["x"]).edges.tolist() == [["a", "b"]]
    with pytest.raises(ValueError, match="no layer 'z'"):
        both.layer("z")


def test_undirected_view_joins_both_directions():
    layers = [graph(("a", "b", 2), directed=True), graph(("b", "a", 3), directed=True)]
    directed = kp.Multiplex.from_graphs(layers)
    assert directed.n_edges == 2
    assert directed.undirected().present.tolist() == [[True, True]]
    assert directed.undirected().weights.tolist() == [5]
    with pytest.raises(ValueError, match="all directed"):
        kp.Multiplex.from_graphs([layers[0], graph(("a", "b", 1))])


@pytest.mark.parametrize("sampling", ["vertex", "entry"])
def test_share_is_the_expected_share_of_entries(sampling):
    truth, shares = with_hubs(), [0.1, 0.5, 0.9]
    known = np.array([truth.observe(shares, seed=s, sampling=sampling).known for s in range(200)])
    assert (known >= 0).mean(axis=(0, 1)) == pytest.approx(shares, abs=0.02)
    assert ((known == truth.present) | (known < 0)).all()


def test_one_node_set_shows_whole_edges():
    seen = with_hubs().observe(0.3, seed=0, same_nodes=True)
    observed = seen.known >= 0
    assert (observed == observed[:, :1]).all()
    assert (seen.among_ends_of(observed[:, 0]) == observed[:, 0]).all()


@pytest.mark.parametrize("share", [-0.1, 25, np.nan, [0.1, 0.2]])
def test_bad_shares_are_refused(share):
    with pytest.raises(ValueError, match="share must be"):
        with_hubs().observe(share)


def test_observation_keeps_ids_exact_and_reads_gaps_as_unobserved():
    edges = [(720575940600000001, 720575940600000002), (720575940600000002, "7")]
    seen = Observation(edges, pd.DataFrame({"x": [1, None], "y": [0, 1]}))
    assert list(map(tuple, seen.edges)) == edges
    assert (seen.layers, seen.known.tolist()) == (("x", "y"), [[1, 0], [-1, 1]])


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        ([0, 0], {}, "is in the aggregate, but observed absent"),
        ([2, 0], {}, "has an entry other than"),
        ([1, 1], {"counts": [1, 1]}, "is observed in more layers"),
        ([0, -1], {"counts": [1, 2]}, "has a count above"),
        ([1, -1], {"counts": [1, 1.5]}, "has a count of layers that is not whole"),
        ([1, -1], {"weights": [1, -2]}, "needs a positive"),
    ],
)
def test_contradictions_name_the_edge(second, options, message):
    with pytest.raises(ValueError, match=re.escape(f"edge ('b', 'c') {message}")):
        Observation(EDGES, [[1, 0], second], **options)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(1, 2), (2, 1)], r"\(2, 1\) is listed twice"),
        ([(1, 2), (3, 3)], r"\(3, 3\) is a self-loop"),
        ([(1, 2), (3, None)], "lacks a node id"),
        ([(1, 2, 3), (3, 4, 5)], "pairs of node ids"),
        ([(1, 2)], "a row for each of 1 edges"),
    ],
)
def test_bad_edges_are_refused(edges, message):
    with pytest.raises(ValueError, match=message):
        Observation(edges, [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("edge", "message"),
    [
        (("a", "c"), "is not in the aggregate"),
        (("a", "z"), "is not in the aggregate"),
        (("a", "b"), "is both present in and absent from"),
    ],
)
def test_bad_entries_name_the_edge(edge, message):
    aggregate = graph(("a", "b", 1), ("b", "c", 1))
    with pytest.raises(ValueError, match=re.escape(f"{edge} {message}")):
        Observation.from_entries(aggregate, [("b", "a"), edge], ["x", "x"], [1, 0], layers="xy")


def test_a_layer_with_unobserved_pairs_is_refused():
    whole = kp.as_graph([[0, 1, 1], [1, 0, 0], [1, 0, 0]])
    with pytest.raises(kp.InputError, match="unobserved"):
        kp.Multiplex.from_graphs([whole, whole.proofread([0])])
