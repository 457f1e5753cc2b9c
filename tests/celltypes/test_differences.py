import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kronplex as kp
from benchmarks import pairs
from benchmarks.comparing import errors_of_dealing
from benchmarks.typed_graphs import lattice
from kronplex.celltypes import differences

RATES = np.random.default_rng(0).uniform(0.05, 0.5, (8, 8))


def animal(seed, sizes=15, rates=RATES, directed=True, spread=0.0):
    """A graph of its own neurons, and their types. Each pair of types varies by `spread`."""
    rng, types = np.random.default_rng(seed), np.arange(len(rates)).repeat(sizes)
    rates = rates * rng.lognormal(0, spread, rates.shape)
    strengths = rng.gamma(10, 0.1, len(types))
    weights = rng.poisson(rates[types][:, types] * np.outer(strengths, strengths))
    weights = weights * ~np.eye(len(types), dtype=bool)
    weights = weights if directed else np.triu(weights) + np.triu(weights).T
    ids = np.arange(len(types)) + 1000 * seed
    return kp.Graph.from_csr(sparse.csr_array(weights), ids, directed), pd.Series(types, ids)


def between(first, second):
    return differences(first[0], second[0], (first[1], second[1]))


def between_groups(first, second):
    (graphs, types), (others, their_types) = (zip(*each, strict=True) for each in (first, second))
    return differences(graphs, others, (types, their_types))


def changed(factor):
    rates = RATES.copy()
    rates[2, 5] *= factor
    return rates


def findings(table):
    return table.query("q_value < 0.05")[["source", "target"]].to_numpy().tolist()


@pytest.mark.parametrize("directed", [False, True])
def test_nothing_is_found_when_only_the_numbers_of_cells_and_the_scale_differ(directed):
    sizes = [5, 40, 15, 25, 8, 30, 15, 20]
    tables = [
        between(animal(seed, directed=directed), animal(seed + 50, sizes, 0.7 * RATES, directed))
        for seed in range(30)
    ]
    assert 0.02 < np.mean(pd.concat(tables)["p_value"] < 0.05) < 0.07
    assert sum(bool(findings(each)) for each in tables) <= 3
    assert np.mean([each.attrs["shared_ratio"] for each in tables]) == pytest.approx(0.7, rel=0.05)
    assert max(map(len, tables)) == (64 if directed else 36)


def test_a_changed_pair_is_found_with_its_ratio():
    table = between(animal(0, 40), animal(1, 30, 2 * changed(3)))
    assert findings(table) == [[2, 5]]
    assert table["low"][0] < 3 < table["high"][0]
    assert table.attrs["shared_ratio"] == pytest.approx(2, rel=0.15)
    assert ((table["low"] > 1) | (table["high"] < 1)).equals(table["p_value"] < 0.05)


def test_a_pair_that_one_network_lacks_comes_first():
    whole, cut = animal(0, 30), animal(1, 30, changed(0))
    for table, ratio in (between(whole, cut), 0), (between(cut, whole), np.inf):
        assert findings(table) == [[2, 5]]
        assert table["ratio"][0] == ratio


def test_the_same_neurons_are_compared_with_themselves():
    graph, types = lattice(10, 40, seed=0)
    missed, others = np.mean([errors_of_dealing(graph, types, seed, 10) for seed in range(10)], 0)
    assert missed == 0
    assert others < 1
    assert (differences(graph, graph, types)["p_value"] == 1).all()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("band", [False, True])
def test_rates_are_per_observed_pair(directed, band):
    (graph, types), rows = animal(0, directed=directed), np.arange(120)
    listed = np.random.default_rng(0).integers(120, size=(2000, 2))
    reach = np.minimum(rows + 40, 120) if band else None
    hidden = graph.hiding(rows % 7 == 0, listed, reach, rows % 2 == 0)
    seen = ~hidden.unobserved.hides(rows.repeat(120), np.tile(rows, 120), directed)
    seen, weights = seen.reshape(120, 120) & (rows != rows[:, None]), graph.to_scipy().toarray()
    table = differences(graph, hidden, types)
    for row in table.itertuples():
        block = np.outer(types == row.source, types == row.target)
        assert row.second == pytest.approx(weights[block & seen].mean())
    assert findings(table) == []


def test_in_groups_the_animal_is_the_unit():
    def group(start, rates=RATES):
        return [animal(start + i, 25, rates, spread=0.3) for i in range(4)]

    tables = [between_groups(group(8 * run), group(8 * run + 4, 1.5 * RATES)) for run in range(10)]
    assert 0.02 < np.mean(pd.concat(tables)["p_value"] < 0.05) < 0.07
    assert sum(bool(findings(each)) for each in tables) <= 1
    assert np.mean([each.attrs["shared_ratio"] for each in tables]) == pytest.approx(1.5, rel=0.05)
    assert findings(between(*group(0)[:2]))  # two single animals do differ
    for factor in 0, 4:
        table = between_groups(group(0), group(4, changed(factor)))
        assert findings(table) == [[2, 5]]
        assert table["low"][0] <= factor < table["high"][0]


@pytest.mark.parametrize("animals", [1, 4])
@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ([[1, 1], [1, 1]], []),
        ([[1, 3], [1, 1]], [[0, 1]]),
        ([[3, 3], [1, 1]], [[0, 0], [0, 1]]),
        ([[0.3, 0.3], [1, 1]], [[0, 0], [0, 1]]),
    ],
)
def test_of_two_types_only_the_changed_pairs_are_blamed(animals, factors, expected):
    rates = np.array([[0.3, 0.1], [0.2, 0.15]])
    first = [animal(i, 60, rates) for i in range(animals)]
    table = between_groups(first, [animal(4 + i, 60, rates * factors) for i in range(animals)])
    assert sorted(findings(table)) == expected
    assert table.attrs["shared_ratio"] == pytest.approx(1, abs=0.15)
    assert any("no change is shared" in note for note in table.attrs["notes"]) == (
        len(expected) == 2
    )


@pytest.mark.parametrize("spelling", [str, float, lambda kind: f"{kind}.0"])
def test_a_number_is_one_type_however_it_is_spelled(spelling):
    first, (graph, types) = animal(0), animal(1, rates=changed(3))
    table = between(first, (graph, types.map(spelling)))
    pd.testing.assert_frame_equal(table, between(first, (graph, types)))
    assert table.attrs["notes"] == []


def test_types_that_one_side_lacks_are_noted():
    table = between(animal(0), animal(1, [15] * 7 + [0]))
    assert 7 not in table[["source", "target"]].to_numpy()
    assert "such as 7" in table.attrs["notes"][0]


def test_bad_input_is_refused():
    graph, types = animal(0)
    for arguments, words in [
        (([graph], [graph, graph], types), "at least two"),
        ((graph, graph, [types] * 3), "or a pair"),
        ((graph, graph, (types, types + 10)), "share no pair of types"),
        (([graph] * 2, [graph] * 2, (types, types + 10)), "share no pair of types"),
        ((graph, animal(0, directed=False)[0], types), "only some of the networks are directed"),
        ((graph, animal(1)[0], types), "no annotated id is a node"),
    ]:
        with pytest.raises(kp.InputError, match=words):
            differences(*arguments)


def test_the_larvas_deleted_kenyon_cell_edges_come_first(data):
    from benchmarks.links import annotations

    graph, types = annotations("celltype")
    first, second = pairs.halves(graph, 0)
    table = differences(first, pairs.without(second, types, ("KC", "MBON")), types)
    assert findings(table) == [["KC", "MBON"]]
