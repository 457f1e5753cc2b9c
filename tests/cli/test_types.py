import html
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kronplex as kp
from kronplex._scores import adjusted_rand
from kronplex.celltypes.prediction import ROUGH
from kronplex.cli import typed

FIRST_ID = 720575940600000001  # as in FlyWire, and too long for a float
TRUTH = np.arange(160) % 4
NAMES = np.array(["<script>x</script>", "=1+1", r"$\nope$", "007"])


@pytest.fixture(scope="module")
def graph():
    """Four types, of which each sends to the next."""
    feeds = (TRUTH[:, None] + 1) % 4 == TRUTH
    weights = np.random.default_rng(0).poisson(np.where(feeds, 1.0, 0.01))
    np.fill_diagonal(weights, 0)
    return kp.as_graph(sparse.csr_array(weights), directed=True)


@pytest.fixture
def files(cli, graph):
    """The graph, and half of the labels: the first is wrong, and the last two are placeholders."""
    sources, targets, weights = graph.edges()
    ends = {"pre": FIRST_ID + sources.astype(np.int64), "post": FIRST_ID + targets.astype(np.int64)}
    pd.DataFrame(ends | {"weight": weights}).to_csv("graph.csv", index=False)
    labels = [NAMES[1], *NAMES[TRUTH[1:78]], "unknown", "Unassigned"]
    table = pd.DataFrame({"root_id": FIRST_ID + np.arange(80), "kind": labels, "side": "left"})
    table.to_csv("labels.csv", index=False)


def test_types_are_found_saved_and_described(run, files):
    facts = run("types graph.csv --out out --json")
    nodes = pd.read_csv("out/typed_nodes.csv", index_col="node").sort_index()
    assert nodes.index.tolist() == list(range(FIRST_ID, FIRST_ID + 160))
    assert (facts["n_types"], adjusted_rand(nodes["type"].to_numpy(), TRUTH)) == (4, 1)
    assert kp.load("out").examples.tolist() == facts["examples"]
    assert pd.read_csv("out/to_check.csv")["node"].tolist() == facts["examples"]
    assert pd.read_csv("out/wiring.csv")["weight"].sum() == facts["total_weight"]

    before, own, after = nodes["type"][:3]
    row = pd.read_csv("out/type_summary.csv", index_col="type").loc[own]
    assert (row["nodes"], nodes.loc[row["example"], "type"]) == (40, own)
    assert f"from {before} (" in row["defining_partners"]
    assert f"to {after} (" in row["defining_partners"]
    assert f"<td>{row['example']}</td>" in Path("out/report.html").read_text("utf-8")

    run("types graph.csv --annotations labels.csv --column kind --out out")
    assert not Path("out/types.npz").exists()


def test_labels_are_spread_checked_and_stay_text(cli, files):
    status, facts, err = cli(
        "types graph.csv --annotations labels.csv --column kind --out o --json"
    )
    assert (status, facts["n_labelled"], facts["n_predicted"]) == (0, 78, 82)
    assert "were taken for no annotation (2)" in err
    types = kp.read_annotations("o/typed_nodes.csv", "type", ids="node").sort_index()
    assert types.tolist() == [NAMES[1], *NAMES[TRUTH[1:]]]
    first = pd.read_csv("o/to_check.csv").iloc[0]
    assert first[:4].tolist() == [FIRST_ID, "mislabelled", "'=1+1", NAMES[0]]

    page = Path("o/report.html").read_text("utf-8")
    assert "<script" not in page
    assert all(f"<td>{html.escape(name)}</td>" in page for name in NAMES)
    assert (page.count("<img"), "Caution" in page) == (2, False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("types graph.csv --column kind", "--column needs --annotations"),
        ("types graph.csv --annotations labels.csv --count 3", "--count does not go with"),
        ("types graph.csv --annotations labels.csv --column side", "two kinds"),
        ("types graph.csv --count 161", "count"),
        ("subsample graph.csv --annotations labels.csv --column kind", "design 'proofread'"),
        ("subsample graph.csv --designs proofread --annotations labels.csv --column side", "two"),
    ],
)
def test_bad_input_gets_one_message(run, files, line, message):
    assert message in run(f"{line} --out out", status=2)
    assert not Path("out").exists()


def test_one_type_comes_with_a_caution(cli, files):
    assert "the confidence says nothing" in cli("types graph.csv --count 1")[1]


def test_annotate_counts_the_placeholders_and_refuses_one_kind(run, files):
    run("cascade graph.csv --levels 2 --trees 2 --seed 0 --out fit")
    assert run("annotate fit labels.csv --column kind --json")["n_placeholders"] == 2
    assert "for no annotation (2)" in run("annotate fit labels.csv --column kind --predict")
    for option in "", "--predict":
        assert "two kinds" in run(f"annotate fit labels.csv --column side {option}", status=2)


def test_a_proofreading_plan_scores_the_types(run, files):
    line = "subsample graph.csv --designs proofread --choices random --sizes 100 --repeats 1"
    err = run(f"{line} --seed 0 --annotations labels.csv --column kind --out out")
    assert "were taken for no annotation (2)" in err
    assert pd.read_csv("out/summary.csv")["type_accuracy"].item() > 0.85
    assert "got the right cell type" in Path("out/report.html").read_text("utf-8")


def predictions(**columns):
    """A table like that of `predict`, in which all is well but for these columns."""
    table = {"annotation": NAMES[TRUTH], "confidence": 0.95, "given": None, "mislabelled": False}
    table |= {"novel": 0.0, "proposed": pd.array([None] * 160, "Int64")}
    return pd.DataFrame(table | columns)


def test_novel_nodes_get_a_name_that_is_free_and_the_weightiest_doubts_come_first(graph):
    table = predictions(given=["proposed 0"] + [None] * 159)
    table.loc[[1, 2], ["novel", "proposed", "confidence"]] = [[0.6, 0, 0.1], [0.9, 0, 0.1]]
    table.loc[10:19, "confidence"] = 0.3
    result = typed.predicted(graph, table)
    assert result.nodes["type"][:4].tolist() == ["proposed 0", "proposed 1", "proposed 1", "007"]
    assert typed.predicted(graph, table, ["proposed 1"]).nodes["type"][1] == "proposed 2"
    new, *doubtful = result.to_check["node"]
    dense = graph.to_scipy().toarray()
    assert (new, sorted(doubtful)) == (2, list(range(10, 20)))
    assert (np.diff((dense + dense.T).sum(axis=0)[doubtful]) <= 0).all()


@pytest.mark.parametrize(
    ("scores", "confidence", "caution"),
    [
        ({"notes": [ROUGH]}, 0.9, "confidence is rough"),
        ({"cross_validated": 0.26, "baseline": 0.25}, 0.25, "hardly better"),
        ({"cross_validated": 0.98, "baseline": 0.25}, 0.6, "harder to type"),
    ],
)
def test_a_report_opens_with_the_reason_for_caution(graph, scores, confidence, caution):
    table = predictions(confidence=confidence)
    table.attrs = scores
    [doubt] = typed.predicted(graph, table).sections()[0].doubts
    assert caution in doubt
