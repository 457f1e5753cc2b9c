"""`kronplex annotate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kronplex.cli.output import progress_bar
from kronplex.cli.preamble import Run, command
from kronplex.cli.reading import Column, Encoding, Ids, Via
from kronplex.cli.saved import Saved, load_fitted

if TYPE_CHECKING:
    from pandas import DataFrame


@command(seed=0, without=["reading"])
def annotate(
    run: Run,
    fit: Saved,
    table: Annotated[Path, Argument(help="A table with a row for each node.")],
    column: Column = None,
    ids: Ids = None,
    via: Via = None,
    encoding: Encoding = None,
    predict: Annotated[
        bool,
        Option("--predict", help="Predict the missing annotations, and find the doubtful ones."),
    ] = False,
) -> None:
    """Set a fit's classes against annotations, such as neuropils."""
    import kronplex as kp

    run.claim(basis=[fit])
    saved = load_fitted(fit)
    known = kp.read_annotations(
        table, column, ids=ids, via=via, nodes=saved.nodes, encoding=encoding
    )
    with progress_bar("Comparing"):
        result = kp.wmgm.annotate(saved, known)
    counts, depths, summary = result.table, result.depths.reset_index(), result.summary()
    notes: list[str] = []
    files = {
        "contingency.csv": counts.reset_index(allow_duplicates=True),
        "depths.csv": depths,
        "class_names.csv": result.classes.reset_index(),
    }
    facts = vars(result) | {
        "classes": counts.index,
        "annotations": counts.columns,
        "table": counts.to_numpy(),
        "depths": depths.to_dict("records"),
        "best_depth": result.best_depth,
        "names": result.names.to_dict(),
    }
    if predict:
        with progress_bar("Predicting"):
            found = kp.wmgm.predict_annotations(saved, known, seed=run.seed, threads=run.threads)
        rows = found.drop(columns=["novel", "proposed"]).reset_index()
        doubted = rows[rows.pop("mislabelled")].sort_values("confidence", ascending=False)
        new = rows[rows.pop("given").isna()]
        files |= {"predicted.csv": new, "mislabelled.csv": doubted}
        lists = {"predicted": new.to_dict("records"), "mislabelled": doubted.to_dict("records")}
        facts |= {k: v for k, v in found.attrs.items() if k != "notes"} | lists
        summary |= _lines(found.attrs, new, doubted)
        notes += found.attrs["notes"]
        if isinstance(saved, kp.wmgm.Fit):
            notes.append("a generator has only its classes to go by: a cascade predicts far better")
    run.write(files)
    run.report(facts, summary, notes)


def _lines(scores: dict[str, Any], new: "DataFrame", doubted: "DataFrame") -> dict[str, str]:
    from kronplex.tables.messages import counted

    sureness = f", with a mean confidence of {new['confidence'].mean():.0%}" if len(new) else ""
    worst = [
        f"{node} is given as {given}, but looks like {likeliest} ({confidence:.0%})"
        for node, likeliest, confidence, given in doubted.head().itertuples(index=False)
    ]
    tested = scores["cross_validated"]
    checked = "" if tested is None else f", and {tested:.1%} in cross-validation"
    return {
        "accuracy": f"{scores['accuracy']:.1%} expected{checked}\n"
        f"the commonest annotation alone has {scores['baseline']:.1%}",
        "predicted": f"{len(new):,} nodes{sureness}",
        "mislabelled": "\n".join(
            [counted(len(doubted), "label looks wrong", "labels look wrong"), *worst]
        ),
    }
