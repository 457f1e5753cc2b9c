"""`kronplex compare`."""

from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kronplex._errors import InputError
from kronplex.cli.options import Json, Out, Seed, Threads, given, numbers, panel, refuse
from kronplex.cli.output import progress_bar, report
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Read, load_fit

if TYPE_CHECKING:
    from kronplex.wmgm import Fit

_TABLES = _DIFFERENCES, _DISTANCES = "differences.csv", "distances.csv"

_fitting = panel("Fitting networks alike")


@reads_graph
def compare(
    read: Read,
    files: Annotated[list[Path], Argument(help="Two or more saved fits, or their folders.")],
    match_density: Annotated[
        bool, Option("--match-density", help="Compare patterns at one density.")
    ] = False,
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
    seed: Seed = None,
    threads: Threads = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Compare the generators of regions, animals or conditions."""
    import kronplex as kp
    from kronplex.cli.folder import ResultFolder

    if len(files) < 2:
        raise InputError("give two or more files to compare")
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
    inputs = [*files, *side_files(read)]
    results: dict[str, Any] = {}
    notes = []
    if networks:
        saved = [f"fit{number + 1}.npz" for number in range(len(files))]
        folder = ResultFolder(out, "compare", [*saved, *_TABLES], inputs=inputs)
        graphs = [read(file) for file in files]
        with progress_bar("Fitting") as bar:
            fits = kp.wmgm.fit_together(graphs, seed=seed, threads=threads, progress=bar, **options)
        for name, file, fit in zip(saved, files, fits, strict=True):
            results[name] = fit
            notes += [f"{file}: {note}" for note in fit.notes]
    else:
        refuse(options, "needs --networks")
        folder = ResultFolder(out, "compare", basis=files)
        fits = [load_fit(file) for file in files]

    names = [str(file) for file in files]
    tables, summary = compared(fits, names, match_density)
    folder.write(results | tables)
    facts = {
        "files": names,
        "distances": tables[_DISTANCES].iloc[:, 1:].to_numpy(),
        "differences": tables[_DIFFERENCES].to_dict("records"),
    }
    report(facts, as_json, summary=summary, notes=notes)


def compared(
    fits: list["Fit"], names: list[str], match_density: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    """The tables of all pairs of fits, by file name, and the lines of their summary."""
    import numpy as np
    import pandas as pd

    from kronplex import wmgm

    distances = np.zeros((len(fits), len(fits)))
    differences = []
    summary: dict[str, str] = {}
    for i, j in combinations(range(len(fits)), 2):
        result = wmgm.compare(fits[i], fits[j], match_density=match_density)
        distances[i, j] = distances[j, i] = result.distance
        differences.append(result.to_pandas().assign(first_file=names[i], second_file=names[j]))
        lines = result.summary()
        pair = {f"{names[i]} → {names[j]}": f"distance {lines.pop('distance')}"}
        summary |= pair | (lines if len(fits) == 2 else {})
    square = pd.DataFrame(distances, names, names).reset_index(names="")
    return {_DIFFERENCES: pd.concat(differences), _DISTANCES: square}, summary
