"""How a table of text is laid out, judged from its first lines: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, dropwhile, islice

from kronplex._errors import InputError
from kronplex.graph.columns import (
    NUMBER,
    is_unnamed,
    is_usual_weight,
    plain,
    speaks_of_nodes,
    usual_ends,
)

COMMENT_MARKS = ("#", "%")
BLANKS = " "
"""The separator of a table whose cells have any run of spaces and tabs between them."""

_SEPARATORS = "\t;|,"
_SAMPLE = 200
_MISSING = {"", "na", "n/a", "null", "none"}


@dataclass(frozen=True)
class Layout:
    """The separator, the column names (1, 2, ... without a header), and where the data begins."""

    separator: str
    names: tuple[str, ...]
    has_header: bool
    first_line: int
    notes: tuple[str, ...] = ()

    @cached_property
    def header_spellings(self) -> list[set[str]]:
        """What each cell may be where the header comes again, as in files that were joined."""
        # `A,B` may well be an edge below the header `a,b`, but not `Source,Target`.
        cases = (str.lower, str.upper, str.title) if usual_ends(self.names, sure=True) else ()
        return [
            {""} if is_unnamed(name) else {name, *(case(name) for case in cases)}
            for name in self.names
        ]

    def is_header(self, cells: Sequence[str]) -> bool:
        is_complete = self.has_header and len(cells) >= len(self.names)
        return is_complete and all(map(set.__contains__, self.header_spellings, cells))


def split(line: str, separator: str, following: Iterable[str] | None = None) -> list[str]:
    """The cells of a row, without padding. A quoted cell may run on into the `following` lines."""
    if '"' not in line:
        # Between blanks, a lone # opens a comment.
        cells = line.partition(" # ")[0].split() if separator == BLANKS else line.split(separator)
        return [cell.strip() for cell in cells]
    if separator == BLANKS:
        line = line.strip().replace("\t", " ")
    lines, strict = chain([line], following or ()), following is not None
    try:
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))
    except csv.Error as error:
        raise InputError(f"quotes are not closed properly ({error})") from error
    return [cell.strip() for cell in cells]


def is_comment(line: str, separator: str, width: int) -> bool:
    """Whether a line is a comment. One that may as well be a row of ids like `#tag` is refused."""
    line = line.strip()
    if not line.startswith(COMMENT_MARKS):
        return False
    if separator != BLANKS and re.match(r".\w", line) and len(trimmed(line, separator)) == width:
        raise InputError(
            f"{line[:60]!r} may be a comment or a row: put a space after the {line[0]}, "
            "or quotes round the id"
        )
    return True


def find_layout(
    head: str, expected: Collection[object] = (), has_header: bool | None = None
) -> Layout:
    """The layout of the table that begins with `head`. A row with `expected` names is a header."""
    lines = head.split("\n")
    sample = dict(islice(content(lines), _SAMPLE))
    if not sample:
        raise InputError("there are no rows, only comments and empty lines")
    separator = find_separator(list(sample.values()))
    rows = {number: trimmed(line, separator) for number, line in sample.items()}
    width = Counter(map(len, reversed(rows.values()))).most_common(1)[0][0]
    first = next(iter(rows))

    header = _header_line(rows, width, {plain(name) for name in expected})
    if has_header and header is None:
        header = next(number for number, cells in rows.items() if len(cells) >= width)
    if header is not None and has_header is not False:
        named = tuple(name or f"Unnamed: {index}" for index, name in enumerate(rows[header]))
        return Layout(separator, named, True, header + 1, _title_note(rows, header))
    if has_header is None and (found := _header_in_comments(lines[: first - 1], separator, width)):
        return found
    start = _first_numeric_line(rows, width) or first
    numbers = tuple(str(index + 1) for index in range(max(width, len(rows[start]))))
    # From line 1 if there is no title, so that ids such as `#tag` are not passed over as comments.
    return Layout(
        separator, numbers, False, start if start > first else 1, _title_note(rows, start)
    )


def _header_in_comments(comments: list[str], separator: str, width: int) -> Layout | None:
    """The layout below the last comment that names the columns, as SNAP's files have one."""
    for number in range(len(comments), 0, -1):
        text = comments[number - 1].strip().lstrip("#% ")
        for names in (trimmed(text, separator), text.split()):
            if len(names) == width and usual_ends(names) and _are_names(names):
                return Layout(separator, tuple(names), True, number + 1)
    return None


def _title_note(rows: dict[int, list[str]], start: int) -> tuple[str, ...]:
    titles = [str(number) for number in rows if number < start]
    return (f"skipped the title on line {', '.join(titles)}",) if titles else ()


def _first_numeric_line(rows: dict[int, list[str]], width: int) -> int | None:
    """Where a table of numbers begins, if only shorter rows of text stand above it."""
    body = list(dropwhile(lambda n: len(rows[n]) < width and _are_names(rows[n]), rows))
    numeric = all(NUMBER.fullmatch(cell) for number in body for cell in rows[number][:2])
    return body[0] if body and numeric else None


def content(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither empty nor comments."""
    for number, line in enumerate(lines, 1):
        if line.strip(' \t,;|"') and not line.lstrip().startswith(COMMENT_MARKS):
            yield number, line


def trimmed(line: str, separator: str) -> list[str]:
    """The cells of a line, less the empty ones at its end."""
    cells = split(line, separator)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(lines: list[str]) -> str:
    """The first of tab, semicolon, bar and comma that most lines have, or else `BLANKS`."""
    # Without quoted text, or the decimal comma of a number that ends a row such as `a b 0,5`.
    bare = [re.sub(r'"[^"]*"', "x", line).strip() for line in lines]
    bare = [re.sub(r"^([^\s,]+(?:\s+[^\s,]+)+\s+\d+),(?=\d+$)", r"\1.", line) for line in bare]
    for separator in _SEPARATORS:
        if 2 * sum(separator in line for line in bare) <= len(bare):
            continue
        if separator in ";|" and separator not in bare[0] and usual_ends(bare[0].split(",")):
            continue  # lists such as `rail;road`, under a header with commas
        is_padding = separator == "\t" and not lines[0].startswith("\t") and _is_aligned(bare)
        return BLANKS if is_padding else separator
    # Titles can outnumber the rows of a very short table.
    return next((mark for mark in _SEPARATORS if all(mark in line for line in bare[-2:])), BLANKS)


def _is_aligned(lines: list[str]) -> bool:
    """Whether tabs only line up the cells, as when one row has two where the next has a space."""
    ragged = len({line.count("\t") for line in lines}) > 1 and "\t" in lines[0]
    doubled = all("\t\t" in line for line in lines)
    return (ragged or doubled) and len({len(line.split()) for line in lines}) == 1


def _are_names(cells: list[str]) -> bool:
    """Whether no cell is a number, or stands for a missing one."""
    filled = [cell for cell in cells if cell]
    return not any(NUMBER.fullmatch(cell) or cell.casefold() in _MISSING for cell in filled)


def _header_line(rows: dict[int, list[str]], width: int, expected: set[str]) -> int | None:
    top = list(rows.items())[:20]
    for number, cells in top:
        # A table's own rows are no title, as when two files were joined and one had a header.
        if len(cells) >= width and any(NUMBER.fullmatch(cell) for cell in cells[:2]):
            break
        if usual_ends(cells, sure=True) and len(cells) >= width:
            return number
    number, cells = next(((n, cells) for n, cells in top if len(cells) >= width), top[0])
    below = [row for later, row in rows.items() if later > number and row != cells]
    if not _are_names(cells) or len(cells) < 2:
        return None
    if (expected and expected <= set(map(plain, cells))) or any(map(is_usual_weight, cells[2:])):
        return number
    if set(cells) & {cell for row in below for cell in row} - {""}:
        return None
    columns = [[row[index] for row in below if index < len(row)] for index in range(len(cells))]
    numeric = any(column and all(map(NUMBER.fullmatch, column)) for column in columns)
    # Names such as `node1` are ids if the rows below have their like.
    ids = [cell for row in below for cell in row[:2]]
    named = usual_ends(cells) or all(map(speaks_of_nodes, cells[:2]))
    return number if numeric or (named and not any(map(speaks_of_nodes, ids))) else None
