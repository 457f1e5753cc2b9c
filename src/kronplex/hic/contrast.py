"""The contacts across each bin's start, against what distance and coverage would give."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.core import Graph

MAX_BAND = 100_000_000
"""The most pairs of one chromosome that may lie within two windows of each other."""

_BALANCING_ROUNDS = 10


@dataclass(frozen=True)
class Contrast:
    """One chromosome.

    Attributes
    ----------
    rows
        (n,) all its bins, in order along it.
    covered
        (m,) the places in `rows` of the bins that have contacts nearby.
    across
        (m,) observed over expected contacts between the windows before and from each of those. NaN
        where under half of these pairs were observed.
    z
        (m,) by how many standard errors that falls short of the ratio within the two windows.
    """

    rows: Array
    covered: Array
    across: Array
    z: Array


def contrasts(graph: Graph, bins: pd.DataFrame, window: int) -> Iterator[Contrast]:
    window = whole_number("window", window, 1, 1000)
    reach, matrix = 2 * max(window, 2) - 1, graph.to_scipy()
    for _, unsorted in bins.groupby("chrom", sort=False, observed=True):
        part = unsorted.sort_values("start")
        rows, slots = part.index.to_numpy(), _slots(part, reach)
        n = slots[-1] + 1
        if n * reach > MAX_BAND:
            raise InputError(
                f"a window of {window:,} on {n:,} bins spans {n * reach:,} pairs; the limit is "
                f"{MAX_BAND:,}: use a smaller window, or coarsen the map"
            )
        # Entry [d - 1, i] of a band is the pair of the slots i and i + d.
        row_at = np.full(n, -1)
        row_at[slots] = rows
        left, right = np.broadcast_arrays(row_at, _ahead(row_at, reach, -1))
        seen = (left >= 0) & (right >= 0)
        if graph.unobserved is not None:
            seen[seen] = ~graph.unobserved.hides(left[seen], right[seen])
        counts = np.zeros(seen.shape)
        if seen.any():
            counts[seen] = matrix[left[seen], right[seen]]
        expected = _expected(counts, seen)
        covered = np.flatnonzero(_by_bin(counts)[slots] > 0)
        across, z = _compare(counts, expected, window)
        yield Contrast(rows, covered, across[slots[covered]], z[slots[covered]])


def _slots(bins: pd.DataFrame, reach: int) -> Array:
    """Each bin's place, with room for any that were dropped, so that distances stay true."""
    starts, ends = bins["start"].to_numpy(np.int64), bins["end"].to_numpy(np.int64)
    gaps = np.rint((starts[1:] - ends[:-1]) / max(np.median(ends - starts), 1)).clip(0, reach)
    return np.append(0, np.cumsum(1 + gaps.astype(int)))


def _ahead(values: Array, reach: int, fill: float) -> Array:
    """The band whose entry is the value of a pair's second bin."""
    return sliding_window_view(np.pad(values[1:], (0, reach), constant_values=fill), len(values))


def _by_bin(band: Array) -> Array:
    """The sum over each bin's pairs, in both directions."""
    sums: Array = band.sum(axis=0)
    for distance, diagonal in enumerate(band, 1):
        sums[distance:] += diagonal[:-distance]
    return sums


def _ratio(above: Array, below: Array, otherwise: float) -> Array:
    ratios = np.full(above.shape, otherwise, float)
    np.divide(above, below, out=ratios, where=below > 0)
    return ratios


def _expected(counts: Array, seen: Array) -> Array:
    """A factor for each distance times one for each bin, which match the counts' sums."""
    by_distance, by_bin = counts.sum(axis=1), _by_bin(counts)
    coverage = (by_bin > 0).astype(float)
    for _ in range(1 + _BALANCING_ROUNDS):
        expected: Array = seen * coverage * _ahead(coverage, len(counts), 0)
        expected *= _ratio(by_distance, expected.sum(axis=1), 0)[:, None]
        coverage *= np.sqrt(_ratio(by_bin, _by_bin(expected), 0))
    return expected


def _compare(counts: Array, expected: Array, window: int) -> tuple[Array, Array]:
    n, side = counts.shape[1], max(window, 2)
    cuts = np.arange(n)
    across, within = np.zeros((2, 4, n))
    for distance, (count, mean) in enumerate(zip(counts, expected, strict=True), 1):
        terms = count, mean, _dispersion(count, mean) * mean, mean > 0
        totals = np.pad(np.cumsum(terms, axis=1), ((0, 0), (1, 0)))
        # The pairs of this distance whose first bin is in these ranges, from the cut.
        for sums, first, stop in (
            (across, -min(distance, window), min(0, window - distance)),
            (within, -side, -distance),
            (within, 0, side - distance),
        ):
            if first < stop:
                sums += totals[:, (cuts + stop).clip(0, n)] - totals[:, (cuts + first).clip(0, n)]
    ratios = [_ratio(sums[0], sums[1], np.nan) for sums in (across, within)]
    ratios[0][2 * across[3] < window**2] = np.nan
    # The square root steadies the variance of counts, and halves a ratio's error near 1.
    error = np.sqrt(sum(_ratio(sums[2], sums[1] ** 2, np.nan) for sums in (across, within))) / 2
    shortfall = np.sqrt(ratios[1]) - np.sqrt(ratios[0])
    return ratios[0], shortfall / np.maximum(error, 1e-9)


def _dispersion(counts: Array, means: Array) -> float:
    """Variance over mean on a diagonal, from neighbours' differences: domains add little."""
    means, residuals = means[means > 0], (counts - means)[means > 0]
    if len(means) < 2:
        return 0.0
    return float((np.diff(residuals) ** 2).sum() / (means[1:] + means[:-1]).sum())
