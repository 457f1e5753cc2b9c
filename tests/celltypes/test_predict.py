import networkx as nx
import numpy as np
import pandas as pd
import pytest

import kronplex as kp
from benchmarks.typed_graphs import lattice, some_labels
from kronplex._scores import auc

GRAPH, TYPES = lattice(14, 10, seed=0)


def test_one_label_a_type_is_enough():
    table = kp.celltypes.predict(GRAPH, some_labels(TYPES, 0, 0))
    new = table[table["given"].isna()]
    assert (new["annotation"] == TYPES[new.index]).mean() > 0.99
    assert table.attrs["accuracy"] > 0.93
    assert table.attrs["cross_validated"] is None
    assert not table["mislabelled"].any()


def test_the_worm_gets_the_stated_accuracy_on_any_threads():
    worm, types = kp.datasets.celegans(), kp.datasets.celegans_types()
    known = some_labels(types, 0.5, 0)
    table, rest = kp.celltypes.predict(worm, known), types.drop(known.index)
    accuracy = (table["annotation"][rest.index] == rest).mean()
    assert accuracy > 0.78
    assert table.attrs["accuracy"] == pytest.approx(accuracy, abs=0.06)
    assert table.equals(kp.celltypes.predict(worm, known, threads=1))


@pytest.mark.parametrize("share", [0, 0.1])
def test_types_without_a_label_are_novel_and_are_proposed(share):
    table = kp.celltypes.predict(GRAPH, some_labels(TYPES[TYPES > 2], share, 0))
    unnamed, named = table[TYPES <= 2], table[(TYPES > 2) & table["given"].isna()]
    assert auc(unnamed["novel"].to_numpy(), named["novel"].to_numpy()) > 0.99
    assert unnamed["confidence"].mean() < 0.15
    assert table.attrs["accuracy"] == pytest.approx(0.69, abs=0.07)
    assert pd.crosstab(table["proposed"], TYPES).max(axis=1).nlargest(3).min() > 170


def test_wrong_labels_are_found():
    wrong = np.arange(len(TYPES)) % 49 == 0
    table = kp.celltypes.predict(GRAPH, TYPES.where(~wrong, (TYPES + 1) % 10))
    assert table["mislabelled"].tolist() == wrong.tolist()
    assert table.attrs["accuracy"] == 1 - wrong.mean()


@pytest.mark.parametrize("graph", [GRAPH, nx.gnm_random_graph(1960, 20_000, 0)])
def test_labels_that_are_noise_give_the_commonest(graph):
    labels = pd.Series(np.random.default_rng(0).choice(list("aaabbcde"), 400))
    table = kp.celltypes.predict(graph, labels)
    assert (table["annotation"] == "a").mean() > 0.95
    assert table.attrs["accuracy"] == pytest.approx(3 / 8, abs=0.05)
    assert "does not seem to predict" in table.attrs["notes"][-1]


def test_partly_proofread():
    graph = GRAPH.proofread(np.random.default_rng(0).permutation(1960)[:600])
    table = kp.celltypes.predict(graph, some_labels(TYPES, 0.05, 0))
    assert (table["annotation"] == TYPES).mean() > 0.9


def test_placeholders_are_dropped_and_counted():
    known = some_labels(TYPES, 0.05, 0).astype(str)
    blanks = ["unknown", "unk", "None", "Unassigned", "?", "-"] * 50
    padded = dict(zip(TYPES.drop(known.index).index, blanks, strict=False)) | known.to_dict()
    table = kp.celltypes.predict(GRAPH, padded)
    assert table.equals(kp.celltypes.predict(GRAPH, known))
    assert table.attrs["n_placeholders"] == 300
    assert "(300)" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        ({0: "a", 1: "a", 2: "unknown"}, "at least two kinds"),
        ({0: "?"}, "all placeholders"),
        ({"x": "a"}, "no annotated id"),
        (["a", "b"], "mapping or a Series"),
    ],
)
def test_bad_annotations(annotations, message):
    with pytest.raises(kp.InputError, match=message):
        kp.celltypes.predict(GRAPH, annotations)


@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.path_graph(3), nx.empty_graph(4)])
def test_tiny_graphs(graph):
    table = kp.celltypes.predict(graph, {0: "a", 1: "b"})
    assert table["confidence"].between(0, 0.9).all()


def test_two_dozen_labels_of_a_small_brain_are_used():
    brain = kp.datasets.celegans_ages()[-1]
    types = kp.datasets.celegans_types().reindex(brain.nodes).dropna()
    for seed in range(5):
        table = kp.celltypes.predict(brain, some_labels(types, 0.1, seed))
        assert table["annotation"].nunique() > 5


def accuracy_and_confidence(graph, types, labels):
    tables = [
        kp.celltypes.predict(graph, known).loc[types.drop(known.index).index] for known in labels
    ]
    table = pd.concat(tables)
    return (table["annotation"] == types[table.index]).mean(), table["confidence"].mean()


@pytest.mark.parametrize("extra", [0, 1, 2])
def test_about_one_label_a_type_is_used_and_not_overrated(extra):
    worm, types = kp.datasets.celegans(), kp.datasets.celegans_types()
    types, labels = types[types.index.isin(worm.nodes)], []
    for seed in range(6):
        known = some_labels(types, 0, seed)
        labels.append(pd.concat([known, types.drop(known.index).sample(extra, random_state=seed)]))
    accuracy, confidence = accuracy_and_confidence(worm, types, labels)
    assert accuracy > 0.42
    assert confidence < accuracy + 0.08
