"""What a report says of each kind of result: what was read and found, and how far to trust it."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kronplex import plots
from kronplex.graph.core import Graph
from kronplex.graph.layered import Layered
from kronplex.graph.multiplex import Multiplex
from kronplex.plots.page import Section

if TYPE_CHECKING:
    from kronplex.experiments.layers import Sweep
    from kronplex.experiments.result import Experiment
    from kronplex.multiplex import Advice, Reconstruction, Score
    from kronplex.wmgm import Check, Comparison, Fit, Model

Plots = dict[str, Callable[..., Any]]

READ, FOUND, TRUST = "What was read", "What was found", "How far to trust it"
_TRUST_LINES = "intervals", "prediction", "agreement", "search", "sampler"
_MOST_LAYERS, _MOST_EDGES = 3, 10
_CERTAIN = 1e-6  # so near 0 or 1, an entry was observed or follows from the aggregate


def of_input(data: "Graph | Layered | Model", files: Iterable[str]) -> Section:
    """A network with the files that it came from, or the generator that stands in for one."""
    facts: dict[str, Any] = {"files": names} if (names := "\n".join(files)) else {}
    if not isinstance(data, Graph | Layered):
        return Section(READ, facts | {"generator": repr(data)})
    if isinstance(data, Graph) and "sha256" in data.provenance:
        facts["SHA-256"] = data.provenance["sha256"]
    facts |= {"nodes": data.n_nodes, "edges": data.n_edges, "directed": data.directed}
    if isinstance(data, Graph):
        facts["total weight"] = data.total_weight
    else:
        facts["layers"] = ", ".join(map(str, data.layers))
    return Section(READ, facts, data.notes)


def of_fit(fit: "Fit", graph: Graph, check: "Check | None") -> list[Section]:
    from kronplex.wmgm import spectrum

    lines = fit.summary()
    trust = {label: lines.pop(label) for label in _TRUST_LINES if label in lines}
    found: Plots = {
        "The generator: a side's length is a class's share of the nodes.": partial(
            plots.generator, fit
        ),
        "The data, with the nodes in order of their class.": partial(plots.adjacency, fit, graph),
    }
    if fit.model.base > 1 and fit.identified:
        caption = "The wider the spectrum, the more unevenly the edges are spread."
        found[caption] = partial(plots.spectrum, spectrum(fit.model))
    evidence: Plots = {"The bound should level off.": partial(plots.convergence, fit)}
    if fit.posterior is not None:
        if fit.interval().method == "posterior":
            caption = "Chains that agree look alike, with no steps or drift."
            evidence[caption] = partial(plots.draws, fit)
        caption = "Lengths l, probabilities p and any weight ratios s."
        evidence[caption] = partial(plots.intervals, fit)
    notes = []
    if check is None:
        notes.append(
            "To compare so large a network with graphs drawn from its fit, run: kronplex check"
        )
    else:
        trust |= check.summary()
        for name in check.distributions:
            if name == "reciprocity":  # one number, which the summary gives
                continue
            caption = f"The data's {name.replace('_', '-')}, against graphs drawn from the fit."
            evidence[caption] = partial(plots.distribution, check, name)
    return [
        Section(FOUND, lines, plots=found, tables={"Classes, largest first": _classes(fit)}),
        Section(TRUST, trust, notes, evidence, {"Models that were tried": fit.candidates}),
    ]


def of_comparison(title: str, result: "Comparison") -> Section:
    table = result.to_pandas()
    lines = {k: v for k, v in result.summary().items() if k not in set(table["parameter"])}
    caption = "A parameter differs, and is orange, where its interval leaves out 0."
    return Section(
        title,
        lines,
        plots={caption: partial(plots.differences, result)},
        tables={"Parameters": table},
    )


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
    return [
        Section(FOUND, {"truth": repr(result.truth)}, plots=found, tables=tables),
        Section(TRUST, _outcomes(table), notes, evidence),
    ]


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
    return [
        Section(FOUND, plots=found, tables=tables),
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
    return [
        Section(FOUND, lines, plots=found, tables=tables),
        Section(TRUST, trust, list(notes), evidence),
    ]


def _classes(fit: "Fit") -> pd.DataFrame:
    classes = fit.node_table().sort_values("confidence", ascending=False, kind="stable")
    table = classes.groupby("class").agg(
        nodes=("node", "size"),
        mean_confidence=("confidence", "mean"),
        surest_members=("node", lambda nodes: ", ".join(map(str, nodes.head(5)))),
    )
    return table.sort_values("nodes", ascending=False, kind="stable").reset_index()


def _likeliest(result: "Reconstruction") -> pd.DataFrame:
    seen = result.observation
    rows, layers = np.nonzero(np.abs(result.probabilities - 0.5) < 0.5 - _CERTAIN)
    top = pd.Series(result.probabilities[rows, layers]).nlargest(_MOST_EDGES)
    # Ids go in as text, lest they be rounded as numbers.
    table = pd.DataFrame(seen.nodes[seen.ends[rows[top.index]]], columns=["source", "target"])
    names = [str(seen.layers[index]) for index in layers[top.index]]
    return table.map(str).assign(layer=names, probability=top.to_numpy())


def _outcomes(table: pd.DataFrame) -> dict[str, str]:
    counts = table["status"].value_counts()
    return {str(status): f"{count:,} of {len(table):,} cells" for status, count in counts.items()}
