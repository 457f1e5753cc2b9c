import naive_pairs as naive
import numpy as np
from scipy import sparse

from kronplex.celltypes.candidates import (
    CANDIDATES,
    Choices,
    dice,
    searched,
    squares_of,
    targets_of,
)
from kronplex.celltypes.kernels.pairs import balance
from kronplex.celltypes.sparse_rows import as_rows


def drawn(shape, seed):
    return sparse.random_array(shape, density=0.3, format="csr", rng=seed)


def test_the_search_finds_the_most_similar_row_of_the_same_kind_and_scores_it_exactly():
    first, pairing, second = drawn((30, 40), 0), drawn((40, 50), 1) / 40, drawn((60, 50), 2)
    kinds = np.arange(30) % 3 - 1, np.arange(60) % 2
    choices = Choices(np.full((30, CANDIDATES), -1), np.zeros((30, CANDIDATES)))
    arguments = as_rows(first), kinds[0], as_rows(pairing), targets_of(second, kinds[1])
    for _ in range(3):
        candidates, products = searched(*arguments, choices)
        squares = squares_of(first)[:, None] + squares_of(second)[candidates]
        choices = Choices(candidates, dice(products, squares))
    expected = naive.dice(first.toarray(), pairing.toarray(), second.toarray())
    expected *= (kinds[0][:, None] == kinds[1]) | (kinds[0][:, None] < 0)
    found = np.take_along_axis(expected, choices.candidates, axis=1) * (choices.candidates >= 0)
    np.testing.assert_allclose(choices.chances, found, rtol=1e-4)
    assert (choices.ranked()[:, 0] == expected.argmax(axis=1)).mean() > 0.9
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in choices.candidates)


def test_balancing_is_sinkhorns():
    odds, room = 5 * drawn((12, 8), 0).toarray(), np.arange(8) % 3 + 1.0
    found = balance(np.tile(np.arange(8), (12, 1)), odds, room, np.ones(8), 2000)
    np.testing.assert_allclose(found, naive.balanced(odds, room), atol=1e-9)


def test_the_likeliest_pairs_are_taken_first():
    chances = drawn((20, 15), 0)
    assert Choices.of(chances).one_to_one(15).tolist() == naive.greedy(chances.toarray()).tolist()
