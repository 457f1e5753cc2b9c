"""Reading and writing tables of delimited text, with every id exact."""

import csv
import re
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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
from kronplex.io.spreadsheets import guarded, refuse_rounded, unguarded
from kronplex.io.text import pieces

_THREADS = 4


@dataclass(frozen=True)
class Table:
    """A table as it was written.

    Attributes:
        frame: The rows, indexed by line number. A column is int64 if each cell spells an integer
            in the one usual way; otherwise it is text, with None or NaN for an empty cell.
            Without a header the columns are named "1", "2", and so on.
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
        for name in text:
            refuse_rounded(frame[name])
        # pandas writes 7.0 for a column of integers that once had a gap.
        if len(text) < len(names) and all(_is_float_of_integers(frame[name]) for name in text):
            return frame.astype(dict.fromkeys(text, float))
        for name in set(names) - set(text) if text else ():
            frame[name] = pd.Series(as_text(frame[name].to_numpy()), frame.index, dtype=object)
        return frame


def read_table(
    path: FilePath,
    expected: Collection[object] = (),
    header: bool | None = None,
    find_idle: Callable[[Sequence[str]], Collection[str]] = lambda names: (),
) -> Table:
    """Read Parquet, Feather, a sheet, or UTF-8 text whose layout is found from its start.

    Comments, empty rows, padding and a title are skipped; a short or long row is refused.

    Args:
        path: The file.
        expected: Columns as the user has named them. A first row that holds all is a header.
        header: Whether the first row names the columns, if the user has said.
        find_idle: Picks, from the names in a text's header, the columns to leave out.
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
        frame = _joined(list(_blocks(head, texts, layout, kept)), kept)
        return Table(frame, layout.has_header, layout.notes, layout.separator)


def _blocks(
    head: str, texts: Iterator[str], layout: Layout, kept: Collection[int]
) -> Iterator[Block]:
    """The rows of each piece. The first is parsed carefully, and shows what to expect."""
    first = parse_carefully(head, 1, layout, kept)
    yield first
    line = 1 + head.count("\n")
    for text, columns in _read_ahead(partial(parse_quickly, layout, first.columns), texts):
        if columns is None:
            yield parse_carefully(text, line, layout, kept)
            line += text.count("\n")
        else:
            n_rows = len(columns[min(kept)])
            yield Block(pd.RangeIndex(line, line + n_rows), columns)
            line += n_rows


def _joined(blocks: list[Block], names: dict[int, str]) -> pd.DataFrame:
    """The blocks as one table. They are emptied on the way, to hold only one copy of it."""
    blocks = [block for block in blocks if len(block.lines)] or blocks[:1]
    index = blocks[0].lines.append([block.lines for block in blocks[1:]]).rename("line")
    columns = {}
    for position, name in names.items():
        parts = [block.columns.pop(position) for block in blocks]
        if any(part.dtype == object for part in parts):
            parts = [as_text(part) for part in parts]
        columns[name] = pd.Series(np.concatenate(parts), index, parts[0].dtype, copy=False)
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
    return all(re.fullmatch(r"(0|[1-9]\d{0,14})\.0", str(cell)) for cell in column.unique())
