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
from kronplex.hic.contrast import Contrast, contrasts

if TYPE_CHECKING:
    from kronplex.wmgm import Fit

SIGNIFICANCE = 0.001

_PROMINENCE = 0.1
_UNSURE = -1


def entropy_track(graph: Graph, fit: "Fit") -> pd.DataFrame:
    """Measure how unsure a fit is of the class of each bin: the generator paper's H(u).

    Parameters
    ----------
    graph, fit
        A contact map, and its fit.

    Returns
    -------
    DataFrame
        Each observed bin's `chrom`, `start`, `end` and `entropy` in nats.
    """
    entropy = fit.entropy[positions(fit.nodes, graph.nodes)]
    return bins_of(graph).assign(entropy=entropy)[is_observed(graph)].reset_index(drop=True)


def entropy_domains(
    graph: Graph,
    fit: "Fit",
    max_entropy: float = 0.1,
    min_bins: int = 3,
    *,
    window: int = 10,
    significance: float | None = SIGNIFICANCE,
) -> pd.DataFrame:
    """Domains as the paper proposes: runs of bins that are sure of one class.

    Distance alone sorts the bins into classes along a chromosome. So a run ends only where the
    contacts show a boundary within a bin of its end, and is otherwise joined to the next.

    Parameters
    ----------
    graph, fit
        A contact map, and its fit.
    max_entropy, min_bins
        A run has at least `min_bins` bins, each with at most `max_entropy` nats.
    window, significance
        As for `insulation_domains`. With `significance=None`, no runs are joined.

    Returns
    -------
    DataFrame
        Each domain's `chrom`, `start`, `end`, and as its `name` the class of most of its bins.
    """
    min_bins = whole_number("min_bins", min_bins, 1)
    bins, rows = bins_of(graph), positions(fit.nodes, graph.nodes)
    classes = np.where(fit.entropy[rows] <= max_entropy, fit.labels[rows], _UNSURE)
    least, found = _least_z(significance, graph), []
    for each in contrasts(graph, bins, window):
        labels = classes[each.rows[each.covered]]
        lengths = np.diff(np.r_[0, _changes(labels), len(labels)])
        labels[np.repeat(lengths < min_bins, lengths)] = _UNSURE
        cuts = _changes(labels)
        if significance is not None:
            deep = (each.z > least) & (each.across < 2**-_PROMINENCE)
            cuts = cuts[scipy.ndimage.binary_dilation(deep)[cuts]]
        if len(cuts):
            most = np.array([np.bincount(run + 1).argmax() - 1 for run in np.split(labels, cuts)])
            names = [f"class_{label}" for label in most]
            found.append(_between(bins, each, cuts).assign(name=names)[most != _UNSURE])
    return _joined(found, bins.assign(name=""))


def insulation_track(graph: Graph, window: int = 10) -> pd.DataFrame:
    """The `insulation` at the start of each bin, after Crane et al. (2015).

    It is log2 of the contacts between the `window` bins before and the `window` bins from there on,
    over what the pairs' distances and the bins' coverage would give. Bins without it are left out.

    Parameters
    ----------
    graph
        A contact map.
    window
        The number of bins on each side that are compared.

    Returns
    -------
    DataFrame
        Each bin's `chrom`, `start`, `end` and `insulation`.
    """
    bins, scores = bins_of(graph), np.full(graph.n_nodes, np.nan)
    for each in contrasts(graph, bins, window):
        scores[each.rows[each.covered]] = np.log2(np.where(each.across > 0, each.across, np.nan))
    return bins.assign(insulation=scores).dropna(ignore_index=True)


def insulation_domains(
    graph: Graph,
    window: int = 10,
    prominence: float = _PROMINENCE,
    *,
    significance: float | None = SIGNIFICANCE,
) -> pd.DataFrame:
    """The stretches between the minima of insulation. A chromosome without any has no domains.

    Parameters
    ----------
    graph
        A contact map.
    window
        The number of bins on each side of a boundary that are compared.
    prominence
        The least depth of a minimum, in log2.
    significance
        About the chance that noise gives a boundary anywhere in the map. None keeps every minimum.

    Returns
    -------
    DataFrame
        Each domain's `chrom`, `start` and `end`. A domain runs on through empty bins.
    """
    bins, least, found = bins_of(graph), _least_z(significance, graph), []
    for each in contrasts(graph, bins, window):
        scored = np.flatnonzero(~np.isnan(each.across))
        depths = -np.log2(np.maximum(each.across[scored], np.finfo(float).tiny))
        cuts = scored[scipy.signal.find_peaks(depths, prominence=prominence)[0]]
        if len(cuts := cuts[each.z[cuts] > least]):
            found.append(_between(bins, each, cuts))
    return _joined(found, bins)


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


def _least_z(significance: float | None, graph: Graph) -> float:
    """Bonferroni's threshold, as any bin might have been a boundary."""
    if significance is None:
        return -np.inf
    if not 0 < significance < 1:
        raise InputError(f"significance must be between 0 and 1, not {significance!r}")
    return float(-scipy.special.ndtri(significance / max(graph.n_nodes, 1)))


def _changes(labels: Array) -> Array:
    return np.flatnonzero(np.diff(labels)) + 1


def _between(bins: pd.DataFrame, contrast: Contrast, cuts: Array) -> pd.DataFrame:
    """A chromosome, cut at the starts of these of its covered bins."""
    places = contrast.covered[cuts]
    firsts, lasts = contrast.rows[np.append(0, places)], contrast.rows[np.append(places - 1, -1)]
    return bins.iloc[firsts].assign(end=bins["end"].to_numpy()[lasts])


def _joined(tables: list[pd.DataFrame], like: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(tables or [like[:0]], ignore_index=True)
