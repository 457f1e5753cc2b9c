import numpy as np
import pandas as pd
import pytest
from planted_fit import PAPER, planted
from sklearn.metrics import adjusted_mutual_info_score

import kronplex as kp

IDS = 720575940621337460 + np.arange(60)


@pytest.fixture(scope="module")
def fit():
    return planted(PAPER, 60, nodes=IDS)[0]


@pytest.mark.parametrize("form", [dict, pd.Series, lambda d: {str(k): v for k, v in d.items()}])
def test_annotations_are_joined_by_exact_id(fit, form):
    kinds = np.array(["a", "b", "c"])[fit.labels % 3]
    given = dict(zip(IDS[:9:-1].tolist(), kinds[:9:-1], strict=True))
    result = kp.wmgm.annotate(fit, form(given | {int(IDS[0]): None, int(IDS[1]): "", 5: "a"}))
    assert (result.n_labelled, result.n_unlabelled, result.n_unmatched) == (50, 10, 1)
    expected = pd.crosstab(fit.labels[10:], kinds[10:])
    np.testing.assert_array_equal(result.table[["a", "b", "c"]], expected)
    score = adjusted_mutual_info_score(kinds[10:], fit.labels[10:])
    assert result.adjusted_mutual_information == pytest.approx(score)


@pytest.mark.parametrize("n_kinds", [2, 25])
def test_the_information_at_each_depth_is_that_of_scikit_learn(fit, n_kinds):
    kinds = np.random.default_rng(0).zipf(2, len(IDS)) % n_kinds
    found = kp.wmgm.annotate(fit, pd.Series(kinds, IDS)).depths["adjusted_mutual_information"]
    expected = [adjusted_mutual_info_score(kinds, fit.labels_at(depth)) for depth in found.index]
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        (pd.Series("a", IDS.astype(float)), "lost digits"),
        (pd.Series(["a", "b"], IDS[[0, 0]]), "several annotations"),
        ({1: "a"}, "no annotated id is a node"),
        ({}, "all empty"),
        ("types.csv", "read_annotations"),
    ],
)
def test_bad_annotations_are_refused(fit, annotations, message):
    with pytest.raises(ValueError, match=message):
        kp.wmgm.annotate(fit, annotations)


@pytest.mark.parametrize(
    "text",
    [
        "id,type\n{0},a\n{1},b\n{2},\n",
        "Cell types\n\nType;Root ID\na;{0}\n;\nb;{1}\nNA;{2}\n",
        ",root_id,type\n0,{0},a\n1,{1},b\n2,,c\n",
        "{0}\ta\n{1}\tb\n",
        "id,type\n{0},a\n{1},b\n{2},\n{3},\n{4},\n{5},\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "types.csv").write_text(text.format(*IDS))
    found = kp.read_annotations(tmp_path / "types.csv")
    assert {int(node): kind for node, kind in found.items()} == {IDS[0]: "a", IDS[1]: "b"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,type\n7.20576E+17,a\n", "lost digits"), ("id,type,side\n1,a,b\n", "choose the annot")],
)
def test_unclear_files_are_refused(tmp_path, text, message):
    (tmp_path / "types.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        kp.read_annotations(tmp_path / "types.csv")


def test_flywire_neuropils_reach_the_rows_of_the_matrix(data):
    paths = data / "flywire/neurons.csv.gz", data / "flywire/right_root_id_to_index.csv"
    found = kp.read_annotations(paths[0], "group", via=paths[1])
    expected = pd.read_csv(paths[1]).merge(pd.read_csv(paths[0])).set_index("index")["group"]
    assert found.to_dict() == expected.dropna().to_dict()
