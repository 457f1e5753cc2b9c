"""JIT defaults, and the ways in which work is spread over threads.

Kernels are serial and release the GIL. `parallel` runs one kernel over fixed blocks, however short;
`side_by_side` runs independent jobs; `in_parts` cuts up a job of some milliseconds. None lets the
thread count affect a result.
"""

import logging
import operator
import os
import re
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from threadpoolctl import threadpool_limits

from kronplex._checks import whole_number
from kronplex._intrinsics import pointed_at, pointer_to
from kronplex._types import Array

Arguments = ParamSpec("Arguments")
Function = TypeVar("Function", bound=Callable[..., Any])
Job = TypeVar("Job")
Result = TypeVar("Result")

# By default an idle OpenMP thread spins for milliseconds, which stalls its partner on a busy core.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Everything but "nnan" and "ninf", which break tests for NaN and infinity.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "no_cfunc_wrapper": True,
}
INLINE = _OPTIONS | {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}

_PACKAGE = Path(__file__).parent

_CORES: int = numba.config.NUMBA_NUM_THREADS
_threads = ContextVar("threads", default=_CORES)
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


class FirstCompilation(event.Listener):  # type: ignore[misc]
    """Calls `action` once, when a kernel is first found missing from the cache."""

    def __init__(self, action: Callable[[], None]) -> None:
        self.actions = [action]

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("kronplex") and self.actions:
            self.actions.pop()()

    def on_end(self, compilation: Any) -> None:
        pass


def _explain_wait() -> None:
    logging.getLogger("kronplex").info("compiling kernels, which later runs will reuse")


event.register("numba:compile", FirstCompilation(_explain_wait))


@cache
def _digest(folder: Path) -> str:
    """Of a folder's sources, the shared helpers, and the folders of kernels that it imports."""
    shared = [_PACKAGE / name for name in ("_intrinsics.py", "_lanes.py", "_parallel.py")]
    text = "".join(path.read_text("utf-8") for path in shared + sorted(folder.glob("*.py")))
    packages = set(re.findall(r"^from kronplex\.([\w.]*kernels)", text, re.MULTILINE))
    imported = {_PACKAGE.joinpath(*name.split(".")) for name in packages} - {folder}
    return f"{zlib.crc32(''.join([text, *map(_digest, sorted(imported))]).encode()):08x}"


def _compile(function: Any, like: Any, **options: Any) -> Any:
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # as compiled code, it overflows silently
    # Numba's cache misses a change to a callee in another file, so the name that it files code
    # under carries a digest of all that the kernel may call.
    function.__qualname__ += "_" + _digest(Path(like.__code__.co_filename).parent)
    compiled = numba.njit(function, **_OPTIONS, **options)
    with suppress(RuntimeError):  # nowhere to write: compile in each process
        compiled.enable_caching()
    return compiled


def jit(function: Function) -> Function:
    """Compile a kernel at its first call. It may call those of any folder named `kernels`."""
    return cast(Function, _compile(function, function))


def jit_lean(function: Function) -> Function:
    """Compile a kernel that allocates nothing, and so needs no reference counts on its arrays."""
    return cast(Function, _compile(function, function, _nrt=False))


def jit_copied(function: Function) -> Function:
    """Like `jit`, but kernels take in its source: each depth of calls optimises all below again."""
    return cast(Function, _compile(function, function, inline="always"))


def jit_inner(function: Function) -> Function:
    """Compile a step that only other kernels call. An entry from Python takes long to compile."""
    return cast(Function, numba.njit(function, **_OPTIONS, no_cpython_wrapper=True))


def jit_inline(function: Function) -> Function:
    """Like `jit_inner`, for a helper that allocates nothing and is merged into its callers."""
    return cast(Function, numba.njit(function, **INLINE))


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
    return _compile(bound, source, **options)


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
        threads = min(_threads.get(), n_blocks)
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
    limit = _threads.get() if threads is None else whole_number("threads", threads, 1)
    token = _threads.set(min(limit, _CORES))
    try:
        with _serial_blas:
            yield
    finally:
        _threads.reset(token)


def side_by_side(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Do independent jobs, which share the threads evenly, and return their results in order.

    A long job calls `checkpoint` often, so that Ctrl-C or a failure elsewhere stops it.
    """
    jobs = list(jobs)
    threads = min(_threads.get(), len(jobs))
    if threads < 2:
        return [work(job) for job in jobs]
    abandoned, of_a_job = threading.Event(), _threads.get() // threads
    signals = *_abandoned.get(), abandoned

    def prepare_thread() -> None:
        _threads.set(of_a_job)
        _abandoned.set(signals)

    with ThreadPoolExecutor(threads, initializer=prepare_thread) as pool:
        try:
            return list(pool.map(work, jobs))
        finally:
            abandoned.set()


def together(*calls: Callable[[], Any]) -> list[Any]:
    """The results of different calls, made side by side."""
    return side_by_side(operator.call, calls)


def in_parts(work: Callable[[int, int], None], most: int) -> None:
    """Call `work(part, parts)` for a part on each thread. The parts must not affect the result."""
    parts = max(min(_threads.get(), most), 1)
    side_by_side(lambda part: work(part, parts), range(parts))


def checkpoint() -> None:
    """Stop the calling job if nobody waits for it any more."""
    if any(signal.is_set() for signal in _abandoned.get()):
        raise KeyboardInterrupt
