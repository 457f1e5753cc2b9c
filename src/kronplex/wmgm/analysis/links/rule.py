"""The rule that is learnt for one graph, and what it says of that graph's pairs."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from kronplex._jit.parallel import side_by_side
from kronplex._types import Array, Progress
from kronplex.graph.core import Graph
from kronplex.wmgm.analysis.links.evidence import MOST_CLASSES, Evidence
from kronplex.wmgm.analysis.links.learning import Learner, Trial
from kronplex.wmgm.analysis.links.loss import EdgeLoss, shuffled, without
from kronplex.wmgm.base.candidates import candidate_pairs
from kronplex.wmgm.base.fitted import Fitted
from kronplex.wmgm.cascade.fitting import fit_forest
from kronplex.wmgm.cascade.result import Cascade

FEWEST = 200
"""With fewer edges or non-edges, too few can be hidden to learn from."""

_WANTED_EDGES, _MOST_TRIALS = 3000, 4  # further trials add 5% to the true edges of a list
_TREES = 4  # of a trial, which only has to show how far a cascade can be trusted
_DRAWS = 16  # of all trees together: beside the other evidence, further draws of a tree add nothing
_LOCAL = 0.05  # nats an edge: a lesser gain over the cascade alone shows no local structure
# Ten folds judge edges better than five, by up to 0.02 in AUC, but take twice the work.
_LARGE = 500_000  # edges, past which a graph gets five
_FOLDS_AT_ONCE, _PAIRS_A_STEP = 2, 400_000  # these bound the memory of the evidence
_CLIP = 1e-12
_STAGE = "Learning from hidden edges"


@dataclass(frozen=True, eq=False)
class ModelRule:
    """The given model's own chances. Log odds are those of an edge, were the pair unseen."""

    fitted: Fitted
    graph: Graph

    def log_odds(self, pairs: Array) -> Array:
        """For (2, m) pairs of rows that are no edges."""
        found: Array = logit(self.fitted.pair_chances(*pairs).astype(float).clip(_CLIP, 1 - _CLIP))
        return found

    def of_edges(self, edges: Array, progress: Progress) -> Array:
        """The same for all the graph's edges."""
        return self.log_odds(edges)

    def candidates(self, count: int) -> tuple[Array, bool]:
        """(2, m) observed non-edges that should hold the likeliest, and whether they surely do."""
        return candidate_pairs(self.graph, count)


@dataclass(frozen=True, eq=False)
class LearntRule(ModelRule):
    cascade: Fitted
    classes: Array
    learner: Learner
    seed: int
    faint: bool

    @cached_property
    def _evidence(self) -> Evidence:
        return self._evidence_of(self.graph)

    def log_odds(self, pairs: Array) -> Array:
        return self._judged(self._evidence, pairs)

    def of_edges(self, edges: Array, progress: Progress) -> Array:
        """An edge would vouch for itself, so each is hidden in turn, with a share of the others."""
        count = 10 if edges.shape[1] <= _LARGE else 5
        folds = np.array_split(shuffled(self.graph, np.random.default_rng(self.seed)), count)
        found, begun = np.empty(len(edges[0])), itertools.count()

        def judge(first: int) -> None:
            for fold in folds[first::_FOLDS_AT_ONCE]:
                progress("Judging edges", next(begun) / count)
                rest = self._evidence_of(without(self.graph, edges[:, fold]))
                found[fold] = self._judged(rest, edges[:, fold])

        side_by_side(judge, range(_FOLDS_AT_ONCE))
        return found

    def candidates(self, count: int) -> tuple[Array, bool]:
        return candidate_pairs(self.graph, count, self._evidence.paths)

    def _evidence_of(self, graph: Graph) -> Evidence:
        kept = graph.n_edges / self.graph.n_edges
        return Evidence(graph, self.cascade.recounted(graph), self.classes, kept, self.faint)

    def _judged(self, evidence: Evidence, pairs: Array) -> Array:
        starts = range(0, pairs.shape[1], _PAIRS_A_STEP)
        parts = (evidence.of(pairs[:, start : start + _PAIRS_A_STEP]) for start in starts)
        return np.hstack([np.empty(0), *map(self.learner.log_odds, parts)])


def can_learn(graph: Graph) -> bool:
    return min(graph.n_edges, graph.n_pairs - graph.n_edges) >= FEWEST


def learn(
    fitted: Fitted, loss: EdgeLoss, seed: int, progress: Progress
) -> tuple[ModelRule, Trial | None, Array]:
    """The better rule, the trial if there was one, and the learner's log odds in that trial."""
    graph = loss.graph
    given = ModelRule(fitted, graph)
    if not can_learn(graph):
        return given, None, np.empty(0)
    progress(_STAGE, 0)
    rng, classes = np.random.default_rng(seed), _coarse_classes(fitted)
    cascade = fitted if isinstance(fitted, Cascade) else fit_forest(graph, None, seed)
    count = min(_WANTED_EDGES // int(loss.hidden * graph.n_edges) + 1, _MOST_TRIALS)
    losses, rngs = list(itertools.islice(loss.trials(rng), count)), rng.spawn(count)

    def tried(number: int) -> Trial:
        rest, hidden = losses[number]
        # The cascade is grown anew, as its classes have seen the hidden edges.
        forest = fit_forest(rest, cascade.levels, int(rngs[number].integers(2**31)), _TREES)
        progress(_STAGE, (number + 0.5) / count)
        evidence = Evidence(rest, forest, classes, rest.n_edges / graph.n_edges, loss.faint)
        return Trial.of(graph, evidence, hidden, rngs[number])

    trial = Trial.pooled(side_by_side(tried, range(count)))
    learner, log_odds = Learner.trained(trial, rng)
    if cascade is not fitted and _model_suffices(given, trial, trial.loss(log_odds)):
        return given, trial, log_odds
    last = np.s_[:, -max(_DRAWS // len(cascade.draws), 1) :]
    cascade = replace(cascade, draws=cascade.draws[last], shapes=cascade.shapes[last])
    return LearntRule(fitted, graph, cascade, classes, learner, seed, loss.faint), trial, log_odds


def _model_suffices(given: ModelRule, trial: Trial, loss: float) -> bool:
    """Whether classes explain the graph and the given ones do it best, as in a generator's sample.

    The given model has seen the trial's edges, so its lead alone would prove nothing.
    """
    _, by_cascade = trial.regressed(trial.evidence["cascade"].to_numpy())
    return trial.loss(by_cascade) - loss < _LOCAL and trial.loss(given.log_odds(trial.pairs)) < loss


def _coarse_classes(fitted: Fitted) -> Array:
    for depth in range(fitted.levels, -1, -1):
        found, classes = np.unique(fitted.labels_at(depth), return_inverse=True)
        if len(found) <= MOST_CLASSES:
            break
    return classes
