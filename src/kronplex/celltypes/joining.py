"""Which classes are one type, and whether classes are types at all.

These tables of classes by classes are dense, as there are at most about √n classes.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.special import entr

from kronplex._types import Array
from kronplex.celltypes.profiles import SHRINKING, Partners
from kronplex.celltypes.sparse_rows import as_matrix, lengths, means, rekeyed

_ROUNDS = 14
# The distances at which classes count as alike, and are joined. Where classes differ little, these
# shrink to a share of the mean distance.
_ALIKE, _ALIKE_SHARE = 0.13, 0.25
_JOINED, _JOINED_SHARE = 0.35, 0.4
_LOCAL = 0.1
_MANY_MORE, _MUCH_SLOWER = 1.5, 2.5
_SLOW, _NEAR_ZERO = 0.7, 0.3  # eigenvalues of a walk
_LASTING, _GAP = 0.5, 0.25  # those of modules are above the first, and so far above all others


class Dendrogram(NamedTuple):
    """Two or more classes, joined by average linkage."""

    labels: Array
    linkage: Array
    height: float  # below which classes are one type

    @classmethod
    def of(cls, partners: Partners, labels: Array, magnified: bool = True) -> "Dendrogram":
        """By the Tanimoto distances of mean profiles that are pooled over alike partners.

        All classes start alike, so those that differ only in place never come apart. Unless small
        differences are `magnified`, nor do types of much the same strength.
        """
        totals, shares = _mean_totals(partners, labels), np.bincount(labels) / len(labels)
        likeness = np.ones_like(totals[0])
        if are_modules(partners, labels):  # which may mirror each other, and yet are not places
            likeness = np.eye(len(shares), dtype=np.float32)
        for _ in range(_ROUNDS):
            pooled = np.hstack(totals @ (likeness / likeness.sum(axis=1, keepdims=True)))
            distances = _distances(pooled)
            typical = float(shares @ distances @ shares) + 1e-5 if magnified else np.inf
            width = min(_ALIKE, _ALIKE_SHARE * typical)
            # The floor keeps clear of subnormal numbers, which are slow.
            likeness = np.exp(np.maximum(-((distances / width) ** 2), -30))
        linkage = hierarchy.linkage(squareform(distances, checks=False), "average")
        return cls(labels, linkage, min(_JOINED, _JOINED_SHARE * typical))

    @property
    def n_types(self) -> int:
        """The number of types."""
        return 1 + int((self.linkage[:, 2] > self.height).sum())

    def cut(self, count: int | None = None) -> Array:
        """Each node's class when so many are left, or else its type."""
        n_classes = len(self.linkage) + 1
        n_joins, tops = n_classes - (count or self.n_types), np.arange(2 * n_classes)
        for join in reversed(range(n_joins)):
            tops[self.linkage[join, :2].astype(int)] = tops[n_classes + join]
        return np.asarray(pd.factorize(tops[:n_classes])[0][self.labels], np.int64)


def fell_apart(partners: Partners, before: Dendrogram, after: Dendrogram) -> bool:
    """Whether types have turned into many more, among which a walk mixes far more slowly.

    Then cuts by place have escaped joining: one mixed class sets its neighbours apart, and so on.
    """
    if before.n_types == 1 or after.n_types <= _MANY_MORE * before.n_types:
        return False
    earlier, later = (_eigenvalues(partners, each.cut())[-2] for each in (before, after))
    return bool(1 - earlier > _MUCH_SLOWER * (1 - later))


def are_noise(partners: Partners, labels: Array) -> bool:
    """Whether the classes take longer to describe than they save on the edges, or their weights."""
    sizes, weights = np.bincount(labels), partners.rows.values
    cost = len(labels) * entr(sizes / len(labels)).sum() + len(sizes) ** 2 / 2
    events = _events_an_edge(partners)
    for values in np.ones_like(weights), weights:
        valued = partners._replace(rows=partners.rows._replace(values=values))
        joint = _mean_totals(valued, labels)[0] * sizes[:, None]
        joint /= joint.sum()
        margins = np.append(joint.sum(axis=0), joint.sum(axis=1))
        # Kish's effective number of the edges, each of which is listed at both ends.
        edges = values.sum(dtype=float) ** 2 / np.square(values).sum(dtype=float) / 2
        if events * edges * (entr(margins).sum() - entr(joint).sum()) > cost:
            return False
    return True


def are_places(partners: Partners, labels: Array) -> bool:
    """Whether a walk among the classes is a diffusion in space.

    Its eigenvalues then fill the range from 0 to 1. Types that feed each other give negative ones,
    and modules with sharp borders leave a gap above 0.
    """
    values = _eigenvalues(partners, labels)
    return bool(len(values) > 2 and values[-2] > _SLOW and abs(values[0]) < _NEAR_ZERO)


def are_modules(partners: Partners, labels: Array) -> bool:
    """Whether a walk among the classes stays long in a few groups, and mixes fast in each."""
    values = _eigenvalues(partners, labels)[:-1]
    slow, fast = values[values > _LASTING], values[values <= _LASTING]
    return bool(len(slow) and slow.min() - np.abs(fast).max(initial=0) > _GAP)


def may_be_places(partners: Partners, labels: Array) -> bool:
    """Whether much of a node's weight stays within its class, as it does if places took over."""
    weights = _mean_totals(partners, labels).sum(axis=0)
    shares = weights.diagonal() / (weights.sum(axis=1) + 1e-20)
    return bool(shares[labels].mean() > _LOCAL)


def _eigenvalues(partners: Partners, labels: Array) -> Array:
    """Of a walk among the classes, rising."""
    weights = _mean_totals(partners, labels).sum(axis=0) * np.bincount(labels)[:, None]
    scales = np.sqrt(weights.sum(axis=1) + 1e-20)
    return np.linalg.eigvalsh(weights / scales / scales[:, None])


def _events_an_edge(partners: Partners) -> float:
    """An edge and its reverse are one event."""
    if partners.sides == 1:
        return 1.0
    neighbours = rekeyed(partners.rows, np.tile(np.arange(partners.n_nodes), 2), partners.n_nodes)
    return float(lengths(neighbours).sum() / partners.degrees.sum())


def _mean_totals(partners: Partners, labels: Array) -> Array:
    """(sides, K, K) the mean weight of a node of one class with all of another."""
    count = labels.max() + 1
    totals = as_matrix(means(partners.totals(labels), labels, count)).toarray()
    return np.ascontiguousarray(totals.reshape(count, count, partners.sides).transpose(2, 0, 1))


def _distances(totals: Array) -> Array:
    """Between the profiles that these rows of totals make."""
    profiles = np.sqrt(totals / (totals.sum(axis=1, keepdims=True) + 1e-18) ** SHRINKING)
    products = profiles @ profiles.T
    squares = products.diagonal() + 1e-20
    distances: Array = (1 - products / (squares[:, None] + squares - products)).clip(min=0)
    np.fill_diagonal(distances, 0)
    return distances
