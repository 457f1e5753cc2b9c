"""The best cut of each class in two."""

import numpy as np

from kronplex._jit.compiler import jit, jit_inner
from kronplex._jit.parallel import parallel
from kronplex._types import Array
from kronplex.celltypes.kernels.rows import Groups, Rows
from kronplex.graph.kernels.neighbours import span

_POWER_STEPS, _WALK_STEPS, _MIDPOINT_STEPS = 8, 4, 8
_LEAST_CONTRASTED = 50  # a smaller class has too few members in any one place
_TINY = np.float32(1e-30)


@parallel
@jit
def bisect(
    block: int,
    blocks: Array,
    profiles: Rows,
    partners: Rows,
    classes: Groups,
    scores: Array,
    sides: Array,
    gains: Array,
) -> None:
    """Cut each class across its leading principal direction, and mark one of the `sides`.

    Types interleave, while places and the share of synapses detected vary slowly. So a node's score
    is taken less that of its classmates nearby: those with the same `partners`, by their weights.

    `scores` are random numbers to start from, and are overwritten. `gains` get the sum of the
    squared scores that each cut explains.
    """
    direction = np.zeros(profiles.width, np.float32)
    at_partners = np.zeros(partners.width, np.float32)
    for group in range(blocks[block], blocks[block + 1]):
        first, stop = classes.bounds[group], classes.bounds[group + 1]
        members, own = classes.places[first:stop], scores[first:stop]
        _centre(own, 1.0)
        for _ in range(_POWER_STEPS):
            _through_columns(profiles, members, own, direction)
            _centre(own, np.sqrt(_dot(direction, direction)))
        if len(own) > _LEAST_CONTRASTED:
            _contrast(partners, members, own, at_partners)
        gains[group] = _cut(own)
        for row in range(len(own)):
            sides[members[row]] = own[row] > 0


@jit_inner
def _through_columns(rows: Rows, members: Array, scores: Array, sums: Array) -> None:
    """Multiply the scores by X Xᵀ, where X is the members' rows. `sums` gets Xᵀ scores."""
    columns, values = rows.columns, rows.values
    sums[:] = 0
    for row in range(len(scores)):
        score, member = scores[row], np.uint64(members[row])
        for entry in span(rows.starts[member], rows.stops[member]):
            sums[columns[entry]] += score * values[entry]
    for row in range(len(scores)):
        total, member = np.float32(0), np.uint64(members[row])
        for entry in span(rows.starts[member], rows.stops[member]):
            total += sums[columns[entry]] * values[entry]
        scores[row] = total


@jit_inner
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@jit_inner
def _centre(scores: Array, scale: float) -> None:
    mean = scores.mean()
    for row in range(len(scores)):
        scores[row] = (scores[row] - mean) / (scale + _TINY)


@jit_inner
def _contrast(partners: Rows, members: Array, scores: Array, sums: Array) -> None:
    """Take from each score the mean of those that a short walk through shared partners reaches."""
    totals, means = np.ones_like(scores), scores.copy()
    _through_columns(partners, members, totals, sums)
    for _ in range(_WALK_STEPS):
        _through_columns(partners, members, means, sums)
        for row in range(len(scores)):
            means[row] /= totals[row] + _TINY
    for row in range(len(scores)):
        scores[row] -= means[row]


@jit_inner
def _cut(scores: Array) -> float:
    """Shift the scores until 0 is halfway between the means of the two sides. Return the gain."""
    gain = 0.0
    _centre(scores, 1.0)
    for _ in range(_MIDPOINT_STEPS):
        above, upper, lower = 0, 0.0, 0.0
        for score in scores:
            above += score > 0
            upper += max(score, 0)
            lower += min(score, 0)
        below = len(scores) - above
        if above == 0 or below == 0:
            return 0.0
        gain = (upper / above - lower / below) ** 2 * above * below / len(scores)
        for row in range(len(scores)):
            scores[row] -= (upper / above + lower / below) / 2
    return gain
