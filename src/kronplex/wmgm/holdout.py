"""Hiding part of a graph, and scoring predictions of that part.

Of a sparse graph, a share of the edges is hidden. That thins every chance by one factor, which
the scores allow for; the non-edges are a uniform sample. Of a dense graph, a share of the pairs is
made unobserved, as thinning would blur chances near 1.
"""

from dataclasses import dataclass, replace

import numpy as np

from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm.model import Model
from kronplex.wmgm.network import degree_propensities, entries_from
from kronplex.wmgm.prediction import pair_probabilities

SHARE = 0.1
FEWEST_SCORED = 5

_MOST_SCORED = 50_000  # of the edges, and of the non-edges
_DENSE = 0.05
_CLIP = 1e-12, 0.999


@dataclass(frozen=True, eq=False)
class Score:
    """How well chances predict the hidden pairs."""

    auc: float
    losses: tuple[Array, Array]  # of the edges and the non-edges, weighted by their shares of pairs

    @property
    def log_loss(self) -> float:
        """Nats a pair."""
        return float(sum(part.mean() for part in self.losses))

    def clearly_worse_than(self, other: "Score", errors: float = 1) -> bool:
        """Whether the log loss is higher by more than so many standard errors of the difference."""
        differences = (
            mine - theirs for mine, theirs in zip(self.losses, other.losses, strict=True)
        )
        error = np.sqrt(sum(part.var() / len(part) for part in differences))
        return bool(self.log_loss - other.log_loss > errors * error)


@dataclass(frozen=True, eq=False)
class Split:
    """A graph to train on, and pairs of rows that it does not show."""

    train: Graph
    edges: Array  # (2, m)
    non_edges: Array
    density: float  # of the whole graph
    kept: float  # the factor by which the training graph's chances are thinned

    def score(self, model: Model, memberships: Array) -> Score:
        pairs = self.edges, self.non_edges
        return self._score(*(pair_probabilities(model, memberships, *each) for each in pairs))

    def score_degrees(self) -> Score:
        """The configuration model."""
        outgoing, incoming = degree_propensities(self.train)
        return self._score(*(outgoing[u] * incoming[v] for u, v in (self.edges, self.non_edges)))

    def score_density(self) -> Score:
        """The Erdős–Rényi model."""
        density = self.train.n_edges / self.train.n_pairs
        return self._score(*(np.full(len(u), density) for u, _ in (self.edges, self.non_edges)))

    def _score(self, present: Array, absent: Array) -> Score:
        rising, others = np.sort(present), np.sort(absent)
        below = np.searchsorted(others, rising, "left") + np.searchsorted(others, rising, "right")
        losses = (
            -self.density * np.log(np.clip(present / self.kept, *_CLIP)),
            -(1 - self.density) * np.log1p(-np.clip(absent / self.kept, *_CLIP)),
        )
        return Score(float(below.mean() / 2 / len(others)), losses)


def split(graph: Graph, rng: np.random.Generator, share: float = SHARE) -> Split | None:
    """Hide a share of a graph without masked nodes. None if that leaves too little to score."""
    density = graph.n_edges / graph.n_pairs
    if density < _DENSE:
        train, edges = _thin(graph, share, rng)
        pairs = _observed_pairs(graph, min(50 * edges.shape[1], _MOST_SCORED), rng)
        non_edges, kept = pairs[:, ~_linked(graph, pairs)], train.n_edges / graph.n_edges
    else:
        pairs = _observed_pairs(graph, round(share * graph.n_pairs), rng)
        train = graph.hiding(np.zeros(graph.n_nodes, bool), pairs.T)
        linked = _linked(graph, pairs)
        edges, non_edges, kept = pairs[:, linked], pairs[:, ~linked], 1.0
    if min(edges.shape[1], non_edges.shape[1], train.n_edges) < FEWEST_SCORED:
        return None
    return Split(train, edges[:, :_MOST_SCORED], non_edges[:, :_MOST_SCORED], density, kept)


def _thin(graph: Graph, share: float, rng: np.random.Generator) -> tuple[Graph, Array]:
    """The graph without a share of its edges, and those edges in random order."""
    n_entries = len(graph.indices)
    entries = np.sort(rng.choice(n_entries, round(share * n_entries), replace=False))
    sources = np.searchsorted(graph.indptr, entries, side="right") - 1
    edges = np.array([sources, graph.indices[entries]])
    if not graph.directed:
        entries, edges = entries[edges[0] < edges[1]], edges[:, edges[0] < edges[1]]
        entries = np.sort(np.append(entries, entries_from(graph, edges[1], edges[0])))
    keep = np.ones(n_entries, bool)
    keep[entries] = False
    train = replace(
        graph,
        indptr=graph.indptr - np.searchsorted(entries, graph.indptr),
        indices=graph.indices[keep],
        weights=None if graph.weights is None else graph.weights[keep],
    )
    return train, rng.permutation(edges, axis=1)


def _observed_pairs(graph: Graph, count: int, rng: np.random.Generator) -> Array:
    """(2, about `count`) distinct observed pairs, uniformly and in random order."""
    hidden, n = graph.unobserved, graph.n_nodes
    reach = n if hidden is None or hidden.reach is None else hidden.reach
    before = np.append(0, np.cumsum(reach - np.arange(n) - 1))
    n_pairs = before[-1] * (1 + graph.directed)
    turned, places = np.divmod(np.sort(rng.choice(n_pairs, min(count, n_pairs), False)), before[-1])
    low = np.searchsorted(before, places, side="right") - 1
    pairs = np.array([low, low + 1 + places - before[low]])
    pairs = np.where(turned, pairs[::-1], pairs)
    observed = slice(None) if hidden is None else ~hidden.hides(pairs[0], pairs[1], graph.directed)
    return rng.permutation(pairs[:, observed], axis=1)


def _linked(graph: Graph, pairs: Array) -> Array:
    entries = entries_from(graph, pairs[0], pairs[1])
    inside = entries < graph.indptr[pairs[0] + 1]
    linked: Array = inside & (graph.indices.take(entries, mode="clip") == pairs[1])
    return linked
