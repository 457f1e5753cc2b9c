"""What a report says of a generator, of a cascade, and of a comparison."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from kronplex import plots
from kronplex.celltypes.changes import summary_of
from kronplex.graph.core import Graph
from kronplex.plots.page import FOUND, TRUST, Section
from kronplex.plots.sections import Plots, named
from kronplex.tables.messages import counted
from kronplex.wmgm import Cascade, Check, Comparison, Fit, Fitted, Verdict, explained, spectrum

_MOST_CLASSES = 30  # in a report's table; the result folder has them all

_SURE = 0.9  # a confidence, and the share of nodes that should have it


def of_models(checked: Sequence[tuple[Fit | Cascade, Check | None]], graph: Graph) -> list[Section]:
    """Each model with its check, the one that predicts best first."""
    parts = {}
    for model, check in sorted(checked, key=lambda each: -getattr(each[0].held_out, "auc", 0)):
        if isinstance(model, Fit):
            parts["The generator"] = _of_fit(model, graph, check)
        else:
            parts["The cascade"] = _of_cascade(model, check)
    sections = named(parts) if len(parts) > 1 else parts.popitem()[1]
    return [_of_scores(explained(*(model for model, _ in checked)), graph), *sections]


def of_verdict(title: str, test: Verdict) -> Section:
    lines = test.summary()
    lead = [f"comparing {title}: {test.conclusion}", *filter(None, [test.findings])]
    facts = {k: v for k, v in lines.items() if k in ("verdict", "what differs", "test")}
    return Section(title, facts, lead=lead, doubts=test.doubts)


def of_features(title: str, test: Verdict) -> Section:
    notes = [
        "A subgraph's value is its density over that among random edges.",
        "Low and high bound the ratio of one feature that you chose in advance. The joint bounds "
        "hold for all features together.",
    ]
    tables = {"Features": test.features.reset_index()}
    return Section(f"{title}: subgraphs and weights", notes=notes, tables=tables)


def of_changes(table: pd.DataFrame) -> Section:
    lines = summary_of(table, most=1)
    count, *clearest = lines["pairs of types"].splitlines()
    lead = [f"of the pairs of types, {count}", *(f"the clearest is {each}" for each in clearest)]
    facts = {"shared change": lines["shared change"]}
    caption = (
        "The ratios leave out the shared change. Orange pairs differ, and an arrow is a pair that "
        "one side lacks."
    )
    drawn: Plots = {caption: partial(plots.changes, table)}
    tables = {"Pairs of types, the clearest change first": table}
    notes = table.attrs["notes"]
    return Section("Where the wiring differs", facts, notes, drawn, tables, lead, large=True)


def of_generators(title: str, result: Comparison) -> Section:
    table, lines = result.to_pandas(), result.summary()
    facts = {
        k: v for k, v in lines.items() if k in ("model", "distance", "intervals", "parameters")
    }
    caption = "A parameter is orange where its difference is a finding."
    drawn: Plots = {caption: partial(plots.differences, result)}
    doubts = [each for each in result.doubts if each not in result.test.doubts]
    return Section(f"{title}: the generators", facts, (), drawn, {"Parameters": table}, (), doubts)


def _of_scores(scores: pd.DataFrame, graph: Graph) -> Section:
    direction = "directed" if graph.directed else "undirected"
    lead = [f"the network has {graph.n_nodes:,} nodes and {graph.n_edges:,} {direction} edges"]
    if scores.empty:
        doubt = "the network has too few edges or non-edges to test a model on hidden ones"
        return Section("How much is explained", lead=lead, doubts=[doubt])
    bits = scores["bits"]
    others = [
        f"{_times(bits[name])} for the {name}" for name in bits.index if name != bits.idxmax()
    ]
    lead.append("each model was tested on a tenth of the edges, which it had not seen")
    lead.append(
        f"the best, the {bits.idxmax()}, gives such an edge {_times(bits.max())} the chance of the "
        f"average pair of nodes, against {' and '.join(others)}"
    )
    note = (
        "Each bit doubles the chance that a model gives a hidden edge, over that of the average "
        "pair. The AUC is the chance that a hidden edge is ranked above a pair without one."
    )
    tables = {"Scores on hidden edges": scores.round(3).reset_index()}
    return Section("How much is explained", notes=[note], tables=tables, lead=lead)


def _of_fit(fit: Fit, graph: Graph, check: Check | None) -> list[Section]:
    model, lead, doubts = fit.model, [], [f"for the generator, {each}" for each in fit.doubts]
    found: Plots = {
        "The generator: a side's length is a class's share of the nodes.": partial(
            plots.generator, fit
        ),
        "The data, with the nodes in order of their class.": partial(plots.adjacency, fit, graph),
    }
    if fit.identified:
        used = model.n_classes - len(fit.empty_classes)
        lead.append(
            f"the generator repeats one {model.base}×{model.base} pattern of linking over "
            f"{counted(model.levels, 'level', 'levels')}, which gives {used:,} classes of nodes"
        )
        if fit.sorts_by_degree:
            lead.append("those classes do little more than sort the nodes by degree")
        sure = (fit.confidence > _SURE).mean()
        lead.append(f"in the generator, {sure:.0%} of the nodes have a confidence above {_SURE}")
        if model.base > 1:
            caption = "The wider the spectrum, the more unevenly the edges are spread."
            found[caption] = partial(plots.spectrum, spectrum(model))
        if fit.held_out and not fit.held_out.beats_degrees:
            doubts.append("the generator does not clearly predict better than the degrees alone")
    if fit.extent is not None:
        lead.append(f"the whole network has {fit.extent}")
    evidence: Plots = {}
    if not fit.variational.converged:
        evidence["The bound should level off."] = partial(plots.convergence, fit)
    if fit.posterior is not None:
        caption = "Lengths l, probabilities p and any weight ratios s."
        evidence[caption] = partial(plots.intervals, fit)
        if fit.interval().method == "posterior":
            caption = "Chains that agree look alike, with no steps or drift."
            evidence[caption] = partial(plots.draws, fit)
    lines, trust = _lines(fit)
    tables = {"Classes, largest first": _classes(fit)}
    return [
        Section(FOUND, lines, (), found, tables, lead, doubts),
        _trust(check, trust, evidence, {"Models that were tried": fit.candidates}),
    ]


def _of_cascade(cascade: Cascade, check: Check | None) -> list[Section]:
    found: Plots = {"The data in the order of the tree.": partial(plots.tree, cascade)}
    tables, doubts = {"Classes, largest first": _classes(cascade)}, []
    lead = ["the cascade finds no nodes that clearly differ, beyond their degrees"]
    if cascade.levels:
        caption = "Even dispersion means that the graph is alike at every scale."
        found[caption] = partial(plots.levels, cascade)
        tables = {"Levels": cascade.level_table()} | tables
    if cascade.labels.any():
        count, sure = len(set(cascade.labels)), (cascade.confidence > _SURE).mean()
        lead = [
            f"the cascade sorts the nodes into a tree of {count:,} classes that differ in wiring"
        ]
        if sure < _SURE:
            doubts.append(
                f"in the cascade, only {sure:.0%} of the nodes have a confidence above {_SURE}, so "
                "look at a node's confidence before you rely on its class"
            )
    lines, trust = _lines(cascade)
    return [Section(FOUND, lines, (), found, tables, lead, doubts), _trust(check, trust, {}, {})]


def _lines(model: Fitted) -> tuple[dict[str, str], dict[str, str]]:
    """The lines of a summary on what was found, and those on how far to trust it."""
    shown_elsewhere = "graph", "caution", "levels", "seed"
    lines = {label: text for label, text in model.summary().items() if label not in shown_elsewhere}
    on_trust = "intervals", "prediction", "held out", "agreement", "confidence", "search", "sampler"
    trust = {label: lines.pop(label) for label in on_trust if label in lines}
    return lines, trust


def _trust(
    check: Check | None, trust: dict[str, str], evidence: Plots, tables: Mapping[str, pd.DataFrame]
) -> Section:
    if check is None:
        note = "To compare so large a network with graphs drawn from its fit, run: kronplex check"
        return Section(TRUST, trust, [note], evidence, tables)
    for name, distance in check.distances.items():
        # The summary says all there is of one number, and of what the samples keep exactly.
        if name != "reciprocity" and distance > 1e-9:
            caption = f"The data's {name.replace('_', '-')}, against graphs drawn from the fit."
            evidence[caption] = partial(plots.distribution, check, name)
    return Section(TRUST, trust | check.summary(), (), evidence, tables)


def _classes(fit: Fit | Cascade) -> pd.DataFrame:
    classes = fit.node_table().sort_values("confidence", ascending=False, kind="stable")
    table = classes.groupby("class").agg(
        nodes=("node", "size"),
        mean_confidence=("confidence", "mean"),
        surest_members=("node", lambda nodes: ", ".join(map(str, nodes.head(5)))),
    )
    return (
        table.sort_values("nodes", ascending=False, kind="stable")
        .head(_MOST_CLASSES)
        .rename(index=str)
        .reset_index()
    )


def _times(bits: float) -> str:
    return f"{2**bits:.1f} times" if bits < 3.3 else f"{2**bits:,.0f} times"
