"""What a report says of its input, of an experiment and of a reconstruction."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kronplex import plots
from kronplex._types import FilePath
from kronplex.experiments.result import percent
from kronplex.graph.core import Graph
from kronplex.graph.layered import Layered
from kronplex.graph.multiplex import Multiplex
from kronplex.plots.page import FOUND, READ, TRUST, Section
from kronplex.wmgm.generator.results import wording

if TYPE_CHECKING:
    from kronplex.experiments.layers import Sweep
    from kronplex.experiments.proofreading import Proofreading
    from kronplex.experiments.result import Experiment
    from kronplex.multiplex import Advice, Reconstruction, Score
    from kronplex.wmgm import Model

Plots = dict[str, Callable[..., Any]]

_MOST_LAYERS = 3  # whose degrees are plotted, as each plot draws whole multiplexes
_SLIGHT = 0.01  # a difference in AUC that would change nobody's choice
_CERTAIN = 1e-6  # so near 0 or 1, an entry was observed or follows from the aggregate


def of_input(data: "Graph | Layered | Model", files: Iterable[FilePath]) -> Section:
    """A network with the files that it came from, or the generator that stands in for one."""
    facts: dict[str, Any] = {"files": names} if (names := "\n".join(map(str, files))) else {}
    if not isinstance(data, Graph | Layered):
        return Section(READ, facts | _generator_facts(data))
    if isinstance(data, Graph) and "sha256" in data.provenance:
        facts["SHA-256"] = data.provenance["sha256"]
    facts |= {"nodes": data.n_nodes, "edges": data.n_edges, "directed": data.directed}
    if isinstance(data, Graph):
        facts["total weight"] = data.total_weight
    else:
        facts["layers"] = ", ".join(map(str, data.layers))
    return Section(READ, facts, data.notes)


def of_inputs(graphs: Iterable[tuple[FilePath, Graph]], files: Iterable[FilePath]) -> Section:
    """Several networks with the file of each, and all the files that were read."""
    facts, notes = {"files": "\n".join(map(str, files))}, []
    for path, graph in graphs:
        size = f"{graph.n_nodes:,} nodes and {graph.n_edges:,} edges"
        digest = f"\nSHA-256 {graph.provenance['sha256']}" if "sha256" in graph.provenance else ""
        facts[f"in {path}"] = f"{size}, {'directed' if graph.directed else 'undirected'}{digest}"
        notes += [f"{path}: {note}" for note in graph.notes]
    return Section(READ, facts, notes)


def named(parts: Mapping[str, list[Section]]) -> list[Section]:
    """The sections of several results, each headed by its result's name."""
    return [
        replace(section, title=f"{name}: {section.title.lower()}")
        for name, sections in parts.items()
        for section in sections
    ]


def of_experiment(result: "Experiment", tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    assert result.truth is not None  # only a folder that was opened again can lack it
    table, curves = result.table, partial(plots.sampling_curves, result)
    found: Plots = {
        "The mean error over the repeats, and its standard deviation.": curves,
        "The same, against the edges that a sample holds.": partial(curves, "n_edges"),
        "The model that errors are measured from.": partial(plots.generator, result.truth),
    }
    evidence: Plots = {}
    if table["coverage"].notna().any():
        evidence["Honest 95% intervals hold the truth 95% of the time."] = partial(
            curves, y="coverage"
        )
    notes = [
        "Errors are measured from the generator if it is known, and otherwise from the fit of the "
        "whole network, which has errors of its own.",
        "More repeats shrink the bias unless the design misleads.",
    ]
    lead, doubts = _of_errors(result)
    return [
        Section(FOUND, _generator_facts(result.truth), (), found, tables, lead, doubts),
        Section(TRUST, _outcomes(table), notes, evidence),
    ]


def _of_errors(result: "Experiment") -> tuple[list[str], list[str]]:
    lead = [f"{len(result.table):,} samples were drawn, and a generator was fitted to each"]
    fitted, doubts = result.summary().dropna(subset="error"), []
    if fitted.empty:
        return lead, ["no sample had enough edges to fit: try larger sizes"]
    best = fitted.loc[fitted["error"].idxmin()]
    lead.append(
        f"the least mean error was {percent(best['error'])}, with {best['size']:,} nodes and the "
        f"design '{best['design']}'"
    )
    if result.floor > 0:
        doubts.append(
            f"fits of the whole network differ from each other by {percent(result.floor)}, so no "
            "sample can be shown to do better than that"
        )
    if (coverage := fitted["coverage"].min()) < 0.8:
        doubts.append(f"at some sizes only {coverage:.0%} of the 95% intervals hold the truth")
    return lead, doubts


def of_proofreading(
    result: "Proofreading", auc: float, tables: Mapping[str, pd.DataFrame]
) -> list[Section]:
    curves = partial(plots.sampling_curves, result)
    found: Plots = {
        "How well unseen edges are ranked, on the same pairs for every choice.": curves,
        "The same, against the cost in edges traced.": partial(curves, "n_edges"),
        "Each bit doubles the chance given to the unseen edges.": partial(curves, y="bits"),
    }
    evidence: Plots = {
        "How far the expected number of unseen edges is from the truth.": partial(
            curves, y="error"
        ),
        "Each choice leaves other pairs, so these curves do not compare like with like.": partial(
            curves, y="left_auc"
        ),
    }
    notes = [
        "Each repeat sets a random fifth of the nodes aside. They are never proofread, and every "
        "choice is scored on the pairs among them.",
        "The AUC is the chance that an unseen edge is ranked above a non-edge. Guessing gives 0.5.",
        "Bands are one standard deviation over the repeats.",
    ]
    lead, doubts = _of_costs(result, auc)
    if "annotations" in result.settings:
        found[
            "How well the cell types are found without labels: 1 is perfect, and 0 is chance."
        ] = partial(curves, y="type_ari")
        found["How well they are predicted from the labels of the proofread nodes."] = partial(
            curves, y="type_accuracy"
        )
        lead += _of_types(result.summary().dropna(subset="type_accuracy"))
    return [
        Section(FOUND, plots=found, tables=tables, lead=lead, doubts=doubts),
        Section(TRUST, _outcomes(result.table), notes, evidence),
    ]


def _of_types(scored: pd.DataFrame) -> list[str]:
    return [
        f"at best, {row.type_accuracy:.0%} of the nodes set aside got the right cell type, with "
        f"{row.size:,} nodes proofread and labelled by the choice '{row.choice}'"
        for row in scored.nlargest(1, "type_accuracy").itertuples()
    ]


def _of_costs(result: "Proofreading", auc: float) -> tuple[list[str], list[str]]:
    def way(row: pd.Series) -> str:
        return (
            f"{row['size']:,} nodes by the choice '{row['choice']}', which traces "
            f"{row['n_edges']:,.0f} edges ({percent(row['traced'])} of all)"
        )

    fitted = result.summary().dropna(subset="auc")
    if fitted.empty:
        return [], ["there were too few edges to fit and score: try other sizes or a larger graph"]
    enough = result.smallest_sample(auc).dropna(subset="size")
    if enough.empty:
        best = fitted.loc[fitted["auc"].idxmax()]
        lead = [f"no size reliably reached an AUC of {auc:g}", f"the best was {way(best)}"]
    else:
        best, cheapest = (enough.sort_values([by, "n_edges"]).iloc[0] for by in ("size", "n_edges"))
        lead = [f"for an AUC of {auc:g} on unseen pairs, proofread {way(best)}"]
    lead.append(
        f"the {best['model']} then has an AUC of {best['auc']:.3f}, and degrees alone "
        f"{best['degree_auc']:.3f}"
    )
    if len(enough) and cheapest["n_edges"] < best["n_edges"]:
        lead.append(f"the fewest edges are needed with {way(cheapest)}")
    doubts = []
    if best["auc"] - best["degree_auc"] < _SLIGHT:
        doubts.append("degrees alone do as well, so the model's classes tell nothing more")
    if best["auc"] - best["left_auc"] > _SLIGHT:
        doubts.append(
            f"among all the nodes that this choice leaves, the AUC is {best['left_auc']:.3f}"
        )
    if best["error"] > 0.1:
        doubts.append(f"the number of unseen edges is then wrong by {percent(best['error'])}")
    return lead, doubts


def of_sweep(result: "Sweep", tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    def curves(y: str) -> Callable[..., Any]:
        return partial(plots.sampling_curves, result, y=y)

    found = {
        "How well hidden entries are ranked; chance is 0.5.": curves("mean_auc"),
        "The share of the hidden entries that are called right.": curves("accuracy"),
    }
    evidence = {
        "What each method expects of itself should match its accuracy.": curves(
            "expected_accuracy"
        ),
        "The log loss punishes overconfidence.": curves("log_loss"),
    }
    notes = ["Bands are one standard deviation over the repeats."]
    lead = [f"the layers were hidden and reconstructed {len(result.table):,} times"]
    means = result.table.groupby(["method", "share"])["accuracy"].mean().dropna()
    if len(means):
        method, share = means.idxmax()
        lead.append(
            f"at best, {means.max():.0%} of the hidden entries were called right, by the method "
            f"'{method}' with a share of {share:g} observed"
        )
    return [
        Section(FOUND, plots=found, tables=tables, lead=lead),
        Section(TRUST, _outcomes(result.table), notes, evidence),
    ]


def of_reconstruction(
    result: "Reconstruction",
    lines: Mapping[str, Any],
    trust: Mapping[str, Any],
    notes: Iterable[str],
    trial: "tuple[Multiplex, Score] | None",
    advice: "Advice | None",
) -> list[Section]:
    truth, score = trial or (None, None)
    seen, found = result.observation, Plots()
    # Each plot draws whole multiplexes, so large ones get few draws.
    draws = int(np.clip(2_000_000 // seen.known.size, 2, 20))
    for index in np.argsort(-result.probabilities.sum(axis=0), kind="stable")[:_MOST_LAYERS]:
        layer = seen.layers[index]
        found[f"Degrees in the layer {layer}."] = partial(
            plots.degree_distribution, result, layer, truth, draws=draws
        )
    if advice is not None:
        found["Where further observations help most."] = partial(plots.advice, advice)
    evidence: Plots = {
        "Entries near 0 or 1 are as good as decided.": partial(plots.confidence, result)
    }
    if score is None and not result.bias:
        notes = [
            *notes,
            "With no truth to score against, the expected accuracy is the method's own estimate.",
        ]
    if score is not None:
        evidence["How well hidden entries are ranked; the diagonal is chance."] = partial(
            plots.roc, score
        )
        evidence["Honest probabilities lie on the diagonal."] = partial(plots.calibration, score)
    tables = {"The likeliest of the uncertain entries": _likeliest(result)}
    lead = [
        f"each of the {seen.n_edges:,} edges got a probability of being in each of "
        f"{seen.n_layers} layers, from the {seen.share:.0%} of these entries that were known"
    ]
    if not np.isnan(result.expected_accuracy):
        lead.append(f"about {result.expected_accuracy:.0%} of the others should be called right")
    if score is not None and score.n_entries:
        lead.append(f"against the true layers, {score.accuracy:.0%} are")
    return [
        Section(FOUND, lines, (), found, tables, lead, [result.bias] if result.bias else []),
        Section(TRUST, trust, list(notes), evidence),
    ]


def _likeliest(result: "Reconstruction") -> pd.DataFrame:
    seen = result.observation
    rows, layers = np.nonzero(np.abs(result.probabilities - 0.5) < 0.5 - _CERTAIN)
    top = pd.Series(result.probabilities[rows, layers]).nlargest(10)
    # Ids go in as text, lest they be rounded as numbers.
    table = pd.DataFrame(seen.nodes[seen.ends[rows[top.index]]], columns=["source", "target"])
    names = [str(seen.layers[index]) for index in layers[top.index]]
    return table.map(str).assign(layer=names, probability=top.to_numpy())


def _outcomes(table: pd.DataFrame) -> dict[str, str]:
    counts = table["status"].value_counts()
    return {str(status): f"{count:,} of {len(table):,} runs" for status, count in counts.items()}


def _generator_facts(model: "Model") -> dict[str, str]:
    return {"generator": wording.of_model(model)} | wording.of_parameters(model, None)
