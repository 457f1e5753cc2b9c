"""Reading and writing tables of delimited text, with every id exact."""

import csv
import re
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd

from kronplex._store import atomic_path
from kronplex._types import Array, FilePath
from kronplex.graph.columns import refuse_repeated_names
from kronplex.io import arrow
from kronplex.io.containers import ARROW, suffix_of, unpacked
from kronplex.io.layout import Layout, find_layout
from kronplex.io.refusals import naming
from kronplex.io.rows import Block, as_text, parse_carefully, parse_quickly
from kronplex.io.spreadsheets import guarded, may_be_grouped, refuse_rounded, unguarded
from kronplex.io.text import pieces

_THREADS = 4


@dataclass(frozen=True)
class Table:
    """A table as it was written.

    Attributes:
        frame: The rows, indexed by line number. A column is int64 if each cell spells an integer
            in the one usual way, and may be float64 if it holds weights. Otherwise it is text,
            with None or NaN for an empty cell. Without a header the columns are named "1", "2",
            and so on.
        has_header: Whether the file named the columns.
        notes: What was skipped.
        separator: What stood between the cells.
    """

    frame: pd.DataFrame
    has_header: bool
    notes: tuple[str, ...]
    separator: str

    def with_ids(self, *names: Hashable) -> pd.DataFrame:
        """The frame with these columns as ids of one type, so that 7 in one is 7 in the other."""
        frame = self.frame.copy(deep=False)
        text = [name for name in names if frame[name].dtype == object]
        for name in text:  # as categories, so that the ids are hashed only once
            codes, distinct = pd.factorize(frame[name].to_numpy())
            frame[name] = pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object))
            refuse_rounded(frame[name])
        # pandas writes 7.0 for a column of integers that once had a gap.
        if all(_is_float_of_integers(frame[name]) for name in text):
            return frame.astype(dict.fromkeys(text, float))
        for name in set(names) - set(text) if text else ():
            frame[name] = pd.Series(as_text(frame[name].to_numpy()), frame.index, dtype=object)
        return frame


def read_table(
    path: FilePath,
    expected: Collection[object] = (),
    header: bool | None = None,
    find_idle: Callable[[Sequence[str]], Collection[str]] = lambda names: (),
    find_weight: Callable[[Table], Hashable] = lambda start: None,
) -> Table:
    """Read Parquet, Feather, a sheet, or UTF-8 text whose layout is found from its start.

    Comments, empty rows, padding and a title are skipped; a short or long row is refused.

    Args:
        path: The file.
        expected: Columns as the user has named them. A first row that holds all is a header.
        header: Whether the first row names the columns, if the user has said.
        find_idle: Picks, from the names in a text's header, the columns to leave out.
        find_weight: Picks, from a text's first rows, a column whose spelling does not matter. If it
            holds fractions, they are parsed as floats, which is many times faster.
    """
    with naming(path), unpacked(path) as file:
        if suffix_of(file) in ARROW:
            return Table(arrow.read(file), True, (), "")
        texts = pieces(file)
        head = next(texts, "")
        layout = find_layout(head, [n for n in expected if n not in (None, "none")], header)
        names = [unguarded(name) for name in layout.names]
        refuse_repeated_names(names)
        idle = find_idle(names) if layout.has_header else ()
        kept = {position: name for position, name in enumerate(names) if name not in idle}

        def table_of(*blocks: Block) -> Table:
            return Table(_joined(blocks, kept), layout.has_header, layout.notes, layout.separator)

        first = parse_carefully(head, 1, layout, kept)
        weight = find_weight(table_of(Block(first.lines, dict(first.columns))))
        if weight is not None:
            position = names.index(str(weight))
            first.columns[position] = _as_fractions(first.columns[position])
        return table_of(first, *_blocks(1 + head.count("\n"), texts, layout, first))


def _as_fractions(cells: Array) -> Array:
    """Floats, if these cells are text that can only mean such numbers."""
    if cells.dtype == object and not may_be_grouped(cells):
        with suppress(ValueError):
            numbers = cells.astype(np.float64)
            return numbers if np.isfinite(numbers).all() else cells
    return cells


def _blocks(line: int, texts: Iterator[str], layout: Layout, first: Block) -> Iterator[Block]:
    """The rows of each piece from `line` on. The `first` block shows what to expect."""
    kept = first.columns.keys()
    for text, columns in _read_ahead(partial(parse_quickly, layout, first.columns), texts):
        if columns is None:
            yield parse_carefully(text, line, layout, kept)
            line += text.count("\n")
        else:
            n_rows = len(columns[min(kept)])
            yield Block(pd.RangeIndex(line, line + n_rows), columns)
            line += n_rows


def _joined(blocks: Sequence[Block], names: dict[int, str]) -> pd.DataFrame:
    """The blocks as one table. They are emptied on the way, to hold only one copy of it."""
    blocks = [block for block in blocks if len(block.lines)] or blocks[:1]
    index = blocks[0].lines.append([block.lines for block in blocks[1:]]).rename("line")
    columns = {}
    for position, name in names.items():
        parts = [block.columns.pop(position) for block in blocks]
        if parts[0].dtype != np.float64 and any(part.dtype == object for part in parts):
            parts = [as_text(part) for part in parts]
        cells = np.concatenate(parts)
        columns[name] = pd.Series(cells, index, cells.dtype, copy=False)
    return pd.DataFrame(columns, copy=False)


def _read_ahead(
    parse: Callable[[str], dict[int, Array] | None], texts: Iterator[str]
) -> Iterator[tuple[str, dict[int, Array] | None]]:
    """Each text and its columns, in order. A few at a time are parsed on other threads."""
    with ThreadPoolExecutor(_THREADS) as pool:
        jobs = ((text, pool.submit(parse, text)) for text in texts)
        waiting = deque(islice(jobs, _THREADS))
        while waiting:
            waiting.extend(islice(jobs, 1))
            text, job = waiting.popleft()
            yield text, job.result()


def write_csv(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a table atomically and without its index. No cell can run as a formula."""
    safe = frame.copy(deep=False)
    safe.columns = pd.Index([guarded(name) for name in frame.columns], dtype=object)
    marked = False
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufmM":
            codes, distinct = pd.factorize(column)
            cells = np.fromiter(chain(map(guarded, distinct), [None]), object)
            marked = marked or any(re.search(r"^[#%]|[;|\t\r]", str(cell)) for cell in cells)
            safe.isetitem(position, pd.Series(cells[codes], frame.index, dtype=object))
    # Quotes keep text from being taken for a comment, or split at another separator.
    quoting = csv.QUOTE_NONNUMERIC if marked else csv.QUOTE_MINIMAL
    with atomic_path(path) as scratch:
        safe.to_csv(scratch, index=False, quoting=quoting, lineterminator="\n")


def _is_float_of_integers(column: pd.Series) -> bool:
    return all(re.fullmatch(r"(0|[1-9]\d{0,14})(\.0)?", str(cell)) for cell in column.unique())
