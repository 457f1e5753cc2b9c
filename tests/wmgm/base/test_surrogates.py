from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import kronplex as kp
from kronplex.graph.statistics import Triangles
from kronplex.wmgm.base.kernels import rewiring
from kronplex.wmgm.base.surrogates import rewired, rewirings, sides_of


def draws(graph, count, reciprocity=True):
    rng, labels = np.random.default_rng(0), np.zeros(graph.n_nodes, int)
    return [rewired(graph, labels, rng, reciprocity) for _ in range(count)]


def every_graph_like(matrix, reciprocity):
    """By trying every way to fill the rows."""
    found = np.zeros((1, 0, len(matrix)), int)
    for node, row in enumerate(matrix):
        rows = [each for each in set(permutations(row)) if not each[node]]
        found = np.array([[*start, each] for start in found for each in rows])
        found = found[(found.sum(axis=1) <= matrix.sum(axis=0)).all(axis=1)]
    mutual = (found * found.transpose(0, 2, 1)).sum(axis=1) == (matrix * matrix.T).sum(axis=0)
    return {each.tobytes() for each in found[mutual.all(axis=1) | (not reciprocity)]}


@pytest.mark.parametrize(
    ("edges", "reciprocity"),
    [
        ("01 12 20 03 13 23", False),  # a cycle that no exchange can turn
        ("01 12 20 03 13 23", True),
        ("01 10 12 23 30", False),
        ("01 10 23 32 03 21 02 13", True),  # no pair is free
        ("01 12 23 34 40 02 13 24 30 41", True),  # a tournament
        ("01 10 12 21 23 32 34 43 40 04", True),  # a ring
        ("01 02 10 13 20 21 23 30 32", False),  # it is dense
    ],
)
def test_the_draws_are_uniform_over_all_graphs_of_the_null(edges, reciprocity):
    pairs = np.array([list(map(int, edge)) for edge in edges.split()])
    matrix = np.zeros((pairs.max() + 1,) * 2, int)
    matrix[tuple(pairs.T)] = 1
    wanted = every_graph_like(matrix, reciprocity)
    drawn = draws(kp.as_graph(matrix, directed=True), 30 + 7 * len(wanted), reciprocity)
    counts = Counter(each.to_scipy().toarray().tobytes() for each in drawn)
    assert counts.keys() == wanted
    assert len(wanted) > 1
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("reciprocity", [False, True])
def test_a_dense_graph_forgets_its_gaps_and_keeps_its_weights(reciprocity):
    rng = np.random.default_rng(0)
    matrix = (rng.random((60, 60)) < 0.9) * rng.integers(1, 9, (60, 60)) * (1 - np.eye(60))
    drawn = draws(kp.as_graph(matrix), 1, reciprocity)[0].to_scipy().toarray()
    assert (drawn == 0)[(matrix == 0) & ~np.eye(60, dtype=bool)].mean() < 0.18
    np.testing.assert_array_equal(np.sort(drawn, None), np.sort(matrix, None))
    np.testing.assert_array_equal((drawn > 0).sum(axis=0), (matrix > 0).sum(axis=0))


def test_the_complement_of_a_lattice_has_the_triangles_of_a_random_one():
    lattice = kp.as_graph(nx.complement(nx.watts_strogatz_graph(80, 4, 0)))
    regular = (kp.as_graph(nx.complement(nx.random_regular_graph(4, 80, i))) for i in range(20))
    ours, right = (
        [Triangles(each).census()["triangle"] for each in graphs]
        for graphs in (draws(lattice, 20), regular)
    )
    assert np.mean(ours) == pytest.approx(np.mean(right), abs=np.std(right))


@pytest.mark.parametrize("density", [0.1, 0.95])
def test_a_bipartite_graph_keeps_its_sides(density):
    graph = kp.as_graph(nx.bipartite.random_graph(40, 60, density, seed=0))
    sources, targets, _ = draws(graph, 1)[0].edges()
    assert ((sources < 40) & (targets >= 40)).all()
    assert graph.to_scipy()[sources, targets].mean() < density + 0.1 * (1 - density) + 0.03


def test_no_sides_are_seen_in_a_tree_or_a_graph_with_an_odd_cycle():
    for network in nx.random_labeled_tree(100, seed=0), nx.grid_2d_graph(9, 9, periodic=True):
        assert sides_of(kp.as_graph(nx.to_scipy_sparse_array(network))) is None


def test_the_draws_of_one_run_are_as_far_from_each_other_as_from_the_data():
    graph = kp.as_graph(nx.gnp_random_graph(1000, 0.02, 0, directed=True))
    run = rewirings(graph, np.zeros(1000, int), np.random.default_rng(0))
    for one, other in combinations([graph, next(run), next(run)], 2):
        assert one.to_scipy().multiply(other.to_scipy()).nnz / graph.n_edges < 0.028


def test_a_crowded_table_keeps_count_of_its_pairs():
    rng, table = np.random.default_rng(0), np.full(4 * rewiring.BUCKET, rewiring.FREE)
    links = rng.permutation(list(combinations(range(9), 2)))[:26].tolist()
    ends, none = np.ravel(links).astype(np.int32), np.empty(0)
    rewiring.take(ends, table)
    firsts, seconds = rng.integers(len(ends), size=(2, 3000))
    rewiring.swap(firsts, seconds, none, none.astype(np.int64), none, ends, table)
    for first, second in zip(firsts, seconds, strict=True):
        (one, i), (other, j) = divmod(first, 2), divmod(second, 2)
        u, v, x, y = links[one][i], links[one][1 - i], links[other][j], links[other][1 - j]
        if len({u, v, x, y}) == 4 and not any(set(link) in ({x, v}, {u, y}) for link in links):
            links[one][i], links[other][j] = x, u
    assert ends.reshape(-1, 2).tolist() == links
