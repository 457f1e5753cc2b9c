"""What commands write and say of cell types, whether these were found or predicted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from kronplex import celltypes, plots
from kronplex.celltypes.prediction import ROUGH
from kronplex.graph.core import Graph
from kronplex.plots.page import FOUND, TRUST, Section
from kronplex.tables.messages import counted

_DOUBTFUL, SURE = 0.5, 0.9  # confidences
_MANY = 0.25  # of the nodes
_HARDER = 0.15  # a fall in accuracy from the labelled nodes to the others
_SLIGHT = 0.05  # a gain over the commonest label that is of no use
_BANDS = 0, _DOUBTFUL, 0.7, SURE, 0.99, 1


@dataclass(frozen=True)
class Typed:
    """A graph whose nodes have types, as tables and words. `found` and `predicted` make one.

    Attributes
    ----------
    nodes, types, wiring, to_check
        The tables of `cli.types.TABLES`.
    facts, summary, notes
        As `Run.report` takes them.
    lead, doubts, caveats
        The report's opening sentences, its cautions, and what it says of the confidence.
    further
        Any more sections of the report.
    """

    nodes: pd.DataFrame
    types: pd.DataFrame
    wiring: pd.DataFrame
    to_check: pd.DataFrame
    facts: dict[str, Any]
    summary: dict[str, str]
    notes: list[str]
    lead: list[str]
    doubts: list[str]
    caveats: list[str]
    further: Sequence[Section] = ()

    @property
    def tables(self) -> tuple[pd.DataFrame, ...]:
        return self.nodes, self.types, self.wiring, self.to_check

    def sections(self) -> list[Section]:
        """The report, but for what was read."""
        pictures = {
            "Each row is a type that sends, and each column one that receives.": partial(
                plots.wiring, self.wiring
            ),
            "The heaviest links between different types.": partial(
                plots.strongest_links, self.wiring
            ),
        }
        # Ids and names go in as text, lest they be rounded as numbers.
        names = ["node", "type", "example", "source", "target", "looks_like"]
        types, wiring, to_check = (
            table.assign(**table.filter(names).astype("string")) for table in self.tables[1:]
        )
        tables = {"The types": types, "The heaviest pairs of types": wiring}
        order = (
            f"Doubtful nodes have a confidence below {_DOUBTFUL}. They are in falling order of "
            "their edges' weight times the chance that their type is wrong."
        )
        return [
            Section(FOUND, self.summary, (), pictures, tables, self.lead, self.doubts, large=True),
            *self.further,
            Section(TRUST, bands(self.nodes["confidence"], "nodes"), self.caveats),
            Section(
                "What to check first",
                notes=[order if len(to_check) else "Nothing stands out."],
                tables={"Nodes to look at": to_check},
            ),
        ]


def bands(confidence: pd.Series, what: str) -> dict[str, str]:
    """How many have each confidence, as lines of a report."""
    counts = np.histogram(confidence.clip(0, 1), _BANDS)[0]
    return {
        f"confidence {low:g} to {high:g}": f"{n:,} {what} ({n / max(len(confidence), 1):.0%})"
        for low, high, n in reversed(list(zip(_BANDS[:-1], _BANDS[1:], counts, strict=True)))
    }


def surely(number: int) -> str:
    return f"{counted(number, 'has', 'have')} a confidence of {SURE} or more"


def found(graph: Graph, result: "celltypes.Types") -> Typed:
    """Types that were found without labels."""
    nodes, types = (
        table.rename(columns={"class": "type"})
        for table in (result.node_table(), result.class_table())
    )
    examples = nodes[nodes["node"].isin(result.examples)].sort_values("type")
    reasons = {"typical: label it": examples, "doubtful": _doubtful(graph, nodes)}
    doubts, unsure = [], (result.confidence < _DOUBTFUL).mean()
    if result.count == 1:
        lead = [
            "all nodes were put in one type, as the edges show no clear division",
            "a small, sparse network may have types all the same: try --annotations or --count",
        ]
        doubts.append("with one type, the confidence says nothing, as no node has another choice")
    else:
        lead = [
            f"the wiring alone sorts the {graph.n_nodes:,} nodes into {result.count:,} types",
            "to name them, label each type's example and give those labels with --annotations",
        ]
    if unsure > _MANY:
        doubts.append(f"{unsure:.0%} of the nodes belong clearly to no one type")
    caveats = [
        "The confidence says how clearly a node belongs to its type and to no other. Without "
        "labels it cannot be checked, and it is not the chance that an expert would agree.",
        "Types of only one or two nodes are seldom told apart without labels.",
    ]
    facts = {"n_types": result.count, "confidence": result.confidence.mean()}
    return Typed(
        nodes,
        *_wired(graph, nodes, types),
        _to_check(reasons),
        facts | {"examples": result.examples},
        result.summary(),
        list(result.notes),
        lead,
        doubts,
        caveats,
    )


def predicted(graph: Graph, table: pd.DataFrame, taken: Iterable[Any] = ()) -> Typed:
    """Types from a table with the columns of `celltypes.predict`, and any of its `attrs`.

    No proposed type gets one of the names that are `taken`.
    """
    scores, nodes = table.attrs, table.rename_axis("node").reset_index()
    nodes.attrs = {}
    nodes.insert(1, "type", _settled(nodes, taken))
    new, proposed = nodes[nodes["given"].isna()], nodes[nodes["proposed"].notna()]
    wrong = nodes[nodes["mislabelled"]].sort_values("confidence", ascending=False)
    types = _predicted_types(nodes)
    reasons = {
        "mislabelled": wrong.assign(looks_like=wrong["annotation"].astype(object)),
        "of a new type: label it": proposed[proposed["node"].isin(types["example"])],
        "doubtful": _doubtful(graph, nodes, nodes["given"].isna() & nodes["proposed"].isna()),
    }
    facts = {name: value for name, value in scores.items() if name != "notes"} | {
        "n_types": len(types),
        "n_predicted": len(new),
        "n_sure": int((new["confidence"] >= SURE).sum()),
        "n_novel": len(proposed),
        "n_proposed_types": proposed["proposed"].nunique(),
        "n_mislabelled": len(wrong),
        "confidence": new["confidence"].mean(),
    }
    notes = [note for note in scores.get("notes", ()) if note != ROUGH]
    caveats = [
        "The confidence is the chance that the predicted type is right. A labelled node is "
        "predicted without its own label. The tables of types count it under that label.",
        "The share of held-out labels that were right holds only for nodes like the labelled ones. "
        "For the others, go by the confidence.",
        *(f"{note[0].upper()}{note[1:]}." for note in notes),
    ]
    return Typed(
        nodes,
        *_wired(graph, nodes, types),
        _to_check(reasons),
        facts,
        _summary(facts, wrong),
        [*graph.notes, *notes],
        _lead(facts),
        [ROUGH] if ROUGH in scores.get("notes", ()) else _doubts(facts),
        caveats,
    )


def _settled(nodes: pd.DataFrame, taken: Iterable[Any]) -> pd.Series:
    """Each node's own label, or else its proposed type, or else its predicted one."""
    known = nodes["given"].where(nodes["given"].notna(), nodes["annotation"].astype(object))
    # The labels may come from an earlier run, and so hold such names already.
    taken = {*known, *taken}
    free = (name for number in count() if (name := f"proposed {number}") not in taken)
    names = dict(zip(sorted(nodes["proposed"].dropna().unique()), free, strict=False))
    return known.mask(nodes["proposed"].notna(), nodes["proposed"].astype(object).map(names))


def _predicted_types(nodes: pd.DataFrame) -> pd.DataFrame:
    """A row for each type. Its example is the member that most surely belongs to it."""
    agreed = nodes["confidence"].where(nodes["annotation"] == nodes["type"], 0)
    support = agreed.mask(nodes["proposed"].notna(), nodes["novel"])
    members = nodes.assign(support=support).sort_values("support", ascending=False, kind="stable")
    types = members.groupby("type", sort=False).agg(
        nodes=("node", "size"),
        labelled=("given", "count"),
        confidence=("support", "mean"),
        example=("node", "first"),
    )
    return types.sort_values("nodes", ascending=False, kind="stable").reset_index()


def _wired(
    graph: Graph, nodes: pd.DataFrame, types: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of types with their defining partners in words, and their wiring."""
    labels = nodes.set_index("node")["type"]
    words = {"input": "from", "output": "to", "both": "with"}
    partners = celltypes.defining_partners(graph, labels)
    phrases: dict[Any, list[str]] = {}
    for row in partners.itertuples():
        phrase = f"{words[row.direction]} {row.partner} ({row.share:.0%})"
        phrases.setdefault(row.type, []).append(phrase)
    defined = [", ".join(phrases.get(name, ())) for name in types["type"]]
    return types.assign(defining_partners=defined), celltypes.wiring(graph, labels)


def _doubtful(graph: Graph, nodes: pd.DataFrame, among: Any = True) -> pd.DataFrame:
    """The unsure nodes, from that whose error would put the most weight in the wrong type."""
    matrix = graph.to_scipy()
    at_stake = (1 - nodes["confidence"]) * (matrix.sum(axis=0) + matrix.sum(axis=1))
    listed = at_stake[among & (nodes["confidence"] < _DOUBTFUL) & (at_stake > 0)]
    return nodes.loc[listed.sort_values(ascending=False, kind="stable").index]


def _to_check(reasons: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([rows.assign(reason=reason) for reason, rows in reasons.items()])
    columns = ["node", "reason", "type", "looks_like", "confidence", "novel"]
    return table.filter(columns).drop_duplicates("node").reset_index(drop=True)


def _summary(facts: dict[str, Any], wrong: pd.DataFrame) -> dict[str, str]:
    proposed = counted(facts["n_proposed_types"], "is proposed", "are proposed")
    lines = {"types": f"{facts['n_types']:,}, of which {proposed}"}
    if facts["n_predicted"]:
        lines["predicted"] = (
            f"{facts['n_predicted']:,} nodes, of which {facts['confidence']:.1%} should be right; "
            f"{surely(facts['n_sure'])}"
        )
        novel = counted(facts["n_novel"], "node seems", "nodes seem")
        lines["novel"] = f"{novel} to be of a type without a label"
    if facts.get("cross_validated") is not None:
        lines["held out"] = (
            f"{facts['cross_validated']:.1%} of the labels were predicted right; the commonest "
            f"label alone has {facts['baseline']:.1%}"
        )
        worst = [
            f"{row.node} is given as {row.given}, but looks like {row.annotation} "
            f"({row.confidence:.0%})"
            for row in wrong.head(3).itertuples()
        ]
        lines["mislabelled"] = "\n".join(
            [counted(len(wrong), "label looks wrong", "labels look wrong"), *worst]
        )
    return lines


def _lead(facts: dict[str, Any]) -> list[str]:
    lead = []
    if facts["n_predicted"]:
        lead.append(
            f"the types of {facts['n_predicted']:,} nodes were predicted from the wiring, and "
            f"about {facts['confidence']:.0%} of them should be right"
        )
    if facts.get("cross_validated") is not None:
        wrong = f"{facts['n_mislabelled']:,}" if facts["n_mislabelled"] else "none"
        lead.append(
            f"the wiring gives back {facts['cross_validated']:.0%} of the labels when they are "
            f"held out, and clearly contradicts {wrong} of them"
        )
    if facts["n_novel"]:
        lead.append(f"{facts['n_novel']:,} nodes seem to be of types that have no label yet")
    return lead


def _doubts(facts: dict[str, Any]) -> list[str]:
    held_out = facts.get("cross_validated")
    if held_out is None:
        return []
    doubts = []
    if held_out < facts["baseline"] + _SLIGHT * (1 - facts["baseline"]):
        doubts.append("the wiring predicts these labels hardly better than the commonest one does")
    if facts["confidence"] < held_out - _HARDER:
        doubts.append(
            "the unlabelled nodes are harder to type than the labelled ones: label some of those "
            "in to_check.csv"
        )
    return doubts
