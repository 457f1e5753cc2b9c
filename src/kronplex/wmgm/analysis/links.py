"""Which edges to doubt, which to look for, and the graph that follows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm.analysis.inputs import graph_of
from kronplex.wmgm.fitted import Fitted
from kronplex.wmgm.model.adjacency import linked

MAX_MISSING = 10_000_000


def suspect_edges(fit: Fitted, data: Any, count: int | None = None) -> pd.DataFrame:
    """The `count` edges that the fit expects least, or all edges, the least expected first.

    The columns are `source`, `target`, `weight` and `probability`, the chance of an edge there.
    If the model has a rate of false edges, `false_chance` is the chance that this one is false.
    """
    count = None if count is None else whole_number("count", count, 1)
    ranked = _by_doubt(fit, graph_of(fit, data))
    sources, targets, values, chances = (part[:count] for part in ranked)
    table = pair_table(fit, sources, targets, weight=values, probability=chances)
    false = fit.false_chances(chances)
    return table if false is None else table.assign(false_chance=false)


def missing_edges(fit: Fitted, data: Any, count: int = 1000) -> pd.DataFrame:
    """The `count` observed pairs without an edge that the fit expects most, the likeliest first.

    The columns are `source`, `target` and `probability`. The search does not visit all pairs;
    `attrs["exact"]` says whether its bounds prove that it left out no likelier one.
    """
    count = whole_number("count", count, 1, MAX_MISSING)
    sources, targets, exact = fit.likeliest_non_edges(graph_of(fit, data), count)
    table = pair_table(fit, sources, targets, probability=fit.pair_chances(sources, targets))
    table.attrs["exact"] = exact
    return table


def denoise(fit: Fitted, data: Any, *, remove: int | None = None, add: int = 0) -> Graph:
    """The data without its most suspect edges, and with its likeliest missing ones.

    Args:
        fit: The fit.
        data: What was fitted.
        remove: How many edges to take out. None takes those that are more likely false than
            true, which a fit with `spurious=True` can tell.
        add: How many to put in, each with the lightest fitted weight.
    """
    graph = graph_of(fit, data)
    add = whole_number("add", add, 0, MAX_MISSING)
    sources, targets, values, chances = _by_doubt(fit, graph)
    false = fit.false_chances(chances)
    if remove is None and false is None and not add:
        raise InputError(
            "this fit has no rate of false edges: say how many edges to remove or add, "
            "or fit with spurious=True"
        )
    if remove is None:
        remove = 0 if false is None else int((false > 0.5).sum())
    remove = whole_number("remove", remove, 0, len(sources))
    sources, targets, changes = sources[:remove], targets[:remove], -values[:remove]
    if add:
        starts, ends, _ = fit.likeliest_non_edges(graph, add)
        sources, targets = np.append(sources, starts), np.append(targets, ends)
        changes = np.append(changes, np.full(len(starts), values.min() if len(values) else 1))
    matrix = graph.to_scipy()
    change = sparse.csr_array((changes, (sources, targets)), shape=matrix.shape)
    matrix += change if graph.directed else change + change.T
    note = f"denoising removed {remove:,} edges and added {len(changes) - remove:,}"
    return graph.with_matrix(matrix).after("denoise", note, remove=remove, add=add)


def fitted_edges(fit: Fitted, graph: Graph) -> tuple[Array, Array, Array]:
    """The sources, targets and weights as given of the edges that the model counts as edges."""
    sources, targets, values = graph.edges()
    counted = linked(fit.as_seen(graph), np.array([sources, targets]))
    return sources[counted], targets[counted], values[counted]


def _by_doubt(fit: Fitted, graph: Graph) -> tuple[Array, ...]:
    """The fitted edges and their chances, in rising order of those."""
    sources, targets, values = fitted_edges(fit, graph)
    chances = fit.pair_chances(sources, targets)
    order = np.lexsort((values, chances))
    return tuple(column[order] for column in (sources, targets, values, chances))


def pair_table(fit: Fitted, sources: Array, targets: Array, **columns: Array) -> pd.DataFrame:
    return pd.DataFrame({"source": fit.nodes[sources], "target": fit.nodes[targets]} | columns)
