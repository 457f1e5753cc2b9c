"""Choosing by hidden edges what predicts: a forest of some depth, or the classes alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kronplex._jit.parallel import side_by_side, together
from kronplex._types import Array, Progress
from kronplex.graph.adjacency import linked, linked_rows
from kronplex.graph.core import Graph
from kronplex.wmgm.base.holdout import Loss, Split, split
from kronplex.wmgm.cascade.classes.search import Classes, find_classes
from kronplex.wmgm.cascade.forest import MAX_LEVELS, Budget, Forest, network_of
from kronplex.wmgm.cascade.layout import variance_ratio
from kronplex.wmgm.cascade.prediction import Predictor
from kronplex.wmgm.cascade.tree import Trees

_AMPLE_HIDDEN, _MOST_TRIALS = 200, 16  # edges to choose by, and splits that are made to get them
_PATIENCE = 2  # levels without gain, after which growth stops
_A_LEVEL, _A_FOREST = 0.01, 0.04  # gains in nats an edge, below which these are not worth having
_LEAST_EVIDENCE = 6.0  # nats over all hidden edges: a smaller gain comes and goes with the seed


class Choice(NamedTuple):
    trees: Trees  # which were fitted without the hidden edges
    is_forest: bool  # or else they are draws of classes
    gains: Array  # held-out bits an edge over the root, at each depth that was tried
    sees_more: bool = False  # than even the classes that have seen the hidden edges


class Trial:
    """One split of the graph, and a forest that grows on its training part."""

    def __init__(self, hidden: Split, budget: Budget, rng: np.random.Generator) -> None:
        self.hidden, train = hidden, hidden.train
        network, self._predictor = together(lambda: network_of(train), lambda: Predictor(train))
        roots = Trees.roots(budget.trees, train.n_nodes)
        self._forest, self.stages = Forest(network, budget, roots, rng), [roots[:1]]

        # Where edges were thinned, all models' rates add up to the same. A sample would blur that.
        self._by_pairs = hidden.kept == 1
        self._counts, self._pairs = hidden.weights.astype(np.float64), hidden.edges
        self._unit = self._counts.mean()
        if self._by_pairs:  # in nearly complete graphs, counts vary far less than Poisson ones
            expected = self._predictor.mean(self.stages[0], *hidden.edges)
            self._unit *= variance_ratio(self._counts, expected)
            self._pairs = np.hstack([hidden.edges, hidden.non_edges])
        self.unreturned = self._by_kind(~linked(train, self._pairs[::-1]))
        """Which of the pairs in `losses` have no reverse edge."""

    def grow(self) -> None:
        self.stages.append(self._forest.deeper())

    def losses(self, trees: Trees) -> list[Array]:
        """The Poisson loss of the trees' mean, in nats an edge: of each edge, and any non-edge."""
        expected = self._predictor.mean(trees, *self._pairs).clip(min=1e-30)
        present, *absent = self._by_kind(expected)
        of_edges = -self._counts * np.log(present) + (present if self._by_pairs else 0)
        parts = [of_edges, *(each * (1 / self.hidden.density - 1) for each in absent)]
        return [part / self._unit for part in parts]

    def _by_kind(self, values: Array) -> list[Array]:
        return [part for part in np.split(values, [len(self._counts)]) if len(part)]


class Growth(NamedTuple):
    trials: list[Trial]
    losses: list[Loss]  # at each depth


def grow(
    graph: Graph, budget: Budget, levels: int | None, rng: np.random.Generator, progress: Progress
) -> Growth | None:
    """Forests of so many levels, or of as many as gain. None if too little can be hidden."""
    if (hidden := split(graph, rng)) is None:
        return None
    trials = [Trial(hidden, budget, rng)]
    if levels is not None:
        return _grown(trials, levels, levels, progress)
    # Few hidden edges cannot show a gain, so a small graph is also split in other ways.
    telling = int(trials[0].unreturned[0].sum())
    for _ in range(min(_AMPLE_HIDDEN // max(telling, 1), _MOST_TRIALS - 1)):
        if (other := split(graph, rng)) is not None and other.ranks == hidden.ranks:
            trials.append(Trial(other, budget._replace(trees=4), rng))
    # The most levels that leave a class two linked nodes on average.
    most = int(np.clip(len(linked_rows(hidden.train)).bit_length() - 2, 0, MAX_LEVELS))
    return _grown(trials, 3, most, progress)


def deepest(growth: Growth, classes: Classes) -> Choice:
    """The forest at the depth that was asked for."""
    (trial,), losses = growth
    sees_more = _gains(losses[-1], _pooled([trial], [_trees(classes)]), _A_FOREST, errors=1)
    return Choice(trial.stages[-1], len(losses) > 1, _in_bits(losses), sees_more)


def choose(growth: Growth, classes: Classes, rng: np.random.Generator) -> Choice:
    """The shallowest forest that predicts as well as any, if that clearly beats the classes."""
    trials, losses = growth
    best = min(losses, key=lambda loss: loss.value)
    depth = [_gains(best, loss, _A_LEVEL, errors=1) for loss in losses].index(False)
    forest = Choice(trials[0].stages[depth], True, _in_bits(losses))

    def loss_of(found: Sequence[Classes], depth: int) -> Loss:
        return _pooled(trials, [_trees(each.at_depth(depth)) for each in found])

    def beats(loss: Loss) -> bool:
        n_hidden = sum(len(trial.hidden.weights) for trial in trials) / len(trials)
        nats = max(_A_FOREST, _LEAST_EVIDENCE / n_hidden)
        # Where there are no classes, a forest would be the only claim of any structure.
        errors = 1 if classes.depth else 3
        return depth > 0 and _gains(
            _unreturned(best, trials), _unreturned(loss, trials), nats, errors
        )

    # The given classes have seen the hidden edges. If they lose even so, no others need be found.
    if beats(loss_of([classes] * len(trials), classes.depth)):
        return forest._replace(sees_more=True)
    if classes.depth == 0:
        return Choice(trials[0].stages[0], False, forest.gains)
    found = [find_classes(trial.hidden.train, len(classes.draws), rng) for trial in trials]
    cuts = [loss_of(found, depth) for depth in range(classes.depth + 1)]
    if beats(cuts[-1]):
        return forest
    return Choice(_trees(found[0]), False, _in_bits(cuts))


def _trees(classes: Classes) -> Trees:
    return Trees.of_leaves(classes.draws, classes.depth)


def _grown(trials: list[Trial], fewest: int, most: int, progress: Progress) -> Growth:
    """Add levels while they gain."""
    losses, best = [_pooled(trials, [trial.stages[0] for trial in trials])], 0
    for depth in range(1, most + 1):
        progress("Growing trees", depth / (most + 1))
        side_by_side(Trial.grow, trials)
        losses.append(_pooled(trials, [trial.stages[depth] for trial in trials]))
        if losses[depth].value < losses[best].value - _A_LEVEL / 2:
            best = depth
        elif depth >= max(best + _PATIENCE, fewest):
            break
    return Growth(trials, losses)


def _pooled(trials: list[Trial], trees: list[Trees]) -> Loss:
    parts = zip(*map(Trial.losses, trials, trees), strict=False)
    return Loss(tuple(map(np.concatenate, parts)))


def _gains(loss: Loss, other: Loss, nats: float, errors: float) -> bool:
    return other.value - loss.value > nats and other.clearly_above(loss, errors)


def _in_bits(losses: list[Loss]) -> Array:
    return np.array([(losses[0].value - loss.value) / np.log(2) for loss in losses])


def _unreturned(loss: Loss, trials: list[Trial]) -> Loss:
    """The loss on pairs without a reverse edge. Small classes learn those even of noise."""
    masks = list(map(np.concatenate, zip(*(trial.unreturned for trial in trials), strict=False)))
    share = masks[0].mean()
    if share == 0:
        return loss
    return Loss(tuple(part * mask / share for part, mask in zip(loss.samples, masks, strict=True)))
