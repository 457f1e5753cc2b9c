"""Small neural networks that score cases, and say how they do on cases that they have not met."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from kronplex._jit.parallel import checkpoint, side_by_side
from kronplex._types import Array

MOST_TRUE = 15_000
"""The true cases that a perceptron needs. More would add about 2% to the true edges of a list."""

_UNITS, _PENALTY = 32, 10.0
_LEARNING_RATE = 0.6  # over the root of the number of steps
_BATCH = 64, 192  # true and false cases
_TRUTHS = np.repeat(np.array([1, 0], np.float32), _BATCH)
# A false case counts for more, or the few that score highest would have too little say.
_IMPORTANCE = np.repeat(np.array([1, 4], np.float32), _BATCH)
_EPOCHS, _FEWEST_STEPS = 16, 400
_CASES_A_JOB = 1 << 13  # whose hidden units fit in the cache
_NEWTON_STEPS = 50


class Perceptron(NamedTuple):
    """One hidden layer of rectified units."""

    inner: Array  # (columns, units)
    outer: Array
    biases: Array
    intercept: Array  # (1,)

    @classmethod
    def viewing(cls, parameters: Array) -> "Perceptron":
        inner, *others = np.split(parameters, [-2 * _UNITS - 1, -_UNITS - 1, -1])
        return cls(inner.reshape(-1, _UNITS), *others)

    @classmethod
    def trained(
        cls, columns: Array, true: Array, false: Array, rng: np.random.Generator
    ) -> "Perceptron":
        """On these rows, by Adam (Kingma and Ba 2015) with a falling rate and a ridge penalty."""
        steps = max(_EPOCHS * min(len(true), MOST_TRUE) // _BATCH[0], _FEWEST_STEPS)
        kinds = zip((true, false), _BATCH, strict=True)
        batches = np.hstack([np.resize(rng.permutation(rows), (steps, n)) for rows, n in kinds])
        parameters, ridge, mean, square = np.zeros(
            (4, (columns.shape[1] + 2) * _UNITS + 1), np.float32
        )
        perceptron = cls.viewing(parameters)
        for weights, penalty in zip(perceptron[:2], cls.viewing(ridge), strict=False):
            weights[:] = rng.normal(0, (2 * len(weights)) ** -0.5, weights.shape)
            penalty[:] = _PENALTY * _BATCH[0] / len(true)
        for step, rows in enumerate(batches):
            checkpoint()
            gradient = perceptron.gradient(columns.take(rows, axis=0), _TRUTHS, _IMPORTANCE)
            gradient += ridge * parameters + 1e-6  # or a dead unit fades into slow subnormals
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / (step + 1)) * (gradient**2 - square)
            rate = _LEARNING_RATE / steps**0.5 * (1 - step / steps)
            parameters -= rate * mean / (np.sqrt(square) + 1e-6)
        return perceptron

    def scores(self, columns: Array) -> Array:
        """The output before the logistic function, which would round high scores to the same."""
        found: Array = self._units(columns) @ self.outer + self.intercept
        return found

    def gradient(self, columns: Array, truths: Array, importance: Array) -> Array:
        """Of the log losses, summed with this importance, in the order of the parameters."""
        units = self._units(columns)
        errors = importance * (expit(units @ self.outer + self.intercept) - truths)
        active = (units > 0).astype(np.float32)
        inner, biases = (columns.T * errors) @ active, errors @ active
        parts = inner * self.outer, errors @ units, biases * self.outer, errors.sum()
        return np.concatenate(parts, axis=None)

    def _units(self, columns: Array) -> Array:
        units: Array = columns @ self.inner
        units += self.biases
        return units.clip(0, np.inf, out=units)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Perceptrons, each trained without one fold of the cases."""

    centres: Array
    spreads: Array
    perceptrons: Sequence[Perceptron]

    @classmethod
    def cross_fitted(
        cls, columns: Array, truths: Array, folds: Array, rng: np.random.Generator
    ) -> tuple["Ensemble", Array]:
        """The ensemble, and each case's score by the member that was not trained on its fold.

        The fold −1 trains no member, and is scored by all. Scores are log odds up to a constant,
        as every batch has the same share of true cases.
        """
        centres, spreads = columns.mean(axis=0), columns.std(axis=0) + np.float32(1e-2)
        scaled, rngs = np.subtract(columns, centres, order="C"), rng.spawn(folds.max() + 1)
        scaled /= spreads

        def train(fold: int) -> Perceptron:
            training = (folds != fold) & (folds >= 0)
            rows = np.flatnonzero(training & truths), np.flatnonzero(training & ~truths)
            return Perceptron.trained(scaled, *rows, rngs[fold])

        ensemble = cls(centres, spreads, side_by_side(train, range(len(rngs))))
        each = ensemble._each(columns)
        return ensemble, np.where(folds < 0, each.mean(axis=0), each[folds, np.arange(len(folds))])

    def scores(self, columns: Array) -> Array:
        """The members' mean score of each row."""
        return np.asarray(self._each(columns).mean(axis=0))

    def _each(self, columns: Array) -> Array:
        def score(start: int) -> list[Array]:
            scaled = (columns[start : start + _CASES_A_JOB] - self.centres) / self.spreads
            return [each.scores(scaled) for each in self.perceptrons]

        return np.hstack(side_by_side(score, range(0, len(columns), _CASES_A_JOB)))


class Regression(NamedTuple):
    """A logistic regression on a few scores, with a standard normal prior on their weights."""

    weights: Array
    intercept: float

    @classmethod
    def of(cls, scores: Sequence[Array], truths: Array) -> "Regression":
        """By Newton's method."""
        rows = np.array([*scores, np.ones(len(truths))])
        precisions, weights = np.append(np.ones(len(scores)), 1e-6), np.zeros(len(rows))
        for _ in range(_NEWTON_STEPS):
            chances = expit(weights @ rows)
            gradient = rows @ (chances - truths) + precisions * weights
            curvature = (rows * (chances * (1 - chances))) @ rows.T + np.diag(precisions)
            step = np.linalg.solve(curvature, gradient)
            weights -= step
            if step @ gradient < 1:  # the next step would be far below the standard errors
                break
        return cls(weights[:-1], weights[-1])

    def __call__(self, *scores: Array) -> Array:
        log_odds: Array = self.weights @ np.array(scores, np.float64) + self.intercept
        return log_odds
