"""Motifs against their nulls."""

import numpy as np
from matplotlib.axes import Axes

from kronplex.plots import style
from kronplex.wmgm.analysis.motifs import SIGNIFICANT, Motifs, label_of

_MOST_MOTIFS = 40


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
    names, table = result.names[:_MOST_MOTIFS], result.table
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
