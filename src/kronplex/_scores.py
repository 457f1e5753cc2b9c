"""How both engines score a ranking."""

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
