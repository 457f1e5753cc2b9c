"""How the engines score a ranking, and a division of the nodes."""

import math

import numpy as np

from kronplex._types import Array


def auc(present: Array, absent: Array) -> float:
    """The chance that a present entry is ranked above an absent one. A tie counts as half."""
    if not (len(present) and len(absent)):
        return math.nan
    rising, others = np.sort(present), np.sort(absent)
    below = np.searchsorted(others, rising, "left") + np.searchsorted(others, rising, "right")
    return float(below.mean() / 2 / len(others))


def adjusted_rand(labels: Array, other: Array) -> float:
    """Hubert and Arabie's index of two labellings: 1 if they divide alike, and 0 by chance."""

    def pairs(keys: Array) -> float:
        sizes = np.unique(keys, return_counts=True)[1]
        return float(sizes @ (sizes - 1.0))

    first, second, both = pairs(labels), pairs(other), pairs(labels.astype(np.int64) << 32 | other)
    by_chance = first * second / max(len(labels) * (len(labels) - 1), 1)
    room = (first + second) / 2 - by_chance
    return (both - by_chance) / room if room > 0 else 1.0
