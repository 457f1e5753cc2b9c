"""Recognising kronplex's files where a folder has no record of them, as kronplex 0.1 left none.

A saved fit and a report say what they are. A table must equal what they give again.
"""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kronplex.cli.page import REPORT
from kronplex.cli.record import Record, Written, is_regular, sha256_of
from kronplex.loading import load

if TYPE_CHECKING:
    from pandas import DataFrame

    from kronplex.wmgm import Fit

_REPORT = re.compile(
    r'<!DOCTYPE html>.*<pre id="command">kronplex (?P<command>\w+)(?P<options>[^<]*)</pre>\s*'
    r"</section>\s*<footer>Made by kronplex [^<]*</footer>\s*</body>\s*</html>\s*",
    re.DOTALL,
)
_DERIVED = "spectrum.csv", "suspect.csv", "missing.csv", "reliability.csv"
_UNPROVABLE = "distributions.csv", "held_out.csv", "contingency.csv", "denoised.csv", "sample.csv"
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
_RANKED = 1000  # the length of a ranking if none was asked for


def proven(folder: Path, recorded: Collection[str], models: Collection[Path]) -> Record:
    """A record of the other files that are surely kronplex's. `models` may have made some."""
    found: Record = {}

    def unknown(name: str) -> bool:
        return name not in recorded and name not in found and is_regular(folder / name)

    def prove(name: str, test: Callable[[Path], Any], command: str, *basis: Path) -> None:
        # Whatever a stranger's file makes a test raise, it has not passed.
        with suppress(Exception):
            if unknown(name) and test(folder / name):
                found[name] = Written(
                    sha256_of(folder / name), command, tuple(map(sha256_of, basis))
                )

    page = unknown(REPORT) and _REPORT.fullmatch((folder / REPORT).read_text("utf-8", "replace"))
    command = page["command"] if page else "fit"
    if page:
        prove(REPORT, bool, command)
        prove("probabilities.csv", _precedes_report, command)
        for name in "table", "summary", "smallest_sample", "power_law":
            prove(f"{name}.csv", _table_of(_experiment_table, page["options"]), command)

    fit = folder / "fit.npz"
    maker = "domains" if unknown("entropy.bedGraph") else "demo" if command == "demo" else "fit"
    prove(fit.name, load, maker)
    prove("nodes.csv", _table_of(lambda _: load(fit).node_table()[_NODE_COLUMNS]), maker)
    prove("candidates.csv", _table_of(lambda _: load(fit).candidates[_CANDIDATE_COLUMNS]), maker)
    for path in folder.glob("fit[1-9]*.npz") if unknown("distances.csv") else ():
        prove(path.name, load, "compare")
    for name in "distances.csv", "differences.csv":
        prove(name, _table_of(_comparison_table), "compare")
    for model in fit, *models:
        for name in _DERIVED:
            deriver = "spectrum" if name == "spectrum.csv" else "links"
            prove(name, _table_of(_derived_table, model), deriver, model)
    return found


def perhaps_derived(folder: Path) -> set[str]:
    """The files that have the name of something derived from a fit."""
    return {name for name in (*_DERIVED, *_UNPROVABLE) if (folder / name).exists()}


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

    return pd.read_csv(path, dtype=dict.fromkeys(["node", "source", "target"], str))


def _precedes_report(path: Path) -> bool:
    """The report's command wrote this file just before it, and an edit would have made it newer."""
    with path.open("rb") as file:
        is_ours = file.read(16).replace(b'"', b"").startswith(b"source,target")
    # Drawing takes longer than this, and copying a folder, which loses the times, does not.
    return is_ours and path.stat().st_mtime + 0.1 < path.with_name(REPORT).stat().st_mtime


def _experiment_table(path: Path, options: str) -> "DataFrame":
    from kronplex.cli.subsample import tables_of

    error = re.search(r"--error[ =](\S+)", options)
    experiment = load(path.with_name("cells") / "settings.npz")
    table = tables_of(experiment, float(error[1]) if error else 0.05)[path.stem]
    if "bias" in table and table["bias"].isna().all():  # a generator was not saved
        table["bias"] = _read(path)["bias"]
    return table


def _comparison_table(path: Path) -> "DataFrame":
    from kronplex.cli.compare import compared

    names = list(_read(path.with_name("distances.csv")))[1:]
    fits = [load(path.with_name(f"fit{number + 1}.npz")) for number in range(len(names))]
    return compared(fits, names, match_density=False)[0][path.name]


def _derived_table(path: Path, model: Path) -> "DataFrame":
    import numpy as np

    from kronplex import as_graph, wmgm

    fit = load(model)
    if path.name == "spectrum.csv":
        orders = np.arange(-100, 101) * _read(path)["order"].max() / 100
        return wmgm.spectrum(fit, orders).to_pandas()
    edges, suspect, missing = _link_tables(path.parent, fit)
    graph = as_graph(edges[["source", "target", "weight"]], directed=fit.model.directed)
    if graph.n_edges != fit.n_edges:
        raise ValueError("rows were deleted")
    if path.name == "reliability.csv":
        return wmgm.link_reliability(fit, graph)
    count = len(suspect) if len(suspect) == len(missing) else _RANKED
    if path.name == "suspect.csv":
        return wmgm.suspect_edges(fit, graph, count)
    # The search may have changed, but not the chances of the pairs that it found.
    pairs = missing[["source", "target"]].reindex(range(min(count, graph.n_pairs - graph.n_edges)))
    chances = fit.edge_probability(pairs["source"], pairs["target"])
    return pairs.assign(probability=-np.sort(-chances))


def _link_tables(folder: Path, fit: "Fit") -> Iterator["DataFrame"]:
    ids = {str(node): node for node in fit.nodes.tolist()}
    for name in "reliability", "suspect", "missing":
        table = _read(folder / f"{name}.csv")
        yield table.assign(source=table["source"].map(ids), target=table["target"].map(ids))
