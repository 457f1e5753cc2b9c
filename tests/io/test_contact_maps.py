"""Contact maps."""

import numpy as np
import pandas as pd
import pytest

import kronplex as kp

SIZE = 10_000


def dump(path, counts, furthest=None):
    rows, columns = np.nonzero(np.tril(np.triu(counts), furthest or len(counts)))
    table = pd.DataFrame({"a": rows * SIZE, "b": columns * SIZE, "n": counts[rows, columns]})
    table.to_csv(path, sep="\t", header=False, index=False, na_rep="NaN")
    return path


def test_a_dump_keeps_empty_bins_and_hides_nan(tmp_path):
    path = tmp_path / "chrX_10kb.txt"
    path.write_text("0\t0\t5\n0\t10000\t2.5\n0\t30000\tNaN\n10000\t30000\t1\n")
    graph = kp.read_graph(path)
    assert graph.nodes.tolist() == [0, 10_000, 20_000, 30_000]
    assert (graph.n_edges, graph.n_pairs, graph.unobserved.pairs.tolist()) == (2, 2, [[0, 3]])
    assert "1 pair with a NaN count: unobserved" in graph.notes
    part = kp.read_graph(path, region="chrX:10kb-35kb")
    assert part.annotations["start"].tolist() == [10_000, 20_000, 30_000]


def test_round_ids_are_no_positions(tmp_path):
    (tmp_path / "e.txt").write_text("10 20 1\n20 30 2\n30 30 1\n")
    assert kp.read_graph(tmp_path / "e.txt").nodes.tolist() == [10, 20, 30]


def test_only_an_abrupt_end_is_a_limit_of_distance(tmp_path):
    distances = np.abs(np.subtract.outer(np.arange(200), np.arange(200)))
    counts = np.random.default_rng(0).poisson(50 * np.exp(-distances / 5))
    assert kp.read_graph(dump(tmp_path / "a.txt", counts)).unobserved is None
    graph = kp.read_graph(dump(tmp_path / "a.txt", counts, furthest=11))
    assert graph.unobserved.reach[:2].tolist() == [12, 13]
    kp.write_graph(graph, tmp_path / "a.npz")
    coarse = kp.read_graph(tmp_path / "a.npz", coarsen=4)
    assert coarse.unobserved.reach[:2].tolist() == [3, 4]
    assert coarse.to_scipy()[0, 2] == counts[:4, 8:12].sum()
    assert coarse.annotations.iloc[1, 1:].tolist() == [40_000, 80_000]


def test_cooler_resolutions_and_balancing(tmp_path):
    cooler = pytest.importorskip("cooler")
    path, sizes = tmp_path / "a.mcool", pd.Series({"chr1": 40, "chr2": 20})
    pixels = pd.DataFrame({"bin1_id": [0, 0, 1], "bin2_id": [1, 2, 2], "count": [4, 6, 8]})
    for size in 10, 20:
        bins = cooler.binnify(sizes, size).assign(weight=0.5)
        bins.loc[1, "weight"] = np.nan
        cooler.create_cooler(f"{path}::resolutions/{size}", bins, pixels, mode="a")
    with pytest.raises(ValueError, match="10, 20, as resolution=10"):
        kp.read_graph(path)
    assert kp.read_graph(path, resolution=20).total_weight == 18
    graph = kp.read_graph(path, resolution=10, region="chr1", balance="weight")
    assert (graph.nodes[1], graph.total_weight) == ("chr1:10-20", 1.5)
    assert graph.unobserved.masked.tolist() == [False, True, False, True]
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ValueError, match="cut short"):
        kp.read_graph(path, resolution=10)


def test_hicpro_counts_as_its_bed_does(tmp_path):
    (tmp_path / "s_abs.bed").write_text("chr1\t0\t10\t1\nchr1\t10\t20\t2\nchr2\t0\t10\t3\n")
    (tmp_path / "s.matrix").write_text("1\t3\t4\n")
    assert kp.read_graph(tmp_path / "s.matrix").to_scipy()[0, 2] == 4
    (tmp_path / "s.matrix").write_text("0\t2\t4\n")
    with pytest.raises(ValueError, match="counts from 1 to 3"):
        kp.read_graph(tmp_path / "s.matrix")


def test_a_cooler_uri_chooses_the_resolution(tmp_path):
    cooler, path = pytest.importorskip("cooler"), tmp_path / "a.mcool"
    for size in 10, 20:
        bins = cooler.binnify(pd.Series({"chr1": 60}), size)
        pixels = pd.DataFrame({"bin1_id": [0, 1], "bin2_id": [1, 2], "count": [3, 4]})
        cooler.create_cooler(f"{path}::/resolutions/{size}", bins, pixels, mode="a")
    assert kp.read_graph(f"{path}::/resolutions/10").n_nodes == 6
    assert kp.read_graph(tmp_path / "a.mcool::resolutions/20").provenance["input"] == "a.mcool"
    with pytest.raises(ValueError, match="choose from resolutions/10, resolutions/20"):
        kp.read_graph(f"{path}::/resolutions/5")
    with pytest.raises(ValueError, match="no resolution 20"):
        kp.read_graph(f"{path}::/resolutions/10", resolution=20)
