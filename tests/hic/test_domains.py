import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import kronplex as kp
from kronplex import hic
from kronplex.cli import main

SIZE = 10_000
NOISES = {
    "none": lambda rng, means: means,
    "counting": lambda rng, means: rng.poisson(means),
    "few reads": lambda rng, means: rng.poisson(means / 150),
    "heavy": lambda rng, means: rng.poisson(means * rng.lognormal(0, 0.7, means.shape)),
    "coverage": lambda rng, means: rng.poisson(
        means * np.outer(*[rng.lognormal(0, 0.4, len(means))] * 2)
    ),
}


def counts_of(sizes, noise="none", empty=(), seed=0):
    blocks = np.repeat(range(len(sizes)), sizes)
    distances = abs(np.subtract.outer(range(len(blocks)), range(len(blocks))))
    means = np.where(blocks[:, None] == blocks, 800, 200) / (1 + distances)
    counts = np.triu(NOISES[noise](np.random.default_rng(seed), means), 1)
    counts[list(empty)] = counts[:, list(empty)] = 0
    return counts + counts.T


def map_of(counts, chroms="chr1"):
    rows = np.arange(len(counts))
    starts = pd.Series(rows).groupby(np.broadcast_to(chroms, len(rows))).cumcount() * SIZE
    bins = pd.DataFrame({"id": rows, "chrom": chroms, "start": starts, "end": starts + SIZE})
    return kp.prepare.with_nodes(kp.as_graph(counts), bins)


def fit_of(graph, labels):
    return SimpleNamespace(nodes=graph.nodes, labels=labels, entropy=np.zeros(graph.n_nodes))


def spans(domains):
    return (domains[["start", "end"]].to_numpy() // SIZE).tolist()


@pytest.mark.parametrize("noise", NOISES)
def test_distance_decay_has_no_domains(noise):
    for seed, n in enumerate([60, 60, 60, 400]):
        graph = map_of(counts_of([n], noise, [14, *range(30, 30 + 4 * seed)], seed))
        assert hic.insulation_domains(graph).empty
        assert hic.entropy_domains(graph, fit_of(graph, np.arange(n) // 7)).empty


@pytest.mark.parametrize("noise", ["none", "counting", "coverage"])
@pytest.mark.parametrize("empties", ["masked", "unmasked", "dropped"])
def test_planted_boundaries_are_found_and_empty_bins_are_none(noise, empties):
    empty = [14, 60, 61, 62, *range(130, 155)]
    graph = map_of(counts_of([30, 55, 15, 90], noise, empty))
    if empties == "masked":
        graph = graph.with_unobserved(nodes=empty)
    elif empties == "dropped":
        graph = kp.prepare.drop_isolated(graph)
    expected = [[0, 30], [30, 85], [85, 100], [100, 190]]
    assert spans(hic.insulation_domains(graph)) == expected
    labels = np.searchsorted([14, 30, 63, 85, 100, 155], graph.nodes, "right")
    assert spans(hic.entropy_domains(graph, fit_of(graph, labels))) == expected
    assert len(hic.entropy_domains(graph, fit_of(graph, labels), significance=None)) == 7


def test_each_chromosome_has_its_own_domains_and_no_contact_is_a_boundary():
    counts = counts_of([25, 25, 40, 1], "counting")
    counts[:25, 25:] = counts[25:, :25] = 0
    graph = map_of(counts, np.repeat(["chr1", "chr2", "chrM"], [50, 40, 1]))
    assert hic.insulation_domains(graph).to_numpy().tolist() == [
        ["chr1", 0, 25 * SIZE],
        ["chr1", 25 * SIZE, 50 * SIZE],
    ]


def test_unsure_bins_are_in_no_domain():
    graph = map_of(counts_of([20, 20, 20]))
    fit = fit_of(graph, np.arange(60) // 20)
    fit.entropy[20:40] = 1
    found = hic.entropy_domains(graph, fit)
    assert (spans(found), found["name"].tolist()) == ([[0, 20], [40, 60]], ["class_0", "class_2"])


def test_insulation_is_a_square_over_its_expected_sum():
    """The oracle fits the factors of distances and bins by a Poisson regression."""
    from sklearn.linear_model import PoissonRegressor

    n, window, counts = 30, 3, counts_of([12, 18], "coverage")
    pairs = [(i, j) for i in range(n) for j in range(i + 1, min(i + 2 * window, n))]
    design = np.zeros((len(pairs), n + 2 * window))
    for row, (i, j) in enumerate(pairs):
        design[row, [i, j, n + j - i]] = 1
    at, means = tuple(np.transpose(pairs)), np.zeros((n, n))
    regression = PoissonRegressor(alpha=1e-8, solver="newton-cholesky").fit(design, counts[at])
    means[at] = regression.predict(design)
    squares = [np.s_[max(cut - window, 0) : cut, cut : cut + window] for cut in range(2, n - 1)]
    expected = [np.log2(counts[square].sum() / means[square].sum()) for square in squares]
    track = hic.insulation_track(map_of(counts), window)
    assert track["insulation"].tolist() == pytest.approx(expected, abs=0.02)


def test_the_order_of_the_rows_does_not_matter():
    graph = map_of(counts_of([30, 30], "counting"))
    shuffled = graph.subgraph(np.random.default_rng(0).permutation(60))
    found = hic.insulation_domains(shuffled)
    assert spans(found) == [[0, 30], [30, 60]]
    assert hic.score_boundaries(shuffled, found, found) == hic.score_boundaries(graph, found, found)
    with pytest.raises(kp.InputError, match="coordinates"):
        hic.insulation_domains(replace(graph, annotations=None))


def test_insulation_finds_the_published_domains(data):
    graph = kp.read_graph(data / "hic/gm12878_chr20_25kb_within5Mb.txt.gz")
    known = kp.read_bed(data / "hic/gm12878_chr20_arrowhead.bed")
    assert hic.score_boundaries(graph, hic.insulation_domains(graph), known).f1 > 0.55


def test_the_command_fits_only_for_the_entropy_method(tmp_path, monkeypatch, capsys):
    def run(options):
        with pytest.raises(SystemExit, match="0"):
            main(f"domains map.npz --reference truth.bed --out out --json {options}".split())
        assert spans(kp.read_bed("out/domains.bed")) == spans(truth)
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    ends = np.array([0, 20, 55, 70, 100]) * SIZE
    truth = pd.DataFrame({"chrom": "chr1", "start": ends[:-1], "end": ends[1:]})
    kp.write_table(truth, "truth.bed")
    blocks = np.repeat(range(4), [20, 35, 15, 30])
    counts = np.triu(np.random.default_rng(0).poisson(np.where(blocks[:, None] == blocks, 20, 1)))
    kp.write_graph(map_of(counts + counts.T), "map.npz")
    facts = run("--method entropy --levels 2 --seed 0")
    assert facts["entropy"]["f1"] == 1 > 0.3 > facts["entropy"]["shifted_f1"]
    assert len(kp.read_bed("out/entropy.bedGraph")) == len(kp.load("out").nodes) == 100
    assert run("")["insulation"]["f1"] == 1
    assert not (tmp_path / "out/fit.npz").exists()
