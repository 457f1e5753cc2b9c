"""Cutting every class into pieces, by the leading directions of its partners."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import sparse

from kronplex._jit.lanes import LANES, aligned_zeros
from kronplex._jit.parallel import checkpoint
from kronplex._types import Array
from kronplex.graph.adjacency import grouped
from kronplex.wmgm.cascade.classes.blocks import Blocks, as_rows, blocks_of
from kronplex.wmgm.cascade.classes.kernels import spectral

_MOST_PIECES = 16  # of a class at once
_LLOYD_STEPS = 6


class Embedding:
    """Places each node by the leading directions in which its classmates' partners differ.

    It is subspace iteration on the two-step walk through a shared partner, with the mean degree
    added to every degree. `sides` has a matrix, and its transpose if directed.
    `noise` is the share of its squared entries that is chance.
    """

    def __init__(self, blocks: Blocks, sides: Sequence[sparse.csr_array], noise: float) -> None:
        self._outside = blocks.layout.inside == 0
        degrees = blocks.layout.degrees[: len(sides)]
        self._degrees = degrees.sum(axis=0).astype(np.float32)
        self._scales = (1 / (self._degrees + self._degrees.mean())).astype(np.float32)
        self._steps, returns = [], np.zeros(blocks.n)
        for forth, back, theirs in zip(sides, sides[::-1], degrees[::-1], strict=True):
            scales = (1 / (theirs + theirs.mean())).astype(np.float32)
            self._steps.append((_product(back, scales), _product(forth, self._scales)))
            returns += forth.power(2) @ scales
        self._returns = (noise * returns * self._scales).astype(np.float32)

    def pieces(self, labels: Array, most: int, rng: np.random.Generator) -> Array:
        """Each class cut by k-means, into about `most` pieces in all at the most."""
        n, (members, starts) = len(labels), grouped(labels, labels.max() + 1)
        points, sizes = self._points(labels, members, starts, rng), np.bincount(labels)
        counts = np.minimum(np.sqrt(sizes) / 2 + 0.5, 1 + sizes * most / n)
        counts = counts.clip(1, _MOST_PIECES).astype(np.int64)
        owners = np.arange(len(sizes)).repeat(counts)
        centres = points[members[rng.integers(starts[owners], starts[owners + 1])]]
        stops, pieces = counts.cumsum()[labels], np.empty(n, np.int32)
        for _ in range(_LLOYD_STEPS):
            spectral.lloyd(points, stops - counts[labels], stops, centres, pieces)
        return pieces

    def _points(
        self, labels: Array, members: Array, starts: Array, rng: np.random.Generator
    ) -> Array:
        n = len(labels)
        points, between, moved = (aligned_zeros(n, LANES) for _ in range(3))
        rng.standard_normal(out=points, dtype=np.float32)
        # Being proofread or not sets a node's partners apart, but is no class.
        groups = 2 * labels + self._outside
        none, every = np.zeros(n, np.float32), np.ones(n, np.float32)
        # A random start holds 1/√n of any direction, and each step multiplies that.
        for _ in range(2 + int(np.log(np.diff(starts).max()))):
            checkpoint()
            spectral.centre(groups, self._degrees, points)
            spectral.orthonormalise(members, starts, points)
            # A walk that comes straight back says nothing, so it is taken off.
            moved[:], kept = points, -self._returns
            for back, forth in self._steps:
                back(points, none, between)
                forth(between, kept, moved)
                kept = every
            points, moved = moved, points
        spectral.centre(groups, self._degrees, points)
        return points


def _product(matrix: sparse.csr_array, scales: Array) -> Callable[[Array, Array, Array], None]:
    """`spectral.multiply` for one matrix, as a function of the points, `kept` and `out`."""
    bounds = blocks_of(rows := as_rows(matrix))
    return partial(spectral.multiply, len(bounds) - 1, bounds, rows, scales)


def embeddings(blocks: Blocks) -> list[Embedding]:
    """One by the edges, and one by the weights if there are any."""
    # In a band, the listed exposure is the decay with distance, which would lead all else.
    edges = [side[0] - side[1] if blocks.layout.banded else side[0] for side in blocks.sides]
    found = [Embedding(blocks, edges, blocks.variance)]
    if blocks.weighted:
        found.append(Embedding(blocks, [side[2] for side in blocks.sides], 1.0))
    return found
