"""Fitting classes as free blocks, and giving them the places in the Kronecker power that suit them.

EM cannot exchange two classes, and it cannot see a split that the generator has no room for. A
free block model has neither trouble, and its Q×Q sums are enough to score every placing.
"""

from functools import cache

import numpy as np

from kronplex._jit.parallel import checkpoint
from kronplex._types import Array
from kronplex.wmgm.generator.em.ascent import Ascent, begin
from kronplex.wmgm.generator.em.kernels.m_step import score_orders
from kronplex.wmgm.generator.em.kernels.swaps import swap_gains
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.em.run import Run
from kronplex.wmgm.generator.model import kronecker
from kronplex.wmgm.generator.search import starts

_CERTAIN = 0.05  # nats of entropy a node, or about one node in a hundred in doubt
_PROMISING = 4  # swaps that are scored at each step; scoring Q of them leads no higher


@cache
def _swaps(count: int) -> Array:
    """An order for each swap of two things."""
    i, j = np.triu_indices(count, 1)
    orders, swap = np.tile(np.arange(count), (len(i), 1)), np.arange(len(i))
    orders[swap, i], orders[swap, j] = j, i
    return orders


@cache
def _flips(base: int, levels: int) -> Array:
    """The identity, and an order for each swap of two base classes at one level."""
    digits, orders = kronecker.digits(base, levels), [np.arange(base**levels)]
    for level in range(levels):
        place = base ** (levels - 1 - level)
        orders += list(orders[0] + (_swaps(base)[:, digits[:, level]] - digits[:, level]) * place)
    return np.array(orders)


def placed(problem: Problem, run: Run, rng: np.random.Generator) -> Ascent:
    """A run of `problem` on another run's classes, in the best order that swaps lead to.

    The first try starts from their present order, and two more from random ones. An order is
    scored after an M-step of its own, which is dear, so only the most promising swaps get one.
    """
    model, (_, (sizes, *_), sums, *_) = problem.model_arrays, run.state  # that of an exact run
    flips, swaps = _flips(problem.base, problem.levels), _swaps(problem.n_classes)
    parameters = starts.random_parameters(problem, rng, starts.MIXED)
    parameters.false_rate[:] = run.parameters.false_rate

    def scores_of(orders: Array) -> Array:
        scores = np.empty(len(orders))
        score_orders(model, parameters, sums, sizes, orders, scores)
        return scores

    def improved(order: Array) -> tuple[float, Array]:
        gains = np.empty(len(swaps))
        for _ in range(4 * problem.n_classes):
            checkpoint()
            scores_of(order[None])  # which leaves its parameters
            swap_gains(model, parameters, sums, sizes, order, gains)
            promising = swaps[np.argsort(-gains, kind="stable")[:_PROMISING]]
            orders = order[np.vstack([flips, promising])]
            scores = scores_of(orders)
            if scores.max() < scores[0] + 0.01:
                break
            order = orders[scores.argmax()]
        return scores.max(), order

    firsts = [flips[0], *(rng.permutation(problem.n_classes) for _ in range(2))]
    _, order = max(map(improved, firsts), key=lambda each: each[0])
    scores_of(order[None])
    return begin(problem, parameters, run.memberships()[:, order])


def fits_its_places(run: Run) -> bool:
    """Whether an exact run's classes are all used and nearly certain, and fit their places.

    They fit if free blocks of the same classes gain less than Schwarz's penalty. At a poor optimum,
    classes are empty or misplaced, or the nodes are in doubt.
    """
    problem, (_, (sizes, *_), sums, *_) = run.problem, run.state
    free = problem.resized(problem.n_classes, 1)
    scores, order = np.empty((2, 1)), np.arange(problem.n_classes)[None]
    blocks = starts.random_parameters(free, np.random.default_rng(0), starts.MIXED)
    score_orders(problem.model_arrays, run.parameters.copy(), sums, sizes, order, scores[0])
    score_orders(free.model_arrays, blocks, sums, sizes, order, scores[1])
    (own, of_free), more = scores[:, 0], free.n_parameters - problem.n_parameters
    certain = run.bound - own < _CERTAIN * problem.n_nodes
    return bool(sizes.min() > 1 and certain and of_free - own < more * np.log(problem.n_nodes) / 2)


def through_free_blocks(
    problem: Problem, memberships: Array | None, rng: np.random.Generator, iterations: int
) -> Ascent:
    """Fit Q free blocks, from these memberships or from random ones, and then place them.

    On a large graph of communities, such starts halve the work of the search.
    """
    free = problem.resized(problem.n_classes, 1)
    kind = (starts.COMMUNITIES, starts.MIXED)[rng.integers(2)]
    if memberships is None:
        blocks = starts.from_scratch(free, kind, rng)
    else:
        blocks = begin(free, starts.random_parameters(free, rng, kind), memberships)
    return placed(problem, blocks.climb(iterations, tolerance=1e-5).run, rng)
