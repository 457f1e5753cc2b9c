"""The chance that a node's type has no label.

Hiding whole types shows what a node of an unnamed type looks like, and hiding single labels shows
one of a named type. The unlabelled nodes are a mixture of the two.
"""

import numpy as np
from scipy.special import expit, logit

from kronplex._types import Array
from kronplex.celltypes.evidence import Exemplars, Witnesses
from kronplex.celltypes.kernels.rows import Rows
from kronplex.celltypes.sparse_rows import chosen, means, nearest
from kronplex.celltypes.weighing import Choices

_HIDINGS, _SAMPLE, _ROUNDS = 5, 4000, 6
_NEAR = 0.03  # distances below this are much the same
_PRECISION = 3.0  # of the regression's weights
_FALSE_COST = 5  # named nodes that look novel vary most between the labelled ones and the rest
_NAMED_ODDS = 100  # that a class is of a labelled type, before its labels are counted
_SHARES = 0.002, 0.9  # the least and the most that the share of novel nodes is taken to be


def novelty(
    witnesses: Witnesses,
    codes: Array,
    folds: Array,
    guesses: Array,
    testable: Array,
    rng: np.random.Generator,
) -> Array:
    """(n,) the chances. `testable` marks the labelled nodes whose type has other labels."""
    # A node that was little seen is far from every label, whatever its type.
    seen = witnesses.partners.proofread & (witnesses.partners.degrees > 0)
    signs_of, unlabelled = _Signs(witnesses), np.flatnonzero((codes < 0) & seen)
    chances, signs = np.zeros(len(codes)), np.empty((len(codes), _Signs.COUNT))
    if len(unlabelled) == 0:
        return chances
    for fold in np.unique(folds):
        signs[folds == fold] = signs_of(
            np.flatnonzero(folds == fold), np.where(folds == fold, -1, codes)
        )
    sample = rng.permutation(unlabelled)[:_SAMPLE]
    hidings = rng.permutation(codes.max() + 1) % _HIDINGS
    unnamed = np.vstack(
        [
            signs_of(
                sample[hidings[guesses[sample]] == each],
                np.where(hidings[codes] == each, -1, codes),
            )
            for each in np.unique(hidings)
        ]
    )
    weights = np.zeros(_Signs.COUNT)
    for _ in range(_ROUNDS):
        weights = _regression(unnamed, signs[sample], 1 - chances[sample], weights)
        log_ratios = signs @ weights
        share = _share(unnamed @ weights, log_ratios[testable], log_ratios[unlabelled])
        chances = expit(log_ratios + logit(share))
    chances[seen] = np.maximum(chances[seen], _unvisited(witnesses.classes[seen], codes[seen] >= 0))
    return np.where(seen, chances, chances[unlabelled].mean())


def _unvisited(classes: Array, labelled: Array) -> Array:
    """The chance that a node's class is a new type, from its having no label where others do."""
    sizes, labels = np.bincount(classes), np.bincount(classes, labelled)
    rate = labels.sum() / max(sizes[labels > 0].sum(), 1)
    chances: Array = np.where(labels > 0, 0, 1 / (1 + _NAMED_ODDS * (1 - rate) ** sizes))[classes]
    return chances


class _Signs:
    """How far a node and its class are from any label, and what is usual for them."""

    COUNT = 7

    def __init__(self, witnesses: Witnesses) -> None:
        self.classes, self.profiles = witnesses.classes, witnesses.by_class
        self.sizes = np.bincount(self.classes)
        self.centres = means(self.profiles, self.classes, len(self.sizes))
        self.usual = _log_distances(self.profiles, self.centres)
        self.spreads = np.bincount(self.classes, self.usual) / self.sizes

    def __call__(self, rows: Array, codes: Array) -> Array:
        exemplars = Exemplars.of(codes, self.classes).among(self.profiles)
        labels = np.bincount(self.classes[codes >= 0], minlength=len(self.sizes))
        of_classes = np.column_stack(
            [
                _log_distances(self.centres, exemplars),
                self.spreads,
                np.log(labels + 0.5),
                np.log(self.sizes) - np.log(self.sizes)[self.classes].mean(),
                np.full(len(labels), 10),  # for an intercept that the prior leaves free
            ]
        )
        own = _log_distances(chosen(self.profiles, rows), exemplars)
        return np.column_stack([own, self.usual[rows], of_classes[self.classes[rows]]])


def _log_distances(rows: Rows, among: Rows) -> Array:
    return np.asarray(np.log(1 + _NEAR - nearest(rows, among)[1][:, 0]))


def _regression(first: Array, second: Array, counts: Array, start: Array) -> Array:
    """Weights that give the log ratio of two equal samples' densities. The second is weighted."""
    signs = np.vstack([first, second])
    cases = Choices(
        np.stack([signs, np.zeros_like(signs)], axis=1),
        np.zeros((len(signs), 2)),
        np.repeat([0, 1], len(first)),
        np.append(np.ones(len(first)), counts / counts.mean()),
    )
    return cases.fit(np.zeros(len(start)), _PRECISION * np.eye(len(start)), start)[0]


def _share(unnamed: Array, named: Array, mixed: Array) -> float:
    """The share of the first kind in a mixture, from how many of each score above a bar.

    The bar lets through much of the first kind and little of the second. Without a sample of the
    second, it is the median of the first, which the second is taken never to reach.
    """
    caught = np.array([0.5, 0.75, 0.9, 0.98] if len(named) else [0.5])
    bars = np.quantile(unnamed, 1 - caught)
    above = (named[:, None] > bars).sum(axis=0)
    false = (above + np.sqrt(above)) / (len(named) + 1)  # one standard error too high, to be safe
    best = np.argmax(caught - _FALSE_COST * false)
    excess = (mixed > bars[best]).mean() - false[best]
    return float(np.clip(excess / max(caught[best] - false[best], 0.1), *_SHARES))
