"""Which edges to doubt, which to look for, and the graph that follows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import exprel

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm import kronecker, weights
from kronplex.wmgm.analysis import pairs
from kronplex.wmgm.analysis.inputs import graph_of
from kronplex.wmgm.prediction import pair_probabilities
from kronplex.wmgm.result import Fit

MAX_MISSING = 10_000_000


def link_reliability(fit: Fit, data: Any) -> pd.DataFrame:
    """A row for each edge: `source`, `target`, `weight`, and the paper's Eq. 1 as `reliability`.

    That is the expected log chance of the edge's weight category and of its ends' classes, so
    heavy edges and rare classes score low. To find false edges, use `suspect_edges`.
    """
    graph, model = graph_of(fit, data), fit.model
    sources, targets, values = _fitted_edges(fit, graph)

    def mean_of(table: Array) -> Array:
        return pairs.edge_means(fit, sources, targets, lambda rows: rows @ table)

    table, scores = _log(model.class_probabilities), np.zeros(len(sources))
    if model.likelihood != "binary":
        ratios = kronecker.power(model.weight_generator, model.levels)
        table += _log(1 - ratios)
        categories = weights.categorise(graph, model.likelihood, model.bins).edges()[2]
        scores += (categories - 1) * mean_of(_log(ratios))
    scores += mean_of(table)
    if model.propensities is not None:
        # log(1 − e^−x) is log x, whose mean is exact, and a nearly linear rest, taken at the mean.
        outgoing, incoming = model.propensities
        rest = exprel(-pairs.edge_rates(fit, sources, targets))
        scores += np.log(outgoing[sources] * incoming[targets] * rest)
    priors = np.einsum("uq,q->u", fit.memberships, _log(model.class_lengths))
    scores += priors[sources] + priors[targets]
    return _table(fit, sources, targets, weight=values, reliability=scores)


def suspect_edges(fit: Fit, data: Any, count: int | None = None) -> pd.DataFrame:
    """The `count` edges that the fit expects least, or all edges, the least expected first.

    The columns are `source`, `target`, `weight` and `probability`, the chance of an edge there.
    If the model has a rate of false edges, `false_chance` is the chance that this one is false.
    """
    count = None if count is None else whole_number("count", count, 1)
    sources, targets, values, true = (part[:count] for part in _by_doubt(fit, graph_of(fit, data)))
    false = (1 - true) * fit.model.false_edge_rate
    table = _table(fit, sources, targets, weight=values, probability=true + false)
    return table.assign(false_chance=false / (true + false)) if fit.model.false_edge_rate else table


def missing_edges(fit: Fit, data: Any, count: int = 1000) -> pd.DataFrame:
    """The `count` observed pairs without an edge that the fit expects most, the likeliest first.

    The columns are `source`, `target` and `probability`. The search does not visit all pairs;
    `attrs["exact"]` says whether its bounds prove that it left out no likelier one.
    """
    count = whole_number("count", count, 1, MAX_MISSING)
    sources, targets, exact = pairs.highest_non_edges(fit, graph_of(fit, data), count)
    chances = pair_probabilities(fit.model, fit.memberships, sources, targets)
    table = _table(fit, sources, targets, probability=chances)
    table.attrs["exact"] = exact
    return table


def denoise(fit: Fit, data: Any, *, remove: int | None = None, add: int = 0) -> Graph:
    """The data without its most suspect edges, and with its likeliest missing ones.

    Args:
        fit: The fit.
        data: What was fitted.
        remove: How many edges to take out. None takes those that are more likely false than
            true, which a fit with `spurious=True` can tell.
        add: How many to put in, each with the lightest fitted weight.
    """
    graph, rate = graph_of(fit, data), fit.model.false_edge_rate
    add = whole_number("add", add, 0, MAX_MISSING)
    if remove is None and not rate and not add:
        raise InputError(
            "this fit has no rate of false edges: say how many edges to remove or add, "
            "or fit with spurious=True"
        )
    sources, targets, values, true = _by_doubt(fit, graph)
    if remove is None:
        remove = int(((1 - true) * rate > true).sum())
    remove = whole_number("remove", remove, 0, len(sources))
    sources, targets, changes = sources[:remove], targets[:remove], -values[:remove]
    if add:
        starts, ends, _ = pairs.highest_non_edges(fit, graph, add)
        sources, targets = np.append(sources, starts), np.append(targets, ends)
        changes = np.append(changes, np.full(len(starts), values.min() if len(values) else 1))
    matrix = graph.to_scipy()
    change = sparse.csr_array((changes, (sources, targets)), shape=matrix.shape)
    matrix += change if graph.directed else change + change.T
    note = f"denoising removed {remove:,} edges and added {len(changes) - remove:,}"
    return graph.with_matrix(matrix).after("denoise", note, remove=remove, add=add)


def _fitted_edges(fit: Fit, graph: Graph) -> tuple[Array, ...]:
    """The sources, targets and weights of the edges that are heavy enough for the first bin."""
    edges = graph.edges()
    heavy = edges[2] > (0 if fit.model.bins is None else fit.model.bins[0])
    return tuple(column[heavy] for column in edges)


def _by_doubt(fit: Fit, graph: Graph) -> tuple[Array, ...]:
    """The fitted edges and their chances of a true link, in rising order of those."""
    sources, targets, values = _fitted_edges(fit, graph)
    rates = pairs.edge_rates(fit, sources, targets)
    true = np.minimum(rates, 1) if fit.model.propensities is None else -np.expm1(-rates)
    order = np.lexsort((values, rates))
    return tuple(column[order] for column in (sources, targets, values, true))


def _table(fit: Fit, sources: Array, targets: Array, **columns: Array) -> pd.DataFrame:
    return pd.DataFrame({"source": fit.nodes[sources], "target": fit.nodes[targets]} | columns)


def _log(chances: Array) -> Array:
    """Finite, so that a class which a node is not in adds nothing."""
    logs: Array = np.log(np.maximum(chances, np.finfo(np.float64).tiny))
    return logs
