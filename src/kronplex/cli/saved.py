"""Reading a saved fit, and its network in the way that the fit read it."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from kronplex._errors import InputError
from kronplex.cli.options import flag
from kronplex.cli.output import progress_bar, tell
from kronplex.cli.reading import Reader

if TYPE_CHECKING:
    from kronplex.graph.core import Graph
    from kronplex.wmgm import Fit, Fitted

Saved = Annotated[Path, Argument(help="A saved fit or cascade, or the folder that holds it.")]
FittedFile = Annotated[
    Path, Argument(help="The network that was fitted. It is read with the fit's own options.")
]

CASCADE = "cascade.npz"

_SIDE_FILES = "node_table", "unobserved", "proofread"
_HIDING = {"unobserved", "proofread", "max_distance"}  # a digest only counts the hidden pairs


def load_fit(path: Path) -> "Fit":
    """A generator's fit."""
    from kronplex.wmgm import Fit

    fit: Fit = _load(path, Fit)
    return fit


def load_fitted(path: Path) -> "Fitted":
    """A fit or a cascade. Of a folder with both, the one that predicts hidden edges better."""
    from kronplex import wmgm

    saved: Fitted = _load(path, wmgm.Fitted)
    if not (isinstance(saved, wmgm.Fit) and (path / CASCADE).is_file()):
        return saved
    with progress_bar(f"Loading {path}"):
        other = wmgm.Cascade.load(path / CASCADE)
    if other.graph_digest != saved.graph_digest:
        return saved
    if saved.held_out is None or other.held_out is None:
        tell(f"note: using the generator, as a score is missing; {path / CASCADE} is the cascade")
        return saved
    low, high = sorted([saved.held_out.auc, other.held_out.auc])
    better = other.held_out.auc > saved.held_out.auc
    name, file = ("cascade", "fit.npz") if better else ("generator", CASCADE)
    tell(
        f"note: using the {name}, which predicts better (held-out AUC {high:.3f} against "
        f"{low:.3f}); name {path / file} to use the other"
    )
    return other if better else saved


def read_fitted(fit: "Fitted", path: Path, read: Reader) -> "Graph":
    """The network of a fit, on the fit's nodes. Any other network is refused."""
    asked = read.keywords
    try:
        return _verified(fit, path, _as_recorded(fit, path, read))
    except InputError:
        # A copy that is already prepared will do, if the digest can vouch for all that matters.
        if fit.graph_digest and not _HIDING & {*asked, *fit.provenance.get("options", ())}:
            with suppress(InputError):
                return _verified(fit, path, read(path))
        raise


def read_alike(fit: "Fitted", path: Path, read: Reader) -> "Graph":
    """Another network, with the fit's options but for those that name files or choose nodes."""
    skipped = {*_SIDE_FILES, "node_id", "best_connected"}
    recorded = {k: v for k, v in fit.provenance.get("options", {}).items() if k not in skipped}
    return read.under(path, {"directed": fit.directed} | recorded | read.keywords)


def _load(path: Path, kind: type) -> Any:
    from kronplex.loading import load

    with progress_bar(f"Loading {path}"):
        saved = load(path)
    if not isinstance(saved, kind):
        found = type(saved).__name__.lower()
        raise InputError(f"{path} holds no fit, but a saved {found}: `kronplex fit` makes one")
    return saved


def _as_recorded(fit: "Fitted", path: Path, read: Reader) -> "Graph":
    """The file as the fit read it. The user's options may add to the fit's, but change nothing."""
    recorded, asked = dict(fit.provenance.get("options", {})), read.keywords
    for name in filter(recorded.get, _SIDE_FILES):
        recorded[name] = _side_file(fit, name, path, asked.get(name))
    graph = _replayed(fit, path, read, recorded | asked)
    changed = [name for name, value in asked.items() if value != recorded.get(name)]
    if changed and graph.provenance["sha256"] == fit.provenance.get("sha256"):
        fitted = graph
        with suppress(InputError):  # a later reader may need to be told more
            fitted = _replayed(fit, path, read, recorded)
        if not _alike(graph, fitted):
            raise InputError(
                f"{path} is not the network that was fitted if it is read with this "
                f"{', '.join(map(flag, changed))}: leave that out, as the fit knows its options"
            )
    return graph


def _verified(fit: "Fitted", path: Path, graph: "Graph") -> "Graph":
    from kronplex.wmgm.analysis.inputs import graph_of
    from kronplex.wmgm.base.fitted import digest_of

    source = graph.provenance["sha256"]
    graph = graph_of(fit, graph)
    n_edges = fit.as_seen(graph).n_edges
    if n_edges != fit.n_edges:
        why = f"it has {n_edges:,} edges, but the fit was made on {fit.n_edges:,}"
    elif fit.graph_digest is not None and fit.graph_digest != digest_of(graph):
        why = "its edges or their weights are not the same"
    elif fit.graph_digest is None and source != fit.provenance.get("sha256", source):
        why = f"this fit knows it only as the file {fit.provenance['input']}, byte for byte"
    else:
        return graph
    raise InputError(f"{path} differs from the network that was fitted: {why}")


def _side_file(fit: "Fitted", option: str, network: Path, asked: Path | None) -> Path:
    """A fit keeps the name and hash of each further file that was read, but not its folder."""
    from kronplex._store import sha256_of

    name, record = fit.provenance["options"][option], fit.provenance[option]
    for path in [asked] if asked else [Path(name), network.with_name(record["input"])]:
        if path.is_file() and sha256_of(path) == record["sha256"]:
            return path
    raise InputError(
        f"the fit was made with {flag(option)} {record['input']}, and that file has moved or "
        f"changed: give it, as it was, with {flag(option)}"
    )


def _replayed(fit: "Fitted", path: Path, read: Reader, options: dict[str, Any]) -> "Graph":
    """The file as these options read it, after any further steps that were taken in Python."""
    from kronplex import as_graph, prepare

    graph = read.under(path, options)
    taken = list(graph.provenance.get("steps", ()))
    steps = {name: getattr(prepare, name) for name in prepare.__all__ if name != "with_nodes"}
    steps["as_graph"] = as_graph
    with progress_bar(f"Preparing {path}"):
        for step in fit.provenance.get("steps", ()):
            name, *settings = step.values()
            if step in taken:
                taken.remove(step)
            elif name in steps:
                graph = steps[name](graph, *settings)
    if graph.directed != fit.directed and "directed" not in options:
        return _replayed(fit, path, read, options | {"directed": fit.directed})
    return graph


def _alike(graph: "Graph", other: "Graph") -> bool:
    from kronplex.experiments.journal import fingerprint

    return graph.nodes.tolist() == other.nodes.tolist() and fingerprint(graph) == fingerprint(other)
