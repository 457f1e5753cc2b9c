"""How many edges a partly proofread graph has in all."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kronplex._printing import supported
from kronplex._types import Array
from kronplex.graph.core import Graph

_PAIRS = 400_000
_NORMAL = 1.96


@dataclass(frozen=True)
class Extent:
    """The edges of the whole graph, seen or not, with a 95% interval."""

    edges: float
    low: float
    high: float

    def __str__(self) -> str:
        edges, low, high = (
            f"{float(each):,.0f}" for each in supported(self.edges, self.low, self.high)
        )
        return f"about {edges} edges [{low}, {high}], if the proofread nodes are a random sample"


def extent_of(
    graph: Graph, chances: Callable[[Array, Array], Array], rng: np.random.Generator
) -> Extent | None:
    """From a model's chances of the pairs among the nodes that were not proofread, if any.

    The interval allows for the choice of proofread nodes, and reaches to the estimate that degrees
    alone give, since the model may be wrong.
    """
    if graph.unobserved is None or (outside := graph.unobserved.outside) is None:
        return None
    rows, sides = np.flatnonzero(outside), 1 if graph.directed else 2
    # Each node is a source and a target equally often, which takes out the noise of the hubs.
    steps = 1 + rng.permutation(len(rows) - 1)[: max(_PAIRS // len(rows), 2)]
    rows = rng.permutation(rows)
    sources, targets = (
        np.tile(rows, len(steps)),
        np.concatenate([np.roll(rows, step) for step in steps]),
    )
    unseen = float(chances(sources, targets).mean()) * len(rows) * (len(rows) - 1) / sides
    plain, error = _by_degrees(graph, outside)
    low, high = min(unseen, plain / sides), max(unseen, plain / sides)
    factor = math.exp(_NORMAL * error)
    return Extent(*(graph.n_edges + each for each in (unseen, low / factor, high * factor)))


def _by_degrees(graph: Graph, outside: Array) -> tuple[float, float]:
    """The entries among the other nodes, and the relative error that the choice of nodes gives.

    If the proofread nodes are a share f, the entries among them are f², those to and from them
    f(1 − f), and the rest (1 − f)² of the whole.
    """
    matrix, inside = graph.to_scipy().sign(), ~outside
    outward, inward = (matrix @ outside)[inside], (outside @ matrix)[inside]
    sent, received = (matrix @ inside)[inside], (inside @ matrix)[inside]
    to_them, from_them, within = (max(each.sum(), 1) for each in (outward, inward, sent))
    estimate = to_them * from_them / within
    # The jackknife: what leaving one node unproofread does to the estimate, less to the truth.
    change = (
        (received - outward) / to_them + (sent - inward) / from_them + (sent + received) / within
    )
    change -= (outward + inward) / estimate
    return float(estimate), math.sqrt(len(change) * change.var() * outside.mean() + 1 / estimate)
