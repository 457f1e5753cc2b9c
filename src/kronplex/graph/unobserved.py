"""The pairs of nodes about which a graph says nothing."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from kronplex._errors import InputError
from kronplex._types import Array

MAX_LISTED = 50_000_000
"""The most pairs that are listed one by one when a reach cannot describe them."""


@dataclass(frozen=True, eq=False, repr=False)
class Unobserved:
    """Pairs that are neither edges nor non-edges. No pair is counted under two attributes.

    Attributes
    ----------
    masked
        (n,) bool: nodes none of whose pairs were observed. They have no edges.
    pairs
        (m, 2) int32 rows of scattered pairs: sorted, distinct, never edges, never hidden by another
        attribute, and with the smaller row first if the graph is undirected.
    reach
        (n,) int64, non-decreasing and above its index, or None. Rows u < v were observed, in either
        direction, only if v < reach[u].
    outside
        (n,) bool, or None: the nodes that were not proofread. No pair of two of them was observed.
    """

    masked: Array
    pairs: Array
    reach: Array | None = None
    outside: Array | None = None

    @classmethod
    def tidy(
        cls, masked: Array, pairs: Array, reach: Array | None, outside: Array | None, directed: bool
    ) -> "Unobserved | None":
        """From pairs in any order that may repeat or overlap the rest. None if all is observed."""
        n = len(masked)
        if reach is not None and (reach >= n).all():
            reach = None
        if outside is not None and outside.sum() < 2:
            outside = None
        pairs = np.asarray(pairs, np.int64).reshape(-1, 2)
        sources, targets = (pairs if directed else np.sort(pairs, axis=1)).T
        bare = cls(masked, np.empty((0, 2), np.int32), reach, outside)
        listed = (sources != targets) & ~bare.hides(sources, targets)
        keys = np.unique(sources[listed] * n + targets[listed])
        if reach is None and outside is None and not masked.any() and not len(keys):
            return None
        return cls(masked, np.column_stack(np.divmod(keys, n)).astype(np.int32), reach, outside)

    def hides(self, sources: Array, targets: Array, directed: bool = True) -> Array:
        """Whether each pair of rows is unobserved."""
        low, high = np.minimum(sources, targets), np.maximum(sources, targets)
        hidden: Array = self.masked[sources] | self.masked[targets]
        if self.reach is not None:
            hidden |= high >= self.reach[low]
        if self.outside is not None:
            hidden |= self.outside[sources] & self.outside[targets]
        if len(self.pairs):
            n = np.int64(len(self.masked))
            keys = sources * n + targets if directed else low * n + high
            hidden |= np.isin(keys, self.pairs[:, 0] * n + self.pairs[:, 1])
        return hidden

    def band(self) -> sparse.csr_array:
        """For each pair u < v within reach, whether it was observed, scattered pairs aside."""
        assert self.reach is not None
        n = len(self.reach)
        rows = np.arange(n)
        counts = self.reach - rows - 1
        indptr = np.append(0, np.cumsum(counts))
        targets = np.arange(indptr[-1]) + np.repeat(rows + 1 - indptr[:-1], counts)
        seen = ~replace(self, pairs=self.pairs[:0]).hides(rows.repeat(counts), targets)
        return sparse.csr_array((seen, targets, indptr), shape=(n, n))

    def n_observed(self, directed: bool) -> int:
        """The number of pairs that were observed."""
        partners = self.over_partners(np.ones(len(self.masked), np.int64), directed)
        return int(partners.sum()) // (1 if directed else 2)

    def over_partners(self, values: Array, directed: bool, incoming: bool = False) -> Array:
        """For each node, the sum of (n, ...) values over the targets of its observed pairs.

        With `incoming`, the sum is over their sources. No pair is visited unless it is scattered.
        """
        sums = self._among(~self.masked, values)
        if self.outside is not None:
            sums -= self._among(self.outside & ~self.masked, values)
        ends = self.pairs.T[::-1] if incoming else self.pairs.T
        for own, other in [ends] if directed else [ends, ends[::-1]]:
            np.subtract.at(sums, own, values[other])
        return sums

    def _among(self, members: Array, values: Array) -> Array:
        """For each of these nodes, the sum of the values of the others within its reach."""
        rows, members = np.arange(len(members)), members.reshape(-1, *[1] * (values.ndim - 1))
        values = values * members
        if self.reach is None:
            near = values.sum(axis=0)
        else:
            before = np.insert(values.cumsum(axis=0), 0, 0, axis=0)
            near = before[self.reach] - before[np.searchsorted(self.reach, rows, side="right")]
        sums: Array = (near - values) * members
        return sums

    def among(self, rows: Array, directed: bool) -> "Unobserved | None":
        """The same facts for these distinct rows, numbered in the order given."""
        renumbered = np.full(len(self.masked), -1)
        renumbered[rows] = np.arange(len(rows))
        pairs = renumbered[self.pairs]
        pairs, reach = pairs[(pairs >= 0).all(axis=1)], None
        if self.reach is not None:
            order = np.argsort(rows)
            reach = np.searchsorted(rows[order], self.reach[rows[order]]).astype(np.int64)
            if (np.diff(rows) < 0).any():
                far = order[_out_of_reach(reach)]
                pairs, reach = np.vstack([pairs, far, far[:, ::-1]]), None
        outside = None if self.outside is None else self.outside[rows]
        return Unobserved.tidy(self.masked[rows], pairs, reach, outside, directed)

    def __repr__(self) -> str:
        far = "" if self.reach is None else ", and distant pairs"
        if self.outside is not None:
            far += f", and the pairs among {self.outside.sum():,} nodes"
        return f"Unobserved({self.masked.sum():,} nodes, {len(self.pairs):,} pairs{far})"


def _out_of_reach(reach: Array) -> Array:
    counts = len(reach) - reach
    if counts.sum() > MAX_LISTED:
        raise InputError("distant pairs of this graph are unobserved: keep its nodes in order")
    sources = np.repeat(np.arange(len(reach)), counts)
    offsets = np.arange(len(sources)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.column_stack([sources, reach[sources] + offsets])
