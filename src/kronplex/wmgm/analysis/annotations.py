"""The fitted classes against what the user knows of the nodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._printing import Summarised
from kronplex.graph.cells import encode_ids
from kronplex.wmgm.analysis.inputs import check_fitted
from kronplex.wmgm.fitted import Fitted

_MOST_SHOWN = 8
MAX_CELLS = 100_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Summarised):
    """How far classes and annotations agree, over the nodes that have an annotation.

    Attributes:
        table: The number of nodes of each class (rows) with each annotation (columns, the
            commonest first).
        adjusted_mutual_information: 1 if the two divide the nodes alike, and about 0 by chance.
        n_labelled: The nodes in the table.
        n_unlabelled: The fit's other nodes.
        n_unmatched: The annotated ids that are not nodes of the fit.
    """

    table: pd.DataFrame
    adjusted_mutual_information: float
    n_labelled: int
    n_unlabelled: int
    n_unmatched: int

    def summary(self) -> dict[str, str]:
        lines = {
            "adjusted mutual information": f"{self.adjusted_mutual_information:.3f}",
            "nodes": f"{self.n_labelled:,} labelled; {self.n_unlabelled:,} unlabelled, left out",
            "annotations": f"{self.table.shape[1]:,} kinds",
        }
        if self.n_unmatched:
            lines["annotations"] += f"; {self.n_unmatched:,} annotated ids are not in the graph"
        if len(self.table) > _MOST_SHOWN:
            lines["classes"] = f"{len(self.table):,}, of which these are the largest"
        for label, size in self.table.sum(axis=1).nlargest(_MOST_SHOWN).items():
            counts = self.table.loc[label]
            share = counts.max() / size
            lines[f"class {label}"] = f"{size:,} nodes, {share:.0%} {counts.idxmax()}"
        return lines


def annotate(fit: Fitted, annotations: Mapping[Any, Any] | pd.Series) -> Agreement:
    """Cross each node's likeliest class with its annotation, such as a cell type or neuropil.

    Args:
        fit: The fit.
        annotations: A mapping from node ids, or a Series indexed by them, as `read_annotations`
            gives. The id 7 matches "7". None, NaN and empty text are no annotation.
    """
    from sklearn.metrics import adjusted_mutual_info_score

    check_fitted(fit)
    known = _by_spelling(annotations)
    spelled = pd.Index([str(node) for node in fit.nodes.tolist()], dtype=object)
    matched = known.index.isin(spelled)
    if not matched.any():
        raise InputError(
            f"no annotated id is a node of the fit: they are like {known.index[0]}, and the nodes "
            f"like {spelled[0]}. If a table links the two, read the annotations with via= (--via)"
        )
    n_unmatched, known = known.index[~matched].nunique(), known[matched]
    if not known.index.is_unique:
        node = known.index[known.index.duplicated()][0]
        raise InputError(f"node {node} has several annotations: {known[node].tolist()[:5]}")
    rows = known.index.get_indexer(spelled)
    classes, row_of = np.unique(fit.labels[rows >= 0], return_inverse=True)
    column_of, kinds = pd.factorize(known.to_numpy()[rows[rows >= 0]])
    if len(classes) * len(kinds) > MAX_CELLS:
        raise InputError(
            f"{len(classes):,} classes by {len(kinds):,} kinds of annotation pass the limit of "
            f"{MAX_CELLS:,} cells: use coarser annotations"
        )
    counts = np.zeros((len(classes), len(kinds)), np.int64)
    np.add.at(counts, (row_of, column_of), 1)
    table = pd.DataFrame(counts, pd.Index(classes, name="class"), kinds)
    return Agreement(
        table.iloc[:, np.argsort(-counts.sum(axis=0), kind="stable")],
        float(adjusted_mutual_info_score(column_of, row_of)),
        len(row_of),
        len(spelled) - len(row_of),
        n_unmatched,
    )


def _by_spelling(annotations: Mapping[Any, Any] | pd.Series) -> pd.Series:
    """The distinct annotations that say something, indexed by their ids as text."""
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
    frame["id"] = np.array([str(each) for each in ids.tolist()], dtype=object)[codes]
    return frame.drop_duplicates().set_index("id")["kind"]
