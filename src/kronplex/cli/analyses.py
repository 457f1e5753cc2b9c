"""`kronplex check`, `motifs`, `spectrum` and `place`: short questions to a saved model."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kronplex.cli.options import names
from kronplex.cli.preamble import Run, command
from kronplex.cli.saved import FittedFile, Saved, load_fit, load_fitted, read_alike, read_fitted


@command()
def check(
    run: Run,
    fit: Saved,
    file: FittedFile,
    samples: Annotated[int, Option(help="How many graphs to draw from the fit.")] = 10,
    held_out: Annotated[
        bool,
        Option("--held-out", help="Also score a hidden tenth, beside baselines."),
    ] = False,
) -> None:
    """Compare a network with graphs drawn from its fit."""
    from kronplex import wmgm

    files = ["distributions.csv", "motifs_of_model.csv", *(["held_out.csv"] if held_out else [])]
    run.claim(files, basis=[fit])
    saved = load_fitted(fit)
    graph = read_fitted(saved, file, run.read)
    with run.working("Checking") as shared:
        result = wmgm.check(saved, graph, samples=samples, **shared)
        tables, summary = [result.to_pandas(), result.motifs.table], result.summary()
        if held_out:
            scores = wmgm.held_out(saved, graph, **shared)
            tables.append(scores.reset_index())
            for name, auc, loss, bits in scores.itertuples():
                summary[name] = (
                    f"held-out AUC {auc:.3f}, log loss {loss:.4g}, {bits:.2f} bits an edge"
                )
    run.write(dict(zip(files, tables, strict=True)))
    figures = "distance", "noise", "data_mean", "sample_mean"
    facts = {
        "n_edges": result.n_edges,
        "sample_edges": result.sample_edges,
        "statistics": {
            name: {figure: getattr(each, figure) for figure in figures}
            for name, each in result.distributions.items()
        },
        "motifs": result.motifs.table.to_dict("records"),
        "held_out": scores.to_dict("index") if held_out else None,
        "seed": result.seed,
    }
    run.report(facts, summary, graph.notes)


@command(seed=0)
def motifs(
    run: Run,
    fit: Saved,
    file: FittedFile,
    samples: Annotated[int, Option(help="How many random graphs to draw from each null.")] = 20,
    nulls: Annotated[
        str | None, Option(help="Some of degrees,reciprocity,model. All if not given.")
    ] = None,
) -> None:
    """Count a network's triads, against random graphs."""
    from kronplex import wmgm

    run.claim(["motifs.csv"], basis=[fit])
    saved = load_fitted(fit)
    graph = read_fitted(saved, file, run.read)
    with run.working("Counting") as shared:
        result = wmgm.motifs(saved, graph, samples, nulls=names(nulls), **shared)
    run.write({"motifs.csv": result.table})
    facts = {"samples": samples, "motifs": result.table.to_dict("records")}
    run.report(facts, result.summary(), graph.notes)


@command(without=["seed", "threads", "reading"])
def spectrum(
    run: Run,
    fit: Annotated[Path, Argument(help="A saved generator, or the folder that holds it.")],
    max_order: Annotated[
        float, Option(min=0, max=1e6, help="The orders q run from minus this to this.")
    ] = 10,
) -> None:
    """Show a generator's multifractal spectrum, and its linking within and between classes."""
    import numpy as np

    from kronplex import wmgm

    run.claim(basis=[fit])
    saved = load_fit(fit)
    result = wmgm.spectrum(saved, np.arange(-100, 101) * max_order / 100)
    run.write({"spectrum.csv": result.to_pandas()})
    facts, summary = dict(vars(result)), result.summary()
    for name, subject in ("generator", saved.model), ("nodes", saved):
        shares = replace(wmgm.linking(subject), identified=saved.identified)
        facts[f"{name}_linking"] = vars(shares) | {"within_share": shares.within_share}
        summary |= {f"{name}: {label}": text for label, text in shares.summary().items()}
    facts["mean_entropy"] = saved.entropy.mean()
    summary["mean node entropy"] = f"{facts['mean_entropy']:.3g} nats"
    run.report(facts, summary)


@command(without=["seed"])
def place(
    run: Run,
    fit: Saved,
    file: Annotated[
        Path, Argument(help="The network with its new nodes. It is read as the fitted one was.")
    ],
) -> None:
    """Give classes to the new nodes of a network that has grown, and keep those of the old."""
    run.claim(basis=[fit])
    saved = load_fitted(fit)
    graph = read_alike(saved, file, run.read)
    result = saved.place(graph)
    table = result.node_table()
    run.write({"placed.csv": table})
    facts = {"n_nodes": len(table), "placed": table[table["new"]].to_dict("records")}
    notes = list(graph.notes)
    if saved.extent is not None and graph.unobserved is None:
        notes.append(
            f"the fitted network was partly proofread, but all pairs of {file} count as observed: "
            "if they were not, give --proofread"
        )
    run.report(facts, result.summary(), notes)
