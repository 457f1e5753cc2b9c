"""The threads that work on a table. They are apart from the engines', which need Numba."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import TypeVar

from kronplex._checks import whole_number

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST = 8  # more only wait for the file
_threads = ContextVar("table_threads", default=1)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Let `mapped` use at most this many threads inside the block, or all cores."""
    asked = os.cpu_count() or 1 if threads is None else whole_number("threads", threads, 1)
    token = _threads.set(min(asked, _MOST))
    try:
        yield
    finally:
        _threads.reset(token)


def mapped(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """The results in order. Only a few jobs are held at a time."""
    if (threads := _threads.get()) == 1:
        yield from map(work, jobs)
        return
    with ThreadPoolExecutor(threads) as pool:
        started = (pool.submit(work, job) for job in jobs)
        waiting = deque(islice(started, threads))
        while waiting:
            waiting.extend(islice(started, 1))
            yield waiting.popleft().result()
