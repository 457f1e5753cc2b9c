"""How far independent searches agree on the classes of the nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kronplex._scores import adjusted_rand
from kronplex._types import Array
from kronplex.wmgm.generator.model import kronecker

REPRODUCIBLE = 0.8  # the adjusted Rand index from which two divisions count as the same
_CLASS_WEIGHT, _FIT_WEIGHT = 2, 1  # in searches, beside a node's own record


@dataclass(frozen=True, eq=False, repr=False)
class Reproducibility:
    """A fit's classes against those of other searches of the same graph.

    Attributes
    ----------
    searches
        The number of other searches.
    agreement
        Their mean adjusted Rand index with the fit: 1 if equal, and 0 by chance.
    by_level
        (K,) the same for each level, against the other search's most similar one.
    stability
        (n,) the chance that another search puts a node in the matching class.
    """

    searches: int
    agreement: float
    by_level: Array
    stability: Array

    @property
    def levels(self) -> list[int]:
        """The levels that other searches find again."""
        return [level for level, each in enumerate(self.by_level) if each >= REPRODUCIBLE]

    def __repr__(self) -> str:
        return f"Reproducibility({self.searches} searches, agreement {self.agreement:.2f})"


def reproducibility(
    labels: Array, others: Sequence[Array], base: int, levels: int
) -> Reproducibility:
    n_classes, digits = base**levels, kronecker.digits(base, levels).T
    kept, agreement, by_level = np.zeros(len(labels)), [], []
    for other in others:
        kept += _matching_classes(labels, other, n_classes)[labels] == other
        agreement.append(adjusted_rand(labels, other))
        mine, theirs = digits[:, labels], digits[:, other]
        by_level.append([max(adjusted_rand(level, each) for each in theirs) for level in mine])
    # A few searches can all agree on a node, or a whole class, by luck. Wider records temper that.
    of_class = np.bincount(labels, kept) / (np.bincount(labels) + 1)
    prior = (_CLASS_WEIGHT * of_class[labels] + _FIT_WEIGHT * kept.mean()) / len(others)
    stability = (kept + prior) / (len(others) + _CLASS_WEIGHT + _FIT_WEIGHT)
    means = float(np.mean(agreement)), np.mean(by_level, axis=0)
    return Reproducibility(len(others), *means, stability.astype(np.float32))


def _matching_classes(labels: Array, other: Array, n_classes: int) -> Array:
    """A class of `other` for each of `labels`, one to one, so that the most nodes keep theirs.

    Each class may also take a spare one, numbered from `n_classes`, with which it shares no node.
    """
    shared = sparse.csr_array((np.ones(len(labels), np.int64), (labels, other)), (n_classes,) * 2)
    shared.data += 1
    options = sparse.hstack([shared, sparse.eye_array(n_classes)], format="csr")
    matched: Array = sparse.csgraph.min_weight_full_bipartite_matching(options, maximize=True)[1]
    return matched
