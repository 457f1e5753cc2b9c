from pathlib import Path

import pandas as pd
import pytest

import kronplex as kp


@pytest.fixture
def files(cli):
    """The worm, and the same under other names and in another order."""
    worm, types = kp.datasets.celegans(), kp.datasets.celegans_types()
    sources, targets, weights = worm.edges()
    edges = pd.DataFrame(
        {"pre": worm.nodes[sources], "post": worm.nodes[targets], "weight": weights}
    )
    edges.to_csv("a.csv", index=False)
    edges[["pre", "post"]] = "x" + edges[["pre", "post"]]
    edges.sample(frac=1, random_state=0).to_csv("b.csv", index=False)
    types.rename_axis("id").to_csv("a_types.csv")
    types.add_prefix("x").rename_axis("id").to_csv("b_types.csv")


def test_transfer_sets_the_counts_of_the_types_against_each_other(cli, files):
    status, facts, messages = cli("transfer a.csv b.csv --annotations a_types.csv --out out --json")
    assert status == 0, messages
    assert facts["correspond"]
    counts = pd.read_csv("out/type_counts.csv", index_col="type")
    assert counts["reference"].to_dict() == kp.datasets.celegans_types().value_counts().to_dict()
    assert counts["reference"].corr(counts["data"]) > 0.95
    assert "The types in the two networks" in Path("out/report.html").read_text("utf-8")


def test_match_lists_every_node_as_paired_or_unmatched(run, files):
    Path("known.csv").write_text("first,second\nAVAL,xAVAL\n")
    types = "--annotations a_types.csv --annotations b_types.csv"
    facts = run(f"match a.csv b.csv --pairs known.csv {types} --out out --json")
    pairs, unmatched = pd.read_csv("out/pairs.csv"), pd.read_csv("out/unmatched.csv")
    assert ("x" + pairs["first"] == pairs["second"]).mean() > 0.99
    assert 2 * facts["n_pairs"] + len(unmatched) == 2 * 448
    assert pd.read_csv("out/type_counts.csv").eval("first == second").all()
    assert "once for" in run(f"match a.csv b.csv {types} --annotations a_types.csv", status=2)
    assert "needs --annotations" in run("match a.csv b.csv --column type", status=2)


def test_the_report_of_two_whole_worms_cautions_against_their_mirror_image(run):
    for name, graph in zip("ab", kp.datasets.celegans_ages()[:-3:-1], strict=True):
        kp.write_graph(graph, f"{name}.csv")
    run("match a.csv b.csv --out out")
    opening, read = Path("out/report.html").read_text("utf-8").split("What was read")
    assert "such as the mirror image" in opening.partition("What was found")[0]
    assert read.count("SHA-256") == 2
