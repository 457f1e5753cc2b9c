import numpy as np
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from kronplex._scores import auc
from kronplex.wmgm.analysis.perceptrons import Ensemble, Perceptron, Regression


def test_the_gradient_is_that_of_the_log_loss():
    rng = np.random.default_rng(0)
    columns, truths, importance = rng.normal(size=(20, 3)), rng.random(20) < 0.5, rng.random(20)
    parameters = rng.normal(size=5 * 32 + 1)

    def loss(parameters):
        inner, outer, biases, intercept = Perceptron.viewing(parameters)
        scores = np.maximum(columns @ inner + biases, 0) @ outer + intercept
        return importance @ np.logaddexp(0, np.where(truths, -scores, scores))

    found = Perceptron.viewing(parameters).gradient(columns, truths, importance)
    np.testing.assert_allclose(found, approx_fprime(parameters, loss), atol=1e-4)


def test_an_ensemble_learns_what_no_line_can_and_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    columns, folds = rng.normal(size=(3000, 10)).astype(np.float32), np.arange(3000) % 3 - 1
    for truths, least, most in (
        (columns[:, 0] * columns[:, 1] > 0, 0.98, 1),
        (rng.random(3000) < 0.5, 0.45, 0.55),
    ):
        _, scores = Ensemble.cross_fitted(columns, truths, folds, rng)
        assert least < auc(scores[truths], scores[~truths]) <= most


def test_the_regression_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 5000))
    truths = rng.random(5000) < expit(3 * scores[0] - scores[1] - 4)
    expected = LogisticRegression(tol=1e-8).fit(scores.T, truths).decision_function(scores.T)
    np.testing.assert_allclose(Regression.of(scores, truths)(*scores), expected, atol=0.02)
