"""Parsing a piece of a table into columns, quickly where that is safe and otherwise carefully."""

import io
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.columns import NUMBER
from kronplex.io.layout import BLANKS, Layout, is_comment, split
from kronplex.io.spreadsheets import unguarded

_CACHED = 2**18  # bytes that are searched at a time
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
# What `typed` may take off a cell of ASCII, and the quote, which may hide a separator in one.
_PADDING = b" \t\r\v\f\x1c\x1d\x1e\x1f'\""
# Before 3.1, pandas rounds a fraction's last digits unless told otherwise.
_EXACT = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}
_FIRST_BYTE = "S1"  # the type that costs pandas least, and still shows whether a cell is empty


class Block(NamedTuple):
    """The line number of each row, and the columns by their positions."""

    lines: pd.Index
    columns: dict[int, Array]


def parse_carefully(text: str, first: int, layout: Layout, kept: Collection[int]) -> Block:
    """Parse line by line, which copes with anything and can say where a fault is."""
    numbers, rows, width = [], [], len(layout.names)
    lines = enumerate(io.StringIO(text), first)
    following = (line for _, line in lines)
    for number, line in lines:
        try:
            if number < layout.first_line or is_comment(line, layout.separator, width):
                continue
            cells = split(line, layout.separator, following)
            if not any(cells) or layout.is_header(cells):
                continue
            if len(cells) < width or any(cells[width:]):
                raise InputError(
                    f"expected {width} cells but found {len(cells)}: {line.strip()[:60]!r}"
                )
        except ValueError as error:
            raise InputError(f"line {number}: {error}") from error
        numbers.append(number)
        rows.extend(cells[:width])
    table = np.array(rows, object).reshape(-1, width)
    # Ranges take no memory, and neither do ranges that are joined end to end.
    is_range = bool(numbers) and numbers[-1] - numbers[0] == len(numbers) - 1
    index = pd.RangeIndex(numbers[0], numbers[-1] + 1) if is_range else pd.Index(numbers, np.int64)
    return Block(index, {i: typed(table[:, i]) for i in kept})


def parse_quickly(layout: Layout, like: dict[int, Array], text: str) -> dict[int, Array] | None:
    """Parse with pandas the columns that are `like` these; None unless each line is a plain row."""
    data, width = text.encode(), len(layout.names)
    if any(mark in data for mark in b"#%") and re.search(rb"^[ \t]*[#%]", data, re.MULTILINE):
        return None
    is_odd = _has_odd_integer(data, layout.separator)
    fractions = {i: np.float64 for i, cells in like.items() if cells.dtype == np.float64}
    spelled = like.keys() - fractions
    texts = {i: _text_type(like[i]) for i in spelled if is_odd or like[i].dtype == object}
    idle = {i: _FIRST_BYTE for i in range(width) if i not in like}
    while True:
        frame = _parse(data, layout.separator, texts | idle | fractions)
        if frame is None and fractions:  # such as NaN, which is left to the caller as text
            texts, fractions = texts | dict.fromkeys(fractions, object), {}
            continue
        if frame is None or frame.shape[1] != width:
            return None
        respelled = [i for i in spelled if not _is_as_written(frame[i], texts.get(i))]
        if not respelled:
            break
        texts |= dict.fromkeys(respelled, object)
    padding = set(_PADDING) - set(layout.separator.encode())
    is_bare = data.isascii() and not any(mark in data for mark in padding)
    columns = {i: _cells(frame[i], like[i], is_bare) for i in like}
    for i in texts if layout.has_header else ():
        names = (name for name in layout.header_spellings[i] if name and name.encode() in data)
        if any(unguarded(name) in columns[i] for name in names):
            return None  # perhaps the header again

    def are_empty(i: int) -> Any:
        return pd.isna(columns[i]) if i in columns else frame[i].to_numpy() == b""

    has_quotes = b'"' in data
    if has_quotes and data.count(b"\n") != len(frame):
        return None  # a cell of several lines
    # pandas refuses a long row, but fills a short one with empty cells, and keeps an empty one.
    if (gaps := are_empty(width - 1)).any():
        can_count = not has_quotes and layout.separator != BLANKS
        is_full = can_count and data.count(layout.separator.encode()) == len(frame) * (width - 1)
        if not is_full or (gaps & are_empty(0)).any():
            return None
    return columns


def _cells(column: pd.Series, like: Array, is_bare: bool) -> Array:
    """A parsed column as `typed` gives it, but text stays text where the table's column is."""
    if column.dtype.kind != "O":
        return np.asarray(column)
    if is_bare and column.dtype == like.dtype:
        cells = np.array(column)
        cells[cells == ""] = None
        return cells
    return typed(column)


def _text_type(sample: Array) -> Any:
    """Categories spare a string for each cell, but are slow where most cells differ."""
    distinct = set(sample.tolist())
    has_words = any(cell and not NUMBER.fullmatch(str(cell)) for cell in distinct)
    return "category" if has_words and len(distinct) < len(sample) / 10 else object


def _is_as_written(column: pd.Series, asked: Any) -> bool:
    if asked == "category":  # pandas converts categories that all spell numbers
        return bool(column.cat.categories.inferred_type == "string")
    return asked is object or column.dtype == np.int64


def _parse(data: bytes, separator: str, texts: dict[int, Any]) -> pd.DataFrame | None:
    try:
        return pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if separator == BLANKS else separator,
            header=None,
            dtype=texts,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=b" " in data,  # slow, so only where it matters
            low_memory=False,
            **_EXACT,
        )
    except (ValueError, OverflowError):
        return None


def _has_odd_integer(data: bytes, separator: str) -> bool:
    """Whether a cell may be like 007, +7 or -0, which int64 would respell."""
    if re.match(rb"\+|-0|0\d", data):
        return True
    codes, has_signs = np.frombuffer(data, np.uint8), b"+" in data or b"-" in data
    for start in range(0, len(codes), _CACHED):
        part = codes[start : start + _CACHED + 2]
        before, here, after = part[:-2], part[1:-1], part[2:]
        opens = before < ord("-")  # as do line ends, blanks, quotes and the comma
        if ord(separator) >= ord("-"):
            opens |= before == ord(separator)
        if has_signs:  # which are harmless in an exponent, or inside a word
            opens &= before != ord("+")
            signed = (here == ord("+")) | ((here == ord("-")) & (after == ord("0")))
            if (opens & signed).any():
                return True
        zeros = opens & (here == ord("0"))
        if zeros.any() and (zeros & (after >= ord("0")) & (after <= ord("9"))).any():
            return True
    return False


def typed(cells: Any) -> Array:
    """Cells without padding or guards: int64 if nothing is lost that way, with None if empty."""
    is_coded = isinstance(cells.dtype, pd.CategoricalDtype)
    codes, distinct = (
        (cells.cat.codes.to_numpy(), cells.cat.categories) if is_coded else pd.factorize(cells)
    )
    texts = list(map(str.strip, distinct.tolist()))
    values = integers_or_text(texts)
    if values.dtype == object:
        if "'" in "".join(texts):
            values[:] = list(map(unguarded, texts))
        values[values == ""] = None
    column: Array = values[codes]
    return column


def integers_or_text(texts: Sequence[str]) -> Array:
    """int64 if each text spells an integer in the one usual way, and else the texts as they are."""
    if all(map(_INTEGER.fullmatch, texts)):
        with suppress(OverflowError):
            return np.array(texts, np.int64)
    return np.array(texts, object)


def as_text(column: Array) -> Array:
    if column.dtype == object:
        return column
    codes, distinct = pd.factorize(column)
    text: Array = distinct.astype(str).astype(object)[codes]
    return text
