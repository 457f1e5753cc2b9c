"""`kronplex spectrum`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from kronplex.cli.options import Json, Out
from kronplex.cli.output import report
from kronplex.cli.saved import Saved, load_fit


def spectrum(
    fit: Saved,
    max_order: Annotated[
        float, Option(min=0, max=1e6, help="The orders q run from minus this to this.")
    ] = 10,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Show a generator's multifractal spectrum, and its linking within and between classes."""
    import numpy as np

    from kronplex import wmgm
    from kronplex.cli.folder import ResultFolder

    folder = ResultFolder(out, "spectrum", basis=[fit])
    saved = load_fit(fit)
    result = wmgm.spectrum(saved, np.arange(-100, 101) * max_order / 100)
    folder.write({"spectrum.csv": result.to_pandas()})
    facts, summary = dict(vars(result)), result.summary()
    for name, subject in ("generator", saved.model), ("nodes", saved):
        shares = replace(wmgm.linking(subject), identified=saved.identified)
        facts[f"{name}_linking"] = vars(shares) | {"within_share": shares.within_share}
        summary |= {f"{name}: {label}": text for label, text in shares.summary().items()}
    facts["mean_entropy"] = saved.entropy.mean()
    summary["mean node entropy"] = f"{facts['mean_entropy']:.3g} nats"
    report(facts, as_json, summary=summary)
