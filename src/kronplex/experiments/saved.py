"""Opening an experiment's folder, finished or not."""

import math
from pathlib import Path

import pandas as pd

from kronplex._errors import InputError
from kronplex.experiments.journal import Journal, Row, fingerprint
from kronplex.experiments.layers import Sweep, sweep_cells
from kronplex.experiments.proofreading import Proofreading, proofreading_cells
from kronplex.experiments.result import Experiment
from kronplex.experiments.subsampling import recalled_floor, sample_cells


def load(header: Path) -> Experiment | Proofreading | Sweep:
    """The experiment with this file of settings, and the rows that lie beside it, in grid order."""
    journal, truth = Journal.read(header.parent)
    settings = journal.settings

    def finished(cells: list[Row]) -> pd.DataFrame:
        table = pd.DataFrame([row for row in map(journal.recall, cells) if row is not None])
        if table.empty:
            raise InputError(f"the experiment in {header.parent.parent} has no finished row")
        return table

    if "shares" in settings:
        return Sweep(finished(sweep_cells(journal)), settings)
    if "choices" in settings:
        return Proofreading(finished(proofreading_cells(journal)), settings)
    table = finished(journal.seeded(sample_cells(settings, settings["repeats"])))
    floor = recalled_floor(journal)
    if math.isnan(floor) and settings["truth"] != fingerprint(None):  # the truth was given
        floor = 0.0
    return Experiment(table, truth or journal.recall_whole(), settings, floor)
