"""`kronplex check`."""

from typing import Annotated

from typer import Option

from kronplex.cli.options import Json, Out, Seed, Threads
from kronplex.cli.output import progress_bar, report
from kronplex.cli.reading import reads_graph, side_files
from kronplex.cli.saved import Fitted, Read, Saved, load_fitted, read_fitted

_MOTIFS = "motifs_of_model.csv"


@reads_graph
def check(
    read: Read,
    fit: Saved,
    file: Fitted,
    samples: Annotated[int, Option(help="How many graphs to draw from the fit.")] = 10,
    held_out: Annotated[
        bool,
        Option("--held-out", help="Also score a hidden tenth, beside baselines."),
    ] = False,
    seed: Seed = None,
    threads: Threads = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Compare a network with graphs drawn from its fit."""
    from kronplex import wmgm
    from kronplex.cli.folder import ResultFolder

    names = ["distributions.csv", _MOTIFS, *(["held_out.csv"] if held_out else [])]
    folder = ResultFolder(out, "check", names, inputs=[file, *side_files(read)], basis=[fit])
    saved = load_fitted(fit)
    graph = read_fitted(saved, file, read)
    with progress_bar("Checking") as bar:
        result = wmgm.check(saved, graph, samples=samples, seed=seed, threads=threads, progress=bar)
        tables, summary = {"distributions.csv": result.to_pandas()}, result.summary()
        tables[_MOTIFS] = result.motifs.table
        if held_out:
            scores = wmgm.held_out(saved, graph, seed=seed, threads=threads, progress=bar)
            tables["held_out.csv"] = scores.reset_index()
            for name, auc, loss, bits in scores.itertuples():
                summary[name] = (
                    f"held-out AUC {auc:.3f}, log loss {loss:.4g}, {bits:.2f} bits an edge"
                )
    folder.write(tables)
    figures = "distance", "noise", "data_mean", "sample_mean"
    facts = {
        "n_edges": result.n_edges,
        "sample_edges": result.sample_edges,
        "statistics": {
            name: {figure: getattr(each, figure) for figure in figures}
            for name, each in result.distributions.items()
        },
        "motifs": tables[_MOTIFS].to_dict("records"),
        "held_out": scores.to_dict("index") if held_out else None,
    }
    report(facts, as_json, summary=summary, notes=graph.notes)
