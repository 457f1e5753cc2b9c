"""What all plots share: their axes, colours and labels."""

from collections.abc import Collection
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from kronplex._types import Array

# The palette of Okabe and Ito, without its yellow, which is faint on white.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"
BLUE, ORANGE = COLOURS[:2]
SHADES = "viridis"
MOST_ROWS = 40  # whose names stay legible down the side of a plot
GUIDE: dict[str, Any] = {"color": "0.6", "linewidth": 0.8, "zorder": 1}
BAND: dict[str, Any] = {"alpha": 0.18, "linewidth": 0, "rasterized": True}

_DASHES = "-", "--", "-.", ":"
_MARKERS = "os^DvPX<"
_LONGEST_LABEL, _LONGEST_LEGEND = 32, 14  # characters and entries; more would crowd out the plot


def axes_of(ax: Axes | None, **settings: Any) -> Axes:
    """The given axes or those of a new figure, with these labels and limits."""
    if ax is None:
        from matplotlib import pyplot  # only here, as it starts a window system

        ax = pyplot.subplots(layout="constrained")[1]
    ax.set(**settings)
    return ax


def plain(name: object, longest: int = _LONGEST_LABEL) -> str:
    """A user's name as a short label that Matplotlib neither typesets as a formula nor hides."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    if len(text) > longest:
        half = longest // 2
        text = f"{text[:half]}…{text[1 - half :]}"
    # A legend skips labels that begin with an underscore, so a space of no width goes first.
    if text.startswith("_"):
        text = f"\u200b{text}"
    return text.replace("$", r"\$")


def next_series(ax: Axes, label: object, marked: bool = False) -> dict[str, Any]:
    """The style of one more labelled line. Dashes differ too, so colour is never the only cue."""
    index = sum(line.get_color() in COLOURS for line in ax.lines)
    style: dict[str, Any] = {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "label": None if label is None else plain(label),
    }
    return style | ({"marker": _MARKERS[index % len(_MARKERS)], "markersize": 4} if marked else {})


def name_rows(ax: Axes, names: Collection[str]) -> None:
    """Label the rows 0, 1, ..., in small letters if there are many."""
    ax.set_yticks(range(len(names)), names, size="medium" if len(names) < 16 else "xx-small")


def with_legend(ax: Axes, where: Any = "best") -> Axes:
    """The axes, with a legend if anything on them is labelled."""
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        cut = f"{_LONGEST_LEGEND} of {len(labels)}" if len(labels) > _LONGEST_LEGEND else None
        shown = handles[:_LONGEST_LEGEND], labels[:_LONGEST_LEGEND]
        ax.legend(*shown, loc=where, title=cut, fontsize="small", edgecolor="none")
    return ax


def colour_scale(values: Array) -> Normalize:
    """A scale for shares or counts: logarithmic if the positive ones span orders of magnitude."""
    positive = values[values > 0]
    if len(positive) and positive.max() > 100 * positive.min():
        return LogNorm(positive.min(), positive.max())
    return Normalize(0, positive.max() if len(positive) else 1)


def colour_bar(ax: Axes, image: ScalarMappable, label: str) -> None:
    """Add a key that is as tall as the axes and belongs to them."""
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=label)


def log_axis(axis: Any, values: Array) -> None:
    """Make an axis logarithmic, with ticks that read as plain numbers."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    if values.max() < 1000 * values.min():
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
