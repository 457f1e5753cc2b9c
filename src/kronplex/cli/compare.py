"""`kronplex compare`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from zipfile import is_zipfile

from typer import Argument, Option

from kronplex._errors import InputError
from kronplex.cli.options import given, numbers, panel, refuse
from kronplex.cli.output import progress_bar
from kronplex.cli.preamble import REPORT, Run, command
from kronplex.cli.saved import load_fit
from kronplex.cli.types import types_of_each

if TYPE_CHECKING:
    from pandas import DataFrame

    from kronplex.plots.page import Section
    from kronplex.wmgm import Comparison

_DIFFERENCES, _DISTANCES = "differences.csv", "distances.csv"
_FEATURES, _CHANGES = "features.csv", "changes.csv"
_MOST_REPORTED = 10  # pairs; each has a plot, and their number grows as the square of the files'

Sides = list[tuple[str, list[int]]]
Pair = tuple[int, int]

_types = panel("Cell types")
_fitting = panel("Fitting networks alike")


@command()
def compare(
    run: Run,
    files: Annotated[list[Path], Argument(help="Two or more fits, their folders, or networks.")],
    groups: Annotated[
        str | None, Option(help="Compare two groups: one name for each file, as a,a,b,b.")
    ] = None,
    match_density: Annotated[
        bool, Option("--match-density", help="Test the shape alone, not density or weights.")
    ] = False,
    annotations: Annotated[
        list[Path] | None,
        _types("The files are networks, and this table has their types. Or give one for each."),
    ] = None,
    column: Annotated[str | None, _types("The table's column of types.")] = None,
    ids: Annotated[str | None, _types("Its column of ids. Inferred if not given.")] = None,
    via: Annotated[
        Path | None, _types("A table of two columns that pairs those ids with the networks'.")
    ] = None,
    least_edges: Annotated[
        int | None, _types("Test the pairs of types with this many edges in all; 10 by default.")
    ] = None,
    networks: Annotated[
        bool, _fitting("The files are networks: fit them on one set of bins.", "--networks")
    ] = False,
    shared_lengths: Annotated[
        bool, _fitting("Give all the fits the same lengths.", "--shared-lengths")
    ] = False,
    base: Annotated[int | None, _fitting("M, the size of the generator.")] = None,
    levels: Annotated[int | None, _fitting("K, the Kronecker power.")] = None,
    likelihood: Annotated[str | None, _fitting("auto, binary, geometric or hurdle.")] = None,
    bins: Annotated[str | None, _fitting("Lower edges of the weight bins, as 0,2,4,8.")] = None,
    degree_corrected: Annotated[
        bool, _fitting("Let each node keep its degree.", "--degree-corrected")
    ] = False,
    method: Annotated[str | None, _fitting("gibbs, or variational without intervals.")] = None,
    restarts: Annotated[int | None, _fitting("Runs after the first.")] = None,
) -> None:
    """Test whether regions, animals or conditions differ, and between which cell types."""
    import kronplex as kp
    from kronplex.plots.sections import of_inputs

    if len(files) < 2:
        raise InputError("give two or more files to compare")
    names = [str(file) for file in files]
    sides = _sides(names, groups)
    options = given(
        shared_lengths=shared_lengths or None,
        base=base,
        levels=levels,
        likelihood=likelihood,
        bins=numbers("--bins", bins),
        degree_corrected=degree_corrected or None,
        method=method,
        restarts=restarts,
    )
    reading, testing = given(column=column, ids=ids, via=via), given(least_edges=least_edges)
    if not annotations:
        refuse(reading | testing, "needs --annotations")
    elif len(sides) > 2:
        raise InputError("--annotations compares two networks, or two --groups of them")
    if not networks:
        refuse(options | ({} if annotations else run.read.options), "needs --networks")

    saved = [f"fit{number + 1}.npz" for number in range(len(files))]
    results: dict[str, Any] = {}
    members: list[Any]
    changes, read = None, []
    notes: list[str] = []
    if networks or annotations:
        of_fits = [*saved, _DIFFERENCES, _DISTANCES] if networks else []
        run.claim([_FEATURES, REPORT, *of_fits, *([_CHANGES] if annotations else [])])
        members = [run.read(file) for file in files]
        read = [of_inputs(zip(files, members, strict=True), run.inputs)]
        notes += read[0].notes
    else:
        for file in files:
            if file.is_file() and not is_zipfile(file):
                raise InputError(f"{file} is not a saved fit: to compare networks, add --networks")
        run.claim(basis=files)
        members = [load_fit(file) for file in files]
    if tables := types_of_each(run, annotations, members, column, ids, via):
        (first, second), types = _by_side(members, sides), _by_side(tables, sides)
        with progress_bar("Comparing the types"):
            changes = results[_CHANGES] = kp.celltypes.differences(first, second, types, **testing)
        notes += changes.attrs["notes"]
    if networks:
        with run.working("Fitting") as shared:
            members = kp.wmgm.fit_together(members, **shared, **options)
        results |= zip(saved, members, strict=True)

    # The types alone ask for no generator, so then none is fitted or shown.
    fitted = networks or not annotations
    with progress_bar("Comparing"):
        pairs = _compared(members, sides, match_density, None if fitted else run.threads)
    outcome = _Outcome([name for name, _ in sides], pairs, fitted, changes)
    if run.out is not None:
        page = run.page("Networks compared", [*read, *outcome.sections()])
        run.write(results | outcome.files | page)
    run.report({"files": names} | outcome.facts(), outcome.summary(), notes)


@dataclass(frozen=True, eq=False)
class _Outcome:
    """The comparison of each pair of sides, as files, a report, JSON and lines."""

    labels: list[str]
    pairs: dict[Pair, "Comparison"]
    fitted: bool
    changes: "DataFrame | None"

    @cached_property
    def files(self) -> dict[str, "DataFrame"]:
        tables = {_FEATURES: self._stacked(lambda each: each.test.features.reset_index())}
        if self.fitted:
            tables[_DIFFERENCES] = self._stacked(lambda each: each.to_pandas())
            tables[_DISTANCES] = self._distances().reset_index(names="")
        return tables

    def sections(self) -> list["Section"]:
        from kronplex.plots.model_sections import of_changes, of_features, of_generators, of_verdict

        sections = []
        for title, result in self._titled()[:_MOST_REPORTED]:
            sections.append(of_verdict(title, result.test))
            if self.changes is not None:
                sections.append(of_changes(self.changes))
            if not result.test.features.empty:
                sections.append(of_features(title, result.test))
            if self.fitted:
                sections.append(of_generators(title, result))
        return sections

    def facts(self) -> dict[str, Any]:
        p_values = [each.p_value for each in self.pairs.values() if each.p_value is not None]
        facts = {
            "p_value": min(min(p_values) * len(p_values), 1) if p_values else None,
            "verdicts": {title: each.verdict for title, each in self._titled()},
            "doubts": self._doubts(),
            "features": self.files[_FEATURES].to_dict("records"),
        }
        if self.fitted:
            facts["levels"] = self.pairs[0, 1].levels
            facts["distances"] = self._distances().to_numpy()
            facts["differences"] = self.files[_DIFFERENCES].to_dict("records")
        if self.changes is not None:
            facts["shared_ratio"] = self.changes.attrs["shared_ratio"]
            facts["changes"] = self.changes.to_dict("records")
        return facts

    def summary(self) -> dict[str, str]:
        from kronplex.celltypes.changes import summary_of

        (title, first), *others = self._titled()
        if others:
            lines = {"levels": str(first.levels), "caution": "\n".join(self._doubts()) or "none"}
            return lines | {
                title: f"distance {each.distance:.2g}; {each.verdict}\n{each.test.findings}".strip()
                for title, each in self._titled()
            }
        lines = {"compared": title} | (first if self.fitted else first.test).summary()
        return lines if self.changes is None else lines | summary_of(self.changes)

    def _titled(self) -> list[tuple[str, "Comparison"]]:
        labels = self.labels
        return [(f"{labels[i]} → {labels[j]}", each) for (i, j), each in self.pairs.items()]

    def _doubts(self) -> list[str]:
        return [
            f"{title}: {doubt}"
            for title, each in self._titled()
            for doubt in (each.doubts if self.fitted else each.test.doubts)
        ]

    def _stacked(self, table_of: Callable[["Comparison"], "DataFrame"]) -> "DataFrame":
        import pandas as pd

        return pd.concat(
            table_of(each).assign(first_file=self.labels[i], second_file=self.labels[j])
            for (i, j), each in self.pairs.items()
        )

    def _distances(self) -> "DataFrame":
        import pandas as pd

        distances = pd.DataFrame(0.0, self.labels, self.labels)
        for (i, j), each in self.pairs.items():
            distances.iloc[i, j] = distances.iloc[j, i] = each.distance
        return distances


def _sides(names: list[str], groups: str | None) -> Sides:
    """The name of each thing that is compared, and the numbers of its files."""
    if groups is None:
        return [(name, [number]) for number, name in enumerate(names)]
    labels = [label.strip() for label in groups.split(",")]
    if len(labels) != len(names) or len(set(labels)) != 2 or min(map(labels.count, labels)) < 2:
        raise InputError(
            f"--groups takes one of two names for each of the {len(names)} files, with at least "
            "two files in a group"
        )
    members = {label: [i for i, each in enumerate(labels) if each == label] for label in labels}
    return list(members.items())


def _by_side(items: list[Any], sides: Sides) -> list[list[Any]]:
    return [[items[number] for number in side] for _, side in sides]


def _compared(
    members: list[Any], sides: Sides, match_density: bool, threads: int | None
) -> dict[Pair, "Comparison"]:
    """Every pair of sides, at a level that allows for the number of pairs."""
    from kronplex import wmgm

    pairs, groups = list(combinations(range(len(sides)), 2)), _by_side(members, sides)
    options = given(match_density=match_density, level=1 - 0.05 / len(pairs), threads=threads)
    return {(i, j): wmgm.compare(groups[i], groups[j], **options) for i, j in pairs}
