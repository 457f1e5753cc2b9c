"""Split and merge at the top of a tree.

A bisection can cut through a true class, or put two under one leaf, and sweeps that move single
nodes undo neither. Going a level too deep, and joining the leaves that are most alike, undoes both.
That adds 0.02 to the AUC where few nodes were proofread, and next to nothing on a large graph.
"""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from kronplex._types import Array
from kronplex.wmgm.cascade.kernels.strips import Network
from kronplex.wmgm.cascade.tree import Trees, cells


def contracted(network: Network, trees: Trees) -> Trees:
    """Trees of half as many leaves, which are paired anew from the leaves up."""
    sums, labels = cells(network, trees), np.empty_like(trees.labels)
    for tree, profiles in enumerate(np.concatenate([sums, sums.mT], axis=-1)):
        joined, left = _joined(profiles)
        labels[tree] = _places(left)[joined][trees.labels[tree]]
    return Trees(labels, trees.shapes[:, :-1])


def _likelihoods(profiles: Array) -> Array:
    """Of (2, …, columns) counts and exposures, where each column has a rate of its own."""
    counts, exposures = profiles + 1e-6
    found: Array = (counts * np.log(counts / exposures)).sum(axis=-1)
    return found


def _losses(some: Array, profiles: Array) -> Array:
    """The log likelihood that is lost by joining each of `some` classes with each of all."""
    apart = _likelihoods(some)[:, None] + _likelihoods(profiles)
    losses: Array = apart - _likelihoods(some[:, :, None] + profiles[:, None])
    return losses


def _joined(profiles: Array) -> tuple[Array, Array]:
    """Each class's new number when the closest are joined until half are left; and their sums."""
    losses, into = _losses(profiles, profiles), np.arange(profiles.shape[1])
    np.fill_diagonal(losses, np.inf)
    for _ in range(len(into) // 2):
        kept, gone = divmod(int(losses.argmin()), len(into))
        profiles[:, kept] += profiles[:, gone]
        into[into == gone] = kept
        losses[gone] = losses[:, gone] = np.inf
        others = np.isfinite(losses[kept])
        losses[kept, others] = _losses(profiles[:, [kept]], profiles[:, others])[0]
        losses[:, kept] = losses[kept]
    left, numbers = np.unique(into, return_inverse=True)
    return numbers, profiles[:, left]


def _places(profiles: Array) -> Array:
    """A leaf for each class, such that the closest are siblings, and so on upwards."""
    n_classes = profiles.shape[1]
    if n_classes == 1:
        return np.zeros(1, np.int64)
    # The losses would make all small classes look alike. The root tames the multipliers' tails.
    counts, exposures = profiles
    rates = (counts + 0.5) / (exposures + 0.5)
    pairs = _matched(squareform(pdist(rates**0.25, "sqeuclidean")))
    places = np.empty(n_classes, np.int64)
    places[pairs] = 2 * _places(profiles[:, pairs].sum(axis=2))[:, None] + np.arange(2)
    return places


def _matched(distances: Array) -> Array:
    """(n/2, 2) pairs whose summed distance no exchange of partners lowers."""
    pairs = np.arange(len(distances)).reshape(-1, 2)
    while True:
        first, second = pairs.T
        now = distances[first, second]
        other = pairs[:, :, None]
        # Pair i keeps its first, and takes end k of pair j.
        gains = (
            now[:, None, None]
            + now
            - distances[first, other].T
            - distances[second, other[:, ::-1]].T
        )
        gains[np.arange(len(pairs)), :, np.arange(len(pairs))] = 0
        i, k, j = np.unravel_index(gains.argmax(), gains.shape)
        if gains[i, k, j] <= 1e-9:
            return pairs
        pairs[i, 1], pairs[j, k] = pairs[j, k], pairs[i, 1]
