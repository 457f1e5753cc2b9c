"""The fitted classes against what the user knows of the nodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from kronplex._errors import InputError
from kronplex._results import Summarised
from kronplex._types import Array, Progress
from kronplex.celltypes.prediction import predicted
from kronplex.graph.core import Graph
from kronplex.graph.labels import Annotations, Labels
from kronplex.wmgm.analysis.inputs import check_fitted, related_graph
from kronplex.wmgm.base.fitted import Fitted

_MOST_SHOWN, _MOST_NAMED, _MOST_BASE = 8, 3, 4097
_DEPTHS = 3  # at which the classes are evidence for an annotation
_ROUNDING = 1e-9  # nats
MAX_CELLS = 100_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Summarised):
    """How far classes and annotations agree, over the nodes that have an annotation.

    Attributes
    ----------
    table
        The number of nodes of each class (rows) with each annotation (columns, the commonest
        first).
    adjusted_mutual_information
        1 if the two divide the nodes alike, and about 0 by chance.
    n_labelled
        The nodes in the table.
    n_unlabelled
        The fit's other nodes.
    n_unmatched
        The annotated ids that are not nodes of the fit.
    depths
        A row for each depth, with its number of `classes`, their `adjusted_mutual_information`, and
        that of the depth's `level_alone`.
    classes
        A row for each class at each depth, with its labelled `nodes`, its `name`, and the `share`
        of those nodes that the name covers.
    n_placeholders
        The unlabelled nodes that had a placeholder, such as "unknown".
    """

    table: pd.DataFrame
    adjusted_mutual_information: float
    n_labelled: int
    n_unlabelled: int
    n_unmatched: int
    depths: pd.DataFrame
    classes: pd.DataFrame
    n_placeholders: int = 0

    @property
    def best_depth(self) -> int:
        """The least depth whose classes follow the annotations as well as any."""
        return int(self.depths["adjusted_mutual_information"].idxmax())

    @property
    def names(self) -> pd.Series:
        """The name of each class at the `best_depth`: the annotations that most of it has."""
        return self.classes.loc[self.best_depth]["name"]

    def summary(self) -> dict[str, str]:
        lines = {
            "adjusted mutual information": f"{self.adjusted_mutual_information:.3f}",
            "nodes": f"{self.n_labelled:,} labelled; {self.n_unlabelled:,} unlabelled, left out",
            "annotations": f"{self.table.shape[1]:,} kinds",
        }
        if self.n_placeholders:
            lines["nodes"] += f"; {self.n_placeholders:,} of those had a placeholder"
        if self.n_unmatched:
            lines["annotations"] += f"; {self.n_unmatched:,} annotated ids are not in the graph"
        best, alone = self.depths.loc[self.best_depth], self.depths["level_alone"]
        score = best["adjusted_mutual_information"]
        lines["best depth"] = f"{self.best_depth}, with adjusted mutual information {score:.3f}"
        if alone.max() > score:
            lines["best level"] = f"{alone.idxmax()}, which alone has {alone.max():.3f}"
        classes = self.classes.loc[self.best_depth]
        lines["classes"] = f"{len(classes):,} at depth {self.best_depth}"
        if len(classes) > _MOST_SHOWN:
            lines["classes"] += ", of which these are the largest"
        for label, size, name, share in classes.nlargest(_MOST_SHOWN, "nodes").itertuples():
            lines[f"class {label}"] = f"{size:,} nodes, {share:.0%} {name}"
        return lines


def annotate(fit: Fitted, annotations: Annotations) -> Agreement:
    """Cross each node's likeliest class with its annotation, such as a cell type or neuropil.

    Parameters
    ----------
    fit
        A fit or a cascade.
    annotations
        A mapping from node ids, or a Series indexed by them, as `read_annotations` gives. The id 7
        matches "7". None, NaN, empty text and placeholders such as "unknown" are no annotation.

    Returns
    -------
    Agreement
        The table, the depth that follows the annotations best, and a name for each class.
    """
    check_fitted(fit)
    codes, kinds, n_unmatched, n_placeholders = Labels.of(fit.nodes, annotations).of_several_kinds()
    known = codes >= 0
    codes, (classes, row_of) = codes[known], np.unique(fit.labels[known], return_inverse=True)
    if len(classes) * len(kinds) > MAX_CELLS:
        raise InputError(
            f"{len(classes):,} classes by {len(kinds):,} kinds of annotation pass the limit of "
            f"{MAX_CELLS:,} cells: use coarser annotations"
        )
    counts = np.zeros((len(classes), len(kinds)), np.int64)
    np.add.at(counts, (row_of, codes), 1)
    table = pd.DataFrame(counts, pd.Index(classes, name="class"), kinds)
    cuts = {depth: fit.labels_at(depth)[known] for depth in range(fit.levels + 1)}
    depths = _depths(cuts, codes)
    named = {depth: _named(cut, codes, kinds) for depth, cut in cuts.items()}
    return Agreement(
        table.iloc[:, np.argsort(-counts.sum(axis=0), kind="stable")],
        float(depths["adjusted_mutual_information"].iloc[-1]),
        len(codes),
        len(known) - len(codes),
        n_unmatched,
        depths,
        pd.concat(named, names=["depth"]),
        n_placeholders,
    )


def predict_annotations(
    fitted: Fitted,
    annotations: Annotations,
    *,
    data: Any = None,
    seed: int | None = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Each node's likeliest annotation, given those of the other nodes.

    This is `kronplex.celltypes.predict`, with the fitted classes as further evidence. They help
    most where the annotation is a place, such as a neuropil.

    Parameters
    ----------
    fitted
        A cascade, or a fit.
    annotations
        The known ones, as `annotate` takes them.
    data
        What was fitted. A cascade holds it already. Without it a fit has only its classes to go
        by, which is far less accurate.
    seed
        The same seed gives the same result, on any number of threads.
    threads
        Use at most this many.
    progress
        Called with a stage's name and its finished share.

    Returns
    -------
    DataFrame
        The table of `kronplex.celltypes.predict`, with a row for each node. `annotation` is the
        prediction and `confidence` the chance that it is right. `given` is the known annotation,
        which has no say in its own row, and `mislabelled` is true where the wiring clearly says
        otherwise. `attrs` holds the expected `accuracy`, the `baseline` accuracy of always naming
        the commonest annotation, and `n_labelled`.
    """
    check_fitted(fitted)
    graph = fitted.kept_graph if data is None else related_graph(fitted, data)
    if graph is None:
        no_edges = sparse.csr_array((len(fitted.nodes),) * 2)
        graph = Graph.from_csr(no_edges, fitted.nodes, fitted.directed)
    depths = np.unique(np.linspace(0, fitted.levels, _DEPTHS + 1).round().astype(int))[1:]
    groupings = [fitted.draws_at(depth) for depth in depths.tolist()]
    return predicted(graph, annotations, groupings, seed, threads, progress)


def _depths(cuts: Mapping[int, Array], codes: Array) -> pd.DataFrame:
    # A class is its parent times the base, plus its own level's digit.
    steps = [(cuts[depth - 1], cuts[depth]) for depth in list(cuts)[1:]]
    bases = (b for b in range(2, _MOST_BASE) if all((cut // b == up).all() for up, cut in steps))
    base = next(bases, _MOST_BASE)
    rows = [
        (len(np.unique(cut)), *(_adjusted_information(codes, x) for x in (cut, cut % base)))
        for cut in cuts.values()
    ]
    columns = ["classes", "adjusted_mutual_information", "level_alone"]
    return pd.DataFrame(rows, pd.Index(list(cuts), name="depth"), columns)


def _adjusted_information(first: Array, second: Array) -> float:
    """The mutual information beyond chance, over the mean entropy beyond it (Vinh et al. 2010)."""
    n, cells = len(first), first.astype(np.int64) << 32 | second
    sizes = [np.unique(each, return_counts=True)[1] for each in (first, second, cells)]
    one, other, joint = (special.entr(each / n).sum() for each in sizes)
    by_chance = _joint_entropy_by_chance(*sizes[:2])
    room = by_chance - (one + other) / 2
    return float((by_chance - joint) / room) if room > _ROUNDING else 1.0


def _joint_entropy_by_chance(first: Array, second: Array) -> float:
    """Its mean over all ways to deal the nodes into two sets of groups with these sizes."""
    n, (sizes, repeats), entropy = first.sum(), np.unique(second, return_counts=True), 0.0
    factorials = special.gammaln(np.arange(n + 1) + 1)

    def log_ways(total: Array, chosen: Array) -> Array:
        found: Array = factorials[total] - factorials[chosen] - factorials[total - chosen]
        return found

    for size, times in zip(*np.unique(first, return_counts=True), strict=True):
        # The nodes that two groups share are hypergeometric.
        least = np.maximum(size + sizes - n, 1)
        counts = np.minimum(size, sizes) - least + 1
        shared = np.arange(counts.sum()) + np.repeat(least + counts - counts.cumsum(), counts)
        others = sizes.repeat(counts)
        logs = log_ways(others, shared) + log_ways(n - others, size - shared) - log_ways(n, size)
        entropy += times * (repeats.repeat(counts) * np.exp(logs)) @ special.entr(shared / n)
    return entropy


def _named(labels: Array, codes: Array, kinds: Array) -> pd.DataFrame:
    """A class is named by its commonest annotations, until they cover most of it."""
    cells = pd.DataFrame({"class": labels, "kind": codes}).value_counts().reset_index()
    counts = cells.groupby("class")["count"]
    sizes, before = counts.sum(), counts.cumsum() - cells["count"]
    cells = cells[(before <= counts.transform("sum") / 2) & (counts.cumcount() < _MOST_NAMED)]
    named = cells.assign(name=[str(kind) for kind in kinds[cells["kind"]]]).groupby("class")
    names, covered = named["name"].agg(" + ".join), named["count"].sum()
    return pd.DataFrame({"nodes": sizes, "name": names, "share": covered / sizes})
