"""`kronplex compare`."""

from itertools import combinations
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kronplex._errors import InputError
from kronplex.cli.options import Json, Out, Seed, Threads, given, numbers, panel, refuse
from kronplex.cli.output import progress_bar, report
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Read, claim_folder, load_fit, write_results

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
    import numpy as np
    import pandas as pd

    import kronplex as kp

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
        claim_folder(out, saved, inputs)
        graphs = [read(file) for file in files]
        with progress_bar("Fitting") as bar:
            fits = kp.wmgm.fit_together(graphs, seed=seed, threads=threads, progress=bar, **options)
        for name, file, fit in zip(saved, files, fits, strict=True):
            results[name] = fit
            notes += [f"{file}: {note}" for note in fit.notes]
    else:
        refuse(options, "needs --networks")
        fits = [load_fit(file) for file in files]

    distances = np.zeros((len(fits), len(fits)))
    tables = []
    summary: dict[str, str] = {}
    for i, j in combinations(range(len(fits)), 2):
        result = kp.wmgm.compare(fits[i], fits[j], match_density=match_density)
        distances[i, j] = distances[j, i] = result.distance
        tables.append(
            result.to_pandas().assign(first_file=str(files[i]), second_file=str(files[j]))
        )
        lines = result.summary()
        pair = {f"{files[i]} → {files[j]}": f"distance {lines.pop('distance')}"}
        summary |= pair | (lines if len(fits) == 2 else {})
    differences, names = pd.concat(tables), [str(file) for file in files]
    results["differences.csv"] = differences
    results["distances.csv"] = pd.DataFrame(distances, names, names).reset_index(names="")
    write_results(out, results, inputs)
    facts = {"files": names, "distances": distances, "differences": differences.to_dict("records")}
    report(facts, as_json, summary=summary, notes=notes)
