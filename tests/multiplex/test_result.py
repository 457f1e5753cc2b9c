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


def test_draws_keep_each_probability_but_vary_together(result):
    q = result.probabilities
    draws = np.array([result.sample(seed).present for seed in range(2000)])
    assert np.abs(draws.mean(axis=0) - q).max() < 0.05
    assert (draws.sum(axis=1).var(axis=0) > 2 * (q * (1 - q)).sum(axis=0)).all()


@pytest.mark.parametrize("options", [{}, {"sampling": "entry"}, {"aggregate": "sum"}])
def test_intervals_hold_the_true_sizes_and_are_not_idly_wide(options):
    sizes, held, errors = TRUTH.present.sum(axis=0), [], []
    for seed in range(100, 120):
        result = reconstruct(TRUTH.observe(0.2, seed=seed, **options), seed=0)
        low, high = result.interval()
        mean, variance = result.moments(lambda m: m.present.sum(axis=0), draws=40, seed=0)
        held.append([(low <= sizes) & (sizes <= high), (mean - sizes) ** 2 < 1.96**2 * variance])
        errors.append((result.expected_edges - sizes) / (high - low) * 2 * 1.96)
    assert (np.mean(held, axis=(0, 2)) >= 0.9).all()
    assert np.sqrt(np.mean(np.square(errors))) > 0.4


def test_an_interval_is_a_point_when_all_is_seen():
    low, high = reconstruct(TRUTH.observe(1)).interval()
    assert low.tolist() == high.tolist() == TRUTH.present.sum(axis=0).tolist()


@pytest.mark.parametrize("level", [0, 95, "high"])
def test_a_level_is_a_share(result, level):
    with pytest.raises(ValueError, match="level must be"):
        result.interval(level)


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
