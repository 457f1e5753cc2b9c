from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import kronplex as kp
from benchmarks.typed_graphs import geometric, lattice
from kronplex._scores import adjusted_rand

GRAPH, TYPES = lattice(14, 10, seed=0)


def agreement(found, rows=slice(None)):
    return adjusted_rand(found.labels[rows], TYPES.to_numpy()[rows])


@pytest.fixture(scope="module")
def found():
    return kp.celltypes.find(GRAPH)


def test_types_on_a_lattice_come_back(found):
    assert (found.count, agreement(found)) == (10, 1)
    assert found.confidence.mean() > 0.95
    assert found.labels[found.examples].tolist() == list(range(10))
    best = found.node_table().groupby("class")["typicality"].max()
    assert found.typicality[found.examples].tolist() == best.tolist()
    assert found.class_table()["nodes"].tolist() == [196] * 10
    assert "10 among 1,960 nodes" in repr(found)


def test_types_that_were_found_are_not_lost_to_later_cuts_by_place(monkeypatch):
    def lost():
        cases = [lattice(14, 6, seed) for seed in range(12)]
        scores = [adjusted_rand(kp.celltypes.find(g).labels, t.to_numpy()) for g, t in cases]
        return sum(score < 0.75 for score in scores)

    guarded = lost()
    monkeypatch.setattr("kronplex.celltypes.clustering.fell_apart", lambda *_: False)
    assert guarded < lost()


def test_growth_goes_on_while_the_classes_are_few_to_a_type(monkeypatch):
    monkeypatch.setattr("kronplex.celltypes.clustering._PLENTY", 6)
    assert agreement(kp.celltypes.find(GRAPH)) > 0.95


@pytest.mark.parametrize("prepare", [kp.prepare.binarize, kp.prepare.symmetrize])
def test_without_weights_or_directions(prepare):
    assert agreement(kp.celltypes.find(prepare(GRAPH))) > 0.9


def test_proofread_nodes_and_the_others_share_their_types():
    graph = GRAPH.proofread(np.random.default_rng(0).permutation(1960)[:1200])
    assert agreement(kp.celltypes.find(graph)) > 0.9


def test_unobserved_nodes_have_no_confidence():
    found = kp.celltypes.find(GRAPH.with_unobserved(nodes=np.arange(0, 1960, 49)))
    assert agreement(found, found.confidence > 0) > 0.95
    assert np.flatnonzero(found.confidence == 0).tolist() == list(range(0, 1960, 49))


@pytest.mark.parametrize(
    "graph",
    [
        nx.gnm_random_graph(1000, 10_000, 0, directed=True),
        nx.gnm_random_graph(1000, 2000, 0),
        nx.barabasi_albert_graph(1000, 4, 0),
        geometric(2000, 15, 0),
        nx.cycle_graph(50),
        nx.complete_graph(20),
        sparse.csr_array((5, 5)),
    ],
)
def test_a_graph_without_types_has_one(graph):
    assert kp.celltypes.find(graph).count == 1


@pytest.mark.parametrize("count", [1, 4, 10, 25, 200])
def test_a_given_count_is_kept(count):
    assert np.unique(kp.celltypes.find(GRAPH, count).labels).tolist() == list(range(count))


def test_a_count_that_the_wiring_cannot_give_is_noted():
    found = kp.celltypes.find(nx.star_graph(9), 5)
    assert found.count == 2
    assert "only 2 classes" in found.notes[-1]
    with pytest.raises(kp.InputError, match="count must be"):
        kp.celltypes.find(nx.star_graph(9), 11)


def test_threads_change_nothing(found):
    told = []
    alone = kp.celltypes.find(GRAPH, threads=1, progress=lambda _, share: told.append(share))
    assert alone.node_table().equals(found.node_table())
    assert 0 < told[0] < told[-1] == 1


def test_saving(tmp_path):
    found = kp.celltypes.find(kp.datasets.celegans())
    found.save(tmp_path / "types.npz")
    loaded = kp.load(tmp_path)
    assert loaded.node_table().equals(found.node_table())
    assert (loaded.settings, loaded.notes) == (found.settings, found.notes)


@pytest.mark.parametrize(
    "damage",
    [
        {"labels": np.zeros(3, int)},
        {"labels": np.full(1960, 2**40)},
        {"labels": np.zeros(1960)},
        {"confidence": np.full(1960, np.nan)},
        {"settings": {}},
    ],
)
def test_a_damaged_file_is_refused(found, tmp_path, damage):
    replace(found, **damage).save(tmp_path / "types.npz")
    with pytest.raises(kp.InputError, match="damaged"):
        kp.load(tmp_path / "types.npz")
