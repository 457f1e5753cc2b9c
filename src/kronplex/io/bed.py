"""Intervals of a genome, as BED and bedGraph."""

import re

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._store import atomic_path
from kronplex._types import FilePath
from kronplex.graph.contacts import COORDINATES
from kronplex.io.refusals import naming
from kronplex.io.text import numbered_lines
from kronplex.tables.cells import integers_or_text


def read_bed(path: FilePath) -> pd.DataFrame:
    """The `chrom`, `start`, `end` and, if all have one, `name` of each interval.

    The first three columns of Juicer's BEDPE lists of domains are read too.

    Parameters
    ----------
    path
        The file, which may be compressed.

    Returns
    -------
    pandas.DataFrame
        A row for each interval.
    """
    rows: list[list[str]] = []
    with naming(path):
        for number, line in numbered_lines(path):
            cells = line.split()
            if not cells or cells[0].startswith("#") or cells[0] in ("track", "browser"):
                continue
            bounds = [int(cell) for cell in cells[1:3] if re.fullmatch("[0-9]{1,11}", cell)]
            if len(bounds) == 2 and bounds[0] <= bounds[1]:
                rows.append(cells[:4])
            elif rows or bounds:  # anything else above the first interval is a header
                raise InputError(f"line {number}: expected `chrom start end`, not {line[:60]!r}")
        if not rows:
            raise InputError("there are no intervals")
    frame = pd.DataFrame([row[:3] for row in rows], columns=COORDINATES)
    if all(len(row) == 4 for row in rows):
        frame["name"] = integers_or_text([row[3] for row in rows])
    return frame.astype({"start": np.int64, "end": np.int64})


def write_bed(intervals: pd.DataFrame, path: FilePath) -> None:
    """Write a table that begins with `chrom`, `start` and `end` as BED or bedGraph."""
    if list(intervals)[:3] != COORDINATES:
        raise InputError("a BED table begins with the columns chrom, start and end")
    for chrom in intervals["chrom"].unique():
        if not re.fullmatch(r"\w[\w.|+-]*", str(chrom)):
            raise InputError(
                f"BED needs a chromosome's name, not {chrom!r}: give it as region= (--region)"
            )
    with atomic_path(path) as scratch:
        intervals.to_csv(
            scratch, sep="\t", header=False, index=False, float_format="%.6g", lineterminator="\n"
        )
