"""The formats of graphs: telling which a file has, and calling its reader."""

import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from kronplex._checks import one_of
from kronplex._errors import InputError
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.io import arrays, contact_maps, edge_list, markup, matrix_text, node_table, npz
from kronplex.io.containers import ARROW, suffix_of
from kronplex.io.text import first_lines


class Format(NamedTuple):
    """A reader takes the path, and declares by name the options that its format has."""

    reader: Callable[..., Graph]
    suffixes: tuple[str, ...] = ()
    is_matrix: bool = False


_FORMATS = {
    "edges": Format(edge_list.read, ARROW),
    "matrix": Format(matrix_text.read, is_matrix=True),
    "npz": Format(npz.read, (".npz",), is_matrix=True),
    "npy": Format(arrays.read_npy, (".npy",), is_matrix=True),
    "mtx": Format(arrays.read_market, (".mtx", ".mm"), is_matrix=True),
    "matlab": Format(arrays.read_matlab, (".mat",), is_matrix=True),
    "graphml": Format(markup.read_graphml, (".graphml",)),
    "gml": Format(markup.read_gml, (".gml",)),
    "cooler": Format(contact_maps.read_cooler, (".cool", ".mcool")),
    "hic": Format(contact_maps.read_hic, (".hic",)),
    "juicer": Format(contact_maps.read_dump),
    "hicpro": Format(contact_maps.read_hicpro, (".matrix",)),
}
# How a text begins, and its format or else what it is.
_SIGNATURES = {
    r"%%MatrixMarket": "mtx",
    r"(?s)(?=<).*<graphml": "graphml",
    r"(#.*\s+)*(Creator .*\s+)?(Version .*\s+)?graph\s*\[": "gml",
    r"<(\?xml|gexf|!DOCTYPE|html)": "XML other than GraphML",
    r"\*(vertices|network)\s": "Pajek files",
    r"[\[{]\s*[\[{\"]": "JSON",
    r"(strict )?(di)?graph\b[^\n,]*\{": "DOT files",
}
_UNREAD = {
    "BED files, except as a node table": ".bed .bedpe",
    "HDF5 other than cooler and MATLAB": ".h5 .hdf5",
    "NetworkX adjacency lists": ".adjlist",
    "pickles, which can run code": ".pkl .pickle .gpickle",
    "spreadsheets other than .xlsx": ".xls .ods",
    "tar archives": ".tar .tgz",
}
_ANY_FORMAT_OPTIONS = {"directed", "where", "node_table", "node_id"}
_TABLE_OPTIONS = {"source", "target", "weight", "layer", "header"}
_CONTACT_OPTIONS = {"region", "resolution", "max_distance"}


def read_as(path: Path, stated: str | None, options: Mapping[str, Any]) -> Graph:
    """The graph in a file of the `stated` format, or of the one found, with its node table."""
    name = _find_format(path, options) if stated is None else stated
    one_of("format", name, _FORMATS)
    format = _FORMATS[name]
    declared = inspect.signature(format.reader).parameters
    if foreign := options.keys() - {*declared, *_ANY_FORMAT_OPTIONS}:
        raise InputError(f"the option {min(foreign)} does not apply to the format {name!r}")
    if "node_id" in options and "node_table" not in options:
        raise InputError(
            "node_id names a column of the node table: pass node_table= (--node-table)"
        )
    may_be_dump = stated is None and not options.keys() & {"source", "target", "weight", "layer"}
    offered = {"directed": None, "may_be_dump": may_be_dump, **options}
    graph = format.reader(path, **{key: offered[key] for key in offered if key in declared})
    graph = as_graph(graph, options.get("directed"))
    if "node_table" not in options or "node_table" in declared:
        return graph
    return node_table.apply(graph, options["node_table"], options.get("node_id"), format.is_matrix)


def _find_format(path: Path, options: Mapping[str, Any]) -> str:
    suffix = suffix_of(path)
    for name, format in _FORMATS.items():
        if suffix in format.suffixes:
            return name
    for what, suffixes in _UNREAD.items():
        if suffix in suffixes.split():
            raise _unread(what)
    head = first_lines(path)
    for signature, what in _SIGNATURES.items():
        if re.match(signature, head.lstrip(), re.IGNORECASE):
            if what not in _FORMATS:
                raise _unread(what)
            return what
    if suffix_of(options.get("node_table", "")) == ".bed":
        return "hicpro"
    if options.keys() & _CONTACT_OPTIONS:
        return "juicer"
    if suffix == ".edges" or options.keys() & _TABLE_OPTIONS:
        return "edges"
    return "edges" if matrix_text.find_shape(head) is None else "matrix"


def _unread(what: str) -> InputError:
    return InputError(
        f"kronplex does not read {what}: save the data in another format, "
        "or load it in Python and pass it to as_graph"
    )
