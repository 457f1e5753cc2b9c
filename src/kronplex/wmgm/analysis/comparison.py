"""Generators against each other, whatever the order of their base classes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._printing import Summarised
from kronplex._types import Array
from kronplex.wmgm.analysis.generators import central, model_of, posterior_of
from kronplex.wmgm.model.generator import Model
from kronplex.wmgm.model.matching import align, least_error
from kronplex.wmgm.results.fit import Fit
from kronplex.wmgm.uncertainty.posterior import check_level

_PARAMETERS = "lengths", "probabilities", "weight_ratios"
_PAIRED_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class Difference:
    """One array of parameters in two generators, in the first's order of base classes.

    Attributes:
        first, second: The values.
        low, high: The interval of second − first, or None without posterior draws.
    """

    first: Array
    second: Array
    low: Array | None = None
    high: Array | None = None

    @property
    def value(self) -> Array:
        """second − first."""
        difference: Array = self.second - self.first
        return difference


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Summarised):
    """Two generators side by side.

    Attributes:
        distance: The mean absolute difference over the M lengths and M² probabilities, in the
            order of base classes that makes it least.
        order: The second's base class order[i] stands beside the first's class i.
        lengths, probabilities, weight_ratios: The differences; the last for hurdle models only.
        directed: Whether either generator is.
        matched_density: Whether the probabilities were scaled to one density.
        level: The share of the posterior that the intervals hold.
    """

    distance: float
    order: Array
    lengths: Difference
    probabilities: Difference
    weight_ratios: Difference | None
    directed: bool
    matched_density: bool
    level: float

    def to_pandas(self) -> pd.DataFrame:
        """A row for each parameter. `low` and `high` are NaN where there is no interval."""
        rows = []
        for name in _PARAMETERS:
            if (part := getattr(self, name)) is None:
                continue
            arrays = part.first, part.second, part.value, part.low, part.high
            rows += [
                [f"{name}{list(at)}", *(np.nan if each is None else each[at] for each in arrays)]
                for at in np.ndindex(part.first.shape)
                if self.directed or at[0] <= at[-1]
            ]
        columns = ["parameter", "first", "second", "difference", "low", "high"]
        return pd.DataFrame(rows, columns=columns)

    def summary(self) -> dict[str, str]:
        matched = ", at matched density" if self.matched_density else ""
        lines = {"distance": f"{self.distance:.4g}{matched}"}
        for name, first, second, difference, low, high in self.to_pandas().to_numpy():
            ends = "" if np.isnan(low) else f" ({self.level:.0%}: {low:+.3g} to {high:+.3g})"
            lines[name] = f"{first:.4g} → {second:.4g}: {difference:+.3g}{ends}"
        return lines


def compare(
    first: Fit | Model, second: Fit | Model, *, match_density: bool = False, level: float = 0.95
) -> Comparison:
    """The distance between two generators, and their differences with intervals.

    They must agree in M, K, likelihood and weight bins, as the results of `fit_together` do.
    Intervals take the two posteriors as independent, and a Model as known exactly.

    Args:
        first, second: The generators.
        match_density: Scale the denser one's probabilities down to the other's density, to
            compare patterns alone. Always done with degree correction, which leaves no scale.
        level: The share of the posterior that the intervals hold.
    """
    one, two = model_of(first), model_of(second)
    _check_comparable(one, two)
    check_level(level)
    density = None
    if match_density or one.variant.degree_corrected:
        density = min(float(_level_density(m.lengths, m.probabilities)[0, 0]) for m in (one, two))
        one, two = (
            replace(m, probabilities=_scaled(m.lengths, m.probabilities, density).clip(max=1))
            for m in (one, two)
        )
    order, distance = align(one, two)
    if np.allclose(np.sort(one.lengths), np.sort(two.lengths), rtol=0, atol=1e-12):
        order = align(one, two, lengths_weight=1e9)[0]  # shared lengths name the classes
    two = two.reordered(order)

    ends: dict[str, Array] = {}
    fits = [each for each in (first, second) if isinstance(each, Fit)]
    if fits and all(each.posterior for each in fits):
        rng = np.random.default_rng(0)
        before = _draws(first, np.arange(one.base), density, rng)
        after = _draws(second, order, density, rng)
        ends = {name: central(after[name] - before[name], level) for name in before.keys() & after}

    def difference(name: str) -> Difference:
        return Difference(getattr(one, name), getattr(two, name), *ends.get(name, ()))

    return Comparison(
        distance,
        order,
        difference("lengths"),
        difference("probabilities"),
        None if one.weight_ratios is None else difference("weight_ratios"),
        one.directed or two.directed,
        density is not None,
        level,
    )


def parameter_error(estimate: Fit | Model, truth: Fit | Model) -> float:
    """The paper's error: the mean of |estimate − truth| / truth over the free parameters.

    Those are the truth's `lengths[:-1]` and the upper triangle of its `probabilities`, or all of
    them if either model is directed. Where the truth is 0, the absolute error counts. The
    estimate's base classes are taken in the order that makes the error least.
    """
    return least_error(model_of(estimate), model_of(truth))[1]


def _check_comparable(one: Model, two: Model) -> None:
    def traits(model: Model) -> dict[str, object]:
        return {
            "base (M)": model.base,
            "levels (K)": model.levels,
            "likelihood": model.likelihood,
            "weight bins": None if model.bins is None else model.bins.tolist(),
            "degree correction": model.variant.degree_corrected,
        }

    for (name, left), right in zip(traits(one).items(), traits(two).values(), strict=True):
        if left != right:
            raise InputError(
                f"the generators differ in their {name}: {left} and {right}. Fit the networks "
                "alike, with fit_together (kronplex compare --networks)"
            )


def _level_density(lengths: Array, probabilities: Array) -> Array:
    """l·p·l, whose K-th power is the density, as a 1×1 matrix for each generator."""
    density: Array = lengths[..., None, :] @ probabilities @ lengths[..., None]
    return density


def _scaled(lengths: Array, probabilities: Array, density: float) -> Array:
    own = _level_density(lengths, probabilities)
    scaled: Array = probabilities * (density / np.where(own > 0, own, 1))
    return scaled


def _draws(
    fitted: Fit | Model, order: Array, density: float | None, rng: np.random.Generator
) -> dict[str, Array]:
    """Posterior draws in a random sequence, by name. A Model is its own one draw."""
    posterior = posterior_of(fitted)
    picked = rng.integers(len(posterior.lengths), size=_PAIRED_DRAWS) if posterior else np.newaxis
    draws = {}
    for name in _PARAMETERS:
        if (values := getattr(posterior or fitted, name)) is not None:
            drawn = values[picked]
            draws[name] = drawn[:, order] if name == "lengths" else drawn[:, order][:, :, order]
    if density is not None:
        draws["probabilities"] = _scaled(draws["lengths"], draws["probabilities"], density)
    return draws
