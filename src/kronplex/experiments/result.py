"""What a subsampling experiment returns, and how the results of all experiments print."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from kronplex._errors import InputError
from kronplex.experiments.trial import scored
from kronplex.wmgm import Model

_METHOD = ["design", "keep", "noise"]
_SERIES = [*_METHOD, "population"]
_RELATIVE = ["error", "error_sd", "coverage", "bias", "traced"]


class Tabulated(ABC):
    """A result whose summary is a table, and not the labelled lines of `Summarised`."""

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """The means over the repeats, which printing it shows."""

    def __repr__(self) -> str:
        return as_text(in_percent(self.summary()))


@dataclass(frozen=True, eq=False, repr=False)
class Experiment(Tabulated):
    """The fits of many samples, set against one model.

    Attributes
    ----------
    table
        A row for each sample, with the columns that docs/partial.md lists.
    truth
        What errors are measured from: the generator, or the fit of the whole graph. None in a
        folder that did not keep it, whose summary then has no `bias`.
    settings
        The grid and the options, with the seed that was used.
    floor
        The mean error of the whole graph's fits under other seeds, which is how far the truth
        itself is in doubt. 0 for a known generator, and NaN if it was not measured.
    """

    table: pd.DataFrame
    truth: Model | None
    settings: Mapping[str, Any]
    floor: float = 0.0

    def summary(self) -> pd.DataFrame:
        """Average over the repeats.

        Returns
        -------
        DataFrame
            A row for each point of the grid. `bias` is the error of the repeats' mean estimate:
            more repeats shrink it unless the design misleads.
        """
        groups = self.table.groupby([*_SERIES, "size"], sort=False)
        summary = groups.agg(
            repeats=("seed", "size"),
            fitted=("error", "count"),
            n_edges=("n_edges", "mean"),
            error=("error", "mean"),
            error_sd=("error", "std"),
            coverage=("coverage", "mean"),
        )
        bias = np.nan
        if self.truth is not None:
            true = pd.Series(scored(self.truth))
            off = (groups[list(true.index)].mean() - true).abs() / true.where(true > 0, 1)
            bias = off.mean(axis=1)
        return summary.assign(bias=bias, seconds=groups["seconds"].mean()).reset_index()

    def smallest_sample(self, error: float) -> pd.DataFrame:
        """For each design and population, the least size that can be advised for this `error`.

        Every repeat of that size was fitted, its mean error and the `floor` add up to at most
        `error`, and its intervals do not clearly miss the truth.

        Parameters
        ----------
        error
            The wanted mean relative error of the parameters, as 0.05 for 5%.

        Returns
        -------
        DataFrame
            The `size`, and its `share` of the population. Where no size of the grid will do, they
            are missing and `withheld` says why.
        """
        if not error > 0:
            raise InputError(f"the wanted error must be positive, as 0.05 for 5%, not {error!r}")
        summary = self.summary()
        reached = (summary["error"] <= error) & (summary["fitted"] == summary["repeats"])
        clear = reached & (summary["error"] + self.floor <= error)
        sound = clear & ~_misses(summary["coverage"], summary["repeats"])
        summary["size"] = summary["size"].where(sound)
        summary["passed"] = reached.astype(int) + clear + sound
        groups = summary.groupby(_SERIES, sort=False)
        least = groups.agg(size=("size", "min"), passed=("passed", "max")).reset_index()
        floor = "the floor is unknown" if np.isnan(self.floor) else "error plus floor is too large"
        reasons = {0: "error is too large", 1: floor, 2: "intervals miss the truth"}
        withheld = least.pop("passed").map(reasons)
        least = least.assign(share=least["size"] / least["population"], withheld=withheld)
        return least.astype({"size": "Int64"})

    def power_law(self, error: float) -> pd.DataFrame:
        """For each design, the paper's law of the share that reaches `error`.

        share = prefactor · population^exponent, by least squares on the logarithms.

        Parameters
        ----------
        error
            As for `smallest_sample`.

        Returns
        -------
        DataFrame
            The `prefactor` and the `exponent`: NaN unless two or more `populations` reach `error`.
        """
        rows = []
        for method, group in self.smallest_sample(error).groupby(_METHOD, sort=False):
            x, y = np.log(group[["population", "share"]].dropna().to_numpy(float)).T
            slope, offset = np.polyfit(x, y, deg=1) if len(x) > 1 else (np.nan, np.nan)
            rows.append([*method, len(x), np.exp(offset), slope])
        return pd.DataFrame(rows, columns=[*_METHOD, "populations", "prefactor", "exponent"])

    def __repr__(self) -> str:
        truth = self.truth or "a model that was not saved"
        floor = f", with a floor of {percent(self.floor)}" if self.floor > 0 else ""
        return f"Errors against {truth}{floor}\n{super().__repr__()}"


def _misses(coverage: pd.Series, repeats: pd.Series) -> pd.Series:
    """Whether honest 95% intervals would cover so little less than one time in twenty.

    A sample's parameters err together, so a sample counts as one trial. This is the binomial tail.
    """
    missed = (1 - coverage) * repeats
    return (missed > 0) & (betainc(missed, repeats - missed + 1, 0.05) < 0.05)


def percent(share: float) -> str:
    return f"{share:,.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def in_percent(table: pd.DataFrame) -> pd.DataFrame:
    """A table to be read, with its errors as percentages: a bare 1.3 would pass for 1.3%."""
    relative = table.filter(_RELATIVE)
    return table.assign(**relative.map(percent, na_action="ignore"))


def as_text(table: pd.DataFrame) -> str:
    """A table to be read, with few digits."""

    def rounded(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"

    text: str = table.to_string(index=False, float_format=rounded, na_rep="-")
    return text.replace("<NA>", "   -")  # `na_rep` does not reach a column of whole numbers
