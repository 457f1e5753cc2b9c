"""Finding and running asv's benchmarks one case at a time, in the calling process.

This folder has no `__init__.py`, which keeps asv from importing it.
"""

import contextlib
import io
import itertools
import pickle
import timeit
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from asv_runner.discovery import disc_benchmarks, get_benchmark_from_name

SUITE = Path(__file__).resolve().parents[1]
SPEED_UNITS = "u", "ratio", "seconds"


class Case(NamedTuple):
    """A benchmark with one combination of its parameters."""

    benchmark: str
    combination: int
    labels: str
    kind: str  # time, memory or error

    @property
    def name(self):
        """Like `module.Class.time_work(1000, uniform)`."""
        return f"{self.benchmark}({self.labels})"

    @property
    def setting(self):
        """The same for cases that have the same `setup`."""
        return self.benchmark.rpartition(".")[0], self.labels


@cache
def benchmarks():
    return {benchmark.name: benchmark for benchmark in disc_benchmarks(str(SUITE))}


def _kind(benchmark):
    if benchmark.type == "track":
        return "time" if benchmark.unit in SPEED_UNITS else "error"
    return "time" if benchmark.type == "time" else "memory"


def cases():
    """Every case, with those of one setting next to each other."""
    found = (
        Case(name, combination, ", ".join(labels).replace("'", ""), _kind(benchmark))
        for name, benchmark in benchmarks().items()
        for combination, labels in enumerate(itertools.product(*benchmark.params))
    )
    return sorted(found, key=lambda case: (case.setting[0], case.combination))


class Runner:
    """Runs cases in turn, in a working directory of its own. Neighbours share their `setup`."""

    def __init__(self):
        self.setting = self.benchmark = None

    def set_up(self, case):
        """False if the case asks to be skipped. Only its own module is imported."""
        benchmark = get_benchmark_from_name(str(SUITE), f"{case.benchmark}-{case.combination}")
        benchmark.set_cache(cache_of(benchmark))
        if case.setting == self.setting:
            vars(benchmark.func.__self__).update(vars(self.benchmark.func.__self__))
        else:
            self.tear_down()
            with contextlib.redirect_stdout(io.StringIO()):  # asv prints each skip
                if benchmark.do_setup():
                    return False
        self.setting, self.benchmark = case.setting, benchmark
        return True

    def measure(self):
        """The seconds of one call, the peak bytes so far, or the tracked value."""
        if self.benchmark.type == "time":
            call = partial(self.benchmark.func, *self.benchmark._build_params())
            return timeit.timeit(call, number=1)
        return float(self.benchmark.do_run())

    def tear_down(self):
        benchmark, self.setting, self.benchmark = self.benchmark, None, None
        if benchmark is not None:
            benchmark.do_teardown()


def cache_of(benchmark):
    """What `setup_cache` returned. It runs once for a directory, where it may write files."""
    if benchmark.setup_cache_key is None:
        return None
    path = Path(benchmark.setup_cache_key.replace(":", "-") + ".pickle")
    if not path.exists():
        path.write_bytes(pickle.dumps(benchmark.do_setup_cache()))
    return pickle.loads(path.read_bytes())
