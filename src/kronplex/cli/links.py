"""`kronplex links`."""

from typing import Annotated, Any

from typer import Option

from kronplex._errors import InputError
from kronplex.cli.options import Json, Out, Seed, Threads, panel
from kronplex.cli.output import progress_bar, report
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Fitted, Read, Saved, load_fitted, read_fitted

_SHOWN = 10
_TABLES = "suspect.csv", "missing.csv", "validation.csv", "reliability.csv"
_DENOISED = "denoised.csv", "denoised.npz"

_denoising = panel("Denoising, into denoised.csv and .npz")


@reads_graph
def links(
    read: Read,
    fit: Saved,
    file: Fitted,
    count: Annotated[int, Option(help="The length of each ranking.")] = 1000,
    missed: Annotated[
        float, Option(help="The share of the true edges that you believe were missed.")
    ] = 0.1,
    denoise: Annotated[
        bool, _denoising("Remove the edges that are more likely false than true.", "--denoise")
    ] = False,
    remove: Annotated[int | None, _denoising("Remove this many suspect edges.")] = None,
    add: Annotated[int, _denoising("Add this many missing edges.")] = 0,
    seed: Seed = 0,
    threads: Threads = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Rank a network's suspect edges and its likely missing ones."""
    from kronplex import load, wmgm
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
    with progress_bar("Ranking edges") as bar:
        rule = wmgm.learn_links(saved, graph, missed, seed, threads=threads, progress=bar)
        if denoising:
            cleaned = rule.denoised(remove=remove if denoise or remove else 0, add=add)
            files = dict.fromkeys(_DENOISED, cleaned)
            notes.append(cleaned.notes[-1])
        rankings = {"suspect": rule.suspect(count), "missing": rule.missing(count)}
        listed, expected = len(rankings["missing"]), rankings["missing"].attrs["expected_precision"]
        validation = rule.validation(max(listed, 1))
        if out is not None:
            files |= {f"{name}.csv": table for name, table in rankings.items()}
            files["validation.csv"] = validation.reset_index()
            named = saved if isinstance(saved, wmgm.Fit) else load(fit)  # a folder may hold both
            if isinstance(named, wmgm.Fit):
                files["reliability.csv"] = wmgm.link_reliability(named, graph)
    folder.write(files)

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
    if listed:
        summary["to expect"] = f"{expected * listed:,.0f} of the {listed:,} missing edges are real"
    trust = {
        "exact": rankings["missing"].attrs["exact"],
        "learnt": rule.learnt,
        "expected_precision": expected,
        "validation": validation.to_dict("index"),
    }
    report(facts | trust, as_json, summary=summary | rule.summary(max(listed, 1)), notes=notes)
