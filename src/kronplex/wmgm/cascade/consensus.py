"""What independent trees agree on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kronplex._types import Array

_ALIKE = 0.8


def merged(labels: Array, others: Sequence[Array]) -> Array:
    """The labels, with classes that the other trees do not tell apart joined in the largest.

    A whole level is split at once, even classes that have no parts. Other trees cut such a class
    elsewhere, so its pieces are spread alike over their classes.
    """
    sizes, width = np.bincount(labels), max(int(other.max()) for other in others) + 1
    columns = np.concatenate([other + width * number for number, other in enumerate(others)])
    shared = sparse.csr_array((np.ones(len(columns)), (np.tile(labels, len(others)), columns)))
    together = (shared @ shared.T).tocoo()
    # The chance that two nodes of a class are together elsewhere: not a node and itself.
    within = (together.diagonal() - len(others) * sizes) / np.maximum(sizes * (sizes - 1), 1)
    within = np.where(sizes > 1, np.maximum(within, len(others) / 4), len(others))
    r, s = together.coords
    alike = together.data / (sizes[r] * sizes[s]) > _ALIKE * np.sqrt(within[r] * within[s])
    links = sparse.csr_array((alike[alike], (r[alike], s[alike])), shape=together.shape)
    groups = connected_components(links, directed=False)[1]
    by_size = np.lexsort((-sizes, groups))
    largest = by_size[np.searchsorted(groups[by_size], groups)]
    joined: Array = largest[labels].astype(labels.dtype)
    return joined


def confidence(labels: Array, others: Array) -> Array:
    """The share of a node's classmates in the other trees that are its classmates in `labels`."""
    shares, trees = np.zeros(len(labels)), np.zeros(len(labels))
    for other in others:
        mates = _mates(other)
        shares += _mates(_both(labels, other)) / np.maximum(mates, 1)
        trees += mates > 0
    found: Array = shares / np.maximum(trees, 1)
    return found


def _both(labels: Array, other: Array) -> Array:
    return pd.factorize(labels.astype(np.int64) << 32 | other)[0]  # type: ignore[no-any-return]


def _mates(labels: Array) -> Array:
    mates: Array = np.bincount(labels)[labels] - 1
    return mates
