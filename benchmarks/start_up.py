"""What a process pays before any work: imports and, the first time, compilation."""

from functools import partial
from pathlib import Path

from .data import data_folder
from .processes import over_imports, python
from .scratch import scratch
from .sizes import QUICK, several
from .yardstick import best_time

FIRST_CALLS = {
    "sample": "communities(300).sample(300, 0)",
    "variational fit": "kp.wmgm.fit(PAPER.sample(100, 0), levels=3, method='variational', seed=0)",
    "default fit": "kp.wmgm.fit(PAPER.sample(100, 0), levels=3, seed=0)",
    "large fit": "kp.wmgm.fit(communities(size(60_000)).sample(size(60_000), 0), levels=3, seed=0)",
    "reconstruct": "kp.multiplex.reconstruct(layers(1000).observe(0.25, seed=0), seed=0)",
    "percolation": "kp.multiplex.percolation(layers(1000), runs=1, seed=0)",
}
PRELUDE = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
import kronplex as kp
from benchmarks.graphs import PAPER, communities, layers
from benchmarks.sizes import size
"""


class Imports:
    def time_import(self):
        python("-c", "import kronplex")

    def time_help(self):
        python("-m", "kronplex", "--help")


class Microns:
    """A whole process on a real table of 335 cells, over importing Numba and SciPy."""

    unit, timeout = "ratio", 600

    def setup(self):
        self.path = data_folder() / "graphs" / "microns_synapses.csv"

    def track_fit_command(self):
        command = "-m", "kronplex", "fit", self.path, "--levels", "3", "--seed", "0"
        return over_imports(partial(python, *command), 3)


class Demo:
    """The whole process, over importing Numba and SciPy."""

    unit, timeout = "ratio", 900

    def _process(self):
        with scratch("out") as out:
            # The demo has no small size, and the quick pass runs it in `commands.Demo`.
            python("-m", "kronplex", "demo", "--out", out, *(["--help"] if QUICK else []))

    def track_demo(self):
        return over_imports(self._process, 3)


class Compilation:
    """A process with an empty Numba cache, less the same with a full one."""

    params, param_names, unit, timeout = several(FIRST_CALLS), ["call"], "seconds", 900

    def track_first_call(self, call):
        run = partial(python, "-c", PRELUDE + FIRST_CALLS[call])
        return best_time(partial(run, cold=True), 1) - best_time(run, 2)
