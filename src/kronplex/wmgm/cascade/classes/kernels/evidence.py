"""The evidence for keeping cells apart, eight unions at a time.

The edges of a cell are a Poisson count, whose rate has a mixture of two Gamma laws as its prior.
Their standardised log weights are normal, about a mean that is itself standard normal.
"""

import math

from kronplex._jit.compiler import jit_inline, jit_lean
from kronplex._jit.lanes import LANES, Lanes, exp, load, log, maximum, minimum, spread, store
from kronplex._types import Array

SHAPE = 0.2
"""Of the rates' Gamma prior. It is vague, as rates within a class may be hundreds of times 1."""

RARE, HIGH = 0.01, 100.0
"""Most cells have rates near 1. This share, such as a small community's own, has this mean."""

EDGES, EXPOSURE, WEIGHTS, SQUARES, PAIRS = range(5)

_LEAST_OF_WEIGHTS = 0.5  # of their variance in a cell, where that of all edges is 1
_PRIOR_WEIGHTS = 4  # edges of the usual variance, which temper that of a cell's few weights
_ODDS = math.log(RARE / (1 - RARE)) - SHAPE * math.log(HIGH)
# What the prior and Stirling's series add to the evidence of any cell.
_CONSTANT = math.log((1 - RARE) * SHAPE**SHAPE * math.sqrt(2 * math.pi) / math.gamma(SHAPE))


@jit_inline
def _of_edges(count: Lanes, exposure: Lanes) -> Lanes:
    """The log evidence plus the count, which joining keeps, and which would swamp the rest."""
    x, y = count + SHAPE, exposure + SHAPE
    z = x + 2.0  # Γ(x) = Γ(z) / (x·(x + 1)), and z is large enough for Stirling's series
    ratio, inverse = z / (x * (x + 1.0)), 1.0 / z
    series = inverse * (1 / 12 - inverse * inverse * (1 / 360))
    usual = x * log(z / y) + log(z * ratio * ratio) * 0.5 + series + (_CONSTANT - 2 - SHAPE)
    odds = x * log(y / (exposure + SHAPE / HIGH)) + _ODDS
    return usual + maximum(odds, 0.0) + log(1.0 + exp(minimum(odds, 0.0 - odds)))


@jit_inline
def _of_weights(count: Lanes, weights: Lanes, variance: Lanes) -> Lanes:
    """The log evidence, over that of mean 0."""
    fit = weights * weights / (variance * (count + variance))
    return (fit - log(1.0 + count / variance)) * 0.5


@jit_inline
def _union(cells: Array, statistic: int, at: int) -> Lanes:
    summed = spread(0.0)
    for part in range(cells.shape[1]):
        summed += load(cells, (statistic, part, at))
    return summed


@jit_lean
def joining_losses(cells: Array, least_variance: float, losses: Array, variances: Array) -> None:
    """For (5, parts, unions) sums: the log evidence of the parts, less that of their union.

    `variances` gets that of each union's weights. The unions are a multiple of eight.
    """
    for at in range(0, len(losses), LANES):
        edges, weights = _union(cells, EDGES, at), _union(cells, WEIGHTS, at)
        # A pair holds one edge at most, so a full cell's count varies less than a Poisson one.
        full = edges / maximum(_union(cells, PAIRS, at), 1.0)
        scale = 1.0 / maximum(1.0 - full, least_variance)
        scatter = _union(cells, SQUARES, at) - weights * weights / (edges + 1.0)
        # Where nearly all weights are equal, the others are not as rare as a normal law has it.
        variance = maximum((scatter + _PRIOR_WEIGHTS) / (edges + _PRIOR_WEIGHTS), _LEAST_OF_WEIGHTS)
        weighted = minimum(_union(cells, SQUARES, at) * 1e30, 1.0)
        loss = 0.0 - _of_edges(edges * scale, _union(cells, EXPOSURE, at) * scale)
        loss -= weighted * _of_weights(edges, weights, variance)
        for part in range(cells.shape[1]):
            count = load(cells, (EDGES, part, at))
            loss += _of_edges(count * scale, load(cells, (EXPOSURE, part, at)) * scale)
            loss += weighted * _of_weights(count, load(cells, (WEIGHTS, part, at)), variance)
        store(losses, (at,), loss)
        store(variances, (at,), variance)
