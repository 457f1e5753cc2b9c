"""The renaming of base classes that brings one generator closest to another."""

from itertools import permutations
from typing import Protocol

import numpy as np
import scipy

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.wmgm.generator.model.generator import Model

MOST_ENUMERATED = 7  # up to this M every order is tried, as there are at most 5,040


class Generator(Protocol):
    @property
    def lengths(self) -> Array: ...
    @property
    def probabilities(self) -> Array: ...


def closest_order(target: Array, other: Array, weights: Array) -> tuple[Array, float]:
    """The order of `other`'s classes with the least Σ weights·|other − target|, and that sum.

    The arrays are (tables, M, M), and a vector is a table's diagonal. Past `MOST_ENUMERATED` the
    order is a local optimum, reached by linear assignments.
    """
    base = target.shape[-1]
    if base <= MOST_ENUMERATED:
        orders = np.array(list(permutations(range(base))))
    else:
        orders = _assignments(target, other, weights)
    renamed = other[:, orders[:, :, None], orders[:, None, :]].swapaxes(0, 1)
    costs = (weights * np.abs(renamed - target)).sum(axis=(1, 2, 3))
    return orders[costs.argmin()], float(costs.min())


def _assignments(target: Array, other: Array, weights: Array) -> Array:
    """Match the classes by traits that no order changes, then by their links to those matched."""

    def traits(tables: Array) -> Array:
        return _by_class(tables, np.sort(tables), np.sort(tables.swapaxes(1, 2)))

    def links(tables: Array, order: Array | slice) -> Array:
        return _by_class(tables, tables[:, :, order], tables.swapaxes(1, 2)[:, :, order])

    def assign(wanted: Array, offered: Array, scales: Array) -> tuple[int, ...]:
        costs = [np.abs(offered - row) @ scale for row, scale in zip(wanted, scales, strict=True)]
        return tuple(scipy.optimize.linear_sum_assignment(costs)[1])

    wanted = traits(target)
    orders = [assign(wanted, traits(other), np.ones_like(wanted))]
    wanted, scales = links(target, slice(None)), links(weights, slice(None))
    while len(orders) < 20 and orders[-1] not in orders[:-1]:
        orders.append(assign(wanted, links(other, np.array(orders[-1])), scales))
    return np.array(orders)


def _by_class(tables: Array, outgoing: Array, incoming: Array) -> Array:
    """A row for each class: its diagonal entries, and these rows of every table."""
    return np.hstack([tables.diagonal(axis1=1, axis2=2).T, *outgoing, *incoming])


def align(target: Generator, other: Generator, lengths_weight: float = 1) -> tuple[Array, float]:
    """The order of `other`'s base classes that is closest to `target`, and the distance there."""
    base = len(target.lengths)
    weights = np.stack([lengths_weight * np.eye(base), np.ones((base, base))]) / (base + base**2)
    return closest_order(_tables(target), _tables(other), weights)


def least_error(found: Model, true: Model) -> tuple[Array, float]:
    """The order of `found`'s base classes with the least `parameter_error`, and that error."""
    if found.base != true.base:
        raise InputError(f"the generators differ in their base (M): {found.base} and {true.base}")
    free_lengths = np.diag(np.arange(true.base) < true.base - 1)
    pairs = np.ones((true.base, true.base))
    free = np.stack([free_lengths, pairs if found.directed or true.directed else np.triu(pairs)])
    target, other = _tables(true), _tables(found)
    return closest_order(target, other, free / free.sum() / np.where(target > 0, target, 1))


def _tables(model: Generator) -> Array:
    return np.stack([np.diag(model.lengths), model.probabilities])
