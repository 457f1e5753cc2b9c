"""The threads that work on a table. They are apart from the engines', which need Numba."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from typing import TypeVar

from kronplex._checks import whole_number

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST = 8  # more only wait for the file
_pool: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("pool", default=None)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Let the jobs inside the block use at most this many threads, or all cores."""
    asked = (os.cpu_count() or 1) if threads is None else whole_number("threads", threads, 1)
    pool = ThreadPoolExecutor(count := min(asked, _MOST))
    token = _pool.set((pool, count) if count > 1 else None)
    try:
        yield
    finally:
        _pool.reset(token)
        pool.shutdown(cancel_futures=True)


def started(work: Callable[[Job], Result], job: Job) -> Callable[[], Result]:
    """A function that gives the job's result. Another thread works on it meanwhile, if one may."""
    pool = _pool.get()
    return pool[0].submit(work, job).result if pool else partial(work, job)


def mapped(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """The results in order. Only a few jobs are held at a time."""
    pool, results = _pool.get(), (started(work, job) for job in jobs)
    waiting = deque(islice(results, 2 * pool[1] if pool else 1))
    while waiting:
        yield waiting.popleft()()
        waiting.extend(islice(results, 1))
