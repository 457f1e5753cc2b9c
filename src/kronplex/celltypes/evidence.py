"""What the labelled nodes say of each node's type: its candidates, and the evidence for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from kronplex._jit.parallel import checkpoint
from kronplex._types import Array
from kronplex.celltypes.kernels.rows import Rows
from kronplex.celltypes.kernels.votes import tally
from kronplex.celltypes.profiles import Partners, log_likelihoods, rooted
from kronplex.celltypes.sparse_rows import BLOCKS, as_rows, chosen, largest, listed, means, nearest

TEMPERATURE = 0.05  # a lead in similarity that is worth a factor of e
_SHRINKING = 0.5
_CANDIDATES, _LISTED = 5, 8
_EXEMPLARS = 2000  # beyond so many labelled nodes, like ones are averaged
_LABELLED_WEIGHT = 10.0  # a guess counts once in its type's model
_SURE = 0.9  # the chance at which a guess is not made again
_FAINT = 0.01  # a share of the votes that is as good as none
_FAR_BEHIND = 100  # a log likelihood that is as good as none

# The weight of each kind of evidence, until held-out labels say otherwise.
PRIOR = {
    "labels of the type": 0.8,
    "guesses of the type": 0.2,
    "being no candidate": 0.0,
    "likelihood, tempered": 0.6,
    "likelihood": 0.25,
    "like the type's mean": 0.15,
    "like a label, by the partners' types": 0.45,
    "like a label, by the partners' classes": 0.05,
    "shares partners with a label": 0.25,
    "labels in the class": 0.2,
}


class Evidence(NamedTuple):
    """A node's last option, −1, stands for all the types that are not among its candidates."""

    candidates: Array  # (n, C) types, or −1
    columns: Array  # (n, C, F) in the order of `PRIOR`, and then one for each further grouping
    offsets: Array  # (n, C) 0, or −∞ for an option that holds no type

    @property
    def prior(self) -> Array:
        return np.pad(list(PRIOR.values()), (0, self.columns.shape[2] - len(PRIOR)))

    def of(self, rows: Array) -> "Evidence":
        return Evidence(*(each[rows] for each in self))

    def likeliest(self, weights: Array, says: Array | float = 1.0) -> tuple[Array, Array]:
        """Each node's likeliest type, and its chance. `says` scales the (n, 1) nodes' evidence."""
        chances = self.chances(weights, says)
        best = np.arange(len(chances)), chances[:, :-1].argmax(axis=1)
        return self.candidates[best], chances[best].astype(np.float64)

    def chances(self, weights: Array, says: Array | float = 1.0) -> Array:
        """(n, C) of the options."""
        scores = self.columns.reshape(-1, len(weights)) @ weights.astype(np.float32)
        return np.asarray(softmax(scores.reshape(self.offsets.shape) * says + self.offsets, axis=1))


class Votes(NamedTuple):
    """Each node's (n, k) votes from one source, in falling order. They add up to 1 at most."""

    types: Array
    shares: Array

    @classmethod
    def by_similarity(cls, types: Array, similarities: Array) -> "Votes":
        weights = np.exp((similarities - similarities[:, :1]) / np.float32(TEMPERATURE))
        return cls.in_proportion(types, weights * (similarities > 0))

    @classmethod
    def in_proportion(cls, types: Array, weights: Array) -> "Votes":
        return cls(types, weights / np.einsum("ij->i", weights).clip(1e-30)[:, None])

    @classmethod
    def of_classmates(cls, classes: Array, codes: Array, asked: Array) -> "Votes":
        """From the labels in a node's classes, of which it has one in each row of (trees, n)."""
        trees, n, known = len(classes), len(asked), np.flatnonzero(codes >= 0)
        own = classes.astype(np.int64) * trees + np.arange(trees)[:, None]
        pairs, shape = (
            (own[:, known].ravel(), np.tile(codes[known], trees)),
            (own.max() + 1, codes.max() + 1),
        )
        turnouts = np.bincount(pairs[0]) + 1
        shares = as_rows(sparse.csr_array((1 / turnouts[pairs[0]], pairs), shape))
        by_class = listed(*largest(shares, _LISTED), shares.width)
        pooled = means(chosen(by_class, own[:, asked].ravel()), np.tile(np.arange(n), trees), n)
        return cls(*largest(pooled, _LISTED))

    def of(self, rows: Array) -> "Votes":
        return Votes(self.types[rows], self.shares[rows])


class Exemplars(NamedTuple):
    """The labelled nodes, or means of those with one type and class if they are many."""

    labels: Array  # each node's exemplar, or −1
    types: Array

    @classmethod
    def of(cls, codes: Array, classes: Array) -> "Exemplars":
        known = np.flatnonzero(codes >= 0)
        keys = classes[known] * len(codes) + codes[known]
        known, keys = known[np.argsort(keys, kind="stable")], np.sort(keys)
        ranks = np.arange(len(keys)) - np.searchsorted(keys, keys)
        first, labels = ranks % -(-len(known) // _EXEMPLARS) == 0, np.full(len(codes), -1)
        labels[known] = np.cumsum(first) - 1
        return cls(labels, codes[known[first]].astype(np.int32))

    def among(self, profiles: Rows) -> Rows:
        return means(profiles, self.labels, len(self.types))

    def nearest(self, profiles: Rows, asked: Array, count: int = _LISTED) -> tuple[Array, Array]:
        """(asked, count) the types of the most similar exemplars, and their similarities."""
        found, similarities = nearest(chosen(profiles, asked), self.among(profiles), count)
        return self.types[found], similarities


@dataclass(frozen=True, eq=False)
class Witnesses:
    """All that does not depend on which labels are known."""

    partners: Partners
    classes: Array  # found without labels
    by_class: Rows  # profiles
    by_node: Rows
    groupings: Sequence[Array]  # further classes, each as (trees, n)

    @classmethod
    def of(cls, partners: Partners, classes: Array, groupings: Sequence[Array]) -> "Witnesses":
        by_node = partners.profiles(np.arange(partners.n_nodes), 1)
        return cls(partners, classes, partners.profiles(classes, _SHRINKING), by_node, groupings)

    def evidence(self, codes: Array, asked: Array, rounds: int) -> Evidence:
        """Guess every node's type, describe the nodes by their partners' guesses, and repeat.

        A guess that is sure stays as it is.
        """
        exemplars = Exemplars.of(codes, self.classes)
        alike = Votes.by_similarity(*exemplars.nearest(self.by_class, np.arange(len(codes))))
        chances = np.einsum("ij,ij->i", alike.shares, alike.types == alike.types[:, :1])
        guesses = np.where(chances > 0, alike.types[:, 0], np.bincount(codes[codes >= 0]).argmax())
        guesses = np.where(codes < 0, guesses, codes)
        unsure = (codes < 0) & (chances < _SURE)

        needed = np.union1d(np.flatnonzero(unsure), asked)
        types, overlaps = exemplars.nearest(self.by_node, needed)
        fixed = [
            alike.of(needed),
            Votes.in_proportion(types, overlaps**2),
            *(
                Votes.of_classmates(each, codes, needed)
                for each in (self.classes[None], *self.groupings)
            ),
        ]

        def on(nodes: Array) -> Evidence:
            rows = np.searchsorted(needed, nodes)
            return self._given(codes, guesses, exemplars, [each.of(rows) for each in fixed], nodes)

        nodes = np.flatnonzero(unsure)
        for _ in range(rounds):
            checkpoint()
            found = on(nodes)
            guesses[nodes], chances = found.likeliest(found.prior)
            nodes = nodes[chances < _SURE]
        return on(asked)

    def _given(
        self, codes: Array, guesses: Array, exemplars: Exemplars, fixed: list[Votes], asked: Array
    ) -> Evidence:
        """The evidence on the asked nodes, whose `fixed` votes do not depend on the guesses."""
        counts, weights = np.bincount(codes[codes >= 0]), np.where(codes < 0, 1, _LABELLED_WEIGHT)
        totals = self.partners.totals(guesses)
        profiles = rooted(totals._replace(values=totals.values.copy()), _SHRINKING)
        centres = means(profiles, guesses, len(counts), weights)
        sources = [
            Votes.by_similarity(*nearest(chosen(profiles, asked), centres, _LISTED)),
            Votes.by_similarity(*exemplars.nearest(profiles, asked)),
            *fixed,
        ]
        candidates, shares = _tallied(sources, counts)
        likelihoods = log_likelihoods(totals, guesses, weights, asked, candidates)
        behind = (likelihoods.max(axis=1, keepdims=True) - likelihoods).clip(max=_FAR_BEHIND)
        labels = np.append(counts, 0).astype(np.float32)[candidates]
        labels[:, -1] = counts.sum() - labels.sum(axis=1)
        columns = [
            np.log(labels.clip(1)),
            np.log(np.append(np.bincount(guesses), 1).clip(1), dtype=np.float32)[candidates],
            np.float32(5) * (candidates < 0),
            -np.log1p(behind / 3),
            -behind / 10,
            *np.log(shares + _FAINT),
        ]
        offsets = np.where(labels > 0, np.float32(0), np.float32(-np.inf))
        return Evidence(candidates, np.stack(columns, axis=2), offsets)


def foretold(partners: Partners, classes: Array, codes: Array, folds: Array) -> int:
    """The labels that the nearest label of another fold foretells, by profiles of these classes."""
    profiles, count = partners.profiles(classes, _SHRINKING), 0
    for fold in range(folds.max() + 1):
        exemplars, asked = (
            Exemplars.of(np.where(folds == fold, -1, codes), classes),
            np.flatnonzero(folds == fold),
        )
        count += int((exemplars.nearest(profiles, asked, 1)[0][:, 0] == codes[asked]).sum())
    return count


def _tallied(sources: list[Votes], counts: Array) -> tuple[Array, Array]:
    """(n, C + 1) the candidates, with −1 last, and (sources, n, C + 1) their shares of votes."""
    types, votes = map(np.stack, zip(*sources, strict=True))
    n = types.shape[1]
    candidates = np.full((n, _CANDIDATES), -1, np.int32)
    shares = np.zeros((len(sources), n, _CANDIDATES + 1), np.float32)
    tally(
        BLOCKS, np.arange(BLOCKS + 1) * n // BLOCKS, types, votes, len(counts), candidates, shares
    )
    candidates[candidates[:, 0] < 0, 0] = counts.argmax()
    return np.pad(candidates, [(0, 0), (0, 1)], constant_values=-1), shares
