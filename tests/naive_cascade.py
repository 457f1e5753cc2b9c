"""The cascade with dense matrices and loops, straight from its equations."""

import numpy as np
from scipy import special, stats


def rates(counts, exposures, labels, shapes):
    """The ω of every cell, as a matrix for each depth from the root on."""
    depth, found, parents = len(shapes), [], np.ones((1, 1))
    for level, shape in enumerate([1, *shapes]):
        members = np.eye(2**level)[labels >> (depth - level)]
        found.append(refine(parents, members, counts, exposures, shape))
        parents = np.kron(found[-1], np.ones((2, 2)))
    return found


def refine(parents, members, counts, exposures, shape):
    edges, expected = members.T @ counts @ members, members.T @ exposures @ members * parents
    return parents * (edges + shape) / (expected + shape)


def rates_of_a_sweep(counts, exposures, labels, shapes):
    """The leaves' ω, where two families of eight leaves without an edge are not split."""
    found, members = (
        rates(counts, exposures, labels, shapes),
        np.eye(2 ** len(shapes) // 8)[labels // 8],
    )
    is_split, whole = (
        np.kron(each, np.ones((8, 8))) for each in (members.T @ counts @ members, found[-4])
    )
    return np.where(is_split, found[-1], whole)


def rates_without(u, counts, exposures, labels, shapes, lowest):
    """The leaves' ω, with node u taken out of the lowest levels."""
    depth, others = len(shapes), np.arange(len(labels)) != u
    found = rates(counts, exposures, labels, shapes)[depth - lowest]
    for level in range(depth - lowest + 1, depth + 1):
        members = np.eye(2**level)[labels >> (depth - level)] * others[:, None]
        parents = np.kron(found, np.ones((2, 2)))
        found = refine(parents, members, counts, exposures, shapes[level - 1])
    return found


def log_likelihoods(u, counts, exposures, labels, edge_rates, pair_rates, directed):
    """Of node u's pairs, for each leaf that it might be in."""
    found = np.log(edge_rates[:, labels]) @ counts[u] - pair_rates[:, labels] @ exposures[u]
    if directed:
        found += counts[:, u] @ np.log(edge_rates[labels]) - exposures[:, u] @ pair_rates[labels]
    return found


def draw(n, shapes, degree, rng):
    """A directed 0/1 matrix from a cascade of Gamma multipliers, and its nodes' leaves."""
    cells = np.ones((1, 1))
    for shape in shapes:
        cells = np.kron(cells, np.ones((2, 2)))
        cells *= rng.gamma(shape, 1 / shape, cells.shape)
    labels = rng.integers(len(cells), size=n)
    linked = rng.random((n, n), np.float32) < (cells * degree / n / cells.mean())[labels][:, labels]
    np.fill_diagonal(linked, False)
    return linked, labels


def class_chances(counts, exposures, scores, labels, shape, variance, directed):
    """Each node's chance of each class of a block model with weights, given the other nodes'."""
    members = np.eye(labels.max() + 1)[labels]
    edges, expected, summed = (members.T @ each @ members for each in (counts, exposures, scores))
    rates, means = (edges + shape) / (expected + shape), summed / (edges + 1)
    logs = np.tile(np.log(members.sum(axis=0)), (len(labels), 1))
    for u, v, r in np.ndindex(*counts.shape, len(rates)):
        for pair, cell in [((u, v), (r, labels[v])), ((v, u), (labels[v], r))][: 1 + directed]:
            poisson = counts[pair] * np.log(rates[cell]) - exposures[pair] * rates[cell]
            normal = scores[pair] * means[cell] - counts[pair] * means[cell] ** 2 / 2
            logs[u, r] += poisson / variance + normal
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)


def log_evidence(counts, exposures, labels, shape, laws):
    """Of the cells' counts, by integrating each one's rate over a mixture of Gamma laws."""
    members, rates = np.eye(labels.max() + 1)[labels], np.linspace(1e-3, 5, 5000)
    prior = sum(share * stats.gamma.pdf(rates, shape, scale=mean / shape) for share, mean in laws)
    edges, expected = ((members.T @ each @ members).reshape(-1, 1) for each in (counts, exposures))
    logs = edges * np.log(rates) - expected * rates
    return special.logsumexp(logs, axis=1, b=prior * (rates[1] - rates[0])).sum()


def cell_evidence(edges, exposures, weights, variance, shape, laws):
    """Of Poisson counts under a mixture of Gamma laws, and of normal weights over a mean of 0."""
    of_laws = [
        np.log(share)
        + shape * np.log(shape / mean)
        - (edges + shape) * np.log(exposures + shape / mean)
        for share, mean in laws
    ]
    of_edges = special.gammaln(edges + shape) - special.gammaln(shape) + np.logaddexp(*of_laws)
    sums = stats.norm(0, np.sqrt(edges * (edges + variance) + 1e-12))
    centred = stats.norm(0, np.sqrt(edges * variance + 1e-12))
    return of_edges + sums.logpdf(weights) - centred.logpdf(weights)
