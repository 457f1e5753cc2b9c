"""A few candidates for each node among many targets: the drivers of `kernels.pairs`."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from kronplex._types import Array
from kronplex.celltypes.kernels.pairs import Targets, balance, overlaps, take_greedily
from kronplex.celltypes.kernels.rows import Rows
from kronplex.celltypes.sparse_rows import BLOCKS, as_rows, blocks_of, largest, listed

CANDIDATES, _KEPT = 24, 14  # of a node in each round; the others are replaced by new ones
EXACT = 1e-5  # a dissimilarity below this is rounding

_HOLDERS = 24
_BALANCING_STEPS = 20
_ALONE = 0.12  # the odds of similarity, as a share of a usual node's best, that equal no choice
_NEGLIGIBLE = 0.05  # of a node's highest chance


class Choices(NamedTuple):
    """A soft choice of one target, or of none, by each node."""

    candidates: Array  # (n, C) targets, or −1
    chances: Array

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Choices":
        """The largest entries of each row."""
        return cls(*largest(as_rows(matrix), CANDIDATES))

    @classmethod
    def balanced(cls, candidates: Array, odds: Array, room: Array, vacant: Array) -> "Choices":
        """With no target chosen more often than it has `room` for. See `balance`."""
        return cls(candidates, balance(candidates, odds, room, vacant, _BALANCING_STEPS))

    def pinned(self, known: Array) -> "Choices":
        """With the nodes whose `known` target is not −1 sure of it."""
        candidates, chances, sure = self.candidates.copy(), self.chances.copy(), known >= 0
        candidates[sure], chances[sure] = -1, 0
        candidates[sure, 0], chances[sure, 0] = known[sure], 1
        return Choices(candidates, chances)

    def ranked(self) -> Array:
        """The candidates, from the likeliest."""
        order = np.argsort(-self.chances, axis=1, kind="stable")
        return np.take_along_axis(self.candidates, order, axis=1)

    def entries(self) -> tuple[Array, Array, Array]:
        """The node, target and chance of each choice that matters."""
        matter = self.chances > _NEGLIGIBLE * self.chances.max(axis=1, keepdims=True)
        return matter.nonzero()[0], self.candidates[matter], self.chances[matter]

    def matrix(self, n_targets: int) -> sparse.csr_array:
        nodes, targets, chances = self.entries()
        return sparse.csr_array((chances, (nodes, targets)), (len(self.chances), n_targets))

    def one_to_one(self, n_targets: int) -> Array:
        """Each node's own target, or −1. The likeliest pairs come first."""
        nodes, slots = self.chances.nonzero()
        order = np.argsort(-self.chances[nodes, slots], kind="stable")
        chosen, taken = np.full(len(self.chances), -1), np.zeros(n_targets, bool)
        take_greedily(nodes[order], self.candidates[nodes, slots][order], chosen, taken)
        return chosen


def squares_of(matrix: sparse.csr_array) -> Array:
    """The rows' squared lengths, which are never quite 0."""
    # SciPy's `power` would first sort the rows.
    squared = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return np.asarray(squared.sum(axis=1, dtype=np.float64) + 1e-12)


def targets_of(matrix: sparse.csr_array, kinds: Array, sizes: Array | float = 1.0) -> Targets:
    """The rows of a matrix, ready to be searched. A row may stand for several nodes, by `sizes`."""
    # A column lists the rows of which it is the largest part, or hubs would fill every list.
    squares = squares_of(matrix)
    shares = np.sqrt(sizes / squares)
    holders, values = largest(as_rows(matrix.T.multiply(shares).tocsr()), _HOLDERS)
    index = listed(holders, (values / shares[holders]).astype(np.float32), len(kinds))
    return Targets(as_rows(matrix), index, squares.astype(np.float32), kinds)


def searched(
    rows: Rows, kinds: Array, pairing: Rows, targets: Targets, choices: Choices
) -> tuple[Array, Array]:
    """Each row's likeliest candidates and some new ones, and its product with each."""
    candidates = choices.ranked().astype(np.int64, copy=False)
    found = np.empty(candidates.shape, np.float32)
    overlaps(BLOCKS, blocks_of(rows), rows, kinds, pairing, targets, _KEPT, candidates, found)
    return candidates, found


def dice(products: Array, squares: Array) -> Array:
    """The similarity of pairs of rows, from their products and their summed squared lengths."""
    return np.asarray((2 * products / squares).clip(max=1))


def odds_of(similarities: Array, sharpness: Array | float) -> Array:
    """The odds of each candidate against none. An exact likeness beats any other by far."""
    odds = similarities / (1 + EXACT - similarities)
    best = odds.max(axis=1)
    usual = np.median(best[best > 0]) if best.any() else 1
    return np.asarray((odds / (_ALONE * np.clip(usual, EXACT, 3))) ** sharpness)
