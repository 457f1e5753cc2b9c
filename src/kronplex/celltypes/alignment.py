"""The search for the pairing of two graphs' nodes under which their wiring is most alike.

Two nodes are alike as far as their partners are paired. So a soft pairing gives similarities, and
these give a sharper pairing: graduated assignment, on a few candidates for each node.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from kronplex._jit.parallel import checkpoint
from kronplex._types import Array
from kronplex.celltypes.candidates import (
    CANDIDATES,
    EXACT,
    Choices,
    dice,
    odds_of,
    searched,
    squares_of,
    targets_of,
)
from kronplex.celltypes.decoys import rewired
from kronplex.celltypes.kernels.pairs import Targets
from kronplex.celltypes.kernels.rows import Rows
from kronplex.celltypes.sparse_rows import as_matrix, as_rows, groups_of
from kronplex.celltypes.two_graphs import signatures

# The sharpness of each round: the power to which a pair's odds are raised.
_FROM_AFAR, _FROM_NEARBY = np.geomspace(1.5, 7, 16), np.geomspace(3, 9, 6)
_HUB_DISCOUNT = 0.25  # a partner counts by its degree to the minus this: sharing a hub says little
_DIVERSITY = 0.5  # the spread of the logs of a start's random factors


class Solution(NamedTuple):
    choices: Choices
    partners: Array  # each first node's counterpart, or −1
    similarities: Array  # of those pairs, from 0 to 1

    @property
    def score(self) -> float:
        return float(self.similarities.sum())

    @property
    def mean_similarity(self) -> float:
        return self.score / max(int((self.partners >= 0).sum()), 1)

    def resembles(self, other: "Solution") -> bool:
        """Whether most nodes have the same counterpart in both."""
        return bool((self.partners == other.partners).mean() >= 0.5)


@dataclass(frozen=True, eq=False)
class Alignment:
    """Two graphs side by side, and what is known of their pairs."""

    matrix: sparse.csr_array  # the first's nodes, the second's, and any that are their own pairs
    outside: Array  # those of its nodes that were not proofread
    seen: Array  # the `seen_shares` of its nodes
    kinds: tuple[Array, Array]  # each node's type, or −1
    seeds: Array  # each first node's known counterpart, or −1
    barred: Array | int = -1  # (n, 1): the node that each first node may not be paired with

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.kinds[0]), len(self.kinds[1])

    @property
    def sides(self) -> tuple[slice, slice]:
        return slice(self.sizes[0]), slice(self.sizes[0], sum(self.sizes))

    def jittered(self, variance: float, rng: np.random.Generator) -> "Alignment":
        """With each weight multiplied by a random factor of mean 1."""
        matrix = self.matrix.copy()
        matrix.data *= rng.gamma(1 / variance, variance, matrix.nnz)
        return replace(self, matrix=matrix)

    def decoy(self, rng: np.random.Generator) -> "Alignment":
        """With the edges shuffled, so that only the degrees correspond."""
        sides = np.searchsorted(np.cumsum(self.sizes), np.arange(self.matrix.shape[0]), "right")
        return replace(self, matrix=rewired(self.matrix, 2 * sides + self.outside, rng))

    def search(self, depth: int, rng: np.random.Generator) -> Solution:
        """The best of 2 ** `depth` starts, and of the blends of their winners two by two.

        An animal is nearly its own mirror image, so one run often pairs some circuits with their
        mirror images. A blend keeps what two runs agree on, and decides the rest from that.
        """
        if depth == 0:
            return self._solution(self._annealed(self._start(rng), _FROM_AFAR))
        first = self.search(depth - 1, rng)
        if (first.similarities[first.partners >= 0] > 1 - EXACT).all():
            return first
        second = self.search(depth - 1, rng)
        blend = self.blend([first.choices, second.choices])
        child = self._solution(self._annealed(blend, _FROM_AFAR[2:]))
        return max(first, second, child, key=lambda each: each.score)

    def rival(self, solution: Solution, depth: int, rng: np.random.Generator) -> Solution:
        """The best solution near one that has none of these pairs: often their mirror image."""
        apart = replace(self, barred=solution.partners[:, None]).search(depth, rng)
        return self._solution(self._annealed(apart.choices, _FROM_AFAR[2:]))

    def revised(self, choices: Choices) -> Choices:
        """The best choices that lie near these."""
        return self._annealed(choices, _FROM_NEARBY)

    def blend(self, choices: Sequence[Choices]) -> Choices:
        return Choices.of(sum(each.matrix(self.sizes[1]) for each in choices) / len(choices))

    @cached_property
    def _wiring(self) -> tuple[Rows, sparse.csr_array, Targets]:
        """On one scale: the first's rows, the squares of both's by partner, and the second's."""
        both = sparse.hstack([self.matrix, self.matrix.T.tocsr()], "csr").sqrt()
        degrees = np.bincount(both.indices, minlength=both.shape[1]) / self.seen[::-1].ravel()
        both.data /= (degrees[both.indices] + 2) ** _HUB_DISCOUNT
        wholes = squares_of(both) / self.seen.mean(axis=0)
        first, second = (both[side] / np.sqrt(wholes[side].mean()) for side in self.sides)
        n = len(self.outside)
        squares = sparse.vstack([first, second], "csr").power(2)
        return as_rows(first), squares[:, :n] + squares[:, n:], targets_of(second, self.kinds[1])

    def _annealed(self, choices: Choices, schedule: Array) -> Choices:
        vacant = np.ones(self.sizes[1])
        for sharpness in schedule:
            checkpoint()
            candidates, similarities, squares = self._similarities(choices)
            # The more edges a similarity rests on, the more it says.
            weight = (squares / 2).clip(max=16) ** 0.25
            choices = self._balanced(candidates, odds_of(similarities, sharpness * weight), vacant)
        return choices

    def _solution(self, choices: Choices) -> Solution:
        partners = choices.one_to_one(self.sizes[1])
        taken = (choices.candidates == partners[:, None]) & (partners[:, None] >= 0)
        similarities = self._similarities(Choices(choices.candidates, 1.0 * taken))[1]
        return Solution(choices, partners, similarities[:, 0] * (partners >= 0))

    def _similarities(self, choices: Choices) -> tuple[Array, Array, Array]:
        """New candidates, their similarities, and the summed squares that those rest on."""
        (rows, _, targets), pairing = self._wiring, self._pairing(choices)
        candidates, products = searched(rows, self.kinds[0], pairing, targets, choices)
        squares = self._squares(pairing, candidates)
        return candidates, dice(products, squares), squares

    def _squares(self, pairing: Rows, candidates: Array) -> Array:
        """The squared lengths of a node and of each candidate, in what the other could show.

        A node that was not proofread cannot show an edge to another such node.
        """
        (first, second), by_partner, outside = self.sides, self._wiring[1], self.outside
        whole = by_partner.sum(axis=1) + 1e-12
        if not outside.any():
            return np.asarray(whole[first, None] + whole[second][candidates])
        # The chance that a node's counterpart was proofread. An unknown one is like any other.
        pairs, shown = as_matrix(pairing)[: len(outside), : len(outside)], np.zeros(len(outside))
        shown[first], shown[second] = 1 - outside[second].mean(), 1 - outside[first].mean()
        shown = pairs @ ~outside + (1 - pairs.sum(axis=1)).clip(0) * shown
        part = by_partner @ shown + 1e-12
        ours = np.where(outside[second][candidates], part[first, None], whole[first, None])
        theirs = np.where(outside[first, None], part[second][candidates], whole[second][candidates])
        return np.asarray(ours + theirs)

    def _pairing(self, choices: Choices) -> Rows:
        """For each column of the first's rows, the columns of the second's that it stands for."""
        n, (firsts, seconds, chances) = self.matrix.shape[0], choices.entries()
        seconds, own = seconds + self.sizes[0], np.arange(sum(self.sizes), n)
        order, bounds = groups_of(np.concatenate([firsts, seconds, own]), n)
        columns = np.concatenate([seconds, firsts, own])[order]
        values = np.concatenate([chances, chances, np.ones(len(own))])[order].astype(np.float32)
        bounds = np.append(bounds[:-1], bounds + len(order))  # once for each direction
        columns = np.append(columns, columns + n).astype(np.uint32)
        return Rows(bounds[:-1], bounds[1:], columns, np.tile(values, 2), 2 * n)

    def _balanced(self, candidates: Array, odds: Array, vacant: Array) -> Choices:
        """The chances of the candidates that the types and the seeds allow."""
        ours, theirs, seeded = self.kinds[0][:, None], self.kinds[1][candidates], self.seeds >= 0
        allowed = ((ours == theirs) | (ours < 0) | (theirs < 0)) & ~seeded[:, None]
        free = np.ones(self.sizes[1] + 1, bool)
        free[self.seeds], free[-1] = False, False
        allowed &= free[candidates] & (candidates != self.barred)
        candidates = np.where(allowed, candidates, -1)
        choices = Choices.balanced(candidates, odds * allowed, np.ones(len(vacant)), vacant)
        return choices.pinned(self.seeds)

    def _start(self, rng: np.random.Generator) -> Choices:
        """Pairs of nodes with like degrees, strengths and types, in themselves and their partners.

        Each start weighs these in its own random way.
        """
        shared = np.intersect1d(*self.kinds)
        shared = shared[shared >= 0]
        places = np.zeros((max(kinds.max() for kinds in self.kinds) + 2, 3))
        places[shared] = 3 * rng.normal(size=(len(shared), 3))
        first, second = (
            _with_partners(self.matrix[side, side], self.seen[:, side], places[kinds])
            for side, kinds in zip(self.sides, self.kinds, strict=True)
        )
        scales = rng.lognormal(0, _DIVERSITY, first.shape[1])
        # The tree is slow on equal points, and would give all of them the same candidates.
        first, second = (
            scales * each + rng.normal(0, EXACT, each.shape) for each in (first, second)
        )
        distances, candidates = KDTree(second).query(first, CANDIDATES, eps=3)
        candidates[np.isinf(distances)] = -1
        odds = (3 * np.median(distances[candidates >= 0]) / distances) ** 2
        odds *= rng.lognormal(0, _DIVERSITY, odds.shape)
        return self._balanced(candidates, odds, np.ones(self.sizes[1]))


def _with_partners(matrix: sparse.csr_array, seen: Array, places: Array) -> Array:
    """Each node's signature and place, and the means of its targets' and of its sources'."""
    own = np.hstack([signatures(matrix, seen), places])
    around = [side @ own / side.sum(axis=1).clip(1e-300)[:, None] for side in (matrix, matrix.T)]
    return np.hstack([own, *(each - each.mean(axis=0) for each in around)])
