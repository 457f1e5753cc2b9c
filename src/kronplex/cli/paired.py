"""What commands write and say of two graphs whose types or nodes were set against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from kronplex import plots
from kronplex.celltypes.decoys import UNRELATED
from kronplex.celltypes.matching import AMBIGUOUS
from kronplex.cli import typed
from kronplex.graph.core import Graph
from kronplex.graph.labels import Labels, numbered_alike
from kronplex.plots.page import FOUND, TRUST, Section


def transferred(
    reference: Graph, annotations: pd.Series, graph: Graph, table: pd.DataFrame
) -> tuple[typed.Typed, pd.DataFrame]:
    """The result of `celltypes.transfer`, and each type's count in the two graphs."""
    result, related = typed.predicted(graph, table, annotations), table.attrs["correspond"]
    named = result.nodes.loc[result.nodes["proposed"].isna(), "type"]
    (theirs,) = _types([reference], [annotations])
    counts = _counts(reference=theirs, data=named)
    caveats = [
        "The confidence is the chance that the transferred type is right, if the reference's types "
        "are. No label of this network went into it, unless you gave some.",
        "A node is novel if it has no counterpart in the reference, or one without a type.",
    ]
    return replace(
        result,
        summary=_verdict(related) | result.summary,
        doubts=[] if related else [UNRELATED],
        caveats=caveats,
        further=[_of_counts(counts)],
    ), counts


@dataclass(frozen=True, eq=False)
class Matched:
    """The table of `celltypes.match`, with its two graphs and any annotations of each."""

    pairs: pd.DataFrame
    graphs: tuple[Graph, Graph]
    annotations: list[pd.Series] | None

    @cached_property
    def facts(self) -> dict[str, Any]:
        scores = {name: value for name, value in self.pairs.attrs.items() if name != "notes"}
        sure = int((self.pairs["confidence"] >= typed.SURE).sum())
        return {"n_pairs": len(self.pairs), "n_sure": sure} | scores

    @property
    def summary(self) -> dict[str, str]:
        facts = self.facts
        return _verdict(facts["correspond"]) | {
            "pairs": f"{facts['n_pairs']:,}, of which {facts['accuracy']:.1%} should be right; "
            f"{typed.surely(facts['n_sure'])}",
            "unmatched": f"{facts['n_unmatched_first']:,} in the first network, and "
            f"{facts['n_unmatched_second']:,} in the second",
            "similarity": f"{facts['similarity']:.2f} on average, against "
            f"{facts['chance_similarity']:.2f} with the edges shuffled",
        }

    @property
    def unmatched(self) -> pd.DataFrame:
        """The `graph` and `node` of those in no pair."""
        parts = [
            pd.DataFrame({"graph": name, "node": pd.Series(graph.nodes, dtype=object)}).loc[
                ~pd.Series(graph.nodes).isin(self.pairs[name])
            ]
            for name, graph in zip(("first", "second"), self.graphs, strict=True)
        ]
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def counts(self) -> pd.DataFrame | None:
        if self.annotations is None:
            return None
        first, second = _types(self.graphs, self.annotations)
        return _counts(first=first, second=second)

    def sections(self) -> list[Section]:
        """The report, but for what was read."""
        # Ids go in as text, lest they be rounded as numbers.
        pairs, facts = self.pairs.astype({"first": "string", "second": "string"}), self.facts
        lead = (
            f"{facts['n_pairs']:,} pairs of nodes were matched from the wiring, and about "
            f"{facts['accuracy']:.0%} of them should be right"
        )
        doubts = [note for note in self.pairs.attrs["notes"] if note in (UNRELATED, AMBIGUOUS)]
        caveats = ["The confidence is the chance that a pair is right. Nodes wired alike share it."]
        found, unsure = {"The surest pairs": pairs}, pairs[pairs["confidence"] < typed.SURE][::-1]
        return [
            Section(FOUND, self.summary, tables=found, lead=[lead], doubts=doubts),
            *([] if self.counts is None else [_of_counts(self.counts)]),
            Section(TRUST, typed.bands(pairs["confidence"], "pairs"), caveats),
            Section("What to check first", tables={"The least sure pairs": unsure}),
        ]


def _verdict(related: bool) -> dict[str, str]:
    return {"verdict": "the graphs correspond, well beyond chance" if related else UNRELATED}


def _types(graphs: Sequence[Graph], annotations: Sequence[pd.Series]) -> list[pd.Series]:
    """Of each graph's typed nodes, spelled alike."""
    codes, kinds = numbered_alike(*map(Labels.of, (graph.nodes for graph in graphs), annotations))
    return [pd.Series(kinds[each[each >= 0]]) for each in codes]


def _counts(**types: pd.Series) -> pd.DataFrame:
    """A row for each `type` and a column for each graph, from the type that differs most."""
    columns = {name: each.astype(object).value_counts() for name, each in types.items()}
    table = pd.concat(columns, axis=1).fillna(0).astype(np.int64)
    first, second = table.to_numpy().T
    order = np.argsort(-np.abs(np.sqrt(first) - np.sqrt(second)), kind="stable")
    return table.iloc[order].rename_axis("type").reset_index()


def _of_counts(counts: pd.DataFrame) -> Section:
    caption = "Each dot is a type. Those off the line have more nodes in one network."
    return Section(
        "The types in the two networks",
        plots={caption: partial(plots.type_counts, counts)},
        tables={"The counts that differ most": counts.astype({"type": "string"})},
    )
