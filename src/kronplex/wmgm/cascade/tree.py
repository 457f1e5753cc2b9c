"""Trees of classes: their rates, and the steps by which they grow.

Each step takes several trees at once, as one tree of a small graph is not worth a compiled call.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kronplex._jit.lanes import LANES, LINE, aligned_zeros
from kronplex._jit.parallel import checkpoint, in_parts, together
from kronplex._types import Array
from kronplex.graph.adjacency import grouped
from kronplex.wmgm.cascade.kernels import bisection, drawing, strips, sweep
from kronplex.wmgm.cascade.kernels.strips import FAMILY_LEVELS, Network, Tables

BOLDEST = 1.0
"""The largest α of a sweep. A larger one blurs the leaves, which raises α again until the level is
lost. Trees that keep their faint splits, and are then averaged, predict far better."""

_SHAPES = 0.1, 1e4  # the range of α
_NO_SPLIT = 1e12  # the α of a level that leaves the rates as they are
_NOBODY = np.empty(0, np.int64)
_A_PART = 100_000  # entries that are worth a thread
_A_BATCH = 8  # trees at most, whose tables are held at once


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees of one depth, on the same nodes."""

    labels: Array  # (trees, n) int32 leaves
    shapes: Array  # (trees, depth) α of each level

    @classmethod
    def of_leaves(cls, labels: Array, depth: int) -> Self:
        return cls(labels, np.full((len(labels), depth), BOLDEST))

    @classmethod
    def roots(cls, count: int, n: int) -> Self:
        return cls.of_leaves(np.zeros((count, n), np.int32), 0)

    @classmethod
    def joined(cls, batches: Sequence["Trees"]) -> Self:
        return cls(*map(np.concatenate, zip(*((b.labels, b.shapes) for b in batches), strict=True)))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, some: slice) -> "Trees":
        return Trees(self.labels[some], self.shapes[some])

    @property
    def depth(self) -> int:
        return int(self.shapes.shape[1])

    def at_depth(self, depth: int) -> "Trees":
        """Cut shorter, or made longer by levels that split nothing."""
        if (added := depth - self.depth) <= 0:
            return Trees(self.labels >> -added, self.shapes[:, :depth])
        idle = np.full((len(self), added), _NO_SPLIT)
        return Trees(self.labels << added, np.hstack([self.shapes, idle]))

    def batches(self, network: Network) -> list["Trees"]:
        """Runs of about equal length, which are each worth a thread."""
        size = min(1 + _A_PART // (1 + len(network.values)), _A_BATCH)
        count = -(-len(self) // size)
        return [self[len(self) * i // count : len(self) * (i + 1) // count] for i in range(count)]

    def numbered_through(self) -> Array:
        """The leaves, with those of each tree after those of the one before."""
        firsts = np.arange(len(self), dtype=np.int32) << self.depth
        return np.ascontiguousarray(self.labels + firsts[:, None])


def rates(network: Network, trees: Trees, pairs: Array) -> Array:
    """(trees, m) ω for (2, m) pairs of rows."""
    trees, found = _padded(trees), np.empty((len(trees), pairs.shape[1]), np.float32)
    tables = _tables(network, trees)
    families = trees.numbered_through()[:, pairs[0]] >> FAMILY_LEVELS
    asked = grouped(families.ravel(), len(tables.starts) - 2)

    def look_up(part: int, parts: int) -> None:
        (strip,), (split,) = _strips(trees, 1)
        strips.look_up(part, parts, network, tables, pairs, *asked, split, strip, found.ravel())

    in_parts(look_up, _most_parts(network))
    return found


def cells(network: Network, trees: Trees) -> Array:
    """(trees, 2, Q, Q) the counts and exposures between the leaves of trees of a few families."""
    tables, leaves = _tables(network, trees, True), slice(1 << trees.depth, 2 << trees.depth)
    sums: Array = tables.coarse[..., leaves, leaves].astype(np.float64)
    sums[:, strips.EXPOSURE] += tables.masses[:, 0, leaves] @ tables.masses[:, 1, leaves].mT
    return sums.clip(min=0)


def bisected(
    network: Network, trees: Trees, by_node: Array, iterations: int, rng: np.random.Generator
) -> Trees:
    """One level deeper. Nodes are compared by their partners' classes, or in some trees `by_node`.

    A class is cut at its median, which keeps outliers from using up a branch.
    """
    keys, linked = trees.labels.astype(np.uint16), network.linked
    classes = trees.numbered_through().take(linked, axis=1).ravel()
    order, starts = grouped(classes, len(trees) << trees.depth)
    members, most = np.tile(linked, len(trees)).take(order), np.diff(starts).max()
    sizes = (network.bounds[:, -1] - network.bounds[:, 0]).take(linked)
    room = int(np.bincount(classes, np.tile(sizes, len(trees))).max()) + 1
    width = 2 * max(len(network.bounds) if by_node.any() else 0, 1 << trees.depth)
    scores = rng.random(len(members), np.float32)

    def find(part: int, parts: int) -> None:
        rows = np.zeros(most + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32)
        profiles = bisection.Profiles(
            *rows, np.empty(most, np.float32), np.zeros(width, np.float32)
        )
        bisection.leading_directions(
            part, parts, network, keys, by_node, members, starts, iterations, profiles, scores
        )

    in_parts(find, min(_most_parts(network), len(starts) - 2))
    classes, labels, above = classes.take(order), 2 * trees.labels, np.empty(len(order), bool)
    places = classes + np.float64(0.25) * np.arctan(scores)
    medians = np.sort(places).take((starts[:-2] + starts[1:-1]) // 2, mode="clip")
    above[order] = places >= medians.take(classes)
    labels[:, linked] += above.reshape(len(trees), -1)
    return Trees(labels, np.hstack([trees.shapes, np.full((len(trees), 1), BOLDEST)]))


def swept(network: Network, trees: Trees, movers: Array, rng: np.random.Generator) -> Trees:
    """The trees after the `movers` have drawn their leaves at once, with α estimated anew.

    Mover t·n + u is node u in tree t.
    """
    padded = _padded(trees)
    labels, families = padded.numbered_through(), np.empty((len(movers), 2), np.int32)
    uniforms = np.empty((len(movers), 3), np.float32)

    def offered() -> sweep.Offers:
        rng.random(dtype=np.float32, out=uniforms)
        drawing.offer(network, labels.ravel(), movers, uniforms, families)
        return _offers(network, trees, movers, families)

    def counted() -> tuple[Tables, Array]:
        linked = labels.take(network.linked, axis=1).ravel()
        sizes = np.bincount(linked, minlength=len(trees) << padded.depth)
        return _tables(network, padded), sizes.astype(np.float32)

    offers, (tables, sizes) = together(offered, counted, most=_most_parts(network))
    scores, moments = _scored(network, padded, tables, offers, len(movers))

    def choose(part: int, parts: int) -> None:
        own = slice(len(movers) * part // parts, len(movers) * (part + 1) // parts)
        rows = (each[own] for each in (movers, uniforms, families, scores))
        drawing.choose(sizes, labels.ravel(), *rows)

    in_parts(choose, _most_parts(network))
    leaves = (labels & (1 << padded.depth) - 1) >> padded.depth - trees.depth
    return Trees(leaves, np.minimum(_shapes(trees, moments), BOLDEST))


def reshaped(network: Network, trees: Trees) -> Trees:
    """The trees with α estimated anew."""
    _, moments = log_likelihoods(network, trees, _NOBODY, np.empty((0, 2), np.int32))
    return Trees(trees.labels, _shapes(trees, moments))


def log_likelihoods(
    network: Network, trees: Trees, movers: Array, families: Array
) -> tuple[Array, Array]:
    """(movers, 16) those of the leaves of the two families on offer; and the sums for α."""
    padded, offers = _padded(trees), _offers(network, trees, movers, families)
    return _scored(network, padded, _tables(network, padded), offers, len(movers))


def _offers(network: Network, trees: Trees, movers: Array, families: Array) -> sweep.Offers:
    rows, starts = grouped(families.ravel(), len(trees) << max(trees.depth - FAMILY_LEVELS, 0))
    rows = rows[: starts[-1]]
    # A node's own edges add up to 2Q²/n to the log chance of its leaf; less if sparse.
    leave_out = 4**trees.depth > 8 * len(network.linked)
    return sweep.Offers(rows, (movers % len(network.bounds)).take(rows >> 1), starts, leave_out)


def _scored(
    network: Network, padded: Trees, tables: Tables, offers: sweep.Offers, n_movers: int
) -> tuple[Array, Array]:
    sides, width = network.bounds.shape[1] // 2, 2 << padded.depth
    scores = np.zeros((2 * n_movers, LANES), np.float32)
    moments = np.zeros((len(offers.starts) - 2, 2, padded.depth + 1))

    def score(part: int, parts: int) -> None:
        scratch = sweep.Scratch(
            *_strips(padded, sides),
            np.zeros((sides, 2, width), np.float32),
            np.empty((sides, width), np.uint16),
            np.zeros((sides, 2, sweep.LEFT_OUT, LANES), np.float32),
            np.zeros((2, sweep.LEFT_OUT, LANES), np.float32),
        )
        sweep.score(part, parts, network, tables, offers, scratch, scores, moments)

    in_parts(score, _most_parts(network))
    return scores.reshape(-1, 2 * LANES), moments


def _shapes(trees: Trees, moments: Array) -> Array:
    of_trees = moments.reshape(len(trees), -1, *moments.shape[1:]).sum(axis=1)
    excess, scale = of_trees[..., 1 : trees.depth + 1].swapaxes(0, 1)
    ratio = np.maximum(excess / np.maximum(scale, 1e-9), 1e-9)
    shapes: Array = ((1 / ratio - 1) / 4).clip(*_SHAPES)
    return shapes


def _padded(trees: Trees) -> Trees:
    """With at least the levels of one whole family."""
    return trees if trees.depth >= FAMILY_LEVELS else trees.at_depth(FAMILY_LEVELS)


def _tables(network: Network, trees: Trees, whole: bool = False) -> Tables:
    """`coarse` goes down to the leaves if it is to be `whole`, or if that saves time."""
    checkpoint()
    (count, n), n_leaves = trees.labels.shape, 1 << trees.depth
    n_families = n_leaves // LANES
    width = 2 * (n_leaves if whole or 16 * n_leaves**2 < len(network.values) else n_families)
    places, starts = grouped(trees.numbered_through().ravel() >> FAMILY_LEVELS, count * n_families)
    tables = Tables(
        (trees.labels + n_leaves).astype(np.uint16),
        np.hstack([np.ones((count, 1)), trees.shapes], dtype=np.float32),
        places % n,
        starts,
        np.zeros((count, 2, 2 * n_leaves, 2), np.float32),
        # Rows of a power of two would all fall into a few sets of the processor's cache.
        np.zeros((count, 2, width, width + LINE), np.float32),
    )
    strips.add_rows(network, tables)
    strips.add_up(network, tables)
    return tables


def _strips(trees: Trees, sides: int) -> tuple[Array, Array]:
    """A strip for each side, and room to mark the families that are split."""
    n_leaves = 1 << trees.depth
    return aligned_zeros(sides, 2 * n_leaves, 4, LANES), np.empty((sides, n_leaves // LANES), bool)


def _most_parts(network: Network) -> int:
    return len(network.values) // _A_PART
