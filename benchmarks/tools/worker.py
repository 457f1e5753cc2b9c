"""A process that runs cases against the source of one commit."""

import io
import multiprocessing
import os
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .cases import SUITE, Runner

REPOSITORY = SUITE.parent
SOURCES = REPOSITORY / ".asv" / "sources"


def _git(*arguments):
    return subprocess.run(
        ["git", *arguments], cwd=REPOSITORY, check=True, stdout=subprocess.PIPE
    ).stdout


def source_of(commit):
    """The commit's `src`, unpacked once, so that it keeps its compiled kernels."""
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


_runner = Runner()


def first_value(case):
    """Set the case up and run it. None if it asks to be skipped."""
    return _runner.measure() if _runner.set_up(case) else None


def next_value():
    return _runner.measure()


def tear_down():
    _runner.tear_down()
