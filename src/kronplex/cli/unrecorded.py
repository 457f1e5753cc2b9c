"""Recognising kronplex's files where a folder has no record of them, as kronplex 0.1 left none.

A saved fit and a report say what they are. A table must equal what they give again.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kronplex._store import sha256_of
from kronplex.cli.page import REPORT
from kronplex.cli.record import Record, Written, is_regular
from kronplex.loading import load

if TYPE_CHECKING:
    from pandas import DataFrame

_REPORT = re.compile(
    r'<!DOCTYPE html>.*<pre id="command">kronplex (?P<command>\w+)(?P<options>[^<]*)</pre>\s*'
    r"</section>\s*<footer>Made by kronplex [^<]*</footer>\s*</body>\s*</html>\s*",
    re.DOTALL,
)
_DERIVED = "distributions held_out suspect missing reliability denoised spectrum contingency sample"
_NODE_COLUMNS = ["node", "class", "confidence", "entropy"]
_CANDIDATE_COLUMNS = [
    "base",
    "levels",
    "degree_corrected",
    "spurious",
    "parameters",
    "auc",
    "log_loss",
]


def proven(folder: Path, recorded: Collection[str]) -> Record:
    """A record of the other files that are surely kronplex's."""
    found: Record = {}

    def unknown(name: str) -> bool:
        return name not in recorded and name not in found and is_regular(folder / name)

    def prove(name: str, test: Callable[[Path], Any], command: str) -> None:
        # Whatever a stranger's file makes a test raise, it has not passed.
        with suppress(Exception):
            if unknown(name) and test(folder / name):
                found[name] = Written(sha256_of(folder / name), command)

    page = unknown(REPORT) and _REPORT.fullmatch((folder / REPORT).read_text("utf-8", "replace"))
    command = page["command"] if page else "fit"
    if page:
        prove(REPORT, bool, command)
        for name in "table", "summary", "smallest_sample", "power_law":
            prove(f"{name}.csv", _table_of(_experiment_table, page["options"]), command)

    fit = folder / "fit.npz"
    maker = "domains" if unknown("entropy.bedGraph") else "demo" if command == "demo" else "fit"
    prove(fit.name, load, maker)
    prove("nodes.csv", _table_of(lambda _: load(fit).node_table()[_NODE_COLUMNS]), maker)
    prove("candidates.csv", _table_of(lambda _: load(fit).candidates[_CANDIDATE_COLUMNS]), maker)
    for path in folder.glob("fit[1-9]*.npz") if unknown("distances.csv") else ():
        prove(path.name, load, "compare")
    return found


def perhaps_derived(folder: Path) -> set[str]:
    """The files that have the name of something derived from a fit."""
    return {f"{stem}.csv" for stem in _DERIVED.split() if (folder / f"{stem}.csv").exists()}


def _table_of(expected: Callable[..., "DataFrame"], *arguments: Any) -> Callable[[Path], bool]:
    """A test of whether a file holds the table `expected(path, *arguments)`, and no more."""

    def test(path: Path) -> bool:
        from tempfile import TemporaryDirectory

        import pandas as pd

        from kronplex import write_table

        with TemporaryDirectory() as trial:
            write_table(expected(path, *arguments), again := Path(trial, path.name))
            # Another machine or release may round the last digits differently.
            pd.testing.assert_frame_equal(_read(path), _read(again), rtol=1e-6, atol=1e-12)
        return True

    return test


def _read(path: Path) -> "DataFrame":
    import pandas as pd

    return pd.read_csv(path, dtype={"node": str})


def _experiment_table(path: Path, options: str) -> "DataFrame":
    from kronplex.cli.subsample import tables_of

    error = re.search(r"--error[ =](\S+)", options)
    experiment = load(path.with_name("cells") / "settings.npz")
    if path.stem in ("smallest_sample", "power_law"):  # these went by the error alone
        table = experiment.table.assign(coverage=float("nan"))
        experiment = replace(experiment, table=table, floor=0.0)
    table = tables_of(experiment, float(error[1]) if error else 0.05)[path.stem]
    table = table.drop(columns="withheld", errors="ignore")
    if "bias" in table and table["bias"].isna().all():  # a generator was not saved
        table["bias"] = _read(path)["bias"]
    return table
