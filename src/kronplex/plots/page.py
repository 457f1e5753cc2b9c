"""Sections of facts, plots and tables, written as one HTML file that needs no other."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib import style
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from kronplex._store import atomic_path
from kronplex._types import FilePath
from kronplex._version import __version__

_MOST_ROWS = 200  # of a table, to keep the page light
_POINTS = 72  # to an inch, in which SVG measures text
READ, FOUND, TRUST = "What was read", "What was found", "How far to trust it"

# Text stays text in the pictures, so the browser's fonts serve any script.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "kronplex", "font.size": 9, "axes.titlesize": 10}


@dataclass(frozen=True)
class Section:
    """A part of a report.

    Attributes
    ----------
    title
        Its heading.
    facts
        Values by their labels.
    notes
        Remarks, a sentence each.
    plots
        By their captions, functions that draw on the axes `ax`.
    tables
        By their captions.
    lead, doubts
        Plain sentences on what was found, and on why to be careful. The report opens with those of
        all its sections.
    large
        Whether the plots need more room than usual, as for many names.
    """

    title: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    plots: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    lead: Sequence[str] = ()
    doubts: Sequence[str] = ()
    large: bool = False


def write_page(path: FilePath, title: str, sections: Sequence[Section], command: str) -> None:
    """Write a report atomically, ending with the shell command that reproduces it."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters |= {"picture": _picture, "enlarged": _enlarged}
    templates.filters |= {"sentence": _sentence, "shown": _shown}
    sections = sorted(sections, key=lambda section: section.title == READ)
    page = templates.get_template("report.html.jinja").render(
        title=title, sections=sections, command=command, version=__version__, most_rows=_MOST_ROWS
    )
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="backslashreplace")


def _enlarged(plot: Callable[..., Any]) -> Callable[..., Any]:
    def draw(ax: Any) -> None:
        ax.figure.set_size_inches(6.4, 5.8)
        plot(ax=ax)

    return draw


def _picture(plot: Callable[..., Any]) -> str:
    with style.context("default"), mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, file = Figure((4.4, 3.4), dpi=_POINTS), io.BytesIO()
        FigureCanvasSVG(figure)
        plot(ax=figure.subplots())
        # A figure that has a layout engine of its own is drawn twice when it is saved.
        ConstrainedLayoutEngine().execute(figure)
        figure.savefig(file, format="svg", dpi=170, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def _shown(value: Any) -> str:
    if pd.isna(value) is True:
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_number(value):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:].removesuffix(".") + "."
