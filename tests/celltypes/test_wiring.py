import networkx as nx
import numpy as np
import pandas as pd
import pytest

import kronplex as kp

EDGES = [(0, 2, 3), (1, 2, 1), (1, 4, 4), (2, 3, 2), (4, 3, 6), (3, 0, 4)]
TYPES = {0: "a", 1: "a", 2: "b", 3: "b", 4: "unknown"}


def graph_of(kind):
    return kind([(source, target, {"weight": weight}) for source, target, weight in EDGES])


def test_wiring_counts_untyped_partners_in_the_shares():
    table = kp.celltypes.wiring(graph_of(nx.DiGraph), TYPES)
    assert table.to_numpy().tolist() == [
        ["a", "b", 2, 4, 2, 2, 4 / 8, 4 / 12],
        ["b", "a", 1, 4, 2, 2, 4 / 6, 4 / 4],
        ["b", "b", 1, 2, 1, 1, 2 / 6, 2 / 12],
    ]


def test_an_undirected_edge_counts_in_each_direction():
    table = kp.celltypes.wiring(graph_of(nx.Graph), TYPES).set_index(["source", "target"])
    assert table["weight"].to_dict() == {("a", "b"): 8, ("b", "a"): 8, ("b", "b"): 4}


def test_defining_partners_are_the_enriched_ones():
    table = kp.celltypes.defining_partners(graph_of(nx.DiGraph), TYPES)
    assert table.to_numpy().tolist() == [
        ["a", "b", "input", 1, pytest.approx(20 / 6)],
        ["b", "a", "output", 4 / 6, pytest.approx(20 / 6)],
    ]


def test_labels_are_one_type_only_if_they_are_one_number():
    labels = {0: 1, 1: "1.0", 2: "1.1", 3: "1.10", 4: "01", "0": "1"}
    table = kp.celltypes.wiring(graph_of(nx.Graph), labels)
    assert set(table["source"]) == {1, "1.1", "1.10", "01"}


@pytest.mark.parametrize("directed", [False, True])
def test_unobserved_pairs_are_not_taken_for_empty(directed):
    kinds, rows = np.arange(30) % 3, np.arange(30)
    weights = np.array([[1, 5, 2], [5, 3, 4], [2, 4, 9]])[kinds][:, kinds] * (1 - np.eye(30))
    graph, types = kp.as_graph(weights, directed=directed), pd.Series(kinds)[kinds < 2]
    part = graph.hiding(rows == 4, np.array([[0, 1], [9, 2]]), None, (rows > 11) & (kinds > 0))
    whole, seen = (
        kp.celltypes.wiring(each, types).set_index(["source", "target"]).sort_index()
        for each in (graph, part)
    )
    assert "observed" not in whole
    assert (seen["edges"] / whole["edges"]).tolist() == pytest.approx(seen["observed"].tolist())
    assert seen["observed"].min() < 0.6
    pd.testing.assert_frame_equal(seen.iloc[:, 2:-1], whole.iloc[:, 2:])
    tables = (kp.celltypes.defining_partners(each, types) for each in (graph, part))
    keys = ["type", "partner", "direction"]
    pd.testing.assert_frame_equal(*(each.set_index(keys).sort_index() for each in tables))
