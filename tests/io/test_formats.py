"""Matrices, graph files, containers and node tables, each from a small file made here."""

import gzip
import hashlib
import json
import pickle
import subprocess
import sys
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import kronplex as kp
from kronplex.cli import main

MATRIX = np.array([[0, 3, 0, 0], [7, 0, 0.5, 0], [0, 0, 0, 0], [0, 0, 0, 0]])
BIG = 720575940600000001


def dense(graph):
    return graph.to_scipy().toarray()


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        (",a,b\na,0,3\nb,7,0\n", ["a", "b"]),
        ("id,b,a\na,3,0\nb,0,7\n", ["a", "b"]),
        ("Table 1, synapses\n\n; a ; b;\na;;3,0;\nb;7;;\n", ["a", "b"]),
        ('"a" "b"\n"a" 0 3\n"b" 7 0\n', ["a", "b"]),
        ("1 2\n1 0 3\n2 7 0\n", [1, 2]),
        (f",{BIG},007\n{BIG},0,3\n007,7,0\n", [str(BIG), "007"]),
        ("0 3 0\n7 0 0\n0 0 0\n", [0, 1, 2]),
        ("x,y,z\n0,3,0\n7,0,0\n0,0,0\n", ["x", "y", "z"]),
    ],
)
def test_matrices_in_text(tmp_path, text, nodes):
    graph = kp.read_graph(saved(tmp_path, "m.csv", text))
    assert (graph.nodes.tolist(), graph.directed) == (nodes, True)
    assert dense(graph)[:2, :2].tolist() == [[0, 3], [7, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,1,0,0,0,0,0,1\n" * 2, "2 rows but 9 columns"),
        (",a,b,c\na,0,1,1\nb,1,0\nc,1,1,0\n", "line 3: expected 4"),
        (",a,b,c\na,0,1,1\nb,1,0,-1\nc,1,1,0\n", "line 3.*negative"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nb,1,1,0\n", "more than one .* the id 'b'"),
        (",a,b\na,0,1\nb,0,0\n", "triangular"),
    ],
)
def test_faulty_matrices(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        kp.read_graph(saved(tmp_path, "m.csv", text))


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.integers(2, 12), st.integers(0, 999), st.sampled_from(",;\t"), st.booleans())
def test_any_labelled_matrix_comes_back(tmp_path_factory, n, seed, separator, numeric):
    random = np.random.default_rng(seed)
    ids = [BIG + i if numeric else f"KC #{i}" for i in range(n)]
    matrix = random.poisson(1, (n, n)) * (1 - np.eye(n)) / 4
    path = tmp_path_factory.mktemp("matrix") / "m.csv"
    pd.DataFrame(matrix, ids, ids).iloc[:, random.permutation(n)].to_csv(path, sep=separator)
    graph = kp.read_graph(path, directed=True)
    assert graph.nodes.tolist() == ids
    assert np.array_equal(dense(graph), matrix)


def write_matlab_73(path, matrix):
    h5py = pytest.importorskip("h5py")
    with h5py.File(path, "w", userblock_size=512) as file:
        if sparse.issparse(matrix):
            group = file.create_group("A")
            group.attrs["MATLAB_sparse"] = matrix.shape[0]
            group["data"], group["ir"], group["jc"] = matrix.data, matrix.indices, matrix.indptr
        else:
            file["A"] = matrix.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_edges(path, method):
    pytest.importorskip("openpyxl" if "excel" in method else "pyarrow")
    table = pd.DataFrame({"pre": [0, 1, 1, 2], "post": [1, 0, 2, 3], "weight": [3, 7, 0.5, 0]})
    getattr(table, method)(path)


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data/m.txt", "\n".join(" ".join(map(str, row)) for row in MATRIX))


def network():
    return nx.from_numpy_array(MATRIX, create_using=nx.DiGraph, edge_attr="synapses")


WRITERS = {
    "a.npy": lambda path: np.save(path, MATRIX),
    "a.npz": lambda path: np.savez(path, adjacency=MATRIX, n=4),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.coo_array(MATRIX)),
    "a.mtx": lambda path: scipy.io.mmwrite(path, sparse.coo_array(MATRIX)),
    "a.mat": lambda path: scipy.io.savemat(path, {"A": MATRIX, "n": 4, "name": "worm"}),
    "sparse.mat": lambda path: scipy.io.savemat(path, {"A": sparse.csc_array(MATRIX)}),
    "v73.mat": lambda path: write_matlab_73(path, MATRIX),
    "sparse73.mat": lambda path: write_matlab_73(path, sparse.csc_array(MATRIX)),
    "a.xml": lambda path: nx.write_graphml(network(), path),
    "a.graphml.gz": lambda path: nx.write_graphml(network(), path),
    "a.gml": lambda path: nx.write_gml(network(), path),
    "a.parquet": lambda path: write_edges(path, "to_parquet"),
    "a.feather": lambda path: write_edges(path, "to_feather"),
    "a.xlsx": lambda path: write_edges(path, "to_excel"),
    "a.zip": write_zip,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_whole_and_cut_short(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    graph = kp.read_graph(path)
    assert (graph.nodes.tolist(), graph.directed) == ([0, 1, 2, 3], True)
    assert np.array_equal(dense(graph), MATRIX)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(ValueError, match="cut short"):
        kp.read_graph(path)


def test_compressed_symmetric_matrix_market(tmp_path):
    text = b"%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 0.5\n"
    (tmp_path / "a.MTX.gz").write_bytes(gzip.compress(text))
    graph = kp.read_graph(tmp_path / "a.MTX.gz")
    assert (graph.n_nodes, graph.directed, graph.total_weight) == (3, False, 0.5)


@pytest.mark.parametrize(
    ("kind", "rows", "total"),
    [
        ("integer general", "1 2 1.5\n2 1 3", 4.5),
        ("integer general", "1 2 2.000000e+02\n2e+00 1 1e3", 1200),
        ("real general", "1 2 1\n2 1 2,5", 3.5),
        ("real symmetric", "1 2 2\n2 1 2", 2),
        ("pattern general", "1 2 2\n2 1 5", 7),
    ],
)
def test_matrix_market_that_scipy_would_misread(tmp_path, kind, rows, total):
    text = f"%%MatrixMarket matrix coordinate {kind}\n3 3 2\n{rows}\n"
    assert kp.read_graph(saved(tmp_path, "a.mtx", text)).total_weight == total


@pytest.mark.parametrize("text", [",a,b\n0,0,1\n1,0,2\n2,2,0\n", "1 2 1\n2 3 1\n3 1 1\n"])
def test_three_edges_are_no_matrix(tmp_path, text):
    assert kp.read_graph(saved(tmp_path, "e.csv", text)).total_weight == 3


def test_a_multiplex_of_one_graph_a_layer(tmp_path):
    chemical = saved(tmp_path, "chemical.csv", ",a,b\na,0,3\nb,7,0\n")
    gap = saved(tmp_path, "gap.csv", ",b,c\nb,0,1\nc,1,0\n")
    with zipfile.ZipFile(tmp_path / "worm.zip", "w") as archive:
        archive.write(chemical, chemical.name)
        archive.write(gap, gap.name)
    zipped = kp.read_multiplex(tmp_path / "worm.zip", member=["chemical.csv", "gap.csv"])
    for each in zipped, kp.read_multiplex([chemical, gap]):
        assert (each.layers, each.directed, each.n_nodes) == (("chemical", "gap"), True, 3)
        assert each.present.sum(axis=0).tolist() == [2, 2]


def test_matlab_choices_and_edge_lists(tmp_path):
    edges = np.array([[1.0, 2], [2, 3], [1, 2], [3, 9]])
    scipy.io.savemat(tmp_path / "a.mat", {"cis": MATRIX, "edges": edges})
    with pytest.raises(ValueError, match="cis, edges, as member='cis'"):
        kp.read_graph(tmp_path / "a.mat")
    graph = kp.read_graph(tmp_path / "a.mat", member="edges")
    assert (graph.nodes.tolist(), graph.n_edges, graph.total_weight) == ([1, 2, 3, 9], 3, 4)


def test_a_sheet_loses_long_ids(tmp_path):
    pytest.importorskip("openpyxl")
    pd.DataFrame({"pre": [BIG], "post": [BIG + 1]}).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(ValueError, match=r"a\.xlsx: line 2.*lost digits"):
        kp.read_graph(tmp_path / "a.xlsx")


def test_a_missing_extra_gives_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cooler", None)
    with pytest.raises(ValueError, match=r"pip install 'kronplex\[hic\]'"):
        kp.read_graph(saved(tmp_path, "a.cool", ""))


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", MATRIX.astype(object))
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(MATRIX))
    for name, cause in ("a.npy", "Python objects"), ("a.pkl", "can run code"):
        with pytest.raises(ValueError, match=cause):
            kp.read_graph(tmp_path / name)


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
import kronplex as kp
for path in sys.argv[1:]:
    try:
        (kp.load if path.endswith("fit.npz") else kp.read_graph)(path)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_false_claims_are_refused_under_a_memory_cap(tmp_path, monkeypatch):
    huge, banner = 10**12, "%%MatrixMarket matrix coordinate real general\n"
    saved(tmp_path, "nodes.mtx", f"{banner}{huge} {huge} 1\n1 2 1\n")
    saved(tmp_path, "entries.mtx", f"{banner}9 9 {huge}\n1 2 1\n")
    saved(tmp_path, "dump.txt", f"0 0 1\n0 5000 1\n0 {huge * 5} 1\n")
    sparse.save_npz(tmp_path / "nodes.npz", sparse.coo_array((huge, huge)))
    with (tmp_path / "nodes.npy").open("wb") as file:
        claim = {"descr": "<f8", "fortran_order": False, "shape": (huge, huge)}
        np.lib.format.write_array_header_1_0(file, claim)
    monkeypatch.setattr("kronplex._store.FORMAT_VERSION", 999)
    kp._store.write(tmp_path / "fit.npz", "fit", {}, {})
    causes = {"nodes.mtx": "limit", "entries.mtx": "damaged", "dump.txt": "limit"}
    causes |= {"nodes.npz": "limit", "nodes.npy": "damaged", "fit.npz": "newer"}
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    command = [sys.executable, "-c", CAPPED, *causes]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for line, cause in zip(printed.stdout.splitlines(), causes.values(), strict=True):
        assert cause in line


def test_a_node_table_adds_nodes_and_annotations(tmp_path):
    edges = saved(tmp_path, "e.csv", "pre,post\n1,2\n2,3\n")
    nodes = saved(tmp_path, "n.csv", f"side,root_id,twin\nleft,2,{BIG}\nleft,9,5\nright,1,6\n")
    graph = kp.read_graph(edges, node_table=nodes)
    assert graph.nodes.tolist() == [1, 2, 3, 9]
    assert graph.annotations["twin"][1] == BIG
    assert kp.read_graph(edges, node_table=nodes, where={"Side": "left"}).nodes.tolist() == [2, 9]
    with pytest.raises(ValueError, match="no id in 'name' is a node"):
        kp.read_graph(edges, node_table=saved(tmp_path, "n.csv", "name\nx\ny\n"))


@pytest.mark.parametrize(
    "text",
    ["name,index\nd,3\nb,1\na,0\nc,2\n", "a\nb\nc\nd\n", "Name,side\na,l\nb,l\nc,r\nd,r\n"],
)
def test_a_node_table_names_the_rows_of_a_matrix(tmp_path, text):
    np.save(tmp_path / "a.npy", MATRIX)
    graph = kp.read_graph(tmp_path / "a.npy", node_table=saved(tmp_path, "n.csv", text))
    assert graph.nodes.tolist() == list("abcd")


def test_rows_are_filtered_then_summed_then_thresholded(tmp_path):
    path = saved(tmp_path, "e.csv", "pre,post,roi,weight\n1,2,EB,3\n1,2,FB,4\n2,3,EB,4\n")
    assert kp.read_graph(path, min_weight=5).total_weight == 7
    graph = kp.read_graph(path, where={"roi": "EB"}, min_weight=4, drop_isolated=True)
    assert graph.nodes.tolist() == [2, 3]
    record = graph.provenance
    assert record["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert [step["step"] for step in record["steps"]] == ["rows", "min_weight", "drop_isolated"]
    with pytest.raises(ValueError, match="the values are 'EB', 'FB'"):
        kp.read_graph(path, where={"roi": "PB"})


WORM = "AVAL,AVAR\nAVAR,RIML\nRIML,AVAL\nAVAL,PVCL\nPVCL,RIML\n"


@pytest.mark.parametrize("first", ["upstream,downstream", "TF,regulated", "person_a,person_b"])
def test_unusual_headers_are_known_by_their_words(tmp_path, first):
    assert kp.read_graph(saved(tmp_path, "e.csv", f"{first}\n{WORM}")).n_nodes == 4


@pytest.mark.parametrize("text", [f"von,nach\n{WORM}", f"VON,NACH\n{WORM * 3}"])
def test_a_first_row_unlike_the_rest_is_ambiguous(tmp_path, text):
    path = saved(tmp_path, "e.csv", text)
    with pytest.raises(ValueError, match=r"line 1.*header=True"):
        kp.read_graph(path)
    assert [kp.read_graph(path, header=header).n_nodes for header in (True, False)] == [4, 6]


@pytest.mark.parametrize(
    "text",
    [WORM * 9, f"ASHL,ASHR\n{WORM}", "ann,bo\ncy,di\ned,flo\n", "user1,user2\nuser3,user4\n"],
)
def test_plain_lists_of_names_keep_their_first_row(tmp_path, text):
    assert kp.read_graph(saved(tmp_path, "e.csv", text)).total_weight == text.count("\n")


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npz", ".graphml"])
@pytest.mark.parametrize("ids", [["=1+1", "<b>x</b>", "007"], [BIG, BIG + 1, 2**64 - 1]])
@pytest.mark.parametrize("directed", [True, False])
def test_exports_keep_ids_and_weights(tmp_path, suffix, ids, directed):
    if suffix == ".parquet":
        pytest.importorskip("pyarrow")
    network = nx.DiGraph() if directed else nx.Graph()
    network.add_weighted_edges_from([(ids[0], ids[1], 0.1), (ids[1], ids[2], 3)])
    kp.write_graph(network, tmp_path / f"g{suffix}")
    back = kp.read_graph(tmp_path / f"g{suffix}")
    # Text has no type for an id above 2**63, which comes back as its digits.
    assert nx.utils.edges_equal(
        *(nx.relabel_nodes(g, str).edges(data="weight") for g in (network, back.to_networkx()))
    )
    assert back.directed == directed


def test_an_exported_graph_records_its_making(tmp_path, capsys):
    path = saved(tmp_path, "e.csv", "pre,post,roi,weight\n=1+1,<b>x</b>,EB,3\nb,c,FB,4\nc,b,EB,1\n")
    options = ["--where", "roi=EB", "--binarize", "--out", str(tmp_path / "g.npz"), "--json"]
    with pytest.raises(SystemExit, match="0"):
        main(["export", str(path), *options])
    assert json.loads(capsys.readouterr().out)["total_weight"] == 2
    record = kp.read_graph(tmp_path / "g.npz").provenance["earlier"]
    assert record["options"] == {"where": {"roi": ["EB"]}, "binarize": True}


def test_result_tables_keep_ids(tmp_path):
    pytest.importorskip("pyarrow")
    table = pd.DataFrame({"node": ["=1+1", "007"], "twin": [BIG, 2], "share": [0.1, 1.0]})
    for suffix in ".parquet", ".npz", ".graphml":
        kp.write_table(table, tmp_path / f"t{suffix}")
    assert pd.read_parquet(tmp_path / "t.parquet").equals(table)
    assert {k: v.tolist() for k, v in np.load(tmp_path / "t.npz").items()} == table.to_dict("list")
    assert nx.read_graphml(tmp_path / "t.graphml").nodes["=1+1"] == {"twin": BIG, "share": 0.1}
