"""The test of each pair of types: between two networks, and between two groups of networks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.celltypes.kernels.moments import EDGE, N_MOMENTS, SOURCE, TARGET, pair_moments
from kronplex.celltypes.typed import Typed
from kronplex.graph.adjacency import grouped

_BORROWED = 4  # the degrees of freedom that a pair's variance takes from the other pairs'
_AGREEING = 3  # standard errors from the middle pair, within which a pair shows the shared change


class Changes(NamedTuple):
    """For each pair of types. `rates` has a row for each side, and `scores` follow Student's t."""

    pairs: Array
    rates: Array
    shared_ratio: float
    agreeing: Array  # the pairs from which that was taken
    ratios: Array  # with the two ends of the interval
    scores: Array
    freedom: Array


def between_networks(*networks: Typed, n_types: int, least_edges: int) -> Changes:
    """A score test of each pair's two rates, with Wilson's interval for their ratio."""
    pairs, moments, shared_sizes = _moments(networks, n_types, least_edges)
    room = np.array([each.room(pairs, n_types) for each in networks])
    tested = (room > 0).all(axis=0)
    pairs, moments, room = pairs[tested], moments[..., tested], room[:, tested]
    rates = moments[EDGE, :2] / room
    sizes = np.array([*(each.sizes(n_types) for each in networks), shared_sizes], float)
    units = _Units(moments, room, sizes[:, pairs[:, 0]], sizes[:, pairs[:, 1]])
    within, directed = pairs[:, 0] == pairs[:, 1], networks[0].graph.directed

    shared = float(np.exp(_middle(_log_ratios(*rates))))
    first, second = rates[0], rates[1] / shared
    mean = (first + second) / 2
    variance = units.variance(shared, within, directed)[0]
    shift, agreeing, doubt = _consensus((second - first) / mean, variance / mean**2)
    shared *= (2 + shift) / (2 - shift)

    variance, freedom = units.variance(shared, within, directed)
    second = rates[1] / shared
    variance += doubt * ((first + second) / 2) ** 2
    share, count = second / (first + second), (first + second) ** 2 / variance
    pull = scipy.special.stdtrit(freedom, 0.975) ** 2 / count
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    ends = (share + pull / 2 + [[-1], [1]] * margin) / (1 + pull)
    shares = np.array([share, np.minimum(ends[0], share), np.maximum(ends[1], share)]).clip(0, 1)
    with np.errstate(divide="ignore"):
        ratios = shares / (1 - shares)
    scores = (second - first) / np.sqrt(variance)
    return Changes(pairs, rates, shared, agreeing, ratios, scores, freedom)


class _Units(NamedTuple):
    """The moments of each pair of types. `sources` and `targets` count first, second and shared."""

    moments: Array
    room: Array
    sources: Array
    targets: Array

    def variance(self, shared: float, within: Array, directed: bool) -> tuple[Array, Array]:
        """Of the difference between the rates, with its degrees of freedom.

        It has the edges' own noise, and at each end what the nodes vary beyond that.
        """
        scales = 1 / (self.room * [[1], [shared]])
        mean = (self.moments[EDGE, :2] * scales).mean(axis=0)
        # One more pair without an edge keeps a single edge from looking certain.
        both = np.minimum(self.sources[2] * self.targets[2], self.room.min(axis=0))
        edges = self._squares(EDGE, np.array([*self.room, both]) + 1, scales)
        edges = np.maximum(edges, 1e-18 * mean**2)  # rounding, where the graphs are alike
        variance = edges * np.where(within & (not directed), 2, 1)
        doubt = variance**2 / self.moments[EDGE, -1]
        for unit, sizes in (SOURCE, self.sources), (TARGET, self.targets):
            nodes = sizes[0] + sizes[1] - sizes[2]
            freedom = nodes - np.where(sizes[2] > 0, 1, 2)
            own = self._squares(unit, sizes, scales) * nodes / np.maximum(freedom, 1) - edges
            # A type of few nodes borrows how much a node typically varies in the other types.
            per_node = mean**2 * (1 / sizes[0] + 1 / sizes[1])
            precision = np.minimum(freedom, _BORROWED) * np.minimum(per_node / edges, 1) ** 2
            typical = max(precision @ (own / per_node) / (precision.sum() + 1e-300), 0)
            excess = (freedom * own + _BORROWED * typical * per_node) / (freedom + _BORROWED)
            # Within a type, one node is at both ends. Even wiring cancels at most half the noise.
            excess = np.maximum(excess * np.where(within, 2, 1), -edges / 4)
            variance = variance + excess
            unsure = freedom * (excess + edges) ** 2 + _BORROWED * excess**2
            doubt = doubt + unsure / (freedom + _BORROWED) ** 2
        return variance, variance**2 / doubt

    def _squares(self, unit: int, counts: Array, scales: Array) -> Array:
        """The sum of squares of the units' centred shares in the difference of the rates."""
        moments = self.moments[unit]
        totals, means = moments[:2], moments[:2] / counts[:2]
        squares = moments[2:4] - totals * means
        products = moments[4] - (moments[5:7] * means[::-1]).sum(axis=0)
        products += counts[2] * means.prod(axis=0)
        # A small graph with few edges would look certain, so the pooled estimate is a floor.
        pooled = (squares * (scales * self.room) ** 2).sum(axis=0) / self.room.prod(axis=0)
        apart = np.maximum((squares * scales**2).sum(axis=0), pooled)
        return np.asarray(apart - 2 * products * scales.prod(axis=0))


def _moments(networks: Sequence[Typed], n_types: int, least: int) -> tuple[Array, Array, Array]:
    """The pairs of types, their moments along the last axis, and each type's shared neurons."""
    n = max(each.neurons.max() for each in networks) + 1
    types, copies = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    for each in networks:
        types[each.neurons], copies[each.neurons] = each.types, copies[each.neurons] + 1
    types, shared = types[:-1], copies[:-1] == 2
    both = networks[0].matrix(n) + 1j * networks[1].matrix(n)
    most = min(2 * both.nnz // least, both.nnz, n_types**2)
    pairs, out = np.empty((most, 2), np.int64), np.empty((most, 3, N_MOMENTS))
    scratch = np.zeros((n_types, 3, N_MOMENTS)), np.zeros(n_types, complex), np.zeros(n, complex)
    rows = both.indptr.astype(np.int64), both.indices.astype(np.int32), both.data
    count = pair_moments(*rows, types, shared, *grouped(types, n_types), least, scratch, pairs, out)
    pairs, out = pairs[:count], out[:count]
    kept = _distinct(pairs, out[:, EDGE, -1], networks[0].graph.directed, least)
    moments = np.ascontiguousarray(out[kept].transpose(1, 2, 0))
    return pairs[kept], moments, np.bincount(types[shared], minlength=n_types)


def _distinct(pairs: Array, entries: Array, directed: bool, least: int) -> Array:
    """Which pairs have enough edges, and are not the mirror of another."""
    sources, targets = pairs.T
    if directed:
        return entries >= least
    return np.asarray((sources <= targets) & (entries >= least * (1 + (sources == targets))))


def between_groups(networks: list[Typed], n_first: int, n_types: int, least: int) -> Changes:
    """A moderated t-test of each pair's log rates (Smyth 2004)."""
    sums = [each.by_types(n_types) for each in networks]
    pooled = sum(sums[1:], sums[0]).tocoo()
    pairs = np.column_stack(pooled.coords)
    pairs = pairs[_distinct(pairs, pooled.data.imag, networks[0].graph.directed, least)]
    room = np.array([each.room(pairs, n_types) for each in networks])
    sides = slice(n_first), slice(n_first, None)
    counts = np.array([(room[side] > 0).sum(axis=0) for side in sides])
    tested = (counts >= 2).all(axis=0)
    pairs, counts, room = pairs[tested], counts[:, tested], np.where(room, room, np.nan)[:, tested]
    _check_some(len(pairs))
    totals = np.array([each[*pairs.T] for each in sums])
    rates, edges = totals.real / room, totals.imag.sum(axis=0)

    reference = np.nanmean(rates, axis=0)
    scales = np.exp([np.median(_log_ratios(reference, each)) for each in rates])
    scaled = rates / scales[:, None]
    # Half an edge of the pair's usual weight keeps the log of a network that has none finite.
    logs = np.log(scaled + np.nansum(scaled, axis=0) / edges / 2)
    means = np.array([np.nanmean(logs[side], axis=0) for side in sides])
    squares = sum(np.nanvar(logs[side], axis=0) * n for side, n in zip(sides, counts, strict=True))
    freedom = counts.sum(axis=0) - 2
    # What pairs with about as many edges vary is the prior.
    typical = pd.Series(squares / freedom).groupby(np.log2(edges).astype(int)).transform("mean")
    variance = (squares + _BORROWED * typical.to_numpy()) / (freedom + _BORROWED)
    variance = np.maximum(variance, 1e-18) * (1 / counts).sum(axis=0)
    change = means[1] - means[0] + np.diff([np.log(scales[side]).mean() for side in sides])
    middle = _middle(change)
    shift, agreeing, doubt = _consensus(change - middle, variance)
    change, errors, freedom = (
        change - middle - shift,
        np.sqrt(variance + doubt),
        freedom + _BORROWED,
    )
    margins = scipy.special.stdtrit(freedom, 0.975) * errors
    ratios = np.exp([change, change - margins, change + margins])
    rates = np.array([np.nanmean(rates[side], axis=0) for side in sides])
    ratios[:2, rates[1] == 0], ratios[::2, rates[0] == 0] = 0, np.inf
    shared = float(np.exp(middle + shift))
    return Changes(pairs, rates, shared, agreeing, ratios, change / errors, freedom)


def _log_ratios(first: Array, second: Array) -> Array:
    """Of the pairs that both have."""
    both = (first > 0) & (second > 0)
    _check_some(int(both.sum()))
    return np.asarray(np.log(second[both] / first[both]))


def _middle(changes: Array) -> float:
    """The median. Of two middle values it is the lesser change, as their mean may fit no pair."""
    middles = np.sort(changes)[[(len(changes) - 1) // 2, len(changes) // 2]]
    return float(min(middles, key=abs))


def _consensus(changes: Array, variances: Array) -> tuple[float, Array, Array]:
    """The weighted mean of the changes that are near 0, and which those are.

    Last comes the variance that this mean adds to each other change, which is much if they are few.
    """
    agreeing = changes**2 <= _AGREEING**2 * variances
    precisions = agreeing / variances
    return float(precisions @ changes / precisions.sum()), agreeing, ~agreeing / precisions.sum()


def _check_some(count: int) -> None:
    if count == 0:
        raise InputError(
            "the networks share no pair of types with enough edges: check that their types have "
            "the same names, or lower least_edges"
        )
