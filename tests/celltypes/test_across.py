from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kronplex as kp
from benchmarks.paired_graphs import shuffled
from benchmarks.typed_graphs import lattice

N = 160
TYPES = pd.Series(np.arange(N) % 40)


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr("kronplex.celltypes.matching._EFFORT", 30_000)


def rates(seed):
    """Of a species, in which nodes of a type have like partners and differ in a few."""
    rng = np.random.default_rng(seed)
    by_type = rng.exponential(8, (40, 40)) * (rng.random((40, 40)) < 0.12)
    sizes = rng.lognormal(0, 0.5, 40)[TYPES]
    return by_type[TYPES][:, TYPES] * (rng.random((N, N)) < 0.6) * np.outer(sizes, sizes)


def animal(rates, seed, first_id=0):
    """In a random order. The node of row i has the id `first_id` + i."""
    rng = np.random.default_rng(seed)
    order, weights = rng.permutation(len(rates)), rng.poisson(rates)
    np.fill_diagonal(weights, 0)
    return kp.Graph.from_csr(sparse.csr_array(weights[order][:, order]), first_id + order, True)


FIRST, SECOND, STRANGER = animal(rates(0), 0), animal(rates(0) / 2, 1, 1000), animal(rates(1), 2)


def right(table):
    return table["second"] == table["first"] + 1000


def test_a_shuffled_copy_is_matched_perfectly_without_weights_or_directions():
    graph = kp.prepare.binarize(kp.prepare.symmetrize(FIRST))
    order = np.random.default_rng(0).permutation(N)
    matrix = graph.to_scipy()[order][:, order].sorted_indices()
    table = kp.celltypes.match(graph, kp.Graph.from_csr(matrix, graph.nodes[order] + 1000, False))
    assert right(table).sum() == N
    assert table["confidence"].min() > 0.9


def test_nodes_without_a_counterpart_are_not_matched_with_confidence_on_any_threads():
    graphs = FIRST.subgraph(np.arange(10, N)), SECOND.subgraph(np.arange(1000, 980 + N))
    table = kp.celltypes.match(*graphs, threads=1)
    assert right(table).sum() > 0.95 * (N - 30)
    assert not (table.loc[~right(table), "confidence"] > 0.5).any()
    assert table["second"].is_unique
    assert table.attrs["correspond"]
    pd.testing.assert_frame_equal(table, kp.celltypes.match(*graphs, threads=2))


def test_known_pairs_and_types_are_obeyed_even_against_the_wiring():
    labels = {0: "a", 1: "b"}, {1000: "b", 1001: "a"}
    table = kp.celltypes.match(FIRST, SECOND, pairs={2: 1003}, annotations=labels)
    found = table.set_index("first")
    assert found.loc[2, ["second", "confidence"]].tolist() == [1003, 1]
    assert not right(table[table["first"] < 4]).any()
    assert right(table).sum() > 0.9 * N


def test_the_edges_between_two_sides_tell_apart_what_those_within_cannot():
    within = sparse.block_diag([np.ones((4, 4))] * 40).toarray()
    whole = animal(np.block([[within, rates(0)], [rates(0), within]]), 0)
    sides = whole.subgraph(np.arange(N)), whole.subgraph(np.arange(N, 2 * N))
    table = kp.celltypes.match(*sides, pairs={n: N + n for n in range(16)}, between=whole)
    assert (table["second"] == table["first"] + N).sum() > 0.9 * N


def test_no_side_is_sure_where_the_mirror_image_fits_as_well():
    older, younger = kp.datasets.celegans_ages()[:5:-1]
    table = kp.celltypes.match(older, younger)
    sided = table["first"].str.endswith(("L", "R"))
    assert (table.loc[sided, "confidence"] > 0.9).mean() < 0.1
    assert "mirror image" in table.attrs["notes"][-1]
    known = {name: name for name in ("AVAL", "AVBR", "RIAL", "AIYR", "RMDDL", "ASHR")}
    table = kp.celltypes.match(older, younger, pairs=known)
    assert (table["first"] == table["second"]).mean() > 0.9
    assert not kp.celltypes.match(FIRST, SECOND).attrs["notes"]


def test_unrelated_graphs_are_said_not_to_correspond():
    for table in kp.celltypes.match(FIRST, STRANGER), kp.celltypes.transfer(FIRST, TYPES, STRANGER):
        assert (table["confidence"] > 0.9).sum() < 0.02 * N
        assert not table.attrs["correspond"]
        assert "do not correspond" in table.attrs["notes"][-1]


def test_clusters_alone_do_not_make_graphs_correspond():
    worm, types = kp.datasets.celegans(), kp.datasets.celegans_types()
    sheet, its_types = lattice(8, 12, seed=0)
    for arguments in (worm, types, sheet), (sheet, its_types, worm):
        table = kp.celltypes.transfer(*arguments)
        assert not table.attrs["correspond"]
        assert table["confidence"].max() < 0.5
    table = kp.celltypes.transfer(sheet, its_types, shuffled(lattice(10, 12, seed=0)[0], 0))
    assert table.attrs["correspond"]
    assert (table["annotation"] == table.index % 12).mean() > 0.95


def test_the_worm_does_not_correspond_to_the_larva(data):
    from benchmarks.data import real

    worm, types = kp.datasets.celegans(), kp.datasets.celegans_types()
    table = kp.celltypes.transfer(worm, types, real("larva"))
    assert not table.attrs["correspond"]
    assert table["confidence"].max() < 0.5


def test_partly_proofread_graphs_are_matched_by_what_both_could_show():
    rng = np.random.default_rng(0)
    parts = [each.proofread(rng.random(N) < 0.4) for each in (FIRST, SECOND)]
    table = kp.celltypes.match(*parts)
    as_if_whole = kp.celltypes.match(*(replace(each, unobserved=None) for each in parts))
    assert right(table).sum() > 0.75 * N > right(as_if_whole).sum()
    whole = kp.celltypes.match(FIRST, SECOND).attrs["similarity"]
    assert table.attrs["similarity"] > 0.9 * whole > as_if_whole.attrs["similarity"]


def test_types_are_carried_over_and_a_region_that_the_reference_lacks_is_novel():
    data = animal(sparse.block_diag([rates(0) / 2, rates(1)[:60, :60] / 2]).toarray(), 1, 1000)
    table = kp.celltypes.transfer(FIRST, TYPES, data, threads=1)
    shared, foreign = table.sort_index()[:N], table.sort_index()[N:]
    assert (shared["annotation"].to_numpy() == TYPES).mean() > 0.9
    assert shared["confidence"].mean() > 0.8
    assert foreign["proposed"].notna().mean() > 0.8
    assert foreign["confidence"].max() < 0.9
    pd.testing.assert_frame_equal(table, kp.celltypes.transfer(FIRST, TYPES, data, threads=2))


def test_labels_of_the_data_name_new_types_and_are_checked():
    known = {1000: "new", 1040: "new", 1001: 1, 1002: 3}
    table = kp.celltypes.transfer(
        FIRST.subgraph(TYPES.index[TYPES > 0]), TYPES, SECOND, known=known
    )
    assert table.loc[[1080, 1120], "annotation"].tolist() == ["new", "new"]
    assert table.index[table["mislabelled"]].tolist() == [1002]
    assert table.attrs["cross_validated"] == 0.5


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (kp.prepare.symmetrize(SECOND), {}, "directed"),
        (SECOND, {"pairs": {0: 5}}, "in the second graph, node 5"),
        (SECOND, {"pairs": {0: 1000, 1: 1000}}, "more than one"),
        (SECOND, {"pairs": [0, 1000]}, "mapping"),
        (FIRST, {"between": FIRST}, "both sides"),
        (SECOND, {"annotations": (TYPES,) * 3}, "not 3"),
    ],
)
def test_bad_input_is_refused(second, options, message):
    with pytest.raises(kp.InputError, match=message):
        kp.celltypes.match(FIRST, second, **options)
