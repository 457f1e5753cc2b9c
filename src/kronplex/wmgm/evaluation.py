"""How well a fit's kind of model predicts unseen pairs, beside simpler and freer ones."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from kronplex._checks import as_progress, as_seed, of_kind, whole_number
from kronplex._errors import InputError
from kronplex._parallel import thread_limit
from kronplex._types import Progress
from kronplex.graph.convert import as_graph
from kronplex.wmgm import holdout
from kronplex.wmgm.effort import Effort
from kronplex.wmgm.em.problem import Problem
from kronplex.wmgm.model import kronecker, weights
from kronplex.wmgm.model.adjacency import observed
from kronplex.wmgm.model.variant import Specification
from kronplex.wmgm.results.fit import Fit
from kronplex.wmgm.search.driver import Search
from kronplex.wmgm.selection.choice import judged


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
    of_kind("fit", fit, Fit, "a Fit")
    if not (isinstance(share, Real) and 0 < share <= 0.5):
        raise InputError(f"share must be above 0 and at most 0.5, not {share}")
    model, rng = fit.model, np.random.default_rng(as_seed(seed))
    blocks = min(model.n_classes, 64) if blocks is None else blocks
    blocks = whole_number("blocks", blocks, 1, kronecker.MAX_BASE)
    effort = Effort(restarts, tolerance=1e-6, progress=as_progress(progress))
    graph = as_graph(data, directed=model.directed)
    split = holdout.split(
        observed(weights.categorise(graph, model.likelihood, model.bins))[0], rng, share
    )
    if split is None or not split.ranks:
        raise InputError("the graph has too few edges or non-edges to hold any out")

    problem = Problem.of(split.train, Specification(model.base, model.levels, model.variant))
    searches = {
        "this model": Search(problem, effort, rng),
        f"{blocks} free blocks": Search(
            problem.resized(blocks, 1), replace(effort, share=1 / 6), rng
        ),
    }
    with thread_limit(threads):
        found = {name: judged(each.best().run, split).candidate for name, each in searches.items()}
    plain = {"configuration": split.score_degrees(), "Erdős–Rényi": split.score_density()}
    rows = [(name, each.auc, each.log_loss) for name, each in found.items()]
    rows += [(name, each.auc, each.loss.value) for name, each in plain.items()]
    return pd.DataFrame(rows, columns=["model", "auc", "log_loss"]).set_index("model")
