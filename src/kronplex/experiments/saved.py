"""Opening an experiment's folder, finished or not."""

import math
from pathlib import Path

import pandas as pd

from kronplex._errors import InputError
from kronplex.experiments.journal import Journal, fingerprint
from kronplex.experiments.layers import Sweep, sweep_cells
from kronplex.experiments.result import Experiment
from kronplex.experiments.subsampling import recalled_floor, sample_cells


def load(header: Path) -> Experiment | Sweep:
    """The experiment with this file of settings, and the rows that lie beside it, in grid order."""
    journal, truth = Journal.read(header.parent)
    settings = journal.settings
    is_sweep = "shares" in settings
    if is_sweep:
        cells = sweep_cells(journal)
    else:
        cells = journal.seeded(sample_cells(settings, settings["repeats"]))
    table = pd.DataFrame([row for row in map(journal.recall, cells) if row is not None])
    if table.empty:
        raise InputError(f"the experiment in {header.parent.parent} has no finished row")
    if is_sweep:
        return Sweep(table, settings)
    floor = recalled_floor(journal)
    if math.isnan(floor) and settings["truth"] != fingerprint(None):  # the truth was given
        floor = 0.0
    return Experiment(table, truth or journal.recall_whole(), settings, floor)
