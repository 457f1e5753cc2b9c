"""UTF-8 text, perhaps compressed, as a stream of pieces or of lines."""

import re
from collections.abc import Iterator
from typing import TextIO

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.io.containers import DAMAGE, open_file

_HEAD, _PIECE, _LONGEST_LINE = 2**17, 2**23, 2**20
_MOST_LINES_IN_A_CELL = 100
_ASK_UTF8 = "save the table as CSV in UTF-8"
# The end of a row that NetworkX's write_edgelist wrote.
_NETWORKX_DATA = re.compile(r"(?<= )\{(?:'weight': ([-+.\w]+))?\}$", re.MULTILINE)


def pieces(path: FilePath) -> Iterator[str]:
    """The file in pieces that end where a row does. The first is short."""
    with open_file(path, "rt", encoding="utf-8-sig") as file:
        try:
            size = _HEAD
            while text := file.read(size):
                text += _rest_of_row(text, file)
                if "\0" in text:  # pandas would end a cell there
                    raise InputError(f"the file holds NUL bytes, which no table does: {_ASK_UTF8}")
                text = text.replace("\ufeff", "")  # each of several joined files may begin with one
                if "}" in text:
                    text = _NETWORKX_DATA.sub(r"\1", text)
                yield text if text.endswith("\n") else text + "\n"
                size = _PIECE
        except UnicodeDecodeError as error:
            raise InputError(f"this is not UTF-8 text: {_ASK_UTF8}") from error
        except DAMAGE as error:
            raise InputError(f"the file is damaged or cut short ({error})") from error


def first_lines(path: FilePath) -> str:
    """The start of a text file, to tell its format by."""
    return next(pieces(path), "")


def numbered_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines of a text file, counted from 1."""
    return enumerate((line for text in pieces(path) for line in text[:-1].split("\n")), 1)


def _rest_of_row(text: str, file: TextIO) -> str:
    """What follows `text`, up to the first line end that is not between quotes."""
    rest, n_quotes = "", text.count('"') if '"' in text else 0  # finding is faster than counting
    for _ in range(_MOST_LINES_IN_A_CELL):
        line = file.readline(_LONGEST_LINE)
        if len(line) == _LONGEST_LINE:
            raise InputError(f"a line is longer than {_LONGEST_LINE:,} characters")
        rest += line
        n_quotes += line.count('"')
        if n_quotes % 2 == 0:
            break
    return rest
