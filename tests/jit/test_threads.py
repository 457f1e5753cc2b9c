import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kronplex as kp
from benchmarks.graphs import communities
from kronplex._jit import compiler, parallel

LARGE = communities(40_000).sample(40_000, seed=0)  # large enough to share out an iteration
MEDIUM = communities(8000).sample(8000, seed=0)  # and so is this one, at six levels
SMALL = communities(600).sample(600, seed=0)
posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")


def fingerprint(graph=LARGE, levels=3, **options):
    fit = kp.wmgm.fit(
        graph, 2, levels, restarts=3, max_iterations=5, max_sweeps=20, seed=7, **options
    )
    return fit.elbo, fit.model.probabilities.tobytes(), fit.memberships.tobytes(), fit.held_out


@pytest.fixture(scope="module")
def expected():
    return fingerprint(threads=2)


def test_threads_do_not_change_the_result(expected):
    assert fingerprint(threads=1) == expected


@pytest.mark.parametrize(("graph", "levels"), [(SMALL, None), (MEDIUM, 6)])
def test_threads_do_not_change_a_choice_or_many_levels(graph, levels):
    assert fingerprint(graph, levels, threads=1) == fingerprint(graph, levels, threads=2)


def test_two_python_threads_fit_at_once(expected):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(fingerprint, [LARGE, LARGE])
    assert first == second == expected


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits_after_its_parent(expected):
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: sys.exit(fingerprint() != expected))
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_kernels_run_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])

    def double(values):
        return 2 * values[0]

    assert compiler.jit(double)(np.ones(1)) == 2


@posix
def test_ctrl_c_stops_a_fit_that_would_never_end():
    script = (
        # A background job inherits a handler that ignores the signal.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "import kronplex as kp; kp.wmgm.fit(kp.datasets.celegans(), levels=3, restarts=10**9, "
        "progress=lambda stage, share: share > 0 and print(flush=True))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]


def test_blas_gets_its_threads_back_when_the_last_caller_leaves():
    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), *map(parallel.thread_limit, (None, None))
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_the_last_job_gets_the_threads_of_those_that_are_done(monkeypatch):
    monkeypatch.setattr(parallel, "_CORES", 4)
    has_counted = threading.Event()

    def count_parts():
        parts = []
        parallel.in_parts(lambda part, _: parts.append(part), 100)
        return len(parts)

    def longer():
        before = count_parts()
        has_counted.set()
        return before, any(count_parts() == 4 for _ in range(10_000))

    with parallel.thread_limit(4):
        assert parallel.together(longer, has_counted.wait)[0] == (2, True)
