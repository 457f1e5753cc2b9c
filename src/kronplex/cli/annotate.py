"""`kronplex annotate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kronplex.cli.options import Json, Out
from kronplex.cli.output import report
from kronplex.cli.reading import Encoding
from kronplex.cli.saved import Saved, load_fitted


def annotate(
    fit: Saved,
    table: Annotated[Path, Argument(help="A table with a row for each node.")],
    column: Annotated[str | None, Option(help="The column of annotations.")] = None,
    ids: Annotated[str | None, Option(help="The column of ids. Inferred if not given.")] = None,
    via: Annotated[
        Path | None, Option(help="A table of two columns that pairs those ids with the fit's.")
    ] = None,
    encoding: Encoding = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Set a fit's classes against annotations, such as cell types."""
    import kronplex as kp
    from kronplex.cli.folder import ResultFolder

    folder = ResultFolder(out, "annotate", inputs=[table, via], basis=[fit])
    saved = load_fitted(fit)
    kinds = kp.read_annotations(table, column, ids=ids, via=via, encoding=encoding)
    result = kp.wmgm.annotate(saved, kinds)
    counts = result.table
    folder.write({"contingency.csv": counts.reset_index(allow_duplicates=True)})
    axes = {"classes": counts.index, "annotations": counts.columns, "table": counts.to_numpy()}
    report(vars(result) | axes, as_json, summary=result.summary())
