"""Tracks along the genome, and the domains that they mark. Each is a table in BED's order."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.contacts import coordinates
from kronplex.graph.core import Graph
from kronplex.graph.ids import positions

if TYPE_CHECKING:
    from kronplex.wmgm import Fit


def entropy_track(graph: Graph, fit: "Fit") -> pd.DataFrame:
    """The `entropy` of each observed bin's memberships in nats: the paper's H(u)."""
    entropy = fit.entropy[positions(fit.nodes, graph.nodes)]
    return bins_of(graph).assign(entropy=entropy)[is_observed(graph)].reset_index(drop=True)


def entropy_domains(
    graph: Graph, fit: "Fit", max_entropy: float = 0.1, min_bins: int = 3
) -> pd.DataFrame:
    """Runs of at least `min_bins` adjoining bins of one class and at most `max_entropy` nats."""
    rows = positions(fit.nodes, graph.nodes)
    sure = is_observed(graph) & (fit.entropy[rows] <= max_entropy)
    runs = _runs(bins_of(graph), np.where(sure, fit.labels[rows], -1), min_bins)
    return runs.assign(name="class_" + runs["name"].astype(str))


def insulation_track(graph: Graph, window: int = 10) -> pd.DataFrame:
    """The `insulation` at the start of each bin, after Crane et al. (2015).

    It is the mean contact over the observed pairs of the `window` bins before and the `window` bins
    from there on, as log2 of its ratio to the chromosome's mean. Bins without it are left out.
    """
    return bins_of(graph).assign(insulation=_insulation(graph, window)).dropna(ignore_index=True)


def insulation_domains(graph: Graph, window: int = 10, prominence: float = 0.1) -> pd.DataFrame:
    """The stretches between the minima of insulation that are at least `prominence` deep."""
    score = _insulation(graph, window)
    known = ~np.isnan(score)
    cuts = np.zeros(graph.n_nodes, int)
    cuts[scipy.signal.find_peaks(-score, prominence=prominence)[0]] = 1
    return _runs(bins_of(graph), np.where(known, np.cumsum(cuts), -1), 1).drop(columns="name")


def bins_of(graph: Graph) -> pd.DataFrame:
    """The coordinates of a contact map's bins. Any other graph is refused."""
    if (bins := coordinates(graph)) is None:
        raise InputError(
            "the nodes have no genomic coordinates: read a contact map, or give a node table "
            "with the columns chrom, start and end"
        )
    return bins


def is_observed(graph: Graph) -> Array:
    """(n,) marks the bins that are not masked."""
    return np.ones(graph.n_nodes, bool) if graph.unobserved is None else ~graph.unobserved.masked


def _insulation(graph: Graph, window: int) -> Array:
    window = whole_number("window", window, 1, 1000)
    chroms, matrix, n = bins_of(graph)["chrom"].to_numpy(), graph.to_scipy(), graph.n_nodes
    contacts, pairs = np.zeros(n), np.zeros(n)
    for offset in range(1, min(2 * window, n)):
        left = np.arange(n - offset)
        seen = chroms[left] == chroms[left + offset]
        if graph.unobserved is not None:
            seen &= ~graph.unobserved.hides(left, left + offset)
        diagonal = matrix.diagonal(offset) * seen
        for before in range(max(1, offset - window + 1), min(offset, window) + 1):
            contacts[before : before + len(left)] += diagonal
            pairs[before : before + len(left)] += seen
    usable = (2 * pairs >= window**2) & (contacts > 0)
    means = pd.Series(np.divide(contacts, pairs, out=np.full(n, np.nan), where=usable))
    return np.asarray(np.log2(means / means.groupby(chroms).transform("mean")))


def _runs(bins: pd.DataFrame, labels: Array, min_bins: int) -> pd.DataFrame:
    """The runs of adjoining bins with one label, other than -1, which becomes their `name`."""
    min_bins = whole_number("min_bins", min_bins, 1)
    chroms, starts, ends = (bins[name].to_numpy() for name in bins)
    breaks = (labels[1:] != labels[:-1]) | (chroms[1:] != chroms[:-1]) | (starts[1:] != ends[:-1])
    firsts = np.flatnonzero(np.append(True, breaks))
    lasts = np.append(firsts[1:], len(bins)) - 1
    kept = (labels[firsts] >= 0) & (lasts - firsts + 1 >= min_bins)
    firsts, lasts = firsts[kept], lasts[kept]
    columns = {"chrom": chroms[firsts], "start": starts[firsts], "end": ends[lasts]}
    return pd.DataFrame(columns | {"name": labels[firsts]})
