"""Run every benchmark once at tiny sizes, and fail if one is broken.

python -m benchmarks.tools.quick [REGEX]

All run without `KRONPLEX_DATA` first, as on a bare clone. Those that skip then run with it.
"""

import contextlib
import math
import os
import re
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from .cases import Runner, benchmarks, cache_of, cases
from .gate import patterns


def work_of(case):
    """The same for a `time_` and a `peakmem_` that is another name for it."""
    return case.setting, benchmarks()[case.benchmark].func.__func__


def run(case, runner):
    cache_of(benchmarks()[case.benchmark])
    inputs = set(Path().iterdir())
    if not runner.set_up(case):
        return "skipped"
    if not math.isfinite(value := runner.measure()):
        raise ValueError(f"the result is {value}")
    for stray in set(Path().iterdir()) - inputs:
        raise ValueError(f"{stray} was left in the working directory: write it under `scratch`")
    return "passed"


def outcomes_of(chosen):
    """Whether each case passed, failed or was skipped."""
    outcomes, runner = {}, Runner()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for case in chosen:
            try:
                outcomes[case] = run(case, runner)
            except Exception:
                print(f"{case.name} failed:\n{traceback.format_exc()}", flush=True)
                outcomes[case] = "failed"
        runner.tear_down()
    return outcomes


def main(pattern=""):
    os.environ["KRONPLEX_QUICK"] = "1"
    data = os.environ.pop("KRONPLEX_DATA", "")
    chosen = {work_of(case): case for case in cases() if re.search(pattern, case.name)}
    outcomes = outcomes_of(chosen.values())
    skipped = [case for case, outcome in outcomes.items() if outcome == "skipped"]
    # Sizes are shrunk here, so the gate's cases are known by their benchmarks' names alone.
    of_gate = "|".join(each.partition(r"\(")[0] for each in patterns(with_data=False))
    ran = {case.benchmark for case in outcomes if case not in skipped}
    lacking = {case.benchmark for case in skipped if re.search(of_gate, case.name)} - ran
    for name in lacking:
        print(f"{name} is in the gate, but does not run on a bare clone")
    if data:
        os.environ["KRONPLEX_DATA"] = data
        outcomes |= outcomes_of(skipped)
    counts = Counter(outcomes.values())
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()) or "no match")
    return int(bool(counts["failed"] or lacking or not counts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
