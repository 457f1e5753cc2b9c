"""The generator as a measure on the unit square: its spectrum, and its mass on the diagonal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax

from kronplex._errors import InputError
from kronplex._printing import Summarised
from kronplex._types import Array
from kronplex.wmgm.analysis.generators import central, model_of, posterior_of
from kronplex.wmgm.model import kronecker
from kronplex.wmgm.model.generator import Model
from kronplex.wmgm.results.fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Summarised):
    """The paper's Eq. 4 to 6, for the measure l_i·l_j·p_ij at the scale ε = M^(−2K).

    Attributes:
        orders: The orders q of the moments. The next four arrays run beside it.
        log_partition: log Z(q).
        mass_exponent: τ(q) = log Z / log ε.
        holder_exponent: α(q) = dτ/dq.
        dimension: The spectrum f(α) = qα − τ.
        width: The range of α over the orders.
        centre: α(0).
        width_interval, centre_interval: Their 95% intervals, if there is a posterior.
        empty_cells: The cells of measure 0. They have no negative moments, and are left out.
    """

    orders: Array
    log_partition: Array
    mass_exponent: Array
    holder_exponent: Array
    dimension: Array
    width: float
    centre: float
    width_interval: Array | None
    centre_interval: Array | None
    empty_cells: int

    @property
    def partition(self) -> Array:
        """Z(q), which is infinite where a float cannot hold it."""
        with np.errstate(over="ignore"):
            values: Array = np.exp(self.log_partition)
        return values

    def to_pandas(self) -> pd.DataFrame:
        """A row for each order."""
        curves = "log_partition", "mass_exponent", "holder_exponent", "dimension"
        return pd.DataFrame({"order": self.orders} | {name: getattr(self, name) for name in curves})

    def summary(self) -> dict[str, str]:
        def shown(value: float, ends: Array | None) -> str:
            spread = "" if ends is None else f" (95%: {ends[0]:.4g} to {ends[1]:.4g})"
            return f"{value:.4g}{spread}"

        lines = {
            "orders": f"{self.orders.min():g} to {self.orders.max():g}",
            "width": shown(self.width, self.width_interval),
            "centre": shown(self.centre, self.centre_interval),
        }
        return lines | (
            {"empty cells": f"{self.empty_cells}, left out"} if self.empty_cells else {}
        )


def spectrum(fitted: Fit | Model, orders: ArrayLike | None = None) -> Spectrum:
    """The multifractal analysis of a generator, at these orders q, or from −10 to 10."""
    model = model_of(fitted)
    q = np.arange(-100, 101) / 10 if orders is None else np.array(orders, np.float64, ndmin=1)
    if q.ndim != 1 or len(q) == 0 or not np.isfinite(q).all():
        raise InputError("orders must be a list of finite numbers")
    logs = _log_measure(model.lengths, model.probabilities)
    if model.base == 1 or len(logs) == 0:
        raise InputError("a spectrum needs a base (M) of 2 or more, and some chance of an edge")
    log_scale = -2 * np.log(model.base)  # of one level

    def holder(logs: Array, q: Array) -> Array:
        return np.array([softmax(order * logs) @ logs / log_scale for order in q])

    def width_and_centre(logs: Array) -> tuple[float, float]:
        high, centre, low = holder(logs, np.array([q.min(), 0, q.max()])).tolist()
        return high - low, centre

    intervals: list[Array | None] = [None, None]
    if (posterior := posterior_of(fitted)) is not None:
        draws = map(_log_measure, posterior.lengths, posterior.probabilities)
        intervals = list(central(np.array([width_and_centre(draw) for draw in draws]), 0.95).T)
    log_sums = np.array([logsumexp(order * logs) for order in q])
    alpha, tau = holder(logs, q), log_sums / log_scale
    return Spectrum(
        q,
        model.levels * log_sums,
        tau,
        alpha,
        q * alpha - tau,
        *width_and_centre(logs),
        width_interval=intervals[0],
        centre_interval=intervals[1],
        empty_cells=model.base**2 - len(logs),
    )


def _log_measure(lengths: Array, probabilities: Array) -> Array:
    measure = np.outer(lengths, lengths) * probabilities
    logs: Array = np.log(measure[measure > 0])
    return logs


@dataclass(frozen=True, repr=False)
class Linking(Summarised):
    """The chance that a random pair of nodes is linked, in two parts that sum to the density.

    Attributes:
        within: Linked, and of one class.
        between: Linked, and of two.
    """

    within: float
    between: float

    @property
    def within_share(self) -> float:
        """The share of links that stay within a class."""
        return self.within / (self.within + self.between or np.nan)

    def summary(self) -> dict[str, str]:
        return {
            "within classes": f"{self.within:.4g} of pairs, {self.within_share:.1%} of links",
            "between classes": f"{self.between:.4g} of pairs, {1 - self.within_share:.1%} of links",
        }


def linking(fitted: Fit | Model) -> Linking:
    """How much linking lies within classes, and how much between them. False edges do not count.

    A Model gives the paper's sums of l_q·l_h·P_qh, and a Fit the same over its nodes' classes.
    With degree correction the sums are of rates, which exceed the chances of dense pairs.
    """
    model = model_of(fitted)
    rates = kronecker.power(model.probabilities, model.levels)
    if isinstance(fitted, Fit):
        shares = _class_pairs(fitted)
    else:
        scale = model.propensities_of(1).mean(axis=1).prod()
        shares = np.outer(model.class_lengths, model.class_lengths) * scale
    within = float(shares.diagonal() @ rates.diagonal())
    return Linking(within, max(float((shares * rates).sum()) - within, 0.0))


def _class_pairs(fit: Fit) -> Array:
    """(Q, Q) the share of the pairs of distinct nodes in each pair of classes, by propensity."""
    n_nodes, n_classes = fit.memberships.shape
    scales = fit.model.propensities_of(n_nodes)
    masses, selves = np.zeros((2, n_classes)), np.zeros((n_classes, n_classes))
    for chunk in kronecker.row_chunks(n_nodes, n_classes):
        rows = fit.memberships[chunk]
        masses += scales[:, chunk] @ rows
        selves += rows.T * scales[:, chunk].prod(axis=0) @ rows
    shares: Array = (np.outer(*masses) - selves) / (n_nodes * (n_nodes - 1))
    return shares
