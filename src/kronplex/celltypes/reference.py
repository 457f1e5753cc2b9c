"""The classes of a typed graph, and the search for each node of another among them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from kronplex._jit.parallel import checkpoint
from kronplex._types import Array, Progress
from kronplex.celltypes.candidates import Choices, dice, odds_of, searched, squares_of, targets_of
from kronplex.celltypes.kernels.rows import Rows
from kronplex.celltypes.profiles import Partners, rooted, seen_shares
from kronplex.celltypes.sparse_rows import (
    as_matrix,
    as_rows,
    chosen,
    means,
    nearest,
)
from kronplex.celltypes.two_graphs import signatures
from kronplex.graph.core import Graph

STAGE = "Transferring types"

_LADDER = 32, 128, 512, 2048  # the numbers of classes by which partners are told apart at first
_SHRINKING = 0.3
_SHARPNESS = 7.0  # the power to which a candidate's odds are raised
_STATED_SHARPNESS = 5.0  # less, because a node's choice has shaped its partners' and comes back
_SETTLED = 0.003  # a relative rise in the similarities that ends the search


@dataclass(frozen=True, eq=False)
class Classes:
    """What a node may be: a type, or the counterpart of a single node of the reference."""

    partners: Partners  # of the reference, as are the next three
    edges: sparse.csr_array  # those partners as a matrix
    signatures: Array
    members: Array  # each node's class
    given: Array  # the class of each node of the data, or −1
    sizes: Array  # how many nodes each class is expected to have
    types: Array  # of the classes, or −1. The first classes are the types themselves

    @classmethod
    def of(
        cls, reference: Graph, codes: Array, given: Array, n_types: int, single: Array
    ) -> "Classes":
        """The `single` nodes, among them all that have no type, are classes of their own."""
        members = np.where(single, n_types + np.cumsum(single) - 1, codes)
        sizes, types = (
            np.bincount(members, minlength=n_types),
            np.append(range(n_types), codes[single]),
        )
        # A type that only the data have is taken to be as common there as among their labels.
        new = np.bincount(given[given > codes.max()], minlength=len(sizes))
        sizes = (sizes + new * len(given) / max((given >= 0).sum(), 1)).clip(1e-9)
        partners, points = Partners.of(reference), _signatures(reference)
        return cls(partners, as_matrix(partners.rows), points, members, given, sizes, types)

    @property
    def count(self) -> int:
        return len(self.sizes)

    def settled(
        self, graph: Graph, rounds: int, rng: np.random.Generator, progress: Progress
    ) -> tuple[Choices, Array]:
        """Each node's chances among the types, and its similarity to the likeliest.

        A node is described by its partners' classes, which gives it a class, and so on.
        """
        partners, count, nodes = Partners.of(graph), self.count, np.arange(graph.n_nodes)
        edges, vacant, scale, reached = as_matrix(partners.rows), np.ones(count), 1.0, 0.0
        strengths = edges.sum(axis=1)
        totals = np.bincount(self.members, self.edges.sum(axis=1), count)
        usual_strengths, new = totals / self.sizes, self.given > self.types[self.members].max()
        own = np.where(new, self.given, -1)  # the labels of types that the reference lacks
        same = as_rows(sparse.eye_array(partners.sides * count, format="csr"))

        theirs, ours = self._rough_classes(graph, partners, rng)
        memberships, centres = _indicators(ours, count), self._centres(theirs)
        choices = Choices.of(memberships)
        for number in range(rounds):
            checkpoint()
            progress(STAGE, number / rounds)
            rows = _profiles(scale * edges, memberships)
            if number == 1:
                centres = self._centres(self.members)
            if number <= 1 or own.max() >= 0:
                every = centres + as_matrix(means(rows, own, count))
                targets = targets_of(every, np.full(count, -1), self.sizes)
            squares, kinds = squares_of(as_matrix(rows)), np.full(len(nodes), -1)
            candidates, products = searched(rows, kinds, same, targets, choices)
            similarities = dice(products, squares[:, None] + targets.squares[candidates])
            room = self._room(candidates[nodes, similarities.argmax(axis=1)], totals)
            prior = np.sqrt(self.sizes)[candidates]
            odds = prior * odds_of(similarities, _SHARPNESS)
            choices = Choices.balanced(candidates, odds, room, vacant)
            memberships = self._with_labels(choices).matrix(count)

            best = nodes, choices.chances.argmax(axis=1)
            scale = _ratio(usual_strengths[candidates[best]], strengths, choices.chances[best])
            before, reached = reached, similarities[best] @ choices.chances[best]
            if number > 2 and reached < before * (1 + _SETTLED):
                break
        odds = prior * odds_of(similarities, _STATED_SHARPNESS)
        stated = Choices.balanced(candidates, odds, room, np.ones(count))
        return self._by_type(stated), similarities[best]

    def _with_labels(self, choices: Choices) -> Choices:
        """A labelled node is in its type's class or, if that is empty, in no other type's."""
        labelled = self.given >= 0
        allowed = ~labelled[:, None] | (self.types[choices.candidates] == self.given[:, None])
        pins = np.where(labelled & (self.sizes[self.given] >= 1), self.given, -1)
        return Choices(choices.candidates, choices.chances * allowed).pinned(pins)

    def _by_type(self, choices: Choices) -> Choices:
        types = self.types[choices.candidates]
        named = (choices.candidates >= 0) & (types >= 0)
        entries = choices.chances[named] + 1e-30, (named.nonzero()[0], types[named])
        return Choices.of(sparse.csr_array(entries, (len(types), self.count)))

    def _centres(self, classes: Array) -> sparse.csr_array:
        """Each class's mean profile in the reference, if its nodes' partners have these classes."""
        rows = _profiles(self.edges, _indicators(classes, self.count))
        return as_matrix(means(rows, self.members, self.count))

    def _room(self, favourites: Array, weights: Array) -> Array:
        """The classes' sizes, scaled up if the data have more of most, as with both hemispheres."""
        claims = np.bincount(favourites + 1, minlength=self.count + 1)[1:] / self.sizes
        order = np.argsort(claims, kind="stable")
        below = np.cumsum((weights * (claims > 0))[order])
        return np.asarray(self.sizes * max(claims[order[np.searchsorted(below, below[-1] / 2)]], 1))

    def _rough_classes(
        self, graph: Graph, partners: Partners, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """A first class for the nodes of both graphs, in which both make the same mistakes.

        Nodes take the nearest of a few classes by their degrees and strengths. Then they take one
        of more and more, by those of their partners. Those of large nodes tend to come first.
        """
        weights = np.bincount(self.members, self.partners.degrees, self.count)
        order = np.flatnonzero(weights)
        order = order[np.argsort(rng.exponential(size=len(order)) / (weights / self.sizes)[order])]
        examples, shuffled = np.zeros(self.count, np.int64), rng.permutation(len(self.members))
        examples[self.members[shuffled]] = shuffled
        tree = KDTree(self.signatures[examples[order[: _LADDER[0]]]])
        labels = [tree.query(each)[1] for each in (self.signatures, _signatures(graph))]
        for size in _LADDER[1:]:
            checkpoint()
            width = int(partners.sides * (max(each.max() for each in labels) + 1))
            profiles = [
                each.profiles(classes, _SHRINKING)._replace(width=width)
                for each, classes in zip((self.partners, partners), labels, strict=True)
            ]
            centres = chosen(means(profiles[0], self.members, self.count), order[:size])
            labels = [nearest(each, centres)[0][:, 0].clip(0).astype(np.int64) for each in profiles]
        return order[labels[0]], order[labels[1]]


def _signatures(graph: Graph) -> Array:
    return signatures(graph.to_scipy(), seen_shares(graph))


def _ratio(theirs: Array, ours: Array, chances: Array) -> float:
    """How much stronger the reference's nodes are than their counterparts, as a geometric mean."""
    used = (theirs > 0) & (chances > 0)
    weights, logs = (chances * np.sqrt(ours))[used], np.log(theirs[used] / ours[used])
    return float(np.exp(weights @ logs / (weights.sum() + 1e-300)))


def _indicators(classes: Array, count: int) -> sparse.csr_array:
    n = len(classes)
    return sparse.csr_array((np.ones(n, np.float32), classes, np.arange(n + 1)), (n, count))


def _profiles(edges: sparse.csr_array, memberships: sparse.csr_array) -> Rows:
    """As `Partners.profiles`, where a node may have a share in several classes."""
    sides = edges.shape[1] // edges.shape[0]
    totals = edges @ sparse.block_diag([memberships.astype(np.float32)] * sides, "csr")
    return rooted(as_rows(totals), _SHRINKING)
