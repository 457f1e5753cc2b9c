"""A degree-corrected block model of a graph's edges and weights.

The edges between two classes are a Poisson count, whose mean is their exposure times a rate. Their
standardised log weights are normal about a mean. Only nodes with an edge take part.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kronplex._jit.lanes import aligned_zeros, padded
from kronplex._jit.parallel import checkpoint, row_blocks, side_by_side, together
from kronplex._types import Array
from kronplex.graph.adjacency import degrees, is_banded, linked, linked_rows, rings_of
from kronplex.graph.core import Graph
from kronplex.wmgm.cascade.classes.kernels.assignment import (
    WIDTH,
    Choices,
    Rows,
    add_by_class,
    choose,
    weigh_rows,
)
from kronplex.wmgm.cascade.classes.kernels.evidence import SHAPE
from kronplex.wmgm.cascade.layout import LEAST_VARIANCE, Layout

_ENTRIES_A_BLOCK = 50_000
_MOVING = 0.9  # the share of nodes that a sweep moves: were it all, neighbours could swap for ever
_SETTLED = 0.02  # nats an edge: a sweep that gains less is the last
_MOST_SWEEPS = 20


class Cells(NamedTuple):
    """Sums over the pairs of nodes between each two classes."""

    edges: Array
    exposure: Array
    weights: Array
    squares: Array  # of the weights
    pairs: Array


class _Weights(NamedTuple):
    scores: Array  # of each edge
    means: list[Array]  # on each side, a node's mean log weight, or NaN if it has no edge there
    range: float  # of the log weights

    @classmethod
    def of(cls, graph: Graph, sources: Array, targets: Array) -> "_Weights":
        logs = _log_weights(graph, sources, targets)
        sides = [sources, targets] if graph.directed else [sources]
        means = [_means(ends, logs, graph.n_nodes) for ends in sides]
        return cls(_standard_scores(logs, sources, targets), means, float(np.ptp(logs)))


class Blocks:
    """One graph, laid out for any division of its nodes."""

    def __init__(self, graph: Graph) -> None:
        self.n, self.n_sides = graph.n_nodes, 1 + graph.directed
        sources, targets = graph.to_scipy().tocoo().coords
        says, weights = together(
            lambda: _says(graph, sources, targets),
            lambda: None if graph.weights is None else _Weights.of(graph, sources, targets),
        )
        self.layout = layout = Layout(replace(graph, weights=says))
        baseline = layout.baseline(0)
        listed, self.terms = layout.exposures(baseline)
        self.shares = layout.shares_seen(baseline)
        self.variance = max(1 - graph.n_edges / graph.n_pairs, LEAST_VARIANCE)

        self.weighted, matrices = weights is not None, [layout.counts, listed]
        self.mean_weights: list[Array] = []
        if weights is not None:
            scores, self.mean_weights, self.weight_range = weights
            matrices += [_like(layout.counts, says * scores**power) for power in (1, 2)]
        self._summed = list(map(as_rows, matrices))
        turned = side_by_side(sparse.csr_array, [m.T for m in matrices[:3] if graph.directed])
        self.sides = [matrices[:3], turned][: self.n_sides]
        """For outgoing and for incoming pairs: their edges, listed exposures and any weights."""

    @classmethod
    def of_linked(cls, graph: Graph) -> "Blocks":
        rows = linked_rows(graph)
        return cls(graph if len(rows) == graph.n_nodes else graph.subgraph(graph.nodes[rows]))

    def cells(self, labels: Array) -> Cells:
        sizes = np.bincount(labels)
        sums = np.zeros((4, len(sizes), len(sizes)))
        jobs = zip(self._summed, sums, strict=False)
        side_by_side(lambda job: add_by_class(job[0], labels, job[1]), jobs)
        outgoing, incoming = self._masses(labels)
        exposure = (sums[1] + outgoing.T @ incoming).clip(min=0)
        return Cells(sums[0], exposure, sums[2], sums[3], np.outer(sizes, sizes) - np.diag(sizes))

    def choices(
        self,
        labels: Array,
        rng: np.random.Generator,
        by_traits: bool = False,
        anchors: Array | None = None,
        kinship: Array | None = None,
    ) -> Choices:
        """What each node would choose, were all others to stay. See `kernels.assignment`.

        A search leaves the `traits` out, or it would sort the nodes by those alone.
        """
        checkpoint()
        count, rows = labels.max() + 1, self._rows
        table = self._table(labels, by_traits)
        keys = self._keys(labels, table)
        kinship = np.zeros((count, count), np.uint8) if kinship is None else kinship
        shares = np.zeros((self.n, int(kinship.max()) + 1), np.float32)
        anchors = labels if anchors is None else anchors
        out = Choices(labels.copy(), labels.copy(), np.empty(self.n), anchors, shares)
        bounds = blocks_of(rows)
        choose(len(bounds) - 1, bounds, rows, keys, table, labels, kinship, rng.random(self.n), out)
        return out

    def settled(self, labels: Array, rng: np.random.Generator, by_traits: bool = False) -> Array:
        """Move nodes to their likeliest classes until that gains little, and drop empty classes."""
        labels, enough = renumbered(labels), _SETTLED * self.layout.degrees[0].sum()
        for _ in range(_MOST_SWEEPS):
            found = self.choices(labels, rng, by_traits)
            is_last = found.gains.sum() < enough
            labels = renumbered(np.where(is_last | moving(self.n, rng), found.likeliest, labels))
            if is_last:
                break
        return labels

    def leanings(self, labels: Array) -> Callable[[Array, int, int], Array]:
        """A function that gives some nodes their nats an edge for one class over another."""
        table = self._table(labels, by_traits=False)
        keys, degrees = self._keys(labels, table), self.layout.degrees[: self.n_sides].sum(axis=0)
        table[-1] = 0

        def lean(nodes: Array, first: int, second: int) -> Array:
            nats = np.zeros(len(nodes))
            weigh_rows(self._rows, nodes, keys, table[:, first] - table[:, second], nats)
            return np.asarray(nats / degrees[nodes])

        return lean

    def _keys(self, labels: Array, table: Array) -> Array:
        """The row of `_table` for each column of `_rows`."""
        blocks = np.arange(self.n_sides * len(self.sides[0]) + 1, dtype=np.uint16)
        offsets = blocks * int(labels.max() + 1)
        own = np.arange(offsets[-1], len(table), dtype=np.uint16)
        return np.append(labels.astype(np.uint16) + offsets[:-1, None], own)

    @cached_property
    def _rows(self) -> Rows:
        """Each node's entries of `sides`, and then its own numbers, in the order of `_table`."""
        own = list(self.terms[:, : self.n_sides].reshape(self.n, -1).T)
        for side in range(self.n_sides):
            own += [self.layout.degrees[side], self.shares[side]]
        for means in self.mean_weights:
            own += [np.nan_to_num(means), ~np.isnan(means)]
        dense = np.column_stack([*own, np.ones(self.n)]).astype(np.float32)
        parts = [matrix for side in self.sides for matrix in side]
        parts.append(sparse.csr_array(dense))
        return as_rows(sparse.hstack(parts, "csr", np.float32))

    def _table(self, labels: Array, by_traits: bool) -> Array:
        """What a unit of each column of `_rows`, by class, adds to the log chance of each class."""
        cells, sizes, masses = self.cells(labels), np.bincount(labels), self._masses(labels)
        rates = ((cells.edges + SHAPE) / (cells.exposure + SHAPE)).astype(np.float32)
        means = (cells.weights / (cells.edges + 1)).astype(np.float32)
        tables = [np.log(rates) / self.variance - means**2 / 2, -rates / self.variance]
        if self.weighted:
            tables.append(means)
        sides = [[each.T for each in tables], tables][: self.n_sides]
        parts = [table for side in sides for table in side]
        parts += [masses[1 - number] @ side[1] for number, side in enumerate(sides)]
        if by_traits:
            parts += [self._degree_law(labels, side) for side in range(self.n_sides)]
            parts += [_normal_law(labels, means) for means in self.mean_weights]
        else:
            parts.append(np.zeros((2 * (self.n_sides + len(self.mean_weights)), len(sizes))))
        parts.append(np.log(sizes.clip(min=1e-30))[None])
        table = aligned_zeros(sum(map(len, parts)), padded(len(sizes), WIDTH))
        np.concatenate(parts, out=table[:, : len(sizes)])
        table[-1, len(sizes) :] = -1e30
        return table

    def _degree_law(self, labels: Array, side: int) -> Array:
        """The negative binomial log chance of a degree, by edge and by share of pairs seen."""
        found, shares = self.layout.degrees[side], self.shares[side]
        means = (np.bincount(labels, found) + 0.5) / (np.bincount(labels, shares) + 0.5)
        own = means[labels] * shares
        excess = max((np.square(found - own) - own).sum() / (own @ own), 1e-3)
        spread = np.log1p(excess * means)
        return np.array([np.log(means) - spread, -spread / excess])

    def _masses(self, labels: Array) -> Array:
        """(sides, terms, Q) the propensities of each class."""
        sums = [np.bincount(labels, each) for each in self.terms.reshape(self.n, -1).T]
        return np.reshape(sums, (2, 2, -1))


def as_rows(matrix: sparse.csr_array) -> Rows:
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return Rows(matrix.indptr.astype(np.int64), columns, matrix.data.astype(np.float32, copy=False))


def blocks_of(rows: Rows) -> Array:
    return row_blocks(rows.indptr, 1 + len(rows.values) // _ENTRIES_A_BLOCK)


def moving(n: int, rng: np.random.Generator) -> Array:
    return rng.random(n) < _MOVING


def renumbered(labels: Array) -> Array:
    """The same classes, numbered from 0 with no gaps."""
    numbers: Array = (np.cumsum(np.bincount(labels) > 0) - 1).astype(np.int32)[labels]
    return numbers


def _like(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _says(graph: Graph, sources: Array, targets: Array) -> Array:
    """What each edge counts for as evidence of classes, at most 1.

    Two hubs can share only one edge, however many their degrees predict, which would make them look
    like a class. So a hub's edges together count as those of a node too small for that to show.
    An edge and its reverse are one event, as far as reverses are commoner than chance makes them.
    """
    n_entries, found = len(sources), degrees(graph)
    # A proofread node is no hub, although it has far more edges than the others.
    outside = None if graph.unobserved is None else graph.unobserved.outside
    usual = found.mean() if outside is None or outside.all() else found[:, ~outside].mean()
    most = max(np.sqrt(n_entries) / 4, 4 * usual)
    outgoing, incoming = (most / np.maximum(found, most)).astype(np.float32)
    says: Array = outgoing[sources] * incoming[targets]
    if graph.directed and (returned := linked(graph, np.array([targets, sources]))).any():
        by_chance = min(n_entries / graph.n_pairs / returned.mean(), 1)
        says[returned] *= (1 + by_chance) / 2
    return says


def _normal_law(labels: Array, values: Array) -> Array:
    """The log chance of a value in each class, as a slope and an offset. NaN is no value."""
    known, count = ~np.isnan(values), labels.max() + 1
    means = np.nan_to_num(_means(labels[known], values[known], count))
    variance = np.var(values[known] - means[labels[known]]) + 1e-6
    return np.array([means / variance, -(means**2) / 2 / variance])


def _means(groups: Array, values: Array, count: int = 0) -> Array:
    """NaN for an empty group."""
    sizes = np.bincount(groups, minlength=count)
    means: Array = np.bincount(groups, values, count) / np.where(sizes > 0, sizes, np.nan)
    return means


def _log_weights(graph: Graph, sources: Array, targets: Array) -> Array:
    """Less their mean, which in a band is that of their distance."""
    assert graph.weights is not None
    logs: Array = np.log(graph.weights, dtype=np.float64)
    if is_banded(graph):
        rings = rings_of(np.abs(sources - targets))
        logs -= _means(rings, logs)[rings]
    logs -= logs.mean()
    return logs


def _standard_scores(logs: Array, sources: Array, targets: Array) -> Array:
    """The log weights in standard deviations, less the means of their ends."""
    scores = logs.copy()
    for ends in sources, targets, sources, targets:
        scores -= (np.bincount(ends, scores) / (np.bincount(ends) + 1))[ends]
    # A lone huge weight must not make a class of its two ends.
    standard: Array = (scores / (scores.std() + 1e-9)).clip(-2.5, 2.5).astype(np.float32)
    return standard
