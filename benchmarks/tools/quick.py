"""Run every benchmark once at tiny sizes, and fail if one is broken.

python -m benchmarks.tools.quick [REGEX]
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

from .cases import cases


def work_of(case):
    """The same for a `time_` and a `peakmem_` that is another name for it."""
    method = case.benchmark.func
    return type(method.__self__), method.__func__, case.index


def run(case, caches):
    key = case.benchmark.setup_cache_key
    if key not in caches:
        caches[key] = case.make_cache()
    inputs = set(Path().iterdir())
    if not case.set_up(caches[key]):
        return "skipped"
    try:
        value = case.measure()
    finally:
        case.tear_down()
    if not math.isfinite(value):
        raise ValueError(f"the result is {value}")
    for stray in set(Path().iterdir()) - inputs:
        raise ValueError(f"{stray} was left in the working directory: write it under `scratch`")
    return "passed"


def main(pattern=""):
    os.environ["KRONPLEX_QUICK"] = "1"
    outcomes, caches = Counter(), {}
    chosen = [case for name, case in cases().items() if re.search(pattern, name)]
    distinct = {work_of(case): case for case in chosen}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for case in distinct.values():
            try:
                outcomes[run(case, caches)] += 1
            except Exception:
                print(f"{case.name} failed:\n{traceback.format_exc()}", flush=True)
                outcomes["failed"] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()) or "no match")
    return int(outcomes["failed"] > 0 or not outcomes)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
