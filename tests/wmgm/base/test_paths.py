import numpy as np
import pytest
from scipy import sparse
from scipy.stats import chisquare

from kronplex.wmgm.base.kernels.rows import MOST_FOLLOWED, dense_dots
from kronplex.wmgm.base.paths import Product


@pytest.fixture(params=range(3))
def case(request):
    rng = np.random.default_rng(request.param)
    left, right = (
        rng.uniform(0.5, 2, (n, 60)) * (rng.random((n, 60)) < rng.random((n, 1)) ** 4)
        for n in (30, 40)
    )
    product = Product(*(sparse.csr_array(each, dtype=np.float32) for each in (left, right)))
    return product, left @ right.T, rng


def test_scores_of_pairs_in_any_order(case):
    product, dense, rng = case
    pairs = np.indices(dense.shape).reshape(2, -1)
    for each in pairs, rng.permutation(pairs, axis=1):
        np.testing.assert_allclose(product.at(each), dense[tuple(each)], rtol=1e-5)
    assert product.total == pytest.approx(dense.sum())


def test_the_largest_of_each_row(case):
    product, dense, rng = case
    barred, lengths = rng.random(dense.shape) < 0.2, rng.integers(1, 50, len(dense))
    dense[barred] = 0
    dense[(-dense).argsort(axis=1).argsort(axis=1) >= lengths[:, None]] = 0
    found = product.largest(lengths, sparse.csr_array(barred))
    np.testing.assert_allclose(found.toarray(), dense, rtol=1e-5)


def test_pairs_are_drawn_in_proportion_to_their_scores(case):
    product, dense, rng = case
    counts = np.zeros(dense.shape)
    np.add.at(counts, tuple(product.draw(200_000, rng)), 1)
    assert not counts[dense == 0].any()
    assert chisquare(counts[dense > 0], dense[dense > 0] * 200_000 / dense.sum()).pvalue > 1e-3


def test_only_some_neighbours_of_a_hub_are_followed():
    n = 3000
    hub = sparse.csr_array(np.ones((n, 1), np.float32))
    found = Product(hub, hub).largest(np.full(n, 2 * MOST_FOLLOWED))
    assert np.diff(found.indptr).max() <= MOST_FOLLOWED
    assert len(np.unique(found.indices)) == n


def test_ties_fill_the_places_that_are_left():
    scores = sparse.csr_array(np.array([[2, 1, 2, 5, 2, 2]], np.float32).T)
    found = Product(sparse.csr_array(np.ones((6, 1), np.float32)), scores).largest(np.arange(1, 7))
    for count, row in enumerate(found.toarray(), 1):
        assert sorted(row[row > 0], reverse=True) == [5, 2, 2, 2, 2, 1][:count]


def test_products_of_dense_rows():
    rng = np.random.default_rng(0)
    left, right = rng.random((2, 9, 19), np.float32)
    pairs, found = rng.integers(9, size=(2, 50)), np.empty(50, np.float32)
    dense_dots(left, right, *pairs, found)
    np.testing.assert_allclose(found, (left @ right.T)[tuple(pairs)], rtol=1e-5)
