"""The ways in which work is spread over threads.

Kernels are serial and release the GIL. `parallel` runs one kernel over fixed blocks, however short;
`side_by_side` runs independent jobs; `in_parts` cuts up a job of some milliseconds. None lets the
thread count affect a result.
"""

import operator
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from types import FunctionType
from typing import Any, Concatenate, ParamSpec, TypeVar

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from kronplex._checks import whole_number
from kronplex._jit.compiler import compiled
from kronplex._jit.intrinsics import pointed_at, pointer_to
from kronplex._types import Array

Arguments = ParamSpec("Arguments")
Job = TypeVar("Job")
Result = TypeVar("Result")

# By default an idle OpenMP thread spins for milliseconds, which stalls its partner on a busy core.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")

_CORES: int = numba.config.NUMBA_NUM_THREADS
_threads: ContextVar[Callable[[], int]] = ContextVar("threads", default=lambda: _CORES)
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


def _threading_layer() -> str | None:
    try:
        return str(numba.threading_layer())
    except ValueError:  # not started
        return None


# Numba's pools abort when a forked child enters, and its simplest one when two callers do at once.
_pool_in_use, _forked = threading.Lock(), threading.Event()
if _threading_layer() == "omp":  # started before this module, so perhaps by a parent process
    _forked.set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forked.set)


def _every_block(n_blocks: int, arguments: tuple[Any, ...]) -> None:
    shared = pointer_to(arguments)  # prange cannot take nested tuples any other way
    for block in numba.prange(n_blocks):
        _kernel(np.int64(block), *pointed_at(shared))  # type: ignore[name-defined]  # noqa: F821


def _some_blocks(part: int, parts: int, n_blocks: int, arguments: tuple[Any, ...]) -> None:
    for block in range(part, n_blocks, parts):
        _kernel(block, *arguments)  # type: ignore[name-defined]  # noqa: F821


def _driver(loop: Any, kernel: Any, **options: Any) -> Any:
    source = getattr(kernel, "py_func", kernel)
    # The kernel is bound as a global because Numba cannot cache a closure over one.
    bound = FunctionType(loop.__code__, globals() | {"_kernel": kernel})
    bound.__qualname__ = f"{source.__module__}.{source.__name__}.{loop.__name__}"
    return compiled(bound, source, **options)


def parallel(
    kernel: Callable[Concatenate[int, Arguments], None],
) -> Callable[Concatenate[int, Arguments], None]:
    """Turn a compiled `kernel(block, *arguments)` into `run(n_blocks, *arguments)`.

    The blocks run in any order, so each must write only to its own part of the output. Where
    Numba's pool cannot be entered, Python threads share them out.
    """
    threaded, serial = _driver(_every_block, kernel, parallel=True), _driver(_some_blocks, kernel)

    def in_pool(threads: int, n_blocks: int, arguments: tuple[Any, ...]) -> None:
        if (before := numba.get_num_threads()) == threads:  # setting it takes microseconds
            threaded(n_blocks, arguments)
            return
        numba.set_num_threads(threads)
        threaded(n_blocks, arguments)
        numba.set_num_threads(before)

    def run(n_blocks: int, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        threads = min(_threads.get()(), n_blocks)
        has_pool = threads > 1 and not (numba.config.DISABLE_JIT or _forked.is_set())
        if n_blocks == 1:  # which spares a small job the compiling of a loop
            kernel(0, *arguments, **named)
        elif has_pool and _threading_layer() in ("omp", "tbb"):
            in_pool(threads, n_blocks, arguments)
        elif has_pool and _pool_in_use.acquire(blocking=False):
            try:
                in_pool(threads, n_blocks, arguments)
            finally:
                _pool_in_use.release()
        else:
            in_parts(lambda part, parts: serial(part, parts, n_blocks, arguments), threads)

    return run


def row_blocks(indptr: Array, n_blocks: int, row_cost: float = 1.0) -> Array:
    """The n_blocks + 1 bounds of row ranges of equal work, where a stored entry costs 1."""
    work = indptr + row_cost * np.arange(len(indptr))
    bounds: Array = np.searchsorted(work, np.linspace(0, work[-1], n_blocks + 1))
    return bounds


class _SerialBlas:
    """Holds BLAS to one thread while any caller is inside. Its limit is that of the process."""

    def __init__(self) -> None:
        self.lock, self.callers = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if self.callers == 0:
                self.limits = threadpool_limits(1, "blas")
            self.callers += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.callers -= 1
            if self.callers == 0:
                self.limits.restore_original_limits()


_serial_blas = _SerialBlas()


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    """Use at most this many threads inside the block; None keeps the present limit.

    BLAS gets none of its own: they would spin beside ours, and their number would change its sums.
    """
    limit = _CORES if threads is None else min(whole_number("threads", threads, 1), _CORES)
    token = _threads.set(_threads.get() if threads is None else lambda: limit)
    try:
        with _serial_blas:
            yield
    finally:
        _threads.reset(token)


def side_by_side(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Do independent jobs, and return their results in order.

    Those that are not yet done share the threads evenly. A long job calls `checkpoint` often, so
    that Ctrl-C or a failure elsewhere stops it.
    """
    waiting, available = dict(enumerate(jobs)), _threads.get()
    threads = min(available(), len(waiting))
    if threads < 2:
        return [work(job) for job in waiting.values()]
    abandoned, numbers = threading.Event(), iter(range(len(waiting)))
    signals, results, errors = (*_abandoned.get(), abandoned), {}, []

    def serve() -> None:
        _threads.set(lambda: max(available() // min(len(waiting), threads), 1))
        _abandoned.set(signals)
        try:
            for number in numbers:
                checkpoint()
                results[number] = work(waiting[number])
                del waiting[number]
        except BaseException as error:
            errors.append(error)
            abandoned.set()

    # The caller works too: were it only to wait, each call would take half a millisecond longer.
    helpers = [threading.Thread(target=serve) for _ in range(threads - 1)]
    try:
        for helper in helpers:
            helper.start()
        copy_context().run(serve)
        for helper in helpers:
            helper.join()
    finally:
        abandoned.set()  # for Ctrl-C while the caller waits
    if errors:
        raise errors[0]
    return [results[number] for number in range(len(results))]


def together(*calls: Callable[[], Any], most: int = 2) -> list[Any]:
    """The results of different calls, made side by side unless `most` threads is only one."""
    return side_by_side(operator.call, calls) if most > 1 else [call() for call in calls]


def in_parts(work: Callable[[int, int], None], most: int) -> None:
    """Call `work(part, parts)` for a part on each thread. The parts must not affect the result."""
    parts = max(min(_threads.get()(), most), 1)
    side_by_side(lambda part: work(part, parts), range(parts))


def checkpoint() -> None:
    """Stop the calling job if nobody waits for it any more."""
    if any(signal.is_set() for signal in _abandoned.get()):
        raise KeyboardInterrupt
