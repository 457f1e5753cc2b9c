"""What a node has by itself: its degrees, and the mean weights of its edges.

The block model takes these traits out, so it cannot see classes that differ in nothing else, such
as sources and sinks. Where it takes them out imperfectly, it cuts their smooth spread into slices.
So a gap in a trait parts two classes, and a smooth spread does not.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kronplex._types import Array
from kronplex.graph.adjacency import grouped
from kronplex.wmgm.cascade.classes.blocks import Blocks, renumbered
from kronplex.wmgm.cascade.classes.merging import nearest_pairs

_BINS = 24  # of a histogram of a trait
_VALLEY, _SURE = 0.2, 4.0  # its height over the lower peak's, and the standard errors of its depth
_EXPLAINED = 0.12  # of how two slices differ. Noise in the traits hides most of what they explain


def traits_of(blocks: Blocks, rng: np.random.Generator) -> Array:
    """(traits, n) log degrees and mean weights. A jitter fills the steps that one edge makes."""
    counts = blocks.layout.degrees[: blocks.n_sides]
    degrees = counts / blocks.shares[: blocks.n_sides].clip(min=1e-9)
    traits = list(np.log1p(degrees + rng.random(degrees.shape)))
    for means, count in zip(blocks.mean_weights, counts, strict=False):
        traits.append(
            means + (rng.random(blocks.n) - 0.5) * blocks.weight_range / count.clip(min=1)
        )
    return np.array(traits)


def cut_at_gaps(blocks: Blocks, labels: Array, traits: Array) -> Array:
    """Cut each class wherever a trait of its proofread nodes falls into two groups."""
    for trait in traits:
        seen = np.where((blocks.layout.inside > 0) & ~np.isnan(trait), labels, -1)
        members, starts = grouped(seen, labels.max() + 1)
        cuts = [_gap(trait[members[start:stop]]) for start, stop in pairwise(starts[:-1])]
        labels = renumbered(2 * labels + (trait > np.array(cuts)[labels]))
    return labels


def joined_along_gradients(blocks: Blocks, labels: Array, traits: Array) -> Array:
    """Join neighbouring classes that are only slices of a smooth spread of traits."""
    traits, is_new = np.nan_to_num(traits).T, np.ones(labels.max() + 1, bool)
    while labels.any():
        pairs = nearest_pairs(blocks.cells(labels), 2)
        slices = _slices(blocks, labels, traits, pairs[is_new[pairs].any(axis=1)])
        if len(slices) == 0:
            break
        links = sparse.coo_array((np.ones(len(slices)), slices.T), (len(is_new),) * 2)
        joined = connected_components(links, directed=False)[1]
        labels, is_new = joined[labels], np.bincount(joined) > 1
    return labels


def _slices(blocks: Blocks, labels: Array, traits: Array, pairs: Array) -> Array:
    """Those pairs of classes within which nodes lean to the other as their traits get nearer it.

    In an analysis of covariance, those slopes then explain how the classes themselves differ.
    """
    (members, starts), lean = grouped(labels, labels.max() + 1), blocks.leanings(labels)
    nodes = np.split(members, starts[1:-2])
    means = np.array([traits[own].mean(axis=0) for own in nodes])
    within = [traits[own] - mean for own, mean in zip(nodes, means, strict=True)]
    scatters = np.array([own.T @ own for own in within])[pairs].sum(axis=1)
    shifts = means[pairs[:, 0]] - means[pairs[:, 1]]
    discriminants = np.matvec(np.linalg.pinv(scatters, hermitian=True), shifts)  # Fisher's

    def are_slices(pair: Array, direction: Array) -> bool:
        places = np.concatenate([within[label] @ direction for label in pair])
        first, second = (lean(nodes[label], *pair) for label in pair)
        residuals = np.concatenate([first - first.mean(), second - second.mean()])
        error = np.sqrt(residuals.var() * (places @ places))
        least = max(_EXPLAINED * (first.mean() - second.mean()), _SURE * error)
        return bool(residuals @ places > least)

    return pairs.compress(list(map(are_slices, pairs, discriminants)), axis=0)


def _gap(values: Array) -> float:
    """Where the values' histogram has its clearest valley, or infinity if it has none."""
    if len(values) < 2 * _SURE**2:
        return np.inf
    counts, edges = np.histogram(values, _BINS)
    counts = np.convolve(counts, np.ones(3), "same")
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    depths = np.where(counts < _VALLEY * peaks, (peaks - counts) / np.sqrt(peaks + counts + 1), 0)
    at = depths.argmax()
    return float(edges[at : at + 2].mean()) if depths[at] > _SURE else np.inf
