import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive_wmgm import power

import kronplex as kp
from kronplex.wmgm import Model
from kronplex.wmgm.base import weights
from kronplex.wmgm.generator.model import kronecker
from kronplex.wmgm.generator.model.drawing import draw_graph, draw_labels

P = [[0.8, 0.3], [0.3, 0.5]]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("variant", ["plain", "false edges", "corrected"])
def test_every_pair_is_drawn_with_its_chance(directed, variant):
    rng, labels = np.random.default_rng(0), np.array([3, 0, 1, 0, 2, 3, 3])
    p = np.array([[0.9, 0.2 + 0.4 * directed], [0.2, 0.5]])
    chances, options = power(p, 2)[np.ix_(labels, labels)], {}
    if variant == "false edges":
        chances, options = chances + (1 - chances) * 0.2, {"false_edge_rate": 0.2}
    if variant == "corrected":
        propensities = rng.uniform(0.5, 2, (2, 7))[[0, int(directed)]]
        chances = -np.expm1(-chances * np.outer(*propensities))
        options = {"propensities": propensities}
    model = Model([0.5, 0.5], p, 2, likelihood="binary", directed=directed, **options)
    draws = [draw_graph(model, labels, np.arange(7), rng).to_scipy().toarray() for _ in range(700)]
    np.testing.assert_allclose(np.mean(draws, axis=0), chances * (1 - np.eye(7)), atol=0.07)


@pytest.mark.parametrize(
    ("options", "ratio"), [({}, 0.6), ({"likelihood": "hurdle", "weight_ratios": [[0.25]]}, 0.25)]
)
def test_weights_are_geometric(options, ratio):
    graph = Model([1], [[0.6]], 1, **options).sample(500, seed=0)
    shares = np.bincount(graph.weights)[1:5] / len(graph.weights)
    np.testing.assert_allclose(shares, (1 - ratio) * ratio ** np.arange(4), atol=0.01)


@pytest.mark.parametrize("directed", [False, True])
def test_a_sample_can_be_held_to_a_number_of_edges(directed):
    model = Model([0.5, 0.5], [[1, 0.1], [0.1, 0.2]], 2, likelihood="binary", directed=directed)
    rng, nodes, wanted = np.random.default_rng(0), np.arange(800), 42_000 * (1 + directed)
    assert draw_graph(model, nodes % 4, nodes, rng).n_edges < 0.95 * wanted
    assert draw_graph(model, nodes % 4, nodes, rng, wanted).n_edges == pytest.approx(wanted, 0.015)


def test_bins_give_their_typical_weights():
    model = Model([1], [[0.5]], 1, bins=[0, 1, 10, np.inf], typical_weights=[0.5, 3, 40])
    assert set(model.sample(60, seed=0).weights) == {0.5, 3, 40}


def test_a_chance_of_one_or_zero_is_exact():
    assert Model([1], [[1]], 2, likelihood="binary").sample(30, seed=0).n_edges == 435
    assert Model([1], [[0]], 2).sample(30, seed=0).n_edges == 0


def test_a_sparse_sample_does_not_visit_every_pair():
    graph = Model([0.5, 0.5], np.full((2, 2), 1e-2), 3).sample(1_000_000, seed=0)
    assert graph.n_edges == pytest.approx(500_000, rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([0.5, 0.6], P, 2), {}, "sum to 1"),
        (([0.5, np.nan], P, 2), {}, "sum to 1"),
        (([0.5, 0.5], [[0.5, 0.1], [0.2, 0.5]], 2), {}, "symmetric"),
        (([0.5, 0.5], [[1.5, 0.1], [0.1, 0.5]], 2), {}, "between 0 and 1"),
        (([1.0], P, 2), {}, "1×1"),
        (([0.5, 0.5], P, 0), {}, "levels"),
        (([0.5, 0.5], P, 2), {"likelihood": "hurdle"}, "weight_ratios"),
        (([0.5, 0.5], P, 2), {"bins": [0, 2]}, "typical_weights"),
    ],
)
def test_impossible_models_are_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        Model(*arguments, **options)


def test_impossible_samples_are_refused():
    with pytest.raises(ValueError, match="limit"):
        Model([0.5, 0.5], P, 1).sample(1_000_000)
    with pytest.raises(ValueError, match="infinite weights"):
        Model([1], [[1]], 1).sample(5)


@given(st.integers(1, 5), st.integers(1, 3), st.booleans(), st.integers(0, 99))
def test_signatures_and_products_rebuild_the_power(base, levels, directed, seed):
    rng, cells = np.random.default_rng(seed), kronecker.cells(base, directed)
    values = rng.random(cells.max() + 1)
    groups, factors = kronecker.signatures(base, levels, directed)
    table = power(values[cells], levels)
    np.testing.assert_allclose(values[factors].prod(axis=1)[groups], table)
    rows = rng.random((5, base**levels))
    np.testing.assert_allclose(kronecker.multiplier(values[cells], levels)(rows), rows @ table)


@given(st.floats(1e-6, 1e6), st.integers(0, 99))
def test_quantile_bins_halve_whatever_the_units(scale, seed):
    matrix = np.random.default_rng(seed).lognormal(0, 3, (33, 33)) * scale
    graph = kp.as_graph(matrix)
    bins = weights.quantile_bins(graph)
    counts = np.bincount(weights.categorise(graph, "hurdle", bins).weights)
    assert counts[1:6].tolist() == [528, 264, 132, 66, 33]
    typical = weights.typical_weights(graph, bins)
    assert np.searchsorted(bins, typical).tolist() == list(range(1, len(bins) + 1))


def test_labels_are_drawn_by_inverting_the_running_sums():
    shares = np.random.default_rng(0).random((500, 9), np.float32) * (np.arange(9) % 4 > 0)
    up_to, uniforms = shares.cumsum(axis=1, dtype=float), np.random.default_rng(1).random((500, 1))
    labels = draw_labels(shares, np.random.default_rng(1))
    np.testing.assert_array_equal(labels, (up_to <= uniforms * up_to[:, -1:]).sum(axis=1))
