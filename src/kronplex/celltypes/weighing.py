"""Weights for the kinds of evidence, learnt from labels that were held out."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax

from kronplex._types import Array
from kronplex.celltypes.evidence import Evidence

_NEWTON_STEPS, _MOST_TAUGHT = 30, 5000
_SPREAD, _SCALE_SPREAD = 0.15, 0.5  # of each weight about its prior, and of a factor on them all
_CLEAR = 1.0  # the prior log odds that the wiring predicts better than the labels' shares


class Choices(NamedTuple):
    """The cases of a conditional logit. The options' scores are columns @ weights + offsets."""

    columns: Array
    offsets: Array
    taken: Array  # each case's option
    counts: Array  # how often each case counts

    def fit(self, prior: Array, precision: Array, start: Array) -> tuple[Array, float]:
        """The likeliest weights under a normal prior, and Laplace's log marginal likelihood."""
        columns, counts = self.columns, self.counts
        taken, flat = (np.arange(len(counts)), self.taken), columns.reshape(-1, len(prior))

        def assess(weights: Array) -> tuple[float, Array]:
            scores = (flat @ weights).reshape(self.offsets.shape) + self.offsets
            logs = log_softmax(np.asfortranarray(scores), axis=1)  # NumPy is slow along short rows
            penalty = (weights - prior) @ precision @ (weights - prior) / 2
            return penalty - counts @ logs[taken], np.exp(logs)

        weights = start
        loss, chances = assess(weights)
        for _ in range(_NEWTON_STEPS):
            expected, mass = np.einsum("ij,ijk->ik", chances, columns), counts[:, None] * chances
            gradient = counts @ (expected - columns[taken]) + precision @ (weights - prior)
            curvature = (
                (flat.T * mass.ravel()) @ flat - (expected.T * counts) @ expected + precision
            )
            step = np.linalg.solve(curvature, gradient)
            if step @ gradient < 1e-3:
                break
            while (tried := assess(weights - step))[0] > loss:
                step /= 2
            weights, (loss, chances) = weights - step, tried
        return weights, -loss - np.linalg.slogdet(np.linalg.solve(precision, curvature))[1] / 2


def learnt_weights(
    evidence: Evidence, codes: Array, testable: Array, has_types: bool
) -> tuple[Array, float]:
    """From these labelled nodes, in random order; and the chance that the wiring tells at all.

    Guesses confirm themselves on any graph. So on one that shows no types by itself, the weights
    start from 0, and the wiring counts only as far as the held-out labels show that it should.
    """
    prior, taught = evidence.prior, testable[:_MOST_TAUGHT]
    if len(taught) == 0:
        return prior, float(has_types)
    candidates, columns, offsets = evidence.of(taught)
    right = candidates == codes[taught, None]
    taken = np.where(right.any(axis=1), right.argmax(axis=1), candidates.shape[1] - 1)
    covariance = _SPREAD**2 * np.eye(len(prior)) + _SCALE_SPREAD**2 * np.outer(prior, prior)
    cases = Choices(columns.astype(np.float64), offsets, taken, np.ones(len(taught)))
    zeros = np.zeros_like(prior)
    belief = prior if has_types else zeros, np.linalg.inv(covariance)
    weights, _ = cases.fit(*belief, zeros)

    # Only a type with several labels can be held out. The shares know that, so the wiring is told.
    held, every = (_labels_of(candidates, each) for each in (codes[testable], codes[codes >= 0]))
    with np.errstate(divide="ignore"):
        told = cases._replace(offsets=offsets + np.log(held / every.clip(1)))
    # A held-out label has no part in its own share.
    by_shares = (held[np.arange(len(taught)), taken] - 1) / (len(testable) - 1)
    return weights, float(expit(told.fit(*belief, weights)[1] + _CLEAR - np.log(by_shares).sum()))


def _labels_of(candidates: Array, labels: Array) -> Array:
    """How many of these labels each option holds. The last has those of no candidate."""
    counts = np.bincount(labels, minlength=max(candidates.max(), labels.max()) + 2)[candidates]
    counts[:, -1] = len(labels) - counts.sum(axis=1)
    return counts
