"""The wiring between cell types. Only the heaviest part is drawn, however many types there are."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import FancyArrowPatch
from matplotlib.transforms import Bbox
from scipy import sparse
from scipy.cluster import hierarchy

from kronplex._checks import one_of, whole_number
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.plots import style

_VALUES = {
    "input_share": "share of the target's input",
    "output_share": "share of the source's output",
    "weight": "weight",
    "edges": "edges",
    "weight_per_source": "weight per source node",
    "weight_per_target": "weight per target node",
}
_NAMED = 5  # types in a scatter plot
_MOST_TYPES, _MOST_LINKS = 1000, 200  # more would be less than a pixel each, or a tangle


def wiring(
    table: pd.DataFrame,
    value: str = "input_share",
    *,
    count: int = style.MOST_ROWS,
    ax: Axes | None = None,
) -> Axes:
    """A heat map of the wiring between types, with those that are wired alike side by side.

    Parameters
    ----------
    table
        What `celltypes.wiring` returned, or some of its rows.
    value
        The column that gives the shade.
    count
        Show this many types, those with the most weight, and at most 1,000. Up to 40 are named.
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    one_of("value", value, _VALUES)
    count = whole_number("count", count, 1, _MOST_TYPES)
    types, (weights, values) = _matrices(table, "weight", value)
    shown = _in_order(
        weights, np.argsort(-(weights + weights.T).sum(axis=0), kind="stable")[:count]
    )
    part = f"the {count:,} heaviest of {len(types):,} types" if count < len(types) else "the types"
    ax = style.axes_of(ax, title=f"Wiring of {part}", xlabel="target", ylabel="source")
    if len(shown) == 0:
        return _without_links(ax)
    # On a linear scale, a few strong links would leave all the others white.
    image = ax.imshow(values[shown][:, shown].toarray(), cmap="Greys", norm=PowerNorm(0.5, vmin=0))
    style.colour_bar(ax, image, _VALUES[value])
    if len(shown) <= style.MOST_ROWS:
        names, size = list(map(style.plain, types[shown])), _letters(len(shown))
        ax.set_xticks(range(len(names)), names, size=size, rotation=90)
        ax.set_yticks(range(len(names)), names, size=size)
    return ax


def strongest_links(table: pd.DataFrame, *, count: int = 30, ax: Axes | None = None) -> Axes:
    """A diagram of the heaviest links between different types, each as wide as it is heavy.

    Parameters
    ----------
    table
        What `celltypes.wiring` returned, or some of its rows. If every link is as heavy as its
        reverse, as in an undirected graph, each pair is drawn once and without an arrow.
    count
        The number of links, at most 200.
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    count = whole_number("count", count, 1, _MOST_LINKS)
    types, (weights,) = _matrices(table, "weight")
    mutual = np.allclose((weights - weights.T).data, 0)
    above = sparse.triu(weights, 1)
    between = sparse.coo_array(above if mutual else above + sparse.tril(weights, -1))
    top = pd.Series(between.data).nlargest(count).index
    links = sparse.coo_array(
        (between.data[top], (between.row[top], between.col[top])), weights.shape
    )
    ax = style.axes_of(ax, aspect="equal", xlim=(-1.08, 1.08), ylim=(-1.08, 1.08))
    ax.set_axis_off()
    if links.nnz == 0:
        return _without_links(ax)

    shown = _in_order(links.tocsr(), np.union1d(links.row, links.col))
    places, heaviest = dict(zip(shown, _on_circle(ax, types[shown]), strict=True)), links.max()
    for source, target, weight in zip(links.row, links.col, links.data, strict=True):
        width = 0.4 + 4 * weight / heaviest
        head = f"-|>,head_length={4 + width},head_width={1.5 + width / 2}"
        arrow = FancyArrowPatch(
            places[source],
            places[target],
            arrowstyle="-" if mutual else head,
            connectionstyle="arc3,rad=0.15",  # which parts a link from its reverse
            linewidth=width,
            color=style.BLUE,
            alpha=0.65,
            joinstyle="miter",
            shrinkA=5,
            shrinkB=5,
        )
        ax.add_patch(arrow)
    _title_above_names(
        ax, f"{links.nnz:,} of {between.nnz:,} links; the widest weighs {heaviest:,.6g}"
    )
    return ax


def type_counts(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each type's number of nodes in one graph against that in another.

    Parameters
    ----------
    table
        Three columns: the `type`, and its count in each graph. The first few rows are named.
    ax
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    if not (isinstance(table, pd.DataFrame) and table.shape[1] == 3 and "type" in table):
        raise InputError("this plot takes a table of three columns: type, and two of counts")
    counts = table.set_index("type")
    across, up = (f"nodes in {style.plain(name)}" for name in counts)
    ax = style.axes_of(ax, xlabel=across, ylabel=up, xscale="symlog", yscale="symlog")
    ends = -0.2, 1.5 * counts.to_numpy().max(initial=1)
    ax.plot(ends, ends, color="0.6", linewidth=1)
    places = counts.drop_duplicates().to_numpy()
    ax.scatter(places[:, 0], places[:, 1], s=14, color=style.BLUE, alpha=0.6)
    for name, x, y in counts.head(_NAMED).itertuples():
        mark: dict[str, Any] = {"linestyle": "", "markersize": 8, "markerfacecolor": "none"}
        ax.plot(x, y, **style.next_series(ax, name, marked=True) | mark)
    ax.set(xlim=ends, ylim=ends)
    return style.with_legend(ax)


def _matrices(table: Any, *columns: str) -> tuple[Array, list[sparse.csr_array]]:
    """The types, and each column as a matrix between them."""
    if not (isinstance(table, pd.DataFrame) and {"source", "target", *columns} <= set(table)):
        raise InputError("this plot takes the table that celltypes.wiring returns")
    codes, types = pd.factorize(pd.concat([table["source"], table["target"]]))
    ends, shape = codes.reshape(2, -1), (len(types), len(types))
    return np.asarray(types), [sparse.csr_array((table[name], ends), shape) for name in columns]


def _in_order(weights: sparse.csr_array, rows: Array) -> Array:
    """These types, each beside those that it is linked to or that have the same partners."""
    if len(rows) < 3:
        return rows
    roots = np.sqrt(weights[rows][:, rows].toarray())
    profiles = roots + roots.T
    np.fill_diagonal(profiles, profiles.max(axis=1).clip(min=1e-9))
    order: Array = hierarchy.leaves_list(hierarchy.linkage(profiles, "average", "cosine"))
    return rows[order]


def _on_circle(ax: Axes, types: Array) -> Array:
    """Draw the types as dots with their names outside, and give their places."""
    degrees = np.linspace(0, 360, len(types), endpoint=False)
    xs, ys = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    ax.scatter(xs, ys, s=30, color=style.ORANGE, zorder=3)
    for name, x, y, angle in zip(types, xs, ys, degrees, strict=True):
        on_left = 90 < angle < 270  # where the name would be upside down
        ax.text(
            1.07 * x,
            1.07 * y,
            style.plain(name),
            size=_letters(len(types)),
            rotation=angle - 180 if on_left else angle,
            rotation_mode="anchor",
            ha="right" if on_left else "left",
            va="center",
        )
    return np.column_stack([xs, ys])


def _title_above_names(ax: Axes, title: str) -> None:
    """The names reach beyond the axes, where they would cross an ordinary title."""
    parts = [ax, *ax.texts]

    def extent(renderer: Any) -> Bbox:
        return Bbox.union([part.get_window_extent(renderer) for part in parts])

    ax.annotate(title, (0.5, 1.02), xycoords=("axes fraction", extent), ha="center", va="bottom")


def _letters(n_names: int) -> str | float:
    return "medium" if n_names < 16 else "small" if n_names < 32 else 6


def _without_links(ax: Axes) -> Axes:
    ax.text(0.5, 0.5, "no links between types", ha="center", transform=ax.transAxes)
    return ax
