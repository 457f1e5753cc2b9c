"""Finding and running asv's benchmarks one case at a time, in the calling process.

This folder has no `__init__.py`, which keeps asv from importing it.
"""

import itertools
import timeit
from functools import cache, partial
from pathlib import Path

from asv_runner.discovery import disc_benchmarks

SUITE = Path(__file__).resolve().parents[1]
SPEED_UNITS = "u", "ratio", "seconds"


class Case:
    """A benchmark with one combination of its parameters."""

    def __init__(self, benchmark, index, labels):
        self.benchmark, self.index = benchmark, index
        self.name = f"{benchmark.name}({', '.join(labels)})".replace("'", "")

    @property
    def kind(self):
        """Time, memory, error, or speed: a figure that the benchmark times by itself."""
        if self.benchmark.type == "track":
            return "speed" if self.benchmark.unit in SPEED_UNITS else "error"
        return "time" if self.benchmark.type == "time" else "memory"

    def make_cache(self):
        """Run `setup_cache`, which may write files in the working directory."""
        return self.benchmark.do_setup_cache()

    def set_up(self, cached):
        """False if the case asks to be skipped."""
        self.benchmark.set_param_idx(self.index)
        self.benchmark.set_cache(cached)
        return not self.benchmark.do_setup()

    def tear_down(self):
        self.benchmark.do_teardown()

    def measure(self):
        """The seconds of one call, the peak bytes so far, or the tracked value."""
        if self.benchmark.type == "time":
            call = partial(self.benchmark.func, *self.benchmark._build_params())
            return timeit.timeit(call, number=1)
        return float(self.benchmark.do_run())


@cache
def cases(lenient=False):
    """Every case, by a name like `module.Class.time_work(1000, uniform)`.

    If `lenient`, modules that need names which an older commit lacks are left out.
    """
    found = (
        Case(benchmark, index, labels)
        for benchmark in disc_benchmarks(str(SUITE), ignore_import_errors=lenient)
        for index, labels in enumerate(itertools.product(*benchmark.params))
    )
    return {case.name: case for case in found}
