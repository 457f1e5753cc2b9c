import numpy as np
import pytest
from planted_multiplex import with_hubs
from sklearn import metrics
from sklearn.calibration import calibration_curve

from kronplex.multiplex import Observation, reconstruct, score

TRUTH = with_hubs(80)
SEEN = TRUTH.observe(0.3, seed=0)


@pytest.fixture(scope="module")
def result():
    return reconstruct(SEEN, "cavity")


def test_scores_match_scikit_learn_with_ties(result):
    tied, hidden = result.probabilities.round(1).clip(0.01, 0.99), SEEN.known < 0
    ours, true, chances = score(tied, SEEN, TRUTH), TRUTH.present[hidden], tied[hidden]
    columns = zip(TRUTH.present.T, tied.T, hidden.T, strict=True)
    by_layer = [metrics.roc_auc_score(x[kept], q[kept]) for x, q, kept in columns]
    assert ours.layer_auc == pytest.approx(by_layer)
    assert ours.mean_auc == pytest.approx(np.mean(by_layer))
    assert ours.pooled_auc == pytest.approx(metrics.roc_auc_score(true, chances))
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(true, chances > 0.5))
    assert ours.precision == pytest.approx(metrics.precision_score(true, chances > 0.5))
    assert ours.recall == pytest.approx(metrics.recall_score(true, chances > 0.5))
    assert ours.log_loss == pytest.approx(metrics.log_loss(true, chances))
    curve = metrics.roc_curve(true, chances, drop_intermediate=False)
    np.testing.assert_allclose(ours.roc(), curve[:2])
    assert metrics.auc(*ours.roc(1)) == pytest.approx(by_layer[1])


def test_calibration_matches_scikit_learn(result):
    hidden = SEEN.known < 0
    found, given = calibration_curve(TRUTH.present[hidden], result.probabilities[hidden], n_bins=7)
    np.testing.assert_allclose(result.score(TRUTH).calibration(7), (given, found))


def test_results_print_each_layer(result):
    scores = result.score(TRUTH)
    assert f"about {result.probabilities[:, 2].sum():.0f} edges" in repr(result)
    assert scores.summary()["AUC in 2"] == f"{scores.layer_auc[2]:.3f}"


def test_a_result_keeps_the_seed_that_repeats_it():
    first = reconstruct(SEEN)
    again = reconstruct(SEEN, **first.settings)
    np.testing.assert_array_equal(first.probabilities, again.probabilities)


def test_only_a_multiplex_is_a_truth(result):
    with pytest.raises(ValueError, match="must be a Multiplex"):
        result.score(SEEN)


def test_scoring_matches_edges_by_id_and_layers_by_name(result):
    turned = Observation(SEEN.edges[::-1, ::-1], SEEN.known[::-1, ::-1], layers=[2, 1, 0])
    again = score(result.probabilities[::-1, ::-1], turned, TRUTH)
    assert again.layer_auc[::-1] == pytest.approx(result.score(TRUTH).layer_auc)


def test_nothing_hidden_leaves_nothing_to_score():
    scores = reconstruct(TRUTH.observe(1), "cavity").score(TRUTH)
    assert scores.n_entries == 0
    assert np.isnan([scores.mean_auc, scores.pooled_auc, scores.log_loss]).all()


def test_moments_of_layer_sizes_match_independent_edges(result):
    q = result.probabilities
    mean, variance = result.moments(lambda drawn: drawn.present.sum(axis=0), draws=2000, seed=0)
    assert mean == pytest.approx(q.sum(axis=0), abs=1)
    assert variance == pytest.approx((q * (1 - q)).sum(axis=0), rel=0.12)


@pytest.mark.parametrize(("direction", "axes"), [("out", [1]), ("in", [0]), ("all", [0, 1])])
def test_degree_distribution_is_exact_when_all_is_seen(direction, axes):
    truth = with_hubs(40, directed=True)
    result = reconstruct(truth.observe(1), "cavity")
    mean, variance = result.degree_distribution(direction=direction, draws=2)
    degrees = sum(truth.layer(1).to_scipy().sum(axis=axis) for axis in axes)
    assert mean[1] == pytest.approx(np.bincount(degrees, minlength=mean.shape[1]) / 40)
    assert not variance.any()


def test_a_table_is_indexed_by_edge(result):
    assert result.to_pandas().loc[tuple(SEEN.edges[5])].tolist() == result.probabilities[5].tolist()
