"""Compare two commits, and exit with 1 if the second is slower, larger or less accurate.

python -m benchmarks.tools.compare main HEAD [--bench REGEX]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import BrokenExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

from .cases import cases
from .gate import patterns
from .verdict import REGRESSED, Figures, OldCommitError, are_decisive, judge, passes
from .worker import first_value, next_value, source_of, tear_down, worker


class Commits:
    """A process for the old commit and one for the new, which last from case to case."""

    def __init__(self, sources, folder):
        self.places = [(source, tempfile.mkdtemp(dir=folder)) for source in sources]
        self.processes, self.last = [], None

    def __enter__(self):
        self.processes = [worker(*place) for place in self.places]
        return self

    def __exit__(self, *error):
        for process in self.processes:
            with process, suppress(BrokenExecutor):
                process.submit(tear_down)

    def attempt(self, case):
        # A process can be lucky in where its memory lies, so a suspect is given others.
        if case == self.last:
            self._restart()
        self.last = case
        try:
            return self._figures(case)
        except BrokenExecutor:
            self._restart()
            raise

    def _restart(self):
        self.__exit__()
        self.__enter__()

    def _figures(self, case):
        figures = first_values(case, self.processes)  # this also compiles and loads the kernels
        if case.kind == "error" or None in figures:
            return figures
        if case.kind == "time":
            return take_turns(*self.processes)
        with worker(*self.places[0]) as old, worker(*self.places[1]) as new:
            return first_values(case, (old, new))


def first_values(case, processes):
    """Set a case up and run it, at both commits at once."""
    old, new = jobs = [process.submit(first_value, case) for process in processes]
    wait(jobs)
    value, error = new.result(), old.exception()
    if error is not None and not isinstance(error, BrokenExecutor):
        raise OldCommitError(repr(error))
    return Figures(old.result(), value)


def take_turns(old, new):
    """The time of a call in each of two processes, which are set up and idle."""
    pairs, began = [], time.monotonic()
    while not are_decisive(pairs, time.monotonic() - began):
        order = (new, old) if len(pairs) % 2 else (old, new)
        times = {each: each.submit(next_value).result() for each in order}
        pairs.append(Figures(times[old], times[new]))
    return Figures.typical(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("old", help="the commit to compare with")
    parser.add_argument("new", nargs="?", default="HEAD", help="by default HEAD")
    parser.add_argument(
        "-b", "--bench", action="append", metavar="REGEX", help="these cases, and not the gate"
    )
    options, began = parser.parse_args(), time.monotonic()
    try:
        sources = [source_of(commit) for commit in (options.old, options.new)]
    except subprocess.CalledProcessError:
        parser.error(f"{options.old} and {options.new} must both be commits with a src folder")
    with worker(sources[1], Path.cwd()) as process:
        known = process.submit(cases).result()
    chosen = []
    for pattern in options.bench or patterns(with_data=bool(os.environ.get("KRONPLEX_DATA"))):
        matches = [case for case in known if re.search(pattern, case.name)]
        if not matches:
            parser.error(f"no benchmark matches {pattern}")
        chosen += [case for case in matches if case not in chosen]
    print(f"{'':10} {'old':>10} {'new':>10} {'ratio':>6}")
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as folder, Commits(sources, folder) as commits:
        for case in chosen:
            retry = REGRESSED not in verdicts  # after that, no attempt can change the outcome
            verdicts[judge(case.name, case.kind, partial(commits.attempt, case), retry)] += 1
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
    print(f"{counts}, in {time.monotonic() - began:.0f} s")
    return int(not passes(verdicts))


if __name__ == "__main__":
    sys.exit(main())
