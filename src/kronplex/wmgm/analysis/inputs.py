"""What the analyses are given, brought to the fit's own terms."""

from dataclasses import replace
from typing import Any

import numpy as np

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.graph.ids import rows_of
from kronplex.graph.prepare import with_nodes
from kronplex.wmgm.model import Model
from kronplex.wmgm.posterior import Posterior
from kronplex.wmgm.result import Fit


def model_of(fitted: Fit | Model) -> Model:
    if not isinstance(fitted, Fit | Model):
        raise InputError(f"expected a Fit or a Model, not a {type(fitted).__name__}")
    return fitted.model if isinstance(fitted, Fit) else fitted


def posterior_of(fitted: Fit | Model) -> Posterior | None:
    return fitted.posterior if isinstance(fitted, Fit) else None


def check_fit(fit: Fit) -> None:
    if not isinstance(fit, Fit):
        raise InputError(f"this needs a Fit, with its nodes' classes, not a {type(fit).__name__}")


def graph_of(fit: Fit, data: Any) -> Graph:
    """The data with its weights as given, its rows those of the fit, and the fit's direction."""
    check_fit(fit)
    graph = as_graph(data, directed=fit.model.directed)
    if np.array_equal(graph.nodes.astype(object), fit.nodes.astype(object)):
        return graph
    strangers = graph.nodes[rows_of(fit.nodes, graph.nodes) < 0]
    if len(strangers):
        raise InputError(
            f"these are not the data that were fitted: the fit lacks {len(strangers):,} of their "
            f"nodes, such as {strangers.item(0)!r}. Read them with the options that it was "
            "fitted with, such as a node table"
        )
    # An edge list does not name the isolated nodes, so the fit may know of more.
    return replace(with_nodes(graph, fit.nodes).subgraph(fit.nodes), notes=graph.notes)


def central(draws: Array, share: float) -> Array:
    """The low and high ends of the interval that holds this share of the draws, along axis 0."""
    ends: Array = np.quantile(draws, [(1 - share) / 2, (1 + share) / 2], axis=0)
    return ends
