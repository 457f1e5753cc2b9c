"""Checking the axes of a grid."""

from collections.abc import Collection
from numbers import Real
from typing import Any

from kronplex._checks import choices, one_of, whole_number
from kronplex._errors import InputError


def counts(name: str, values: Any, least: int, most: int | None = None) -> list[int]:
    return sorted({whole_number(name, each, least, most) for each in choices(name, values)})


def names(name: str, values: Any, allowed: Collection[str]) -> list[str]:
    listed = choices(name, values)
    for each in listed:
        one_of(name, each, allowed)
    return list(dict.fromkeys(listed))


def share(name: str, value: Any, *, but: int | None = None) -> float:
    """A number from 0 to 1, of which `but` names an end that is not allowed."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1 or value == but:
        exception = "" if but is None else f", other than {but}"
        raise InputError(f"{name} must be a share from 0 to 1{exception}, not {value!r}")
    return float(value)


def shares(name: str, values: Any, *, but: int | None = None) -> list[float]:
    return sorted({share(name, each, but=but) for each in choices(name, values)})
