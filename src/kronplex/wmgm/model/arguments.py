"""Refusing arguments of the wrong kind."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kronplex._errors import InputError
from kronplex._types import Array, Progress, silent


def of_kind(name: str, value: object, kind: Any, described: str) -> None:
    """Refuse `value` by name unless it is an instance of `kind`."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {described}, not a {type(value).__name__}")


def as_numbers(name: str, values: Any, dtype: Any = np.float64) -> Array:
    """Return a copy of `values` as an array, or refuse them by name if they make none."""
    try:
        return np.array(values, dtype)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers, in rows of one length: {error}") from error


def as_progress(progress: Progress | None) -> Progress:
    """The user's callback, or one that does nothing."""
    of_kind("progress", progress, Callable | None, "a function")
    return progress or silent
