"""The parts of a fit in words."""

import numpy as np

from kronplex._types import Array
from kronplex.wmgm.model.generator import Model
from kronplex.wmgm.model.prediction import expected_links
from kronplex.wmgm.results.variational import Variational
from kronplex.wmgm.selection.scores import HeldOut, Selection
from kronplex.wmgm.uncertainty.posterior import PARAMETERS, Interval, Posterior

_MOST_SHOWN = 8


def of_model(model: Model, selection: Selection) -> str:
    text = f"base {model.base}, levels {model.levels}, {model.likelihood} likelihood"
    if model.bins is not None:
        text += f" on {len(model.bins)} weight bins"
    if model.variant.degree_corrected:
        text += ", degree-corrected"
    if selection.candidates:
        text += f"; chosen among {len(selection.candidates)}"
    if selection.capped:
        text += "\nthe levels were still gaining when they reached their cap: more may do better"
    return text


def of_parameters(model: Model, interval: Interval | None) -> dict[str, str]:
    ends = () if interval is None else (interval.low, interval.high)
    return {
        name.replace("_", " "): _numbers(*(getattr(each, name) for each in (model, *ends)))
        for name in PARAMETERS
        if np.any(getattr(model, name))
    }


def of_new_nodes(model: Model, memberships: Array) -> str:
    fresh = np.broadcast_to(model.class_lengths.astype(np.float32), memberships.shape)
    ratio = expected_links(model, fresh) / expected_links(model, memberships)
    return (
        f"with classes drawn from the lengths, a sample has {ratio:.2f} times "
        "the edges of one that keeps the fitted classes"
    )


def of_classes(memberships: Array, empty: Array) -> str:
    text = f"{memberships.shape[1]:,}, with mean confidence {memberships.max(axis=1).mean():.2f}"
    if len(empty):
        more = ", …" if len(empty) > _MOST_SHOWN else ""
        text += f"; {len(empty):,} empty: {', '.join(map(str, empty[:_MOST_SHOWN]))}{more}"
    return text


def of_prediction(scores: HeldOut | None) -> str:
    if scores is None:
        return "too few edges or non-edges to tell whether it does better than degrees alone"
    verdict = "better" if scores.beats_degrees else "not clearly better"
    return (
        f"{verdict} than degrees alone: held-out AUC {scores.auc:.3f} against "
        f"{scores.degrees_auc:.3f}, log loss {scores.log_loss:.4g} against "
        f"{scores.degrees_log_loss:.4g}"
    )


def of_search(optimum: Variational) -> str:
    state = "converged in" if optimum.converged else "did not converge in"
    return (
        f"bound {optimum.elbo:,.1f}, the best of {optimum.runs} runs; "
        f"it {state} {len(optimum.trace)} iterations"
    )


def of_sampler(posterior: Posterior) -> str:
    state = "converged after" if posterior.converged else "did not converge by the cap of"
    text = (
        f"the {posterior.chains} chains {state} {posterior.sweeps:,} sweeps (R-hat "
        f"{posterior.r_hat:.3f}, effective sample size {posterior.effective_size:,.0f}); "
    )
    text += "brackets are 95% intervals" if posterior.converged else "intervals may be too narrow"
    if not posterior.identified:
        text += "\nthe data do not pin the generator down, so the estimate is the variational one"
    for levels in posterior.tied_levels:
        text += f"\nlevels {', '.join(map(str, levels))} cannot be told apart: "
        text += "classes only count the digits among them"
    return text


def _numbers(values: Array, *ends: Array) -> str:
    """A number, vector or matrix, each entry with its interval if there are ends."""
    rows = np.atleast_2d(values)
    if rows.shape[1] > _MOST_SHOWN:
        return f"{rows.size:,} numbers from {rows.min():.4g} to {rows.max():.4g}"
    cells = np.char.mod("%.4g", rows)
    if ends and rows.shape[1] <= 3:
        low, high = (np.char.mod("%.4g", np.atleast_2d(end)) for end in ends)
        cells = cells + " [" + low + ", " + high + "]"
    padded = np.char.ljust(cells, np.char.str_len(cells).max())
    return "\n".join("   ".join(row).rstrip() for row in padded)
