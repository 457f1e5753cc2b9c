"""How well models predict pairs that they have not seen, beside simpler and freer ones."""

from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from kronplex._checks import as_progress, as_seed, of_kind
from kronplex._errors import InputError
from kronplex._jit.parallel import thread_limit
from kronplex._types import Progress
from kronplex.graph.adjacency import linked_rows, observed
from kronplex.graph.convert import as_graph
from kronplex.graph.ids import rows_of
from kronplex.wmgm.analysis.inputs import fitted_edges, model_of, related_graph
from kronplex.wmgm.base import holdout
from kronplex.wmgm.base.fitted import Fitted
from kronplex.wmgm.generator.refitting import refitted_scores


def held_out(
    fit: Fitted,
    data: Any,
    *,
    share: float = holdout.SHARE,
    blocks: int | None = None,
    restarts: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Hide a share of the graph, fit the rest afresh, and score the hidden part.

    Parameters
    ----------
    fit
        Gives M, K, the likelihood and the variant, or a cascade's depth. Nothing else of it is
        used.
    data
        The graph, as anything that `as_graph` takes.
    share
        The share that is hidden.
    blocks
        The size of the free block model: the fit's number of classes, up to 64, if None.
    restarts, seed, threads, progress
        As for `fit`.

    Returns
    -------
    DataFrame
        The `auc`, the `log_loss` (nats a pair) and the `bits` an edge of the fit's model, of the
        configuration and Erdős–Rényi models, and for a generator of a free block model.
    """
    of_kind("fit", fit, Fitted, "a Fit or a Cascade")
    if not (isinstance(share, Real) and 0 < share <= 0.5):
        raise InputError(f"share must be above 0 and at most 0.5, not {share}")
    seed, progress = as_seed(seed), as_progress(progress)
    graph, rng = observed(as_graph(data, directed=fit.directed))[0], np.random.default_rng(seed)
    split = holdout.split(fitted_edges(fit, graph), rng, share)
    if split is None or not split.ranks:
        raise InputError("the graph has too few edges or non-edges to hold any out")
    with thread_limit(threads):
        if fit.kind == "generator":
            scores = refitted_scores(model_of(fit), split, blocks, restarts, rng, progress)
        else:
            # Imported here, so that `explained` of a generator does not wait for it.
            from kronplex.wmgm.cascade.fitting import fit_forest

            tree = fit_forest(split.train, fit.levels, seed, progress=progress)
            scores = {"this model": split.score(tree.pair_chances)}
    scores |= {"configuration": split.score_degrees(), "Erdős–Rényi": split.score_density()}
    rows = [(name, each.auc, each.loss.value, each.bits) for name, each in scores.items()]
    return pd.DataFrame(rows, columns=["model", "auc", "log_loss", "bits"]).set_index("model")


def explained(*models: Fitted) -> pd.DataFrame:
    """Set the held-out scores of a generator and a cascade beside those of the degrees alone.

    Parameters
    ----------
    *models
        Fits and cascades of one graph. Those with the same seed were scored on the same edges.

    Returns
    -------
    DataFrame
        A row for "degrees" and for each "generator" and "cascade" that had edges to hide. `bits`
        is the mean log₂ of a hidden edge's chance over that of the average pair, and `auc` the
        chance that a hidden edge is ranked above a non-edge.
    """
    for model in models:
        of_kind("each model", model, Fitted, "a Fit or a Cascade")
    for model, other in permutations(models, 2):
        _check_one_graph(model, other)
    rows: list[tuple[str, float, float]] = []
    for model in models:
        if (scores := model.held_out) is not None:
            rows = rows or [("degrees", scores.degrees_bits, scores.degrees_auc)]
            rows.append((model.kind, scores.bits, scores.auc))
    return pd.DataFrame(rows, columns=["model", "bits", "auc"]).set_index("model")


def _check_one_graph(model: Fitted, other: Fitted) -> None:
    """Another order of the nodes, or weights that were dropped, change the digest alone."""
    if model.graph_digest is not None and model.graph_digest == other.graph_digest:
        return
    sizes = [
        f"{each.n_edges:,} {'' if each.directed else 'un'}directed edges" for each in (model, other)
    ]
    if sizes[0] != sizes[1]:
        raise InputError(f"the models are of different graphs, with {sizes[0]} and {sizes[1]}")
    # One of them may list more isolated nodes, but each having nodes of its own is another graph.
    lacks = [(rows_of(a.nodes, b.nodes) < 0).any() for a, b in ((model, other), (other, model))]
    if all(lacks):
        raise InputError("the models are of different graphs, whose nodes are not the same")
    if (graph := other.kept_graph) is not None:
        related_graph(model, graph.subgraph(graph.nodes[linked_rows(graph)]))
