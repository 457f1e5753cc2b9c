"""Reading a graph from a file, preparing it and recording how; and writing one."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BufferedReader
from pathlib import Path
from typing import Any

from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.graph import prepare
from kronplex.graph.columns import plain
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.io import edge_list, markup, npz
from kronplex.io.containers import CONTAINERS, OPENERS, suffix_of, unpacked
from kronplex.io.formats import read_as
from kronplex.io.pairs import hide_pairs
from kronplex.io.refusals import naming

_COOLER_URI = re.compile(r"(.+\.m?cool)::(.*)", re.IGNORECASE)
_SIDE_FILES = ("node_table", "unobserved")
_STEPS: dict[str, Callable[..., Graph]] = {
    "coarsen": prepare.coarsen,
    "symmetrize": prepare.symmetrize,
    "min_weight": prepare.min_weight,
    "best_connected": prepare.best_connected,
    "weight_bins": prepare.bin_weights,
    "binarize": prepare.binarize,
    "drop_isolated": prepare.drop_isolated,
}
_SWITCHES = ("symmetrize", "binarize", "drop_isolated")
_WRITERS: dict[str, Callable[[Graph, FilePath], None]] = {
    ".csv": edge_list.write,
    ".parquet": edge_list.write,
    ".npz": npz.write,
    ".graphml": markup.write_graphml,
}


def read_graph(
    path: FilePath,
    *,
    directed: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = None,
    layer: str | int | None = None,
    header: bool | None = None,
    format: str | None = None,
    member: str | None = None,
    node_table: FilePath | None = None,
    node_id: str | int | None = None,
    unobserved: FilePath | None = None,
    region: str | None = None,
    resolution: int | None = None,
    balance: str | None = None,
    max_distance: int | None = None,
    where: Mapping[str, Any] | None = None,
    coarsen: int | None = None,
    symmetrize: bool = False,
    min_weight: float | None = None,
    best_connected: int | None = None,
    weight_bins: Sequence[float] | None = None,
    binarize: bool = False,
    drop_isolated: bool = False,
) -> Graph:
    """Read an edge table, a matrix, a graph file or a contact map, and prepare it.

    The graph's `notes` say what was inferred, merged and dropped, and its `provenance` records the
    file's hash, these options and each step.

    Args:
        path: The file, which may be compressed, or a cooler URI as `a.mcool::/resolutions/1000`.
        directed: Overrides what is inferred. False on asymmetric data sums the two directions.
        source, target, weight: Columns of an edge table, by name or, without a header, by number
            from 1. `weight="none"` counts each row as 1.
        layer: The column of layers, over which the edges are summed, or "none".
        header: Whether the first row of an edge list names its columns.
        format: edges, matrix, npz, npy, mtx, matlab, graphml, gml, cooler, hic, juicer or hicpro.
        member: The MATLAB variable, the array of an `.npz`, the sheet, the file in a `.zip`, or the
            group of a cooler file.
        node_table: A table that adds isolated nodes and annotations, or names a matrix's rows;
            for HiC-Pro, the BED of bins.
        node_id: Its column of ids.
        unobserved: A table of pairs of ids that count neither as edges nor as the lack of one.
        region: The part of a contact map to read, as `chr20` or `chr20:10Mb-20Mb`.
        resolution: The bin size of a contact map.
        balance: The balancing vector to apply, as `weight` or `KR`.
        max_distance: Pairs of bins further apart, in base pairs, are unobserved.
        where: Keeps the rows of an edge table, or else the nodes, that have these values, as
            `{"neuropil": ["EB", "FB"]}`.
        coarsen, symmetrize, min_weight, best_connected, weight_bins, binarize, drop_isolated:
            The steps of `kronplex.prepare`, which are taken in this order.
    """
    given = _given_options(locals())
    if uri := _COOLER_URI.fullmatch(Path(path).as_posix()):
        path, given["member"] = uri.groups()
    # After a refusal the file is closed first, which ends the hashing that the pool waits for.
    with ThreadPoolExecutor(1) as aside, Path(path).open("rb") as file, naming(path):
        fingerprint = aside.submit(_fingerprint, file)
        graph = _read(path, given)
        record = fingerprint.result()
    record["options"] = json.loads(json.dumps(given, default=_jsonable))
    for name in filter(given.get, _SIDE_FILES):
        with Path(given[name]).open("rb") as file:
            record[name] = _fingerprint(file)
    graph = replace(graph, provenance={**graph.provenance, **record})
    for name, step in _STEPS.items():
        if name in given:
            graph = step(graph) if name in _SWITCHES else step(graph, given[name])
    return graph


def _given_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `read_graph` that are not at their defaults."""
    return {
        name: value
        for name, value in arguments.items()
        if name != "path" and (value if name in _SWITCHES else value is not None)
    }


def _read(path: FilePath, given: Mapping[str, Any]) -> Graph:
    """The graph before the steps of preparation."""
    options = {name: value for name, value in given.items() if name not in _STEPS}
    stated, unobserved = options.pop("format", None), options.pop("unobserved", None)
    member = options.pop("member", None) if suffix_of(path) in CONTAINERS else None
    with unpacked(path, member) as file:
        graph = read_as(file, stated, options)
    if unobserved is not None:
        graph = hide_pairs(graph, unobserved)
    # A condition on no column of the edges is one on the nodes.
    steps = graph.provenance.get("steps", ())
    met = {plain(name) for step in steps if step["step"] == "rows" for name in step["conditions"]}
    left = {name: value for name, value in given.get("where", {}).items() if plain(name) not in met}
    return prepare.where(graph, left) if left else graph


def _fingerprint(file: BufferedReader) -> dict[str, Any]:
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"input": Path(file.name).name, "sha256": digest}


def _jsonable(value: Any) -> Any:
    if isinstance(value, Path):
        return value.name
    return value.tolist() if hasattr(value, "tolist") else list(value)


def write_graph(graph: Any, path: FilePath) -> None:
    """Write anything that `as_graph` takes, atomically, in the format that the suffix names.

    `.npz` keeps everything. `.graphml` lacks the unobserved pairs. `.csv`, `.csv.gz` and `.parquet`
    list the edges, so they also lack isolated nodes and annotations.
    """
    suffix = suffix_of(path)
    if suffix not in _WRITERS or (suffix != ".csv" and Path(path).suffix.lower() in OPENERS):
        raise InputError(
            f"cannot write {path}: the name must end in .csv, .csv.gz, .parquet, .graphml or .npz"
        )
    _WRITERS[suffix](as_graph(graph), path)
