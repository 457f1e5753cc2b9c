"""Graphs drawn from a model, for nodes whose classes are given."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from scipy import sparse

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm.base.surrogates import MAX_EDGES
from kronplex.wmgm.generator.model.kernels.choosing import invert_rows
from kronplex.wmgm.generator.model.kernels.skipping import skip_to_edges
from kronplex.wmgm.generator.model.variant import Variant


class BlockModel(Protocol):
    """A model as tables of its Q classes, which is all that drawing needs. See `Model`."""

    @property
    def variant(self) -> Variant: ...
    @property
    def directed(self) -> bool: ...
    @property
    def class_lengths(self) -> Array: ...
    @property
    def class_probabilities(self) -> Array: ...
    @property
    def class_ratios(self) -> Array: ...
    @property
    def typical_weights(self) -> Array | None: ...
    @property
    def propensities(self) -> Array | None: ...


def finite_ratios(model: BlockModel) -> Array:
    """The model's `class_ratios`, unless they give infinite weights."""
    if ((ratios := model.class_ratios) >= 1).any():
        raise InputError(
            "a geometric ratio of 1 gives infinite weights: lower it, or use likelihood='binary'"
        )
    return ratios


def draw_labels(memberships: Array, rng: np.random.Generator) -> Array:
    """A class for each node, drawn from its memberships."""
    labels = np.empty(len(memberships), np.int64)
    invert_rows(np.ascontiguousarray(memberships), rng.random(len(labels)), labels)
    return labels


def draw_graph(
    model: BlockModel,
    labels: Array,
    nodes: Array,
    rng: np.random.Generator,
    n_edges: float | None = None,
) -> Graph:
    """A graph on `nodes`, whose classes are `labels`; with `n_edges`, expected to have so many."""
    ratios = finite_ratios(model)
    members = np.argsort(labels.astype(np.int16), kind="stable").astype(np.int32)
    starts = np.append(0, np.cumsum(np.bincount(labels, minlength=len(ratios))))
    if model.variant.degree_corrected:
        pairs = _degree_corrected_pairs(model, starts, members, rng)
    else:
        pairs = _plain_pairs(model, starts, members, rng, n_edges)

    # Drawing every ordered pair within a class, and dropping the surplus, keeps the draws simple.
    found = []
    for q, sources, targets in pairs:
        other = labels[targets]
        keep = sources != targets if model.directed else (other != q) | (sources < targets)
        found.append((sources[keep], targets[keep], _weights(model, ratios[q, other[keep]], rng)))
    sources, targets, weights = (np.concatenate(column) for column in zip(*found, strict=True))
    found.clear()
    matrix = sparse.csr_array((weights, (sources, targets)), shape=(len(nodes), len(nodes)))
    return Graph.from_csr(matrix if model.directed else matrix + matrix.T, nodes, model.directed)


def _weights(model: BlockModel, ratios: Array, rng: np.random.Generator) -> Array:
    if model.variant.likelihood == "binary":
        return np.ones(len(ratios), np.uint8)
    categories = rng.geometric(1 - ratios)
    if model.typical_weights is None:
        return categories.astype(np.min_scalar_type(categories.max(initial=1)))
    weights: Array = model.typical_weights[np.minimum(categories, len(model.typical_weights)) - 1]
    return weights


def _to_draw(model: BlockModel, expected: Array) -> Array:
    """The part of the (Q, Q) expected edges that is drawn, unless they are too many."""
    total = expected.sum() / (1 if model.directed else 2)
    if total > MAX_EDGES:
        raise InputError(f"the sample would have {total:,.0f} edges; the limit is {MAX_EDGES:,}")
    return expected if model.directed else np.triu(expected)


def _matched(chances: Array, sizes: Array, n_entries: float) -> Array:
    """1 − (1 − chances)^c, with the c that gives classes of these sizes so many linked pairs."""
    pairs, matched, exponent = np.outer(sizes, sizes) - np.diag(sizes), chances, 1.0
    for _ in range(4):
        exponent *= n_entries / (pairs * matched).sum()
        matched = 1 - (1 - chances) ** exponent
    return matched


def _plain_pairs(
    model: BlockModel,
    starts: Array,
    members: Array,
    rng: np.random.Generator,
    n_edges: float | None,
) -> Iterator[tuple[int, Array, Array]]:
    chances, sizes = model.class_probabilities, np.diff(starts)
    if n_edges is not None:
        chances = _matched(chances, sizes, n_edges * (1 if model.directed else 2))
    for q, mean in enumerate(_to_draw(model, np.outer(sizes, sizes) * chances).sum(1)):
        count = -1
        while count < 0:  # eight standard deviations of room: a second try is all but impossible
            gaps = rng.standard_exponential(int(mean + 8 * np.sqrt(mean)) + 20)
            ends = np.empty((2, len(gaps)), np.int32)
            count = skip_to_edges(q, chances[q], starts, members, model.directed, gaps, *ends)
        yield q, ends[0, :count], ends[1, :count]


def _degree_corrected_pairs(
    model: BlockModel, starts: Array, members: Array, rng: np.random.Generator
) -> Iterator[tuple[int, Array, Array]]:
    """A Poisson number of hits on each pair; one or more make an edge."""
    assert model.propensities is not None
    up_to = np.pad(np.cumsum(model.propensities[:, members], axis=1), ((0, 0), (1, 0)))
    masses = np.diff(up_to[:, starts])

    def pick(side: int, classes: Array) -> Array:
        marks = up_to[side, starts[classes]] + rng.random(len(classes)) * masses[side, classes]
        places = np.searchsorted(up_to[side], marks, side="right") - 1
        nodes: Array = members[np.minimum(places, starts[classes + 1] - 1)]
        return nodes

    rates = np.outer(*masses) * model.class_probabilities
    for q, means in enumerate(_to_draw(model, rates)):
        others = np.repeat(np.arange(len(means)), rng.poisson(means))
        hits = pick(0, np.full(len(others), q)).astype(np.int64) << 32 | pick(1, others)
        pairs = np.unique(hits)
        yield q, (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
