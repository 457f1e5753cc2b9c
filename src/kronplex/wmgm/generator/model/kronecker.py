"""Kronecker powers, and the bookkeeping of their classes.

A class is a number of K digits in base M. Level 0 is the most significant, as in `numpy.kron`.
"""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import TypeVar

import numpy as np

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex._jit.parallel import side_by_side
from kronplex._types import Array

Result = TypeVar("Result")

MAX_BASE = 256  # the M-step and the sampler visit M² cells
MAX_CLASSES = 4096  # each Q×Q table then takes 128 MiB
MAX_LEVELS = 12  # which M = 2 reaches at that many classes


def count_classes(base: object, levels: object) -> int:
    """Q = M^K, after refusing an impossible M or K."""
    m = whole_number("base (M)", base, 1, MAX_BASE)
    k = whole_number("levels (K)", levels, 1, MAX_LEVELS)
    n_classes: int = m**k
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"base {m} and levels {k} make {n_classes:,} classes; the limit is {MAX_CLASSES:,}"
        )
    return n_classes


def power(generator: Array, levels: int) -> Array:
    """The Kronecker power of a vector or a matrix."""
    return reduce(np.kron, [generator] * levels, np.ones((1,) * generator.ndim))


def digits(base: int, levels: int) -> Array:
    """(Q, K): the base class of each class at each level."""
    return np.arange(base**levels)[:, None] // base ** np.arange(levels)[::-1] % base


def classes(digits: Array, base: int) -> Array:
    """The inverse of `digits`, over the last axis."""
    numbers: Array = digits @ base ** np.arange(digits.shape[-1])[::-1]
    return numbers


def indicators(base: int, levels: int) -> Array:
    """(Q, K·M) float32: memberships times this are the marginals of each level."""
    return np.eye(base, dtype=np.float32)[digits(base, levels)].reshape(base**levels, -1)


def cells(base: int, directed: bool) -> Array:
    """(M, M): a number for each free entry of a generator, shared by mirror images."""
    numbers = np.arange(base * base).reshape(base, base)
    if directed:
        return numbers
    return np.unique(np.minimum(numbers, numbers.T), return_inverse=True)[1]


@lru_cache(maxsize=32)
def signatures(base: int, levels: int, directed: bool) -> tuple[Array, Array]:
    """Group the class pairs by the cells that they multiply, in any order.

    With M = 2 and K = 10, a million pairs fall into 286 groups. Returns the (Q, Q) group of each
    pair and the (groups, K) cells of each group.
    """
    cell = cells(base, directed)
    n_cells = int(cell.max()) + 1
    if levels == 1:
        return cell.astype(np.int32), np.arange(n_cells, dtype=np.int32)[:, None]
    groups, factors = signatures(base, levels - 1, directed)
    added = np.tile(np.arange(n_cells, dtype=np.int32), len(factors))
    grown = np.sort(np.column_stack([factors.repeat(n_cells, axis=0), added]), axis=1)
    _, first, merged = np.unique(classes(grown, n_cells), return_index=True, return_inverse=True)
    step = merged.astype(np.int32).reshape(-1, n_cells)
    table = step[groups[:, None, :, None], cell[None, :, None, :]]
    return table.reshape(base**levels, -1), grown[first]


@lru_cache(maxsize=32)
def blocks(base: int, levels: int, directed: bool, size: int) -> tuple[Array, Array]:
    """Cut the Q×Q signatures into square blocks, of the classes that share their high levels.

    Blocks whose high levels have one signature are equal. Returns the kind of each block, and the
    (2 sides, kinds, size, size) signatures by the other class and then by one's own.
    """
    table = signatures(base, levels, directed)[0]
    count = len(table) // size
    _, first, kinds = np.unique(table[::size, ::size], return_index=True, return_inverse=True)
    sides = (each.reshape(count, size, count, size) for each in (table, table.T))
    of_kinds = [side.transpose(0, 2, 3, 1)[np.divmod(first, count)] for side in sides]
    return kinds, np.array(of_kinds, np.uint32, order="C")


def row_chunks(n_rows: int, n_columns: int) -> list[slice]:
    """Slices of rows that keep a temporary with this many columns to a megabyte or two."""
    size = max((1 << 18) // n_columns, 1)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def by_chunks(work: Callable[[slice], Result], n_rows: int, n_columns: int) -> list[Result]:
    """Do something for each of `row_chunks`, side by side."""
    return side_by_side(work, row_chunks(n_rows, n_columns))


def multiplier(generator: Array, levels: int) -> Callable[[Array], Array]:
    """The function rows @ power(generator, levels), through two smaller powers if it is large."""
    if len(generator) ** levels <= 64:
        return power(generator, levels).__rmatmul__
    high, low = power(generator.T, levels // 2), power(generator, levels - levels // 2)

    def times(rows: Array) -> Array:
        grids = (rows.reshape(-1, len(low)) @ low).reshape(-1, len(high), len(low))
        product: Array = (high @ grids).reshape(rows.shape)
        return product

    return times


def marginals(memberships: Array, base: int, levels: int) -> Array:
    """(n, K, M): the chance of each base class at each level."""
    table = indicators(base, levels)
    flat = by_chunks(lambda chunk: memberships[chunk] @ table, *memberships.shape)
    return np.concatenate(flat).reshape(-1, levels, base)


def memberships(marginals: Array) -> Array:
    """(n, Q), from (n, K, M) marginals of levels that are independent."""
    levels = np.ascontiguousarray(marginals.transpose(1, 2, 0))  # products then run along memory
    n = len(marginals)
    rows: Array = reduce(lambda high, low: (high[:, None] * low).reshape(-1, n), levels)
    return rows.T
