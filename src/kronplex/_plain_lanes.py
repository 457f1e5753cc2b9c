"""The vector instructions in NumPy, for running kernels with `NUMBA_DISABLE_JIT=1`."""

from typing import Any

import numpy as np

from kronplex._intrinsics import LANES
from kronplex._types import Array


class _Vector(np.ndarray):
    """Like a register, it is never changed in place."""

    __iadd__: Any = np.ndarray.__add__
    __isub__: Any = np.ndarray.__sub__
    __imul__: Any = np.ndarray.__mul__


def _place(array: Array, index: tuple[int, ...]) -> Array:
    return np.lib.stride_tricks.as_strided(array[index[:-1]][index[-1] :], (LANES,))


def spread(value: Any) -> Array:
    return np.full(LANES, value, np.float32).view(_Vector)


def load(array: Array, index: tuple[int, ...]) -> Array:
    return spread(_place(array, index))


def store(array: Array, index: tuple[int, ...], value: Array) -> None:
    _place(array, index)[:] = value


def add_to(array: Array, index: tuple[int, ...], value: Array) -> None:
    _place(array, index)[:] += value


def prefetch(array: Array, index: tuple[int, ...]) -> None:
    """Python has no way to ask for memory ahead of time."""


def floor_log2(vector: Array) -> Any:
    return np.floor(np.log2(vector)).clip(min=-127)


def _with_partner(distance: int) -> Any:
    return lambda vector: vector + vector[np.arange(LANES) ^ distance]


plus_next, plus_second, plus_fourth = map(_with_partner, (1, 2, 4))
total, largest, maximum, minimum = sum, max, np.maximum, np.minimum
truncated, two_to_the = np.trunc, np.exp2
