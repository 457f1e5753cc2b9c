"""One tree of classes: its rates, and the steps by which it grows."""

from typing import NamedTuple

import numpy as np

from kronplex._lanes import LANES, aligned_zeros
from kronplex._parallel import checkpoint
from kronplex._types import Array
from kronplex.wmgm.cascade.kernels import halving, strips, sweep
from kronplex.wmgm.cascade.kernels.strips import FAMILY_LEVELS, Network, Tables

BOLDEST = 1.0
"""The largest α of a sweep. A larger one blurs the leaves, which raises α again until the level is
lost. Trees that keep their faint splits, and are then averaged, predict far better."""

_SHAPES = 0.1, 1e4  # the range of α
_NOBODY = np.empty(0, np.int64)


class Tree(NamedTuple):
    labels: Array  # (n,) int32 leaves
    shapes: Array  # (depth,) α of each level

    @property
    def depth(self) -> int:
        return len(self.shapes)

    @classmethod
    def root(cls, n: int) -> "Tree":
        return cls(np.zeros(n, np.int32), np.empty(0))


def rates(network: Network, tree: Tree, pairs: Array) -> Array:
    """ω for (2, m) pairs of rows."""
    tables, found = _tables(network, tree), np.empty(pairs.shape[1], np.float32)
    families = _padded(tree)[pairs[0]] >> FAMILY_LEVELS
    asked = grouped(families, len(tables.starts) - 2)
    strips.look_up(network, tables, pairs, *asked, _strip(tables), found)
    return found


def cells(network: Network, tree: Tree) -> Array:
    """(2, Q, Q) the counts and exposures between the leaves of a shallow tree."""
    n_leaves = 1 << tree.depth
    # Three levels that split nothing make a family of each leaf.
    tables = _tables(network, Tree(tree.labels * LANES, np.ones(tree.depth + FAMILY_LEVELS)))
    sums: Array = tables.coarse[:, n_leaves:, n_leaves:].astype(np.float64)
    sums[strips.EXPOSURE] += np.einsum("rt,st->rs", *tables.masses[:, n_leaves : 2 * n_leaves])
    return sums.clip(min=0)


def halved(
    network: Network, tree: Tree, by_node: bool, iterations: int, rng: np.random.Generator
) -> Tree:
    """One level deeper. Nodes are compared by their partners, or else by their classes."""
    n, n_sides = len(tree.labels), network.indptr.shape[1]
    keys = np.arange(n, dtype=np.int32) if by_node else tree.labels
    order, starts = grouped(tree.labels[network.linked], 1 << tree.depth)
    members = network.linked[order]
    room, width = network.indptr[0, -1, -1] + 1, n_sides * (int(keys.max()) + 1)
    rows = np.zeros(n + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32)
    halving.profiles(network, keys, members, *rows, np.full(width, -1))
    scores = rng.standard_normal(len(members), np.float32)
    scores -= _class_means(scores, tree.labels[members])
    halving.leading_directions(*rows, starts, iterations, np.zeros(width, np.float32), scores)
    labels = 2 * tree.labels
    labels[members] += scores > 0
    return Tree(labels, np.append(tree.shapes, BOLDEST))


def swept(
    network: Network, tree: Tree, movers: Array, rng: np.random.Generator, sharpness: float = 1
) -> Tree:
    """The tree after these nodes have drawn their leaves at once, with α estimated anew.

    A `sharpness` above 1 seeks the likeliest leaf. The degrees then count too, which in a draw
    would spend classes on what the propensities already say.
    """
    labels, n_leaves = _padded(tree), max(1 << tree.depth, LANES)
    lots = rng.random((len(movers), sweep.OFFERS, 2))
    families = np.empty((len(movers), sweep.OFFERS), np.int32)
    sweep.offer(network, labels, movers, lots, families)
    scores, moments = log_likelihoods(network, tree, movers, families)
    if sharpness > 1:
        scores += _degree_likelihoods(network, labels, n_leaves, movers, families)
    sizes = np.bincount(labels[network.linked], minlength=n_leaves).astype(np.float32)
    sweep.choose(movers, families, sizes, float(sharpness), lots[:, 0, 0].copy(), scores, labels)
    return Tree(labels >> _padding(tree), np.minimum(_shapes(tree, moments), BOLDEST))


def reshaped(network: Network, tree: Tree) -> Tree:
    """The tree with α estimated anew."""
    nothing = np.empty((0, sweep.OFFERS), np.int32)
    _, moments = log_likelihoods(network, tree, _NOBODY, nothing)
    return tree._replace(shapes=_shapes(tree, moments))


def log_likelihoods(
    network: Network, tree: Tree, movers: Array, families: Array
) -> tuple[Array, Array]:
    """Those of each leaf of each family on offer; and the sums that estimate α."""
    tables = _tables(network, tree)
    width = tables.masses.shape[1]
    scratch = sweep.Scratch(
        _strip(tables),
        np.zeros((width, 2), np.float32),
        np.empty(width, np.uint32),
        np.full(width, -1, np.int32),
        np.zeros((2, sweep.LEFT_OUT, LANES), np.float32),
        np.zeros((2, sweep.LEFT_OUT, LANES), np.float32),
    )
    scores = np.zeros((families.size, LANES), np.float32)
    moments = np.zeros((2, len(tables.shapes)))
    offers = grouped(families.ravel(), len(tables.starts) - 2)
    sweep.score(network, tables, movers, *offers, scratch, scores, moments)
    return scores, moments


def _degree_likelihoods(
    network: Network, labels: Array, n_leaves: int, movers: Array, families: Array
) -> Array:
    """Negative binomial ones, about each offered leaf's mean degree, in the shape of the scores."""
    found, classes = np.zeros((*families.shape, LANES), np.float32), labels[network.linked]
    sizes = np.bincount(classes, minlength=n_leaves)
    for degrees in np.diff(network.indptr[strips.COUNT]):
        means = (np.bincount(classes, degrees[network.linked], n_leaves) + 0.5) / (sizes + 0.5)
        own = means[classes]
        excess = max((np.square(degrees[network.linked] - own) - own).sum() / (own @ own), 1e-3)
        spread = np.log1p(excess * means)
        slopes, offsets = np.reshape([np.log(means) - spread, spread / excess], (2, -1, LANES))
        found += degrees[movers, None, None] * slopes[families] - offsets[families]
    return found.reshape(-1, LANES)


def _shapes(tree: Tree, moments: Array) -> Array:
    excess, scale = moments[:, 1 : tree.depth + 1]
    ratio = np.maximum(excess / np.maximum(scale, 1e-9), 1e-9)
    shapes: Array = np.clip((1 / ratio - 1) / 4, *_SHAPES)
    return shapes


def _padding(tree: Tree) -> int:
    """The levels that a shallow tree lacks of one whole family. They split nothing."""
    return max(FAMILY_LEVELS - tree.depth, 0)


def _padded(tree: Tree) -> Array:
    return tree.labels << _padding(tree)


def _tables(network: Network, tree: Tree) -> Tables:
    checkpoint()
    labels, n_leaves = _padded(tree), 1 << (tree.depth + _padding(tree))
    n_families = n_leaves // LANES
    tables = Tables(
        (labels + n_leaves).view(np.uint32),
        np.array([1, *tree.shapes, *[1e12] * _padding(tree)], np.float32),
        *grouped(labels >> FAMILY_LEVELS, n_families),
        np.zeros((2, 2 * n_leaves, 2), np.float32),
        np.zeros((2, 2 * n_families, 2 * n_families), np.float32),
    )
    strips.add_up(network, tables)
    return tables


def _strip(tables: Tables) -> Array:
    return aligned_zeros(4, tables.masses.shape[1], LANES)


def grouped(keys: Array, n_keys: int) -> tuple[Array, Array]:
    """The places in the order of their keys, and where each key begins among them."""
    order, starts = np.empty(len(keys), np.int64), np.zeros(n_keys + 2, np.int64)
    strips.group(keys, starts, order)
    return order, starts


def _class_means(values: Array, labels: Array) -> Array:
    means: Array = np.bincount(labels, values)[labels] / np.bincount(labels)[labels]
    return means
