"""How well the boundaries of domains agree with a reference list, and how well chance does."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.contacts import bare
from kronplex.graph.core import Graph
from kronplex.hic.tracks import bins_of, is_observed

_SHIFTS = 999


@dataclass(frozen=True)
class BoundaryScore:
    """The agreement of two sets of boundaries.

    Attributes
    ----------
    n_boundaries
        The number found.
    precision
        The share of them that are near a boundary of the reference.
    recall
        The share of the reference's that are near one of them.
    f1
        The harmonic mean of the two.
    shifted_f1
        The mean F1 of the same boundaries moved round the observed bins together.
    p_value
        The share of shifts, that of 0 included, that score at least as well.
    """

    n_boundaries: int
    precision: float
    recall: float
    f1: float
    shifted_f1: float
    p_value: float


def score_boundaries(
    graph: Graph, domains: pd.DataFrame, reference: pd.DataFrame, tolerance: int = 1
) -> BoundaryScore:
    """Compare the boundaries of some domains with those of a reference.

    Parameters
    ----------
    graph
        The contact map. Only its observed bins count.
    domains, reference
        Tables of `chrom`, `start` and `end`, whose ends are moved to the nearest edge of a bin.
    tolerance
        Two ends agree if they are at most this many bins apart.

    Returns
    -------
    BoundaryScore
        The agreement, beside that which chance would give.
    """
    tolerance = whole_number("tolerance", tolerance, 0)
    bins = bins_of(graph)
    order = np.lexsort((bins["start"], pd.factorize(bins["chrom"])[0]))
    bins = bins.iloc[order].reset_index(drop=True)
    observed = np.flatnonzero(is_observed(graph)[order])
    found, known = (
        np.intersect1d(_boundaries(bins, each), observed) for each in (domains, reference)
    )
    if not len(known):
        raise InputError("no domain of the reference has an end within the map")
    precision, recall, f1 = _agreement(found, known, tolerance)
    ranks, n = np.searchsorted(observed, found), len(observed)
    shifts = np.unique(np.linspace(1, max(n - 1, 1), _SHIFTS).astype(int))
    by_chance = np.array(
        [_agreement(np.sort(observed[(ranks + by) % n]), known, tolerance)[2] for by in shifts]
    )
    p_value = (1 + int((by_chance >= f1).sum())) / (1 + len(shifts))
    return BoundaryScore(len(found), precision, recall, f1, float(by_chance.mean()), p_value)


def _boundaries(bins: pd.DataFrame, domains: pd.DataFrame) -> Array:
    """The rows of the bins that begin nearest to an end of a domain."""
    found, chroms = [np.empty(0, int)], domains["chrom"].map(bare)
    for chrom, part in bins.groupby("chrom", sort=False):
        ends = domains.loc[chroms == bare(chrom), ["start", "end"]].to_numpy(np.int64).ravel()
        rows = np.searchsorted((part["start"] + part["end"]) / 2, ends)
        inside = (ends >= part["start"].iloc[0]) & (rows < len(part))
        found.append(part.index.to_numpy()[rows[inside]])
    return np.concatenate(found)


def _agreement(found: Array, known: Array, tolerance: int) -> tuple[float, float, float]:
    precision, recall = _share_near(found, known, tolerance), _share_near(known, found, tolerance)
    return precision, recall, 2 * precision * recall / (precision + recall or 1)


def _share_near(these: Array, those: Array, tolerance: int) -> float:
    below = np.searchsorted(those, these - tolerance)
    near = np.searchsorted(those, these + tolerance, "right") > below
    return float(near.sum() / max(len(these), 1))
