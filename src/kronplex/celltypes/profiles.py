"""Profiles: a node's weight to and from each class of partners, as a sparse row."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from kronplex._jit.parallel import row_blocks
from kronplex._types import Array
from kronplex.celltypes.kernels.hurdle import LEAST_VARIANCE, column_moments, log_ratios
from kronplex.celltypes.kernels.rows import Rows, take_logs, take_roots
from kronplex.celltypes.sparse_rows import (
    BLOCKS,
    as_rows,
    blocks_of,
    chosen,
    groups_of,
    lengths,
    rekeyed,
)
from kronplex.graph.adjacency import degree_propensities
from kronplex.graph.core import Graph

SHRINKING = 0.8  # a node's strength says something of its type, but detection changes it too


def proofread(graph: Graph) -> Array:
    """(n,) bool: all the nodes, unless only some were proofread."""
    outside = None if graph.unobserved is None else graph.unobserved.outside
    return np.ones(graph.n_nodes, bool) if outside is None else ~outside


def seen_shares(graph: Graph) -> Array:
    """(2, n) the share of each node's likely targets, and of its likely sources, that was seen."""
    if (hidden := graph.unobserved) is None:
        return np.ones((2, graph.n_nodes))
    shares = [
        hidden.over_partners(ends, graph.directed, side == 1) / ends.sum()
        for side, ends in enumerate(degree_propensities(graph)[::-1])
    ]
    return np.array(shares).clip(min=1e-9)


class Partners(NamedTuple):
    """Each node's edges in one row. The column is the partner, plus n for an incoming edge."""

    rows: Rows
    sides: int  # 2 in a directed graph, and otherwise 1
    proofread: Array  # (n,) bool

    @classmethod
    def of(cls, graph: Graph) -> "Partners":
        outgoing = graph.to_scipy()
        # In units of the mean weight, with a floor that single precision can hold.
        scale = outgoing.data.mean() if graph.n_edges else 1
        outgoing.data = (outgoing.data / scale).clip(min=1e-12).astype(np.float32)
        sides = [outgoing, outgoing.T.tocsr()] if graph.directed else [outgoing]
        if graph.unobserved is not None:
            for side, seen in zip(sides, seen_shares(graph), strict=False):
                side.data /= seen.repeat(np.diff(side.indptr))
        rows = as_rows(sparse.hstack(sides, "csr"))
        return cls(rows, len(sides), proofread(graph))

    @property
    def n_nodes(self) -> int:
        return len(self.rows.starts)

    @property
    def degrees(self) -> Array:
        return lengths(self.rows)

    def of_linked(self) -> "Partners":
        """Without the nodes that have no edge."""
        linked = self.degrees > 0
        count, numbers = int(linked.sum()), (np.cumsum(linked) - 1).clip(min=0)
        keys = (numbers + count * np.arange(self.sides)[:, None]).ravel()
        rows = rekeyed(chosen(self.rows, np.flatnonzero(linked)), keys, self.sides * count)
        return Partners(rows, self.sides, self.proofread[linked])

    def exemplary(self, labels: Array) -> Array:
        """The classes of the proofread nodes, and −1 for the rest, which are too little seen."""
        return np.where(self.proofread, labels, -1)

    def totals(self, labels: Array) -> Rows:
        """Each node's weight with each class, in the column sides × class + side."""
        keys = self.sides * labels.astype(np.uint32) + np.arange(self.sides, dtype="u4")[:, None]
        return rekeyed(self.rows, keys.ravel(), self.sides * (labels.max() + 1))

    def profiles(self, labels: Array, shrinking: float) -> Rows:
        return rooted(self.totals(labels), shrinking)


def rooted(totals: Rows, shrinking: float) -> Rows:
    """Take roots in place, and divide each row by its length to the power `shrinking`."""
    take_roots(BLOCKS, blocks_of(totals), totals, float(shrinking))
    return totals


def log_likelihoods(
    totals: Rows, labels: Array, weights: Array, asked: Array, candidates: Array
) -> Array:
    """Of the asked nodes' totals, up to a constant, in each of their candidate classes.

    A class has a hurdle model, which is fitted to its members by their `weights`. The candidate
    −1 gets −∞. The totals are overwritten.
    """
    logs, count = totals, labels.max() + 1
    take_logs(BLOCKS, blocks_of(logs), logs)
    present, sums, squares = column_moments(logs).T
    centres, mean_squares = np.array([sums, squares]) / np.maximum(present, 1)
    variances = mean_squares - centres**2 + 4 * LEAST_VARIANCE
    overall = np.column_stack([(present + 0.5) / (len(labels) + 1), centres, variances])
    members, places = groups_of(labels, count), groups_of(candidates.ravel(), count)
    out = np.full(candidates.shape, -np.inf, np.float32)
    blocks = row_blocks(places.bounds + members.bounds, BLOCKS)
    log_ratios(BLOCKS, blocks, logs, members, weights, overall, chosen(logs, asked), places, out)
    return out
