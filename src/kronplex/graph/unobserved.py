"""The pairs of nodes about which a graph says nothing."""

from dataclasses import dataclass

import numpy as np

from kronplex._errors import InputError
from kronplex._types import Array

MAX_LISTED = 50_000_000
"""The most pairs that are listed one by one when a reach cannot describe them."""


@dataclass(frozen=True, eq=False, repr=False)
class Unobserved:
    """Pairs that are neither edges nor non-edges. No pair is counted under two attributes.

    Attributes:
        masked: (n,) bool: nodes none of whose pairs were observed. They have no edges.
        pairs: (m, 2) int32 rows of scattered pairs: sorted, distinct, never edges, never on masked
            nodes or out of reach, and with the smaller row first if the graph is undirected.
        reach: (n,) int64, non-decreasing and above its index, or None. Rows u < v were observed,
            in either direction, only if v < reach[u].
    """

    masked: Array
    pairs: Array
    reach: Array | None = None

    @classmethod
    def tidy(
        cls, masked: Array, pairs: Array, reach: Array | None, directed: bool
    ) -> "Unobserved | None":
        """From pairs in any order that may repeat or overlap the rest. None if all is observed."""
        n = len(masked)
        if reach is not None and (reach >= n).all():
            reach = None
        pairs = np.asarray(pairs, np.int64).reshape(-1, 2)
        sources, targets = (pairs if directed else np.sort(pairs, axis=1)).T
        bare = cls(masked, np.empty((0, 2), np.int32), reach)
        listed = (sources != targets) & ~bare.hides(sources, targets)
        keys = np.unique(sources[listed] * n + targets[listed])
        if reach is None and not masked.any() and not len(keys):
            return None
        return cls(masked, np.column_stack(np.divmod(keys, n)).astype(np.int32), reach)

    def hides(self, sources: Array, targets: Array, directed: bool = True) -> Array:
        """Whether each pair of rows is unobserved."""
        low, high = np.minimum(sources, targets), np.maximum(sources, targets)
        hidden: Array = self.masked[sources] | self.masked[targets]
        if self.reach is not None:
            hidden |= high >= self.reach[low]
        if len(self.pairs):
            n = np.int64(len(self.masked))
            keys = sources * n + targets if directed else low * n + high
            hidden |= np.isin(keys, self.pairs[:, 0] * n + self.pairs[:, 1])
        return hidden

    def n_observed(self, directed: bool) -> int:
        """The number of pairs that were observed."""
        before = np.concatenate([[0], np.cumsum(~self.masked)])
        partners = (before[-1] if self.reach is None else before[self.reach]) - before[1:]
        return int(partners[~self.masked].sum()) * (2 if directed else 1) - len(self.pairs)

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
        return Unobserved.tidy(self.masked[rows], pairs, reach, directed)

    def __repr__(self) -> str:
        far = "" if self.reach is None else ", and distant pairs"
        return f"Unobserved({self.masked.sum():,} nodes, {len(self.pairs):,} pairs{far})"


def _out_of_reach(reach: Array) -> Array:
    counts = len(reach) - reach
    if counts.sum() > MAX_LISTED:
        raise InputError("distant pairs of this graph are unobserved: keep its nodes in order")
    sources = np.repeat(np.arange(len(reach)), counts)
    offsets = np.arange(len(sources)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.column_stack([sources, reach[sources] + offsets])
