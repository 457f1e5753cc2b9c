"""A fit in words."""

import numpy as np

from kronplex._types import Array
from kronplex.wmgm.model import Model
from kronplex.wmgm.posterior import Posterior
from kronplex.wmgm.prediction import expected_links
from kronplex.wmgm.result import Fit

_MOST_SHOWN = 8


def describe(fit: Fit) -> dict[str, str]:
    model = fit.model
    direction = "directed" if model.directed else "undirected"
    lines = {
        "graph": f"{len(fit.nodes):,} nodes, {fit.n_edges:,} {direction} edges",
        "model": f"base {model.base}, levels {model.levels}, {_likelihood(model)}",
    }
    if fit.held_out is not None and fit.held_out.candidates:
        lines["model"] += f"; chosen among {len(fit.held_out.candidates)}"
    interval = None if fit.posterior is None else fit.interval()
    for name in ("lengths", "probabilities", "weight_ratios", "false_edge_rate"):
        if np.any(value := getattr(model, name)):
            ends = () if interval is None else (interval.low, interval.high)
            lines[name.replace("_", " ")] = _numbers(value, *(getattr(end, name) for end in ends))
    lines |= {"prediction": _prediction(fit), "classes": _classes(fit), "search": _search(fit)}
    if fit.posterior is not None:
        lines["sampler"] = _sampler(fit.posterior)
    lines["new nodes"] = (
        f"with classes drawn from the lengths, a sample has {fresh_edge_ratio(fit):.2f} times "
        "the edges of one that keeps the fitted classes"
    )
    return lines


def fresh_edge_ratio(fit: Fit) -> float:
    """The edges expected of `fit.model.sample`, over those expected of `fit.sample`.

    It is 1 if the classes' sizes are a Kronecker power of the lengths.
    """
    model = fit.model
    fresh = np.broadcast_to(model.class_lengths.astype(np.float32), fit.memberships.shape)
    return expected_links(model, fresh) / expected_links(model, fit.memberships)


def _likelihood(model: Model) -> str:
    text = f"{model.likelihood} likelihood"
    if model.bins is not None:
        text += f" on {len(model.bins)} weight bins"
    return text if model.propensities is None else text + ", degree-corrected"


def _classes(fit: Fit) -> str:
    empty, confidence = fit.empty_classes, fit.memberships.max(axis=1).mean()
    text = f"{fit.model.n_classes:,}, with mean confidence {confidence:.2f}"
    if len(empty):
        more = ", …" if len(empty) > _MOST_SHOWN else ""
        text += f"; {len(empty):,} empty: {', '.join(map(str, empty[:_MOST_SHOWN]))}{more}"
    return text


def _prediction(fit: Fit) -> str:
    scores = fit.held_out
    if scores is None:
        return "too few edges or non-edges to tell whether it does better than degrees alone"
    verdict = "better" if scores.beats_degrees else "not clearly better"
    return (
        f"{verdict} than degrees alone: held-out AUC {scores.auc:.3f} against "
        f"{scores.degrees_auc:.3f}, log loss {scores.log_loss:.4g} against "
        f"{scores.degrees_log_loss:.4g}"
    )


def _search(fit: Fit) -> str:
    optimum = fit.variational
    state = "converged in" if optimum.converged else "did not converge in"
    return (
        f"bound {fit.elbo:,.1f}, the best of {optimum.runs} runs; "
        f"it {state} {len(optimum.trace)} iterations"
    )


def _sampler(posterior: Posterior) -> str:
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
