"""Learning the odds of an edge from hidden edges and from non-edges.

Uniform non-edges would teach nothing about the top of the list, so most are plausible ones, drawn
with known chances. The learner tells edges from those, and the chances are then put back: this is
noise-contrastive estimation (Gutmann and Hyvärinen 2010).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm.analysis.links.evidence import Evidence
from kronplex.wmgm.analysis.links.loss import EdgeLoss
from kronplex.wmgm.analysis.perceptrons import MOST_TRUE, Ensemble, Regression
from kronplex.wmgm.base.candidates import is_open

_NOISE_AN_EDGE, _FEWEST_NOISE, _MOST_NOISE = 30, 2000, 400_000
_MOST_EDGES = 100_000  # with `_MOST_NOISE`, it bounds the pairs whose evidence a trial gathers
_FOLDS = 3
_FINEST, _STEPS = 100, 10  # the hidden edges in the top step of a curve, and its most steps
_TILT = 0.02  # keeps the order of scores where a curve is flat
_BASELINES = "cascade", "low rank", "resource allocation", "common neighbours", "degrees"


class Trial(NamedTuple):
    """Hidden edges and non-edges, with the evidence of a graph that had neither."""

    pairs: Array  # (2, m)
    is_edge: Array
    evidence: pd.DataFrame
    stands_for: Array  # the number of edges, or of non-edges, of the whole graph
    offset: float  # the log odds of an edge, less those of an edge in this sample and the noise's

    @classmethod
    def of(
        cls, graph: Graph, evidence: Evidence, edges: Array, rng: np.random.Generator
    ) -> "Trial":
        edges = edges[:, :_MOST_EDGES]
        count = int(np.clip(_NOISE_AN_EDGE * edges.shape[1], _FEWEST_NOISE, _MOST_NOISE))
        noise = evidence.noise(min(count, max(graph.n_pairs, _FEWEST_NOISE)), rng)
        pairs = np.hstack([edges, noise[:, is_open(graph, noise)]])
        is_edge = np.arange(pairs.shape[1]) < edges.shape[1]
        found, per_edge = pd.DataFrame(evidence.of(pairs)), graph.n_edges / edges.shape[1]
        stands_for = np.where(is_edge, per_edge, np.exp(-found["noise"]) / noise.shape[1])
        return cls(pairs, is_edge, found, stands_for, np.log(per_edge * noise.shape[1]))

    @classmethod
    def pooled(cls, trials: Sequence["Trial"]) -> "Trial":
        """Several trials of one size as one."""
        pairs, is_edge, evidence, stands_for, offsets = zip(*trials, strict=True)
        return cls(
            np.hstack(pairs),
            np.hstack(is_edge),
            pd.concat(evidence, ignore_index=True),
            np.hstack(stands_for) / len(trials),
            float(np.mean(offsets)),
        )

    def loss(self, log_odds: Array) -> float:
        """How badly these log odds of an edge tell the two samples apart, in nats an edge."""
        scores = log_odds - self.offset - self.evidence["noise"].to_numpy()
        losses = np.logaddexp(0, np.where(self.is_edge, -scores, scores))
        return float(losses.sum() / self.is_edge.sum())

    def regressed(self, *scores: Array) -> tuple[Regression, Array]:
        """The logistic regression on these scores and the noise's, and its log odds of an edge."""
        noise = self.evidence["noise"].to_numpy()
        model = Regression.of([*scores, noise], self.is_edge)
        return model, model(*scores, noise) + noise + self.offset


class Curve(NamedTuple):
    """A rising map from scores to the log odds that were found at those scores."""

    scores: Array
    log_odds: Array

    @classmethod
    def of(cls, trial: Trial, scores: Array) -> "Curve":
        """The steps are finest at the top, where lists are read and odds level off."""
        ranked = np.sort(scores[trial.is_edge])[::-1]
        ends = np.geomspace(min(_FINEST, len(ranked) // 4), len(ranked), _STEPS).astype(int)[:-1]
        ends = ends[np.diff(ends, prepend=-_FINEST) >= _FINEST // 4]
        steps = np.searchsorted(np.sort(ranked[ends]), scores)
        edges, others, summed = (
            np.bincount(steps, trial.stands_for * each)
            for each in (trial.is_edge, ~trial.is_edge, ~trial.is_edge * np.exp(scores))
        )
        met = (edges > 0) & (others > 0)
        odds = isotonic_regression(edges[met] / others[met], weights=others[met]).x
        return cls(np.log(summed[met] / others[met]), np.log(odds))

    def __call__(self, scores: Array) -> Array:
        if not len(self.scores):
            return scores
        mapped = np.interp(scores, *self) + np.minimum(scores - self.scores[0], 0)
        return np.asarray(mapped + _TILT * (scores - mapped))


@dataclass(frozen=True, eq=False)
class Learner:
    """An ensemble, and its calibration on the pairs that its members had not met."""

    ensemble: Ensemble
    regression: Regression
    offset: float
    curve: Curve

    @classmethod
    def trained(cls, trial: Trial, rng: np.random.Generator) -> tuple["Learner", Array]:
        """The learner, and its log odds for each pair of the trial when it had not met it."""
        # A pair may be drawn twice, so its fold must follow from its ends.
        keys = np.ravel_multi_index(np.sort(trial.pairs, axis=0), (trial.pairs.max() + 1,) * 2)
        places = rng.permutation(len(keys))[pd.factorize(keys)[0]]
        # The ensemble is surer than its members, which only pairs that none has met can show.
        needed = places < len(keys) * _FOLDS * MOST_TRUE / trial.is_edge.sum()
        folds = np.where(needed, places % _FOLDS, -1)
        ensemble, scores = Ensemble.cross_fitted(
            trial.evidence.to_numpy(), trial.is_edge, folds, rng
        )
        model, scores = trial.regressed(scores, trial.evidence["cascade"].to_numpy())
        curve = Curve.of(trial, scores)
        return cls(ensemble, model, trial.offset, curve), curve(scores)

    def log_odds(self, evidence: dict[str, Array]) -> Array:
        """Those of an edge against a non-edge, among the pairs with this evidence."""
        scores = self.ensemble.scores(np.array(list(evidence.values())).T)
        scores = self.regression(scores, evidence["cascade"], evidence["noise"])
        return self.curve(scores + evidence["noise"] + self.offset)


def validation_table(
    trial: Trial | None, log_odds: Array, count: int, loss: EdgeLoss
) -> pd.DataFrame:
    """A row for each score: its `auc`, and the `precision` of its top `count` non-edges."""
    rows = {}
    if trial is not None:
        scores = {"learnt rule": log_odds} | {name: trial.evidence[name] for name in _BASELINES}
        rows = {name: _judged(trial, each, count, loss) for name, each in scores.items()}
        lower = _judged(trial, trial.evidence["lowest rank"], count, loss)
        rows["low rank"] = tuple(np.maximum(rows["low rank"], lower))  # the better of two ranks
    table = pd.DataFrame.from_dict(rows, "index", float, ["auc", "precision"])
    return table.rename_axis("score")


def _judged(trial: Trial, scores: Array, count: int, loss: EdgeLoss) -> tuple[float, float]:
    """Missed edges lie among the non-edges as the hidden ones do."""
    ranks = np.unique(-np.asarray(scores), return_inverse=True)[1]
    edges, others = (
        np.append(0, np.bincount(ranks, trial.stands_for * kind).cumsum())
        for kind in (trial.is_edge, ~trial.is_edge)
    )
    auc = np.trapezoid(edges / edges[-1], others / others[-1])
    listed = min(count, others[-1])
    with np.errstate(divide="ignore"):
        log_odds = np.log(np.interp(listed, others, edges) / listed)
    return float(auc), min(float(np.exp(loss.log_chances(log_odds))), 1)
