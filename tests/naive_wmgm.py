"""The generator model written out densely, straight from its definition."""

from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import entr, softmax


def power(generator, levels):
    return reduce(np.kron, [np.asarray(generator, float)] * levels)


@dataclass
class Dense:
    """A matrix of weight categories, where −1 is unobserved, and a kind of model."""

    categories: np.ndarray
    directed: bool
    likelihood: str
    levels: int
    propensities: np.ndarray | None = None
    outside: np.ndarray | float = 0.0  # 1 for nodes that were not proofread; their pairs are −1 too

    def pair_terms(self, p, s, false_rate=0.0):
        """(n, n, Q, Q): log Pr(r_uv | q, h), and 0 for the diagonal and unobserved pairs."""
        r = self.categories[:, :, None, None]
        true = power(p, self.levels)
        if self.propensities is None:
            chance = true + (1 - true) * false_rate
        else:
            chance = 1 - np.exp(-np.outer(*self.propensities)[:, :, None, None] * true)
        terms = np.where(r > 0, np.log(chance), np.log1p(-chance))
        if self.likelihood != "binary":
            ratio = true if self.likelihood == "geometric" else power(s, self.levels)
            terms = terms + (r > 0) * ((r - 1) * np.log(ratio) + np.log1p(-ratio))
        seen = (self.categories >= 0) & ~np.eye(len(r), dtype=bool)
        return terms * seen[:, :, None, None]

    def bound(self, tau, lengths, p, s, false_rate=0.0):
        pairs = np.einsum("uq,vh,uvqh->", tau, tau, self.pair_terms(p, s, false_rate))
        prior = (tau * np.log(power(lengths, self.levels))).sum()
        return prior + entr(tau).sum() + pairs / (1 if self.directed else 2)

    def e_step(self, tau, lengths, p, s, false_rate=0.0, phases=None):
        """Update the nodes in order: one at a time, or those of each phase together."""
        tau, terms = tau.copy(), self.pair_terms(p, s, false_rate)
        for rows in np.arange(len(tau))[:, None] if phases is None else phases:
            logits = np.einsum("vh,uvqh->uq", tau, terms[rows])
            if self.directed:
                logits += np.einsum("vh,vuhq->uq", tau, terms[:, rows])
            tau[rows] = softmax(logits + np.log(power(lengths, self.levels)), axis=1)
        return tau

    def shares(self, tau, base):
        """Of each base class, over all nodes and levels."""
        grid = tau.sum(axis=0).reshape([base] * self.levels)
        counts = sum(np.moveaxis(grid, k, 0).reshape(base, -1).sum(1) for k in range(self.levels))
        return counts / counts.sum()

    def m_step(self, tau, base):
        """The lengths and the two generators, from a general-purpose optimiser."""
        lengths = self.shares(tau, base)

        def generators(x):
            both = x.reshape(2, base, base)
            return both if self.directed else (both + both.swapaxes(1, 2)) / 2

        best = minimize(
            lambda x: -self.bound(tau, lengths, *generators(x)),
            np.full(2 * base * base, 0.5),
            bounds=[(1e-4, 1 - 1e-4)] * (2 * base * base),
            options={"ftol": 1e-15, "gtol": 1e-8},
        )
        return lengths, *generators(best.x)

    def label_marginals(self, lengths, p, s, false_rate=0.0):
        """(n, Q), by enumerating every labelling."""
        terms, prior = self.pair_terms(p, s, false_rate), np.log(power(lengths, self.levels))
        n = len(terms)
        labels = np.array(list(product(range(len(prior)), repeat=n)))
        joint = prior[labels].sum(axis=1)
        for u, v in product(range(n), repeat=2):
            joint += terms[u, v, labels[:, u], labels[:, v]] / (1 if self.directed else 2)
        return np.array([np.bincount(column, softmax(joint)) for column in labels.T])


def gradient(function, at, width=1e-5):
    steps = width * np.eye(at.size).reshape(-1, *at.shape)
    slopes = [function(at + step) - function(at - step) for step in steps]
    return np.reshape(slopes, at.shape) / (2 * width)


class ManyLevels(Dense):
    """The many-level iteration: every ordered pair counts as empty, a node with itself too.

    Only the pairs of two nodes that were not proofread do not.

    The others take that back, and edges add their own term, at the pair's mean of log P and log S.
    """

    @property
    def share(self):
        return 1 if self.directed else 0.5

    @property
    def scales(self):
        n = len(self.categories)
        return np.ones((2, n)) if self.propensities is None else self.propensities

    def absent(self, rates, false_rate):
        return np.log((1 - rates) * (1 - false_rate)) if self.propensities is None else -rates

    def class_pairs(self, tau):
        return self.share * (
            np.outer(*(self.scales @ tau)) - np.outer(*(self.scales * self.outside @ tau))
        )

    def as_empty(self, tau, p, false_rate):
        return (self.class_pairs(tau) * self.absent(power(p, self.levels), false_rate)).sum()

    def typical(self, tau, generator):
        return np.exp(tau @ np.log(power(generator, self.levels)) @ tau.T)

    def listed(self, tau, p, s, false_rate):
        r = (self.categories - np.eye(len(tau))) * (1 - np.outer(self.outside, self.outside))
        absent = self.absent(self.typical(tau, p) * np.outer(*self.scales), false_rate)
        edge = np.log(-np.expm1(absent))
        if self.likelihood != "binary":
            ratio = self.typical(tau, p if self.likelihood == "geometric" else s)
            edge += (r - 1) * np.log(ratio) + np.log1p(-ratio)
        return self.share * ((r > 0) * edge - (r != 0) * absent).sum()

    def energy(self, tau, lengths, p, s, false_rate):
        prior = (tau * np.log(power(lengths, self.levels))).sum()
        return prior + self.as_empty(tau, p, false_rate) + self.listed(tau, p, s, false_rate)

    def bound(self, tau, *values):
        return self.energy(tau, *values) + entr(tau).sum()

    def e_step(self, tau, *values, phases, step=1):
        """The nodes of a phase move together, by `step` of the way in their logits."""
        tau = tau.copy()
        for rows in filter(len, phases):

            def energy(own, rows=rows):
                moved = tau.copy()
                moved[rows] = own
                return self.energy(moved, *values)

            logits = (1 - step) * np.log(tau[rows]) + step * gradient(energy, tau[rows])
            tau[rows] = softmax(logits, axis=1)
        return tau

    def m_step(self, tau, lengths, p, s, false_rate):
        """Maximise with the listed pairs at their tangent, and the weights of expected edges."""
        before, true = np.log([p, s]), power(p, self.levels)
        slopes = gradient(lambda logs: self.listed(tau, *np.exp(logs), false_rate), before)
        edges = self.class_pairs(tau) * (true + (1 - true) * false_rate)
        heavier = edges / (1 / power(s, self.levels) - 1)

        def mirrored(x):
            logs = x.reshape(before.shape)
            return logs if self.directed else (logs + logs.swapaxes(1, 2)) / 2

        def loss(x):
            p, s = np.exp(mirrored(x))
            ratios = power(s, self.levels)
            weights = (heavier * np.log(ratios) + edges * np.log1p(-ratios)).sum()
            return -self.as_empty(tau, p, false_rate) - (slopes * mirrored(x)).sum() - weights

        highest = np.repeat([-1e-7 if self.propensities is None else 10, -1e-7], p.size)
        limits = [(-30, each) for each in highest]
        best = minimize(loss, before.ravel(), bounds=limits, options={"ftol": 1e-15, "gtol": 1e-8})

        typical = self.typical(tau, p)
        false = (
            (self.categories > 0) * (1 - typical / (typical + (1 - typical) * false_rate))
        ).sum()
        empty = ((self.categories == 0) & ~np.eye(len(tau), dtype=bool)).sum()
        return self.shares(tau, len(lengths)), *np.exp(mirrored(best.x)), false / (false + empty)


def random_categories(rng, n, directed, likelihood, density=0.35):
    weights = 1 if likelihood == "binary" else rng.geometric(0.55, (n, n))
    matrix = (rng.random((n, n)) < density) * weights * ~np.eye(n, dtype=bool)
    return matrix if directed else np.triu(matrix) + np.triu(matrix).T


def random_generator(rng, base, directed, low=0.25, high=0.85):
    matrix = rng.uniform(low, high, (base, base))
    return matrix if directed else (matrix + matrix.T) / 2
