"""What holds for every file that one call reads: the encoding, the threads, and the notes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from kronplex._errors import InputError
from kronplex.tables.threads import using_threads

_current: ContextVar[tuple[str | None, list[str]] | None] = ContextVar("reading", default=None)


@contextmanager
def reading(encoding: str | None, threads: int | None = None) -> Iterator[list[str]]:
    """Read with these settings inside the block. Yields the notes that `remark` is given."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}: try utf-8 or cp1252") from None
    notes: list[str] = []
    token = _current.set((encoding, notes))
    try:
        with using_threads(threads):
            yield notes
    finally:
        _current.reset(token)


def encoding() -> str | None:
    current = _current.get()
    return current[0] if current else None


def remark(note: str) -> None:
    if (current := _current.get()) and note not in current[1]:
        current[1].append(note)
