"""The data against graphs drawn from its fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kronplex._checks import as_progress, as_seed, whole_number
from kronplex._jit.parallel import thread_limit
from kronplex._results import Summarised
from kronplex._types import Array, Progress
from kronplex.graph import statistics
from kronplex.graph.adjacency import observed
from kronplex.graph.core import Graph
from kronplex.wmgm.analysis.inputs import related_graph
from kronplex.wmgm.analysis.motifs import Motifs, collected, label_of
from kronplex.wmgm.analysis.nulls import MAX_SAMPLES, measured
from kronplex.wmgm.base import weights
from kronplex.wmgm.base.fitted import Fitted

_FAR = 3

Histogram = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class Distribution:
    """One statistic of the nodes or edges, in the data and in the samples.

    Attributes
    ----------
    values
        (V,) every value that occurs, rising.
    data
        (V,) how often each occurs in the data.
    samples
        (S, V) and in each sample.
    """

    values: Array
    data: Array
    samples: Array

    @property
    def distance(self) -> float:
        """The Kolmogorov–Smirnov distance from the data to the pooled samples, from 0 to 1."""
        return float(_largest_gap(self.data, self.samples.sum(axis=0)))

    @property
    def noise(self) -> float:
        """The largest distance from one sample to the rest: what chance alone gives."""
        return float(_largest_gap(self.samples, self.samples.sum(axis=0) - self.samples).max())

    @property
    def data_mean(self) -> float:
        return float(_shares(self.data) @ self.values)

    @property
    def sample_mean(self) -> float:
        return float(_shares(self.samples.sum(axis=0)) @ self.values)


@dataclass(frozen=True, eq=False, repr=False)
class Check(Summarised):
    """How well graphs drawn from a fit resemble the data.

    Attributes
    ----------
    n_edges
        The number of edges in the data.
    sample_edges
        (S,) and in each sample.
    distributions
        By name: "degree" (if directed, "out_degree" and "in_degree"), "clustering", "weight"
        (unless the fit is binary) and "reciprocity" (if directed).
    motifs
        The census of triads, in the data and in the samples.
    seed
        The seed that was given or drawn, with which `check` repeats itself.
    """

    n_edges: int
    sample_edges: Array
    distributions: Mapping[str, Distribution]
    motifs: Motifs
    seed: int

    @property
    def distances(self) -> dict[str, float]:
        """The Kolmogorov–Smirnov distance from the data to the samples, for each statistic."""
        return {name: each.distance for name, each in self.distributions.items()}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each `value` of each `statistic`, with its share in `data` and `samples`."""
        tables = [
            pd.DataFrame(
                {
                    "statistic": name,
                    "value": each.values,
                    "data": _shares(each.data),
                    "samples": _shares(each.samples.sum(axis=0)),
                }
            )
            for name, each in self.distributions.items()
        ]
        return pd.concat(tables, ignore_index=True)

    def summary(self) -> dict[str, str]:
        drawn = f"{self.sample_edges.mean():,.0f} on average in {len(self.sample_edges)} samples"
        lines = {"edges": f"{self.n_edges:,} in the data, {drawn}"} | {
            name.replace("_", "-"): f"distance {each.distance:.3f} (by chance {each.noise:.3f}); "
            f"mean {each.data_mean:.4g}, in samples {each.sample_mean:.4g}"
            for name, each in self.distributions.items()
        }
        table = self.motifs.table
        # A few samples can agree on a rare triad, which is then not infinitely far from them.
        gaps = (table["observed"] - table["expected"]).abs() / table["sd"].clip(lower=1)
        worst = table.loc[gaps.idxmax()]
        how = f"{worst['ratio']:.2f} times as common in the data"
        if worst["observed"] and not worst["expected"]:
            how = f"in the data {worst['observed']:,.0f} times, and in no sample"
        lines["motifs"] = (
            f"{(gaps > _FAR).sum()} of {len(table)} triads are over {_FAR} "
            f"standard deviations from the samples; the clearest, {label_of(worst['motif'])}, is "
            f"{how}"
        )
        return lines | {"seed": str(self.seed)}


def check(
    fit: Fitted,
    data: Any,
    *,
    samples: int = 10,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Check:
    """Compare the data's degrees, clustering, weights, reciprocity and triads with `fit.sample`.

    Parameters
    ----------
    fit
        A fitted generator or cascade.
    data
        What was fitted, as anything that `as_graph` takes. Nodes are matched by id, and its
        unobserved pairs are hidden in the samples too.
    samples
        How many graphs to draw.
    seed
        The same seed gives the same check, on any number of threads.
    threads
        Use at most this many.
    progress
        Called with a stage's name and its finished share.

    Returns
    -------
    Check
        The distributions of those statistics, in the data and in the samples.
    """
    samples, seed = whole_number("samples", samples, 2, MAX_SAMPLES), as_seed(seed)
    graph = related_graph(fit, data)
    measure, progress = partial(_measures, fit), as_progress(progress)
    with thread_limit(threads):
        own, drawn = measured(measure, fit, graph, ["model"], samples, seed, "Checking", progress)
    edges, found, censuses = zip(own, *drawn["model"], strict=True)
    distributions = {name: _on_one_axis([each[name] for each in found]) for name in found[0]}
    motifs = collected(censuses[0], {"model": censuses[1:]})
    return Check(edges[0], np.array(edges[1:]), distributions, motifs, seed)


def _measures(fit: Fitted, graph: Graph) -> tuple[int, dict[str, Histogram], dict[str, int]]:
    """A graph as the model sees it: its edges, the counts of each statistic, and its triads."""
    graph = fit.as_seen(observed(graph)[0])
    names = ["out_degree", "in_degree"] if graph.directed else ["degree"]
    by_node = dict(zip(names, statistics.degrees(graph), strict=False))
    triangles = statistics.Triangles(graph)
    by_node["clustering"] = triangles.clustering()
    found = {name: np.unique(values, return_counts=True) for name, values in by_node.items()}
    if fit.weighted:
        values, counts = weights.histogram(graph)
        found["weight"] = values, counts // (1 if graph.directed else 2)
    if graph.directed:
        mutual = statistics.count_reciprocated(graph)
        found["reciprocity"] = np.arange(2), np.array([graph.n_edges - mutual, mutual])
    return graph.n_edges, found, triangles.census()


def _on_one_axis(histograms: list[Histogram]) -> Distribution:
    axis = np.unique(np.concatenate([values for values, _ in histograms]))
    table = np.zeros((len(histograms), len(axis)), np.int64)
    for row, (values, counts) in zip(table, histograms, strict=True):
        row[np.searchsorted(axis, values)] = counts
    return Distribution(axis, table[0], table[1:])


def _shares(counts: Array) -> Array:
    shares: Array = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return shares


def _largest_gap(first: Array, second: Array) -> Array:
    gaps: Array = np.abs((_shares(first) - _shares(second)).cumsum(axis=-1)).max(axis=-1)
    return gaps
