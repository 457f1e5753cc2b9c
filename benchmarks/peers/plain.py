"""EM algorithms and link scores as anyone would write them with SciPy: the baselines."""

from functools import reduce

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import svds
from scipy.special import softmax, xlogy
from scipy.stats import nbinom

UPPER = np.array([[0, 1], [1, 2]])


def _power(factor, levels):
    return reduce(np.kron, [factor] * levels)


def _pair_sums(adjacency, memberships):
    """Each node's neighbours by class; and the edges and non-edges between classes."""
    neighbours, sizes = adjacency @ memberships, memberships.sum(axis=0)
    edges = memberships.T @ neighbours
    return neighbours, edges, np.outer(sizes, sizes) - memberships.T @ memberships - edges


def _likelihood(log_p, edges, gaps, levels):
    chances = _power(np.exp(log_p)[UPPER], levels)
    return (edges * np.log(chances) + gaps * np.log1p(-chances)).sum() / 2


def generator_run(adjacency, levels, rng, max_iterations=500, tolerance=1e-7):
    """The bound and memberships that variational EM reaches on a binary graph, with M = 2."""
    n = adjacency.shape[0]
    digits = np.array(np.unravel_index(np.arange(2**levels), [2] * levels))
    shape = rng.uniform([0.7, 0.05, 0.7], [1, 0.3, 1])
    scale = (adjacency.nnz / n**2) ** (1 / levels) / shape[UPPER].mean()
    log_p, lengths = np.log(np.minimum(scale * shape, 0.99)), np.full(2, 0.5)
    memberships = rng.dirichlet(np.ones(2**levels), n)
    neighbours, bound, step = adjacency @ memberships, -np.inf, 1.0
    for iteration in range(max_iterations):
        chances, log_prior = _power(np.exp(log_p)[UPPER], levels), np.log(_power(lengths, levels))
        others = memberships.sum(axis=0) - memberships - neighbours
        fields = log_prior + neighbours @ np.log(chances) + others @ np.log1p(-chances)
        memberships += step * (softmax(fields, axis=1) - memberships)
        neighbours, edges, gaps = _pair_sums(adjacency, memberships)
        sizes = memberships.sum(axis=0)
        # Parameters learnt from random memberships are flat, and EM stays there.
        learning = iteration >= 20
        if learning:
            ones = np.clip((digits @ sizes).mean() / n, 1e-6, 1 - 1e-6)
            lengths = np.array([1 - ones, ones])
            log_p = minimize(
                lambda x, *sums: -_likelihood(x, *sums, levels) / n,
                log_p,
                args=(edges, gaps),
                bounds=[(-30, -1e-6)] * 3,
            ).x
        before, bound = bound, _likelihood(log_p, edges, gaps, levels)
        bound += sizes @ np.log(_power(lengths, levels)) - xlogy(memberships, memberships).sum()
        # Nodes that all move at once can overshoot.
        step = step / 2 if bound < before else min(1.25 * step, 1.0)
        if learning and abs(bound - before) < tolerance * abs(bound):
            break
    return bound, memberships


def generator_labels(adjacency, levels, seed, starts=5):
    rng = np.random.default_rng(seed)
    runs = (generator_run(adjacency, levels, rng) for _ in range(starts))
    return max(runs, key=lambda run: run[0])[1].argmax(axis=1)


def multiplex_em(ends, known, iterations):
    """The (E, L) posterior of Wu et al.'s EM, under an OR aggregate. `known` is 1, 0 or -1."""
    (first, second), n = ends.T, ends.max() + 1
    hidden, explained = known < 0, (known == 1).any(axis=1, keepdims=True)
    posterior = np.full(known.shape, 1 / known.shape[1])
    for _ in range(iterations):
        degrees = np.column_stack(
            [np.bincount(first, q, n) + np.bincount(second, q, n) for q in posterior.T]
        )
        prior = degrees[first] * degrees[second] / (degrees.sum(axis=0) - 1)
        prior = prior.clip(1e-300, 1 - 1e-5)
        in_some = -np.expm1((hidden * np.log1p(-prior)).sum(axis=1, keepdims=True))
        posterior = np.where(hidden, prior / np.where(explained, 1, in_some), known)
    return posterior


def _in_chunks(score, sources, targets):
    chunks = np.array_split(np.arange(len(sources)), 1 + len(sources) // 20_000)
    return np.concatenate([np.ravel(score(sources[part], targets[part])) for part in chunks])


def low_rank(adjacency, rank, seed, sources, targets):
    """A function that gives these entries of the truncated SVD."""
    left, values, right = svds(adjacency, rank, random_state=seed)
    return lambda: _in_chunks(lambda u, v: (left[u] * right.T[v]) @ values, sources, targets)


def resource_allocation(adjacency, sources, targets):
    """Common neighbours over their degrees, whatever the directions."""
    linked = (adjacency + adjacency.T).sign()
    shared = linked @ sparse.diags(1 / np.maximum(np.diff(linked.indptr), 1))
    return _in_chunks(lambda u, v: shared[u].multiply(linked[v]).sum(axis=1), sources, targets)


def nested_rates(adjacency, levels, sources, targets):
    """Degree-corrected rates of nested blocks, coarsest first, each shrunk towards its parent's.

    Plain block counts would give many hidden edges no chance at all.
    """
    out, into = (np.ravel(adjacency.sum(axis=axis)) + 0.5 for axis in (1, 0))
    rates, above = np.full((1, 1), adjacency.nnz / out.sum() / into.sum()), np.zeros(len(out), int)
    for blocks in levels:
        _, first, blocks = np.unique(blocks, return_index=True, return_inverse=True)
        members = sparse.csr_matrix((np.ones(len(out)), (np.arange(len(out)), blocks)))
        parents = rates[np.ix_(above[first], above[first])]
        edges = (members.T @ adjacency @ members).toarray()
        expected = np.outer(members.T @ out, members.T @ into) * parents
        shape = max(np.geomspace(0.1, 100, 20), key=lambda a: _evidence(edges, expected, a))
        rates, above = parents * (edges + shape) / (expected + shape), blocks
    return -np.expm1(-out[sources] * into[targets] * rates[above[sources], above[targets]])


def _evidence(edges, expected, shape):
    return nbinom.logpmf(edges, shape, shape / (shape + expected)).sum()
