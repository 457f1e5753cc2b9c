"""`fit_cascade`: from the user's data and options to a `Cascade`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kronplex._checks import as_seed, whole_number
from kronplex._errors import InputError
from kronplex._jit.parallel import side_by_side, thread_limit, together
from kronplex._types import Array, Progress, silent
from kronplex._version import __version__
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.wmgm.base import holdout
from kronplex.wmgm.base.edge_total import estimate_edge_total
from kronplex.wmgm.base.fitted import digest_of
from kronplex.wmgm.cascade import validation
from kronplex.wmgm.cascade.classes.search import Classes, find_classes, one_class
from kronplex.wmgm.cascade.forest import (
    MAX_LEVELS,
    MAX_TREES,
    Budget,
    Forest,
    counts_of,
    network_of,
)
from kronplex.wmgm.cascade.prediction import Predictor
from kronplex.wmgm.cascade.result import Cascade
from kronplex.wmgm.cascade.tree import Trees, reshaped


def fit_cascade(
    data: Any,
    levels: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    *,
    trees: int | None = None,
    progress: Progress | None = None,
) -> Cascade:
    """Find a tree of classes in a graph, whose rates of linking vary at random down its levels.

    Parameters
    ----------
    data
        Anything that `as_graph` takes. Classes may differ in their edges, or in their weights.
    levels
        The depth of the tree, at most 12. None takes the least depth that holds the classes and
        predicts hidden edges as well as any, which is 0 for a graph without structure.
    seed
        The same seed gives the same cascade, on any number of threads.
    threads
        Use at most this many.
    trees
        The independent trees to average over. None takes 4 to 16, by the graph's size.
    progress
        Called with a stage's name and its finished share.

    Returns
    -------
    Cascade
        The classes at every depth, the chances of edges, and surrogates.
    """
    levels = None if levels is None else whole_number("levels", levels, 0, MAX_LEVELS)
    trees = None if trees is None else whole_number("trees", trees, 2, MAX_TREES)
    seed, graph = as_seed(seed), as_graph(data)
    if levels and graph.n_edges == 0:
        raise InputError("the graph has no edges to grow a tree from")
    with thread_limit(threads):
        return _fit(graph, levels, seed, trees, progress or silent, find_classes)


def fit_forest(
    graph: Graph,
    levels: int | None,
    seed: int,
    trees: int | None = None,
    progress: Progress = silent,
) -> Cascade:
    """A cascade of which only the chances and draws are wanted. It reports one class."""
    return _fit(graph, levels, seed, trees, progress, one_class)


def _fit(
    graph: Graph,
    levels: int | None,
    seed: int,
    trees: int | None,
    progress: Progress,
    find: Callable[[Graph, int, np.random.Generator], Classes],
) -> Cascade:
    budget, rng, counts = Budget.for_graph(graph), np.random.default_rng(seed), counts_of(graph)
    budget = budget._replace(trees=trees or budget.trees)
    find, (of_classes,) = one_class if levels == 0 else find, rng.spawn(1)
    progress("Growing trees", 0.0)
    # The first draw from `rng` hides the edges, as in a generator's fit, so that both compare.
    growth, classes = together(
        partial(validation.grow, counts, budget, levels, rng, progress),
        partial(find, graph, budget.trees, of_classes),
    )
    choice = validation.Choice(Trees.roots(1, graph.n_nodes), False, np.empty(0))
    if growth is not None and levels is None:
        choice = validation.choose(growth, classes, rng)
    elif growth is not None:
        choice = validation.deepest(growth, classes)
    hidden, growth = growth and growth.trials[0].hidden, None

    def drawn() -> list[Trees]:
        if choice.is_forest:
            return Forest(network_of(counts), budget, choice.trees, rng).draws()
        return [
            Trees.of_leaves(classes.draws if classes.depth else classes.draws[:2], classes.depth)
        ]

    draws, held_out = together(drawn, partial(_scores, hidden, choice.trees))
    # Trees that see no more than the classes, or are coarser, cannot vouch for them.
    vouches = choice.sees_more and draws[0].depth >= min(classes.depth, levels or MAX_LEVELS)
    depth = max(classes.depth, draws[0].depth) if levels is None else levels
    classes, draws = classes.at_depth(depth), [trees.at_depth(depth) for trees in draws]
    last = draws[-1]
    dispersion = _dispersion(graph, last) if depth else np.empty(0)
    extent = estimate_edge_total(
        graph, lambda u, v: Predictor.of_edges(graph).mean(last, u, v), rng
    )
    progress("Growing trees", 1.0)
    return Cascade(
        graph,
        graph.nodes,
        graph.n_edges,
        classes.leaves.astype(np.int64),
        classes.confidence,
        np.stack([trees.labels for trees in draws], axis=1).astype(np.uint16),
        np.stack([trees.shapes for trees in draws], axis=1),
        budget.trees if vouches else 0,
        dispersion,
        held_out,
        choice.gains,
        digest_of(graph),
        {"levels": levels, "trees": budget.trees, "seed": seed, "version": __version__},
        graph.provenance,
        graph.notes,
        extent,
        classes.capped,
    )


def _scores(hidden: holdout.Split | None, trees: Trees) -> holdout.HeldOut | None:
    if hidden is None or not hidden.ranks:
        return None
    own = hidden.score(partial(Predictor.of_edges(hidden.train).mean, trees))
    return hidden.beside_degrees(own.auc, own.loss.value, own.bits)


def _dispersion(graph: Graph, trees: Trees) -> Array:
    """The variance of each level's own multipliers, whatever the weights."""
    network = network_of(replace(graph, weights=None))

    def variances(batch: Trees) -> Array:
        return 1 / reshaped(network, reshaped(network, batch)).shapes

    seen = np.median(np.vstack(side_by_side(variances, trees.batches(network))), axis=0)
    # The degrees absorb 2·2ᵈ of the 3·4ᵈ contrasts below depth d.
    seen /= 1 - 2 / 3 / 2 ** np.arange(len(seen))
    # A cell's count also varies with the mean of its four parts, which is taken out.
    own: Array = (1 + seen) / (1 + np.append(seen[1:], 0) / 4) - 1
    return own.clip(min=0)
