"""How well a fit's kind of model predicts unseen pairs, beside simpler and freer ones."""

from typing import Any

import numpy as np
import pandas as pd

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex._parallel import thread_limit
from kronplex._types import Progress, silent
from kronplex.graph.convert import as_graph
from kronplex.wmgm import holdout, kronecker, selection
from kronplex.wmgm.fitting import MAX_ITERATIONS
from kronplex.wmgm.network import observed_categories
from kronplex.wmgm.problem import Problem, Variant
from kronplex.wmgm.result import Fit
from kronplex.wmgm.stages import Stages


def held_out(
    fit: Fit,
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

    Args:
        fit: Gives M, K, the likelihood and the variant. Nothing else of it is used.
        data: The graph, as anything that `as_graph` takes.
        share: The share that is hidden.
        blocks: The size of the free block model: the fit's number of classes, up to 64, if None.
        restarts, seed, threads, progress: As for `fit`.

    Returns:
        The AUC and the log loss (nats a pair) of the fit's model, of a free block model of the
        same variant, and of the configuration and Erdős–Rényi models.
    """
    if not 0 < share <= 0.5:
        raise InputError(f"share must be above 0 and at most 0.5, not {share}")
    model, rng = fit.model, np.random.default_rng(seed)
    blocks = min(model.n_classes, 64) if blocks is None else blocks
    blocks = whole_number("blocks", blocks, 1, kronecker.MAX_BASE)
    restarts = None if restarts is None else whole_number("restarts", restarts, 0)
    graph = as_graph(data, directed=model.directed)
    split = holdout.split(observed_categories(graph, model.likelihood, model.bins)[0], rng, share)
    if split is None:
        raise InputError("the graph has too few edges or non-edges to hold any out")

    flags = model.propensities is not None, model.false_edge_rate > 0
    stages = Stages(split.train, rng, restarts, MAX_ITERATIONS, 1e-6, progress or silent)
    problem = Problem.of(split.train, Variant(model.base, model.likelihood, *flags), model.levels)
    with thread_limit(threads):
        scores = {
            "this model": selection.scored(split, stages.search(problem, None).best()).score,
            f"{blocks} free blocks": selection.scored(
                split, stages.search(problem.resized(blocks, 1), None, effort=1 / 6).best()
            ).score,
            "configuration": split.score_degrees(),
            "Erdős–Rényi": split.score_density(),
        }
    rows = [(name, score.auc, score.log_loss) for name, score in scores.items()]
    return pd.DataFrame(rows, columns=["model", "auc", "log_loss"]).set_index("model")
