"""A table of source, target and weight, saved as other programs save it."""

from importlib.util import find_spec

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

import kronplex as kp

from .graphs import BIN, adjacency

LIBRARIES = {
    "xlsx": "openpyxl",
    "hdf5.mat": "h5py",
    "cool": "cooler",
    "hic": "hictkpy",
}


def available(suffix):
    """Whether the extra that the format needs, if any, is installed."""
    return suffix not in LIBRARIES or find_spec(LIBRARIES[suffix]) is not None


def require(suffix):
    """Make asv skip the benchmark whose `setup` calls this, if the extra is missing."""
    if not available(suffix):
        raise NotImplementedError(f"{LIBRARIES[suffix]} is not installed")


def _own(edges, path):
    kp.write_graph(adjacency(edges), path)


def _matlab_hdf5(edges, path):
    import h5py

    matrix = sparse.csc_array(adjacency(edges))
    with h5py.File(path, "w", userblock_size=512) as file:
        group = file.create_group("A")
        group.attrs["MATLAB_sparse"] = matrix.shape[0]
        group.update(data=matrix.data, ir=matrix.indices, jc=matrix.indptr)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def _sections(head, rows):
    def write(edges, path):
        text = rows(edges).to_csv(sep=" " if head[0] == "*" else ",", header=False, index=False)
        path.write_text(head.format(edges[["source", "target"]].max(axis=None) + 1) + text)

    return write


def _labelled(edges, path):
    matrix = adjacency(edges).toarray()
    ids = 10**6 + np.arange(len(matrix))
    pd.DataFrame(matrix, ids, ids).to_csv(path)


def _bins(contacts):
    starts = np.arange(contacts["target"].max() + 1) * BIN
    return pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + BIN})


def _pixels(contacts):
    return contacts.set_axis(["bin1_id", "bin2_id", "count"], axis="columns")


def _cooler(contacts, path):
    import cooler

    cooler.create_cooler(str(path), _bins(contacts), _pixels(contacts), ordered=True)


def _hic(contacts, path):
    import hictkpy

    writer = hictkpy.hic.FileWriter(path, {"chr1": len(_bins(contacts)) * BIN}, BIN)
    # hictkpy 1.3 cannot take the read-only arrays of plain columns in pandas 3.
    writer.add_pixels(_pixels(contacts).astype("Int64"))
    writer.finalize()


def _hicpro(contacts, path):
    bins = _bins(contacts)
    write_bed(bins.assign(name=bins.index + 1), path.with_suffix(".bed"))
    np.savetxt(path, contacts.add([1, 1, 0]), "%d", "\t")


def write_dump(contacts, path):
    """As Juicer's dump: positions and a count."""
    np.savetxt(path, contacts * [BIN, BIN, 1], "%d", "\t")


def write_bed(intervals, path):
    intervals.to_csv(path, sep="\t", header=False, index=False)


# Writers by the suffix of the file.
OWN = dict.fromkeys(["csv", "csv.gz", "parquet", "npz", "graphml"], _own)
FOREIGN = {
    "zip": lambda edges, path: edges.to_csv(path, index=False),
    "feather": pd.DataFrame.to_feather,
    "xlsx": lambda edges, path: edges.to_excel(path, index=False),
    "npy": lambda edges, path: np.save(path, edges),
    "mtx": lambda edges, path: scipy.io.mmwrite(path, adjacency(edges)),
    "mat": lambda edges, path: scipy.io.savemat(path, {"A": adjacency(edges)}),
    "hdf5.mat": _matlab_hdf5,
    "gml": lambda edges, path: nx.write_gml(nx.from_pandas_edgelist(edges, edge_attr=True), path),
    "gexf": lambda edges, path: nx.write_gexf(nx.from_pandas_edgelist(edges, edge_attr=True), path),
    "net": _sections("*Vertices {}\n*Arcs\n", lambda edges: edges.add([1, 1, 0])),
    "mpx": _sections(
        "#EDGE ATTRIBUTES\nweight,NUMERIC\n#EDGES\n",
        lambda edges: edges.assign(layer="a")[["source", "target", "layer", "weight"]],
    ),
    "utf16.txt": lambda edges, path: edges.to_csv(path, sep="\t", index=False, encoding="utf-16"),
}
DENSE = {
    "csv": _labelled,
    "npy": lambda edges, path: np.save(path, adjacency(edges).toarray()),
    "mat": lambda edges, path: scipy.io.savemat(path, {"A": adjacency(edges).toarray()}),
}
CONTACTS = {"txt": write_dump, "matrix": _hicpro, "cool": _cooler, "hic": _hic}
