"""The analyses of a fit: its spectrum, check, annotations, differences and motifs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from kronplex._checks import one_of
from kronplex.celltypes.changes import DISCOVERY
from kronplex.plots import style
from kronplex.wmgm.analysis.annotations import Agreement
from kronplex.wmgm.analysis.checks import Check
from kronplex.wmgm.analysis.comparison import Comparison
from kronplex.wmgm.analysis.motifs import SIGNIFICANT, Motifs, label_of
from kronplex.wmgm.analysis.multifractal import Spectrum

_MOST_CLASSES, _MOST_KINDS = 32, 24  # whose names stay legible along the sides of a table
_MOST_CHANGES = 15  # whose names can be read in a report
_LONGEST_TYPE = 24  # characters of either name in a pair
_MOST_STEPS = 2000  # finer than a figure shows; more would only swell a report


def spectrum(result: Spectrum, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """The multifractal spectrum f(α), with a mark at its centre.

    Parameters
    ----------
    result
        What `wmgm.spectrum` returned.
    label
        The curve's name in the legend.
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = style.axes_of(
        ax, title="Multifractal spectrum", xlabel="Hölder exponent α", ylabel="dimension f(α)"
    )
    series = style.next_series(ax, label, marked=True)
    centre = int(np.abs(result.orders).argmin())
    ax.plot(result.holder_exponent, result.dimension, markevery=[centre], **series)
    return style.with_legend(ax)


def distribution(check: Check, name: str, *, ax: Axes | None = None) -> Axes:
    """One of `check.distributions`, in the data and in the graphs drawn from the fit.

    The curves are the shares with at least each value, and the band is the samples' range.

    Parameters
    ----------
    check
        What `wmgm.check` returned.
    name
        "degree" (if directed, "out_degree" or "in_degree"), "clustering", "weight" or
        "reciprocity".
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    one_of("name", name, check.distributions)
    found, words = check.distributions[name], name.replace("_", "-")
    counts = np.vstack([found.data, found.samples])
    tails = counts[:, ::-1].cumsum(axis=1)[:, ::-1] / counts.sum(axis=1, keepdims=True).clip(min=1)
    kept = np.unique(np.linspace(0, len(found.values) - 1, _MOST_STEPS).round().astype(int))
    values, data, samples = found.values[kept], tails[0, kept], tails[1:, kept]
    counted = "edges" if name in ("weight", "reciprocity") else "nodes"
    ax = style.axes_of(
        ax,
        title=f"{words.capitalize()}: KS distance {found.distance:.3f}",
        xlabel=words,
        ylabel=f"share of {counted} with at least this",
    )
    ax.step(values, data, color="black", label="data")
    ax.step(values, samples.mean(axis=0), color=style.ORANGE, linestyle="--", label="model")
    low, high = samples.min(axis=0), samples.max(axis=0)
    ax.fill_between(values, low, high, step="pre", color=style.ORANGE, **style.BAND)
    if name not in ("clustering", "reciprocity") and len(values) > 1:
        ax.set_yscale("log")
        positive = values[values > 0]
        if positive[-1] > 100 * positive[0]:
            ax.set_xscale("log", nonpositive="mask")
    return style.with_legend(ax, "upper right")


def annotations(agreement: Agreement, *, ax: Axes | None = None) -> Axes:
    """What share of each class has each annotation, for the largest classes and commonest kinds.

    Parameters
    ----------
    agreement
        What `wmgm.annotate` returned.
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    table = agreement.table
    sizes = table.sum(axis=1).nlargest(_MOST_CLASSES).sort_index()
    shares = table.loc[sizes.index].iloc[:, :_MOST_KINDS].div(sizes, axis=0).T
    classes, kinds = table.shape
    ax = style.axes_of(
        ax,
        title=f"Adjusted mutual information {agreement.adjusted_mutual_information:.3f}",
        xlabel=f"class (the {len(sizes)} largest of {classes:,})"
        if classes > len(sizes)
        else "class",
        ylabel=f"annotation ({len(shares)} of {kinds:,})" if kinds > len(shares) else "annotation",
    )
    image = ax.imshow(shares, cmap=style.SHADES, vmin=0, vmax=1, aspect="auto")
    turn = 90 if len(sizes) > 12 else 0
    ax.set_xticks(range(len(sizes)), map(str, sizes.index), size="small", rotation=turn)
    ax.set_yticks(range(len(shares)), map(style.plain, shares.index), size="small")
    style.colour_bar(ax, image, "share of the class")
    return ax


def differences(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each parameter's difference between two generators, with its joint interval if it has one.

    Parameters
    ----------
    comparison
        What `wmgm.compare` returned.
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    table = comparison.to_pandas().head(style.MOST_ROWS)
    ax = style.axes_of(ax, title="Differences", xlabel="second minus first", ylabel="parameter")
    rows, clear = np.arange(len(table)), table["p_value"] <= 1 - comparison.level
    colours = np.where(clear, style.ORANGE, style.BLUE)
    ax.axvline(0, **style.GUIDE)
    ax.hlines(rows, table["joint_low"], table["joint_high"], colors=colours.tolist(), linewidth=2)
    ax.scatter(table["difference"], rows, c=colours.tolist(), s=16)
    style.name_rows(ax, table["parameter"])
    ax.invert_yaxis()
    return ax


def changes(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The clearest changes between pairs of types, with their intervals.

    A filled orange mark is a finding. An arrow at the edge is a pair that one side lacks.

    Parameters
    ----------
    table
        What `celltypes.differences` returned, or some of its rows.
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    table = table.head(_MOST_CHANGES)
    ax = style.axes_of(ax, title="Changes", xlabel="second over first", ylabel="pair of types")
    values = table[["ratio", "low", "high"]].to_numpy().T
    finite = np.append(values[(values > 0) & np.isfinite(values)], 1)
    limits = np.array([finite.min() / 1.5, finite.max() * 1.5])
    (ratios, lows, highs), rows = values.clip(*limits), np.arange(len(table))
    clear = table["q_value"].to_numpy() <= DISCOVERY
    colours, faces = (np.where(clear, style.ORANGE, other) for other in (style.BLUE, "white"))
    markers = np.select([values[0] == 0, np.isinf(values[0])], ["<", ">"], "o")
    ax.axvline(1, **style.GUIDE)
    ax.hlines(rows, lows, highs, colors=colours.tolist(), linewidth=1.5)
    for row, ratio, marker, colour, face in zip(rows, ratios, markers, colours, faces, strict=True):
        ax.plot(ratio, row, marker=marker, color=colour, markerfacecolor=face, markersize=5)
    style.log_axis(ax.xaxis, limits**2)  # few ticks, as the names leave little room
    pairs = table[["source", "target"]].map(style.plain, longest=_LONGEST_TYPE).to_numpy()
    style.name_rows(ax, [f"{source} → {target}" for source, target in pairs])
    ax.invert_yaxis()
    return ax


def motifs(result: Motifs, *, ax: Axes | None = None) -> Axes:
    """Each motif's count over that which each null expects. A filled mark is significant.

    Ratios that are not positive and finite are left out.

    Parameters
    ----------
    result
        What `wmgm.motifs` gave, or the `motifs` of a check.
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = style.axes_of(ax, title="Motifs", xlabel="observed over expected", ylabel="motif")
    names, table = result.names[: style.MOST_ROWS], result.table
    table["ratio"] = table["ratio"].where(np.isfinite(table["ratio"]) & (table["ratio"] > 0))
    for null, rows in table.groupby("null", sort=False):
        ratios, clear = rows["ratio"][: len(names)], rows["p_value"][: len(names)] <= SIGNIFICANT
        series = style.next_series(ax, null, marked=True)
        series.update(linestyle="", markersize=6)
        ax.plot(ratios, range(len(names)), markerfacecolor="none", **series)
        ax.scatter(ratios[clear], np.flatnonzero(clear), c=series["color"], marker=series["marker"])
    ax.axvline(1, **style.GUIDE)
    style.log_axis(ax.xaxis, np.append(table["ratio"].dropna(), 1))
    ax.set_yticks(range(len(names)), [style.plain(label_of(name)) for name in names], size="small")
    ax.invert_yaxis()
    return style.with_legend(ax)
