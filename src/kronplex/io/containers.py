"""Files that hold other files: zip archives, workbooks, and compressed binary formats."""

import bz2
import csv
import gzip
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.io.refusals import choose, optional, parsing

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError)
"""What they raise on a file that is corrupt or cut short."""

PARQUET = (".parquet", ".pq")
ARROW = (*PARQUET, ".feather", ".arrow", ".ftr")
WORKBOOKS = (".xlsx", ".xlsm")
CONTAINERS = (".zip", *WORKBOOKS)
MAX_MEMBER_BYTES = 2**35

# Their libraries seek in the file, so these are decompressed first. Text is read as a stream.
_SEEKING = (*ARROW, ".mtx", ".mm", ".npy", ".npz", ".mat", ".cool", ".mcool")


def suffix_of(path: FilePath) -> str:
    """The suffix that names the format, behind that of any compression."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in OPENERS else name.suffix


def open_file(path: FilePath, mode: str = "rb", **options: str) -> Any:
    """Open a file through the compression that its suffix names."""
    return OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **options)


def _members(path: FilePath) -> dict[str, str]:
    """The files of a zip archive: the shortest name that tells each apart, and its full name."""
    with parsing("zip archive"), zipfile.ZipFile(path) as archive:
        files = [PurePosixPath(item.filename) for item in archive.infolist() if not item.is_dir()]
    files = [file for file in files if not file.name.startswith(".")]
    distinct = len({file.name for file in files}) == len(files)
    return {file.name if distinct else str(file): str(file) for file in files}


@contextmanager
def unpacked(path: FilePath, member: str | None = None) -> Iterator[Path]:
    """Yield the file itself, or a scratch copy of what it holds. A sheet becomes CSV."""
    path, suffix = Path(path), suffix_of(path)
    path.stat()  # a missing file is reported as such, and not as a damaged one
    if suffix not in CONTAINERS and not (suffix in _SEEKING and path.suffix.lower() in OPENERS):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        if suffix == ".zip":
            inner = _extract(path, member, Path(folder))
        elif suffix in WORKBOOKS:
            inner = _sheet_as_text(path, member, Path(folder) / "sheet.csv")
        else:
            inner = Path(folder) / path.stem
            with (
                parsing("compressed file"),
                open_file(path) as file,
                inner.open("wb") as copy,
            ):
                shutil.copyfileobj(file, copy)
        try:
            with unpacked(inner) as innermost:
                yield innermost
        except ValueError as error:
            raise InputError(str(error).replace(f"{inner}: ", "")) from error


def _extract(path: Path, member: str | None, folder: Path) -> Path:
    names = _members(path)
    is_full_name = member in names.values()
    name = str(member) if is_full_name else names[choose(list(names), member, "file")]
    if suffix_of(name) == ".zip":
        raise InputError(f"{name} is an archive within an archive: unpack it")
    with parsing("zip archive"), zipfile.ZipFile(path) as archive:
        if archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
            raise InputError(f"{name} claims over {MAX_MEMBER_BYTES:,} bytes")
        return Path(archive.extract(name, folder))


def _sheet_as_text(path: Path, member: str | None, text: Path) -> Path:
    openpyxl = optional("openpyxl", "excel")
    with path.open("rb") as file:
        with parsing("workbook"):
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state them wrongly
            filled = {s.title: s for s in sheets if any(any(row) for row in s.values)}
        sheet = filled[choose(list(filled), member, "sheet")]
        with parsing("workbook"):
            rows = [[_spelled(cell) for cell in row] for row in sheet.values]
    width = max(map(len, rows))
    used = [i for i in range(width) if any(i < len(row) and row[i] for row in rows)]
    with text.open("w", encoding="utf-8", newline="") as copy:
        csv.writer(copy, quoting=csv.QUOTE_ALL).writerows(
            [row[i] if i < len(row) else "" for i in used] for row in rows
        )
    return text


def _spelled(cell: object) -> str:
    if isinstance(cell, int | float) and abs(cell) >= 1e15:
        return f"{cell:.14e}"  # a sheet keeps 15 digits, and an id spelled so is refused
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)
