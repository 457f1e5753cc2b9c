"""`kronplex links`."""

from typing import Annotated, Any

from typer import Option

from kronplex._errors import InputError
from kronplex.cli.options import Json, Out, panel
from kronplex.cli.output import progress_bar, report
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Fitted, Read, Saved, load_fitted, read_fitted

_SHOWN = 10
_TABLES = "suspect.csv", "missing.csv", "reliability.csv"
_DENOISED = "denoised.csv", "denoised.npz"

_denoising = panel("Denoising, into denoised.csv and .npz")


@reads_graph
def links(
    read: Read,
    fit: Saved,
    file: Fitted,
    count: Annotated[int, Option(help="The length of each ranking.")] = 1000,
    denoise: Annotated[
        bool, _denoising("Remove the edges that are more likely false than true.", "--denoise")
    ] = False,
    remove: Annotated[int | None, _denoising("Remove this many suspect edges.")] = None,
    add: Annotated[int, _denoising("Add this many missing edges.")] = 0,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Rank a network's suspect edges and its likely missing ones."""
    from kronplex import wmgm
    from kronplex.cli.folder import ResultFolder

    denoising = denoise or remove is not None or add != 0
    if denoising and out is None:
        raise InputError("denoising needs --out, for the new network")
    names = [*_TABLES, *(_DENOISED if denoising else ())]
    folder = ResultFolder(out, "links", names, inputs=[file, *side_files(read)], basis=[fit])
    saved = load_fitted(fit)
    graph = read_fitted(saved, file, read)
    notes = list(graph.notes)
    files: dict[str, Any] = {}
    with progress_bar("Ranking edges"):
        if denoising:
            remove = remove if denoise or remove else 0
            cleaned = wmgm.denoise(saved, graph, remove=remove, add=add)
            files = dict.fromkeys(_DENOISED, cleaned)
            notes.append(cleaned.notes[-1])
        rankings = {
            "suspect": wmgm.suspect_edges(saved, graph, count),
            "missing": wmgm.missing_edges(saved, graph, count),
        }
        if out is not None:
            files |= {f"{name}.csv": table for name, table in rankings.items()}
            files["reliability.csv"] = wmgm.link_reliability(saved, graph)
    folder.write(files)
    exact = rankings["missing"].attrs["exact"]
    if not exact:
        notes.append("the search for missing edges reached its limit, so likelier pairs may exist")

    facts = {name: table.to_dict("records") for name, table in rankings.items()}
    joint = "→" if graph.directed else "–"
    summary = {
        f"{name} edges": "\n".join(
            f"{row['source']} {joint} {row['target']}  chance {row['probability']:.3g}"
            for row in rows[:_SHOWN]
        )
        or "none"
        for name, rows in facts.items()
    }
    report(facts | {"exact": exact}, as_json, summary=summary, notes=notes)
