"""A process that runs one case against the source of one commit."""

import contextlib
import io
import multiprocessing
import os
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .cases import SUITE, cases

REPOSITORY = SUITE.parent
SOURCES = REPOSITORY / ".asv" / "sources"


def _git(*arguments):
    return subprocess.run(
        ["git", *arguments], cwd=REPOSITORY, check=True, stdout=subprocess.PIPE
    ).stdout


def source_of(commit):
    """The commit's `src`, unpacked once: Numba's cache lasts only while its files stay put."""
    tree = _git("rev-parse", "--verify", "--end-of-options", f"{commit}:src").decode().strip()
    if not (SOURCES / tree).exists():
        SOURCES.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=SOURCES))
        with tarfile.open(fileobj=io.BytesIO(_git("archive", tree))) as archive:
            archive.extractall(partial, filter="data")
        partial.rename(SOURCES / tree)
    return SOURCES / tree


def worker(source, folder):
    """An executor for the functions below, which imports kronplex from `source`."""
    spawn = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, spawn, initializer=_enter, initargs=(source, folder))


def _enter(source, folder):
    sys.path.insert(0, str(source))
    os.environ["PYTHONPATH"] = str(source)  # for benchmarks that start a process
    os.environ.pop("NUMBA_CACHE_DIR", None)
    os.chdir(folder)


def describe():
    """Each case's kind, and the key of its `setup_cache` if it has one."""
    return {name: (case.kind, case.benchmark.setup_cache_key) for name, case in cases().items()}


def make_cache(name):
    return _case(name).make_cache()


def first_value(name, cached):
    """Set the case up and run it. None if it asks to be skipped."""
    return measure(name) if _case(name).set_up(cached) else None


def measure(name):
    return _case(name).measure()


def tear_down(name):
    _case(name).tear_down()


def _case(name):
    with contextlib.redirect_stderr(io.StringIO()):  # asv prints each module that it leaves out
        return cases(lenient=True)[name]
