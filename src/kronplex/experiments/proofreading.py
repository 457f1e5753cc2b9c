"""How many nodes must be proofread, and chosen how, for a model to predict the rest."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

from kronplex._checks import as_share, one_of, whole_number
from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.experiments.designs import CHOICES, Frame
from kronplex.experiments.forecast import COUNTS, MODELS, SCORES, TYPE_SCORES, ForecastTask
from kronplex.experiments.grid import (
    Runner,
    axis_of_names,
    check_cells,
)
from kronplex.experiments.journal import Journal, Row, fingerprint
from kronplex.experiments.result import Tabulated
from kronplex.graph.labels import Annotations, Labels
from kronplex.wmgm.generator import options as generator_options
from kronplex.wmgm.generator.model.variant import LIKELIHOODS

DEFAULT_AUC = 0.9

_LOG = logging.getLogger(__name__)
_SERIES = ["model", "choice"]
_ADVISED = ["size", "share", "n_edges", "traced", "auc", "degree_auc", "left_auc", "error"]


@dataclass(frozen=True, eq=False, repr=False)
class Proofreading(Tabulated):
    """What models predict of a graph when only some of its nodes are proofread.

    Attributes
    ----------
    table
        A row for each model, choice, size and repeat, with the columns that docs/partial.md
        lists.
    settings
        The grid and the options, with the seed that was used.
    """

    table: pd.DataFrame
    settings: Mapping[str, Any]

    def summary(self) -> pd.DataFrame:
        """Average over the repeats.

        Returns
        -------
        DataFrame
            A row for each model, choice and size. `fitted` counts the repeats that were scored.
        """
        groups = self.table.groupby([*_SERIES, "size"], sort=False)
        counts = groups.agg(repeats=("seed", "size"), fitted=("auc", "count"))
        means = groups[["n_edges", "traced", *SCORES, *COUNTS, *self._typing, "seconds"]].mean()
        means.insert(means.columns.get_loc("auc") + 1, "auc_sd", groups["auc"].std())
        return counts.join(means).reset_index()

    def smallest_sample(self, auc: float = DEFAULT_AUC) -> pd.DataFrame:
        """The least number of nodes to proofread for a wanted AUC, and what it costs.

        Parameters
        ----------
        auc
            The mean that the repeats must reach on the pairs that were set aside. All of them
            must have been fitted.

        Returns
        -------
        DataFrame
            A row for each model and choice: the `size` and its `share` of the nodes, the edges
            traced (`n_edges`, and `traced` as a share), and the scores there. Where no size of the
            grid will do, these are missing and `withheld` says why.
        """
        summary, auc = self.summary(), check_auc(auc)
        summary["share"] = summary["size"] / self.settings["population"]
        whole = summary[summary["fitted"] == summary["repeats"]]
        least = whole[whole["auc"] >= auc].groupby(_SERIES).head(1).set_index(_SERIES)
        least = least.reindex(pd.MultiIndex.from_frame(summary[_SERIES].drop_duplicates()))
        best = whole.groupby(_SERIES)["auc"].max().map("the best AUC was {:.3f}".format)
        withheld = best.astype(object).reindex(least.index, fill_value="too few edges")
        least = least[_ADVISED + self._typing].assign(withheld=withheld.where(least["size"].isna()))
        return least.astype({"size": "Int64"}).reset_index()

    @property
    def _typing(self) -> list[str]:
        """The columns that only an experiment with annotations has."""
        return list(TYPE_SCORES) if "annotations" in self.settings else []


def check_auc(auc: float) -> float:
    if as_share("the wanted AUC", auc) <= 0.5:
        raise InputError(f"the wanted AUC must be above 0.5, which guessing reaches, not {auc}")
    return auc


def proofread(
    frame: Frame,
    grid: Row,
    options: Row,
    annotations: Annotations | None,
    seed: int | None,
    out: FilePath | None,
    runner: Runner,
) -> Proofreading:
    """Run the `sizes`, `choices`, `models` and `repeats` of a grid. `options` are a generator's."""
    graph = frame.check_proofreading(grid["sizes"][-1])
    defaults = {"models": "generator" if options else "cascade", "choices": CHOICES}
    grid = grid | {name: each for name, each in defaults.items() if grid[name] is None}
    models = axis_of_names("model", grid["models"], MODELS)
    if options and "generator" not in models:
        raise InputError(f"{next(iter(options))} goes with the model 'generator'")
    one_of("likelihood", options.get("likelihood", "auto"), ("auto", *LIKELIHOODS))
    generator_options.sizes(options.get("base"), options.get("levels"), None, None, None)
    choices = axis_of_names("choices", grid["choices"], CHOICES)
    repeats = whole_number("repeats", grid["repeats"], 1)
    check_cells(len(models) * len(choices) * len(grid["sizes"]) * repeats)
    settings = {"data": fingerprint(graph), "population": graph.n_nodes, **grid, **options}
    types = None
    if annotations is not None:
        labels = Labels.of(graph.nodes, annotations).of_several_kinds()
        types, settings["annotations"] = labels.codes, fingerprint(labels.codes)
        for note in labels.notes():
            _LOG.warning(note)
    with Journal.open(out, settings | {"models": models, "choices": choices}, seed) as journal:
        table = runner.run(
            ForecastTask(graph, options, types), proofreading_cells(journal), journal
        )
    return Proofreading(table, journal.settings)


def proofreading_cells(journal: Journal) -> list[Row]:
    """The cells of a repeat share its seed, and so the pairs on which they are scored."""
    models, choices, sizes = (journal.settings[key] for key in ("models", "choices", "sizes"))
    points = product(models, choices, sizes, range(journal.settings["repeats"]))
    names = "model", "choice", "size", "repeat"
    return [
        dict(zip(names, point, strict=True)) | {"seed": journal.seed_of(point[-1])}
        for point in points
    ]
