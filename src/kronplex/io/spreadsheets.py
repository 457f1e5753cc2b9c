"""The harm that a spreadsheet can do to a cell: running it, rounding it, grouping its digits."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex.graph.cells import first_place

_FORMULA = re.compile(r"[' ]*[=+\-@\t\r]")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+(?:1[1-9]|[2-9]\d)|\d{17,}\.0")
_MAY_BE_GROUPED = re.compile(r"\d{1,3}|[1-9]\d{0,2}\.\d{3}")


def guarded(cell: object) -> object:
    """Text that would run as a formula, or that looks guarded, goes behind an apostrophe."""
    if isinstance(cell, int | float | np.number):
        return cell
    return f"'{cell}" if _FORMULA.match(str(cell)) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def refuse_rounded(ids: pd.Series) -> None:
    """Refuse ids such as 7.20576E+17."""
    if rounded := next((cell for cell in ids.unique() if _ROUNDED.fullmatch(str(cell))), None):
        raise InputError(
            f"{first_place(ids == rounded)}: the id {rounded} has lost digits, as long ids do in a "
            "spreadsheet: export the table again with ids as text"
        )


def may_be_grouped(weights: Iterable[object]) -> bool:
    """Whether any points are like that of 1.204, as German writes 1204."""
    return all(_MAY_BE_GROUPED.fullmatch(str(weight)) for weight in weights)


def refuse_grouping(weights: pd.Series) -> None:
    if weights.dtype != object or not may_be_grouped(weights):
        return
    pointed = weights.astype(str).str.contains(".", regex=False)
    if pointed.any():
        raise InputError(
            f"{first_place(pointed)}: the point in the weight {weights[pointed].iloc[0]!r} may "
            "mark decimals or thousands: write weights without grouping, or with a fourth decimal"
        )
