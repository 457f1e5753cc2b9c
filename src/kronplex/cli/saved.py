"""What commands share in reading saved fits, and in saving their results."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from kronplex._errors import InputError
from kronplex.cli.output import progress_bar, tell

if TYPE_CHECKING:
    from kronplex.graph.core import Graph
    from kronplex.wmgm import Fit

Read = Callable[..., "Graph"]
Saved = Annotated[Path, Argument(help="A saved fit, or the folder that holds it.")]
Fitted = Annotated[Path, Argument(help="The network that was fitted.")]


def load_fit(path: Path) -> "Fit":
    from kronplex.wmgm.results.fit import Fit

    with progress_bar(f"Loading {path}"):
        return Fit.load(_file_of(path))


def read_fitted(fit: "Fit", path: Path, read: Read) -> tuple["Graph", list[str]]:
    """The network of a fit, on the fit's nodes, and the notes for its user."""
    from kronplex.wmgm.analysis.inputs import graph_of
    from kronplex.wmgm.model.weights import categorise

    graph = read(path)
    if graph.directed != fit.model.directed:
        graph = read(path, directed=fit.model.directed)
    graph = graph_of(fit, graph)
    n_edges = categorise(graph, fit.model.likelihood, fit.model.bins).n_edges
    if n_edges == fit.n_edges:
        return graph, list(graph.notes)
    unlike = f"{path} has {n_edges:,} edges, but the fit was made on {fit.n_edges:,}"
    if graph.provenance.get("sha256") == fit.provenance.get("sha256"):
        raise InputError(f"{unlike} of them: give the reading options that it was fitted with")
    return graph, [*graph.notes, unlike]


def claim_folder(out: Path | None, names: Iterable[str], inputs: Iterable[Any] = ()) -> None:
    """Make the folder for these files, unless one would replace an input. Do it before a wait."""
    if out is None:
        return
    if out.exists() and not out.is_dir():
        raise InputError(f"--out takes a folder, but {out} is a file")
    standing = [out / name for name in names if (out / name).exists()]
    for given in (_file_of(Path(path)) for path in inputs if path):
        if given.exists() and any(map(given.samefile, standing)):
            raise InputError(f"a result would replace the input {given}: choose another --out")
    out.mkdir(parents=True, exist_ok=True)


def write_results(out: Path | None, results: Mapping[str, Any], inputs: Iterable[Any] = ()) -> None:
    """Write tables, graphs and fits into a folder, by file name, unless one would replace input."""
    if out is None:
        return
    import kronplex as kp

    claim_folder(out, results, inputs)
    for name, result in results.items():
        with progress_bar(f"Writing {out / name}"):
            if isinstance(result, kp.Graph):
                kp.write_graph(result, out / name)
            elif isinstance(result, kp.wmgm.Fit):
                result.save(out / name)
            else:
                kp.write_table(result, out / name)
        tell(f"wrote {out / name}")


def _file_of(path: Path) -> Path:
    """A folder stands for the fit that it holds."""
    return path / "fit.npz" if path.is_dir() else path
