"""The user's annotations, matched to the nodes of a graph."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.cells import encode_ids
from kronplex.graph.ids import rows_of, spelled_like

Annotations: TypeAlias = Mapping[Any, Any] | pd.Series

# What tables hold where nobody knows the answer, in any letter case.
_PLACEHOLDERS = (
    *("unknown", "unk", "unassigned", "unlabelled", "unlabeled", "unclassified", "unidentified"),
    *("untyped", "undefined", "none", "null", "nan", "na", "n/a", "tbd"),
)


class Labels(NamedTuple):
    codes: Array  # each node's place among the kinds, or −1
    kinds: Array
    n_unmatched: int  # annotated ids that are no nodes
    n_placeholders: int  # nodes with a placeholder, such as "unknown", and nothing else

    @classmethod
    def of(cls, nodes: Array, annotations: Annotations) -> "Labels":
        """Ids and labels are matched by their spelling, so that 7 is "7"."""
        ids, known, kinds = _encoded(annotations)
        rows = rows_of(nodes, spelled_like(nodes, ids))
        if (rows < 0).all():
            raise InputError(
                f"no annotated id is a node of the graph: they are like {ids[known['id'].iloc[0]]}"
                f", and the nodes like {nodes[0]}. If a table links the two, read the annotations "
                "with via= (--via)"
            )
        known = known.assign(id=rows[known["id"]])[rows[known["id"]] >= 0].drop_duplicates()
        n_annotated, first = known["id"].nunique(), kinds[known["kind"].iloc[0]]
        placeholders = np.array([_is_placeholder(kind) for kind in kinds])
        known = known[~placeholders[known["kind"]]].sort_values("id", kind="stable")
        if known.empty:
            raise InputError(f"the annotations are all placeholders, such as {first!r}")
        if not known["id"].is_unique:
            row = known["id"][known["id"].duplicated()].iloc[0]
            several = kinds[known["kind"][known["id"] == row]].tolist()
            raise InputError(f"node {nodes[row]} has several annotations: {several[:5]}")
        codes = np.full(len(nodes), -1)
        codes[known["id"]], used = pd.factorize(known["kind"].to_numpy())
        return cls(codes, kinds[used], int((rows < 0).sum()), n_annotated - len(known))

    def of_several_kinds(self) -> "Labels":
        """These labels, unless they are all the same, which any answer would match perfectly."""
        if len(self.kinds) < 2:
            raise InputError(
                f"every labelled node is {self.kinds[0]!r}, so there is nothing to tell apart: "
                "this takes at least two kinds of label"
            )
        return self

    def notes(self) -> list[str]:
        """What was left out."""
        counts = {
            'placeholders such as "unknown" were taken for no annotation': self.n_placeholders,
            "annotated ids that are not in the graph were left out": self.n_unmatched,
        }
        return [f"{text} ({count:,})" for text, count in counts.items() if count]


def numbered_alike(*labels: Labels) -> tuple[list[Array], Array]:
    """The codes of each among the kinds of all, and those kinds, of which the first's lead."""
    places, kinds = _distinct(np.concatenate([each.kinds for each in labels]))
    renamed = np.split(places, np.cumsum([len(each.kinds) for each in labels[:-1]]))
    codes = [np.append(new, -1)[each.codes] for new, each in zip(renamed, labels, strict=True)]
    return codes, kinds


def _distinct(kinds: Array) -> tuple[Array, Array]:
    """Each one's place among those that are spelled differently, and the first of each spelling.

    1.0 is 1, as a column of whole numbers turns into decimals once it has a gap.
    """
    places, kinds = pd.factorize(kinds)
    spellings = [re.sub(r"^(-?\d+)\.0$", r"\1", str(kind)) for kind in kinds]
    merged = pd.factorize(np.array(spellings, dtype=object))[0]
    return merged[places], kinds[np.unique(merged, return_index=True)[1]]


def _is_placeholder(kind: object) -> bool:
    return isinstance(kind, str) and kind.strip(" \t?-–—.").casefold() in ("", *_PLACEHOLDERS)


def _encoded(annotations: Annotations) -> tuple[Array, pd.DataFrame, Array]:
    """The ids, the place of each annotation's `id` and `kind` among them, and the kinds."""
    if not isinstance(annotations, Mapping | pd.Series):
        raise InputError(
            "annotations must be a mapping or a Series from node ids, not a "
            f"{type(annotations).__name__}: read_annotations reads a table file"
        )
    frame = pd.DataFrame(list(annotations.items()), columns=["id", "kind"], dtype=object).dropna()
    frame = frame[frame["kind"] != ""]
    if frame.empty:
        raise InputError("the annotations are all empty")
    (codes,), ids = encode_ids([frame["id"].infer_objects()])
    places, kinds = _distinct(frame["kind"].to_numpy())
    return ids, pd.DataFrame({"id": codes, "kind": places}), kinds
