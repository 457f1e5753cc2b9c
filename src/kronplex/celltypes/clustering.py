"""Classes without labels: cut until there are too many, then join those that are alike.

A cut by place feeds itself: once one type is cut into north and south, so are its partners, and
then the cut looks real. So cuts go by local contrast, and classes are joined if they are alike once
their partners are.
"""

import warnings
from math import ceil, isqrt

import numpy as np
from scipy.cluster.vq import kmeans2

from kronplex._types import Array, Progress
from kronplex.celltypes.joining import (
    Dendrogram,
    are_modules,
    are_noise,
    are_places,
    fell_apart,
    may_be_places,
)
from kronplex.celltypes.kernels.cuts import bisect
from kronplex.celltypes.kernels.rows import Rows
from kronplex.celltypes.profiles import SHRINKING, Partners
from kronplex.celltypes.sparse_rows import (
    BLOCKS,
    as_matrix,
    evenly,
    groups_of,
    largest,
    listed,
    means,
    nearest,
    rekeyed,
    sizes_of,
)

_SHARE_CUT = 0.2  # of the classes in a round: most cuts are only seen once others are made
_CYCLES, _CROWDED = 3, 0.75  # growth starts again unless joining leaves this share of the classes
_PLENTY, _SURPLUS = 100, 3  # growth stops at so many classes, if they are so many to a type
_PATCH_ROUNDS, _CLOSEST, _SEEDS = 2, 16, 24
_PATIENCE = 4  # rounds that add no class


def classes_of(
    partners: Partners, count: int | None, rng: np.random.Generator, progress: Progress
) -> Array:
    """Each node's class. Without a count, there are at most √n + 1."""
    labels, linked = np.zeros(partners.n_nodes, np.int64), partners.degrees > 0
    if linked.any():
        found = _of_linked(partners.of_linked(), count, rng, progress)
        # Nodes without edges are most like those with fewest.
        labels[:] = np.argmin(np.bincount(found, partners.degrees[linked]) / np.bincount(found))
        labels[linked] = found
    return labels


def _of_linked(
    partners: Partners, count: int | None, rng: np.random.Generator, progress: Progress
) -> Array:
    search = _Search(partners, rng, progress)
    tree = search.from_one_class()
    if tree is None:
        return np.zeros(partners.n_nodes, np.int64)
    if may_be_places(partners, tree.cut()) and not are_modules(partners, tree.labels):
        other = search.from_strengths()
        if other is not None and 2 * other.n_types < tree.n_types:
            tree = other
    labels = tree.cut()
    if count is not None:
        if count <= tree.n_types:
            return tree.cut(count)
        return search.grown(labels, count, per_node=True)
    if are_noise(partners, labels):
        return np.zeros_like(labels)
    if are_places(partners, labels) and not are_modules(partners, tree.labels):
        labels = Dendrogram.of(partners, tree.labels, magnified=False).cut()
    return search.settled(labels)


def renumbered(labels: Array) -> Array:
    """The same classes in the same order, without gaps."""
    return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])


def by_size(labels: Array) -> Array:
    """The same classes, numbered from the largest."""
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels])


class _Search:
    def __init__(self, partners: Partners, rng: np.random.Generator, progress: Progress) -> None:
        self.partners, self.rng, self.progress = partners, rng, progress
        self.surroundings, self.most = _surroundings(partners, rng), isqrt(partners.n_nodes) + 1

    def from_one_class(self) -> Dendrogram | None:
        """Grow classes, and again from their types while those change. None if no cut holds."""
        tree = self._overgrown(np.zeros(self.partners.n_nodes, np.int64))
        for _ in range(_CYCLES - 1):
            if tree is None or tree.n_types > _CROWDED * self.most:
                break
            before, tree = tree, self._overgrown(tree.cut())
            if tree is not None and fell_apart(self.partners, before, tree):
                return before
            if tree is not None and tree.n_types == before.n_types:
                break
        return tree

    def _overgrown(self, labels: Array) -> Dendrogram | None:
        """Grow classes until they far outnumber the types that they join into, or reach √n."""
        wanted = max(_PLENTY, _SURPLUS * (labels.max() + 1))
        while (labels := self.grown(labels, min(wanted, self.most))).max() > 0:
            tree = Dendrogram.of(self.partners, labels)
            if min(_SURPLUS * tree.n_types, self.most) <= wanted:
                return tree
            wanted = max(_SURPLUS * tree.n_types, 2 * wanted)
        return None

    def from_strengths(self) -> Dendrogram | None:
        """Double the classes until joining undoes that. None if it never does.

        This finds a few types that places would swamp. But it starts from the nodes' strengths,
        and so mistakes uneven detection for types, which is why it only comes second.
        """
        fine = by_strengths(self.partners, self.rng)
        fine, tree = self.settled(self.settled(fine)), None
        while fine.max() > 0:
            before, tree = tree, Dendrogram.of(self.partners, fine)
            if before is not None and fell_apart(self.partners, before, tree):
                return before
            if before is not None and tree.n_types <= before.n_types:
                return None if are_places(self.partners, tree.cut()) else tree
            if tree.n_types > self.most / 2:
                break
            fine = self.grown(tree.cut(), 2 * tree.n_types + 2)
        return None

    def grown(self, labels: Array, most: int, per_node: bool = False) -> Array:
        """Make the best cuts and let the nodes move, until there are `most` classes or none comes.

        A cut is judged by its whole gain, or by that `per_node`, which finds the small types.
        """
        record, stalls, profiles = labels.max(), 0, self.partners.profiles(labels, SHRINKING)
        while (count := labels.max() + 1) < most and stalls < _PATIENCE:
            self.progress("Finding types", count / most)
            sides, gains = self._cuts(labels, profiles)  # which lag behind by one small move
            if per_node:
                gains /= np.bincount(labels)
            best = np.argsort(-gains, kind="stable")[: min(ceil(_SHARE_CUT * count), most - count)]
            labels = renumbered(2 * labels + (sides & np.isin(np.arange(count), best)[labels]))
            for _ in range(2):
                profiles = self.partners.profiles(labels, SHRINKING)
                labels = self._moved(labels, profiles)
            record, stalls = max(record, labels.max()), stalls + (labels.max() <= record)
        return labels

    def settled(self, labels: Array) -> Array:
        return self._moved(labels, self.partners.profiles(labels, SHRINKING))

    def _moved(self, labels: Array, profiles: Rows) -> Array:
        """Every node moves to the class with the most similar mean."""
        centres = means(profiles, self.partners.exemplary(labels), labels.max() + 1)
        found = nearest(profiles, centres)[0][:, 0]
        return renumbered(np.where(found < 0, labels, found))

    def _cuts(self, labels: Array, profiles: Rows) -> tuple[Array, Array]:
        """Each node's side of its class's best cut, and each cut's gain."""
        classes = groups_of(self.partners.exemplary(labels), labels.max() + 1)
        starts = self.rng.standard_normal(len(classes.places), np.float32)
        sides, gains = np.zeros(len(labels), bool), np.zeros(len(classes.bounds) - 1)
        blocks = evenly(sizes_of(profiles, classes)[0])
        bisect(BLOCKS, blocks, profiles, self.surroundings, classes, starts, sides, gains)
        return sides, gains


def by_strengths(partners: Partners, rng: np.random.Generator) -> Array:
    """k-means of each node's strengths and degrees, and their means one and two steps away."""
    n, edges = partners.n_nodes, as_matrix(partners.rows)
    sides = [edges[:, side * n : (side + 1) * n] for side in range(partners.sides)]
    strengths = [side.sum(axis=1)[:, None] + 1e-9 for side in sides]
    layers = [np.sqrt(np.column_stack([*strengths, *(np.diff(side.indptr) for side in sides)]))]
    for _ in range(2):
        last = layers[-1] - layers[-1].mean(axis=0)
        layers.append(np.hstack([a @ last / b for a, b in zip(sides, strengths, strict=True)]))
    columns = np.hstack(layers)
    columns /= columns.std(axis=0) + 1e-9
    count = min(_SEEDS, isqrt(n) + 1, n)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of an empty class
        return renumbered(kmeans2(columns, count, minit="points", rng=rng)[1].astype(np.int64))


def _surroundings(partners: Partners, rng: np.random.Generator) -> Rows:
    """Each node's closest partners, as small patches so that near nodes of any type share some."""
    n, edges = partners.n_nodes, partners.rows
    # A partner of many nodes says little of where they are.
    closeness = np.tile(1 / partners.degrees.clip(1), partners.sides).astype(np.float32)
    near, patches = edges._replace(values=closeness[edges.columns]), np.arange(n)
    for _ in range(_PATCH_ROUNDS):
        drawn = near._replace(values=near.values * rng.random(len(near.values), np.float32))
        neighbours = largest(drawn, 1)[0][:, 0]
        stays = (neighbours < 0) | (rng.random(n) < 0.5)
        patches = renumbered(np.where(stays, patches, patches[neighbours % n]))
    merged = rekeyed(near, np.tile(patches, partners.sides), patches.max() + 1)
    return listed(*largest(merged, _CLOSEST), merged.width)
