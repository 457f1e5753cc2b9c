"""Type names that every layer shares."""

from collections.abc import Callable
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
FilePath: TypeAlias = str | PathLike[str]

Progress: TypeAlias = Callable[[str, float], None]
"""Told what is being done, and the share of it that is finished, from 0 to 1."""


def silent(stage: str, share: float) -> None:
    """The `Progress` of a caller who gave none."""
