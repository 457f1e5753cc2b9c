"""`kronplex fit`."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context

from kronplex.cli import cascade
from kronplex.cli.info import graph_facts
from kronplex.cli.options import (
    File,
    Json,
    Out,
    Seed,
    Threads,
    numbers,
    panel,
    square,
    whole_numbers,
)
from kronplex.cli.output import progress_bar, report
from kronplex.cli.page import REPORT, inputs_of, model_sections, page_of
from kronplex.cli.reading import reads_graph
from kronplex.cli.saved import Read, load_fit

if TYPE_CHECKING:
    from pandas import DataFrame

    from kronplex.graph.core import Graph
    from kronplex.wmgm import Cascade, Fit

FILES = _FIT, _NODES, _CANDIDATES = "fit.npz", "nodes.csv", "candidates.csv"

_MODEL_FACTS = (
    "base",
    "levels",
    "likelihood",
    "lengths",
    "probabilities",
    "weight_ratios",
    "bins",
    "false_edge_rate",
)
_SAMPLER_FACTS = "r_hat", "effective_size", "sweeps", "tied_levels"

_model, _effort = panel("Model"), panel("Effort")


@reads_graph
def fit(
    context: Context,
    read: Read,
    file: File,
    base: Annotated[
        str | None, _model("M, or a range to choose from, as 2-3. 2 if not given.")
    ] = None,
    levels: Annotated[
        str | None, _model("K, or a range to choose from, as 2-8. Chosen freely if not given.")
    ] = None,
    likelihood: Annotated[str, _model("auto, binary, geometric or hurdle.")] = "auto",
    bins: Annotated[str | None, _model("Lower edges of the weight bins, as 0,2,4,8.")] = None,
    degree_corrected: Annotated[
        bool, _model("Let each node keep its degree.", "--degree-corrected")
    ] = False,
    spurious: Annotated[bool, _model("Estimate the rate of false edges.", "--spurious")] = False,
    choose_variant: Annotated[
        bool, _model("Choose among plain, degree-corrected and spurious.", "--choose-variant")
    ] = False,
    lengths: Annotated[str | None, _model("Hold the lengths fixed, as 0.7,0.3.")] = None,
    probabilities: Annotated[
        str | None, _model("Hold the probabilities fixed, row by row, as 0.8,0.5,0.5,0.4.")
    ] = None,
    start: Annotated[Path | None, _effort("A saved fit whose model to start from.")] = None,
    method: Annotated[str, _effort("gibbs, or variational to stop after the search.")] = "gibbs",
    restarts: Annotated[
        int | None, _effort("Runs after the first. Suited to the graph if not given.")
    ] = None,
    max_iterations: Annotated[int, _effort("The most EM iterations in a run.")] = 500,
    tolerance: Annotated[float, _effort("The relative gain at which a run ends.")] = 1e-7,
    max_sweeps: Annotated[
        int | None, _effort("The most sweeps of a Gibbs chain. Suited to the graph if not given.")
    ] = None,
    seed: Seed = None,
    threads: Threads = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find the generator of a network and, if no model option is given, its cascade too."""
    from kronplex import wmgm
    from kronplex.cli.first_run import sampler_compiled_aside
    from kronplex.cli.folder import ResultFolder

    model = base, levels, bins, lengths, probabilities, start, likelihood != "auto"
    both = not any((*model, degree_corrected, spurious, choose_variant))
    names = [*FILES, *(cascade.FILES if both else ()), REPORT]
    folder = ResultFolder(out, "fit", names, inputs=inputs_of(context))
    graph = read(file)
    aside = sampler_compiled_aside(threads, both) if method == "gibbs" else nullcontext()
    with aside, progress_bar("Fitting") as progress:
        result = wmgm.fit(
            graph,
            base=whole_numbers("--base", base),
            levels=whole_numbers("--levels", levels),
            likelihood=likelihood,
            bins=numbers("--bins", bins),
            degree_corrected=(False, True) if choose_variant else degree_corrected,
            spurious=(False, True) if choose_variant else spurious,
            lengths=numbers("--lengths", lengths),
            probabilities=square("--probabilities", probabilities),
            start=None if start is None else load_fit(start).model,
            method=method,
            restarts=restarts,
            max_iterations=max_iterations,
            tolerance=tolerance,
            max_sweeps=max_sweeps,
            seed=seed,
            threads=threads,
            progress=progress,
        )
        seed = result.settings["seed"]
        tree = wmgm.fit_cascade(graph, None, seed, threads, progress=progress) if both else None
    models: list[Fit | Cascade] = [result] if tree is None else [result, tree]
    scores = wmgm.explained(*models)
    files, summary = files_of(result), result.summary()
    facts = facts_of(result, graph) | {"explained": scores.to_dict("index")}
    if len(result.candidates):
        summary["candidates"] = _candidate_lines(result)
    if tree is not None:
        files, facts["cascade"] = files | cascade.files_of(tree), cascade.facts_of(tree)
        summary |= {"": "", "cascade": tree.summary()["cascade"]} | explained_lines(scores)
    if out is not None:
        title = "The generator and the cascade" if both else "The generator"
        parts = model_sections(models, graph, inputs_of(context), threads)
        folder.write(files | {REPORT: page_of(context, title, parts, seed)})
    report(facts, as_json, summary=summary, notes=result.notes)


def files_of(result: "Fit") -> dict[str, Any]:
    files = {_FIT: result, _NODES: result.node_table()}
    if len(result.candidates):
        files[_CANDIDATES] = result.candidates
    return files


def explained_lines(scores: "DataFrame") -> dict[str, str]:
    lines = [
        f"{name:10} {bits:5.2f} bits a hidden edge, AUC {auc:.3f}"
        for name, bits, auc in scores.itertuples()
    ]
    return {"explained": "\n".join(lines)} if lines else {}


def _candidate_lines(result: "Fit") -> str:
    table = result.candidates.drop(columns=["parameters", "log_loss"])
    return str(table.loc[:, table.any()].to_string(index=False, float_format="{:.4g}".format))


def facts_of(result: "Fit", graph: "Graph") -> dict[str, Any]:
    model, posterior, scores = result.model, result.posterior, result.held_out
    facts = {name: getattr(model, name) for name in _MODEL_FACTS} | {
        "degree_corrected": model.variant.degree_corrected,
        "elbo": result.elbo,
        "converged": result.variational.converged and (posterior is None or posterior.converged),
        "empty_classes": result.empty_classes,
        "held_out": scores and asdict(scores) | {"beats_degrees": scores.beats_degrees},
        "candidates": result.candidates.to_dict("records"),
        "capped": result.selection.capped,
        "whole_graph": result.extent and asdict(result.extent),
        "identified": result.identified,
        "doubts": result.doubts,
        "seed": result.settings["seed"],
    }
    if result.assessment is not None:
        facts["misfit"] = result.assessment.misfit
        if (found := result.assessment.reproducibility) is not None:
            facts |= {"agreement": found.agreement, "reproducible_levels": found.levels}
    if posterior is not None:
        facts["interval"] = asdict(result.interval())
        facts |= {name: getattr(posterior, name) for name in _SAMPLER_FACTS}
    return graph_facts(graph) | facts
