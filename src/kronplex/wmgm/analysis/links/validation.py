"""How the learnt rule, and the scores that anyone could write, did on the hidden edges."""

import numpy as np
import pandas as pd

from kronplex._types import Array
from kronplex.wmgm.analysis.links.learning import Trial

_BASELINES = "cascade", "low rank", "resource allocation", "common neighbours", "degrees"


def compared(trial: Trial | None, log_odds: Array, count: int, missed_odds: float) -> pd.DataFrame:
    """A row for each score: its `auc`, and the `precision` of its top `count` non-edges."""
    rows = {}
    if trial is not None:
        scores = {"learnt rule": log_odds} | {name: trial.evidence[name] for name in _BASELINES}
        rows = {name: _judged(trial, each, count, missed_odds) for name, each in scores.items()}
        lower = _judged(trial, trial.evidence["lowest rank"], count, missed_odds)
        rows["low rank"] = tuple(np.maximum(rows["low rank"], lower))  # the better of two ranks
    table = pd.DataFrame.from_dict(rows, "index", float, ["auc", "precision"])
    return table.rename_axis("score")


def _judged(trial: Trial, scores: Array, count: int, missed_odds: float) -> tuple[float, float]:
    """Missed edges lie among the non-edges as the hidden ones do."""
    ranks = np.unique(-np.asarray(scores), return_inverse=True)[1]
    edges, others = (
        np.append(0, np.bincount(ranks, trial.stands_for * kind).cumsum())
        for kind in (trial.is_edge, ~trial.is_edge)
    )
    auc = np.trapezoid(edges / edges[-1], others / others[-1])
    listed = min(count, others[-1])
    return float(auc), min(float(np.interp(listed, others, edges)) * missed_odds / listed, 1)
