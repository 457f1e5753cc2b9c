import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import sparse

import kronplex as kp
from kronplex import plots

MODEL = kp.wmgm.Model([0.6, 0.4], [[0.9, 0.2], [0.2, 0.7]], 3)
FORMULA = r"$\nope$"


@pytest.fixture(scope="module")
def graph():
    return MODEL.sample(600, seed=0)


@pytest.fixture(scope="module")
def fit(graph):
    return kp.wmgm.fit(graph, levels=3, restarts=4, max_sweeps=40, seed=0)


@pytest.fixture(scope="module")
def truth():
    return kp.Multiplex.from_graphs({FORMULA: MODEL.sample(60, 1), "_low": MODEL.sample(60, 2)})


@pytest.fixture(scope="module")
def result(truth):
    return kp.multiplex.reconstruct(truth.observe(0.3, seed=0), "cavity", seed=0)


@pytest.fixture
def ax():
    """Axes that must end up labelled, and drawable: a name taken for a formula would raise."""
    axes = Figure(layout="constrained").subplots()
    yield axes
    axes.figure.savefig(io.BytesIO(), dpi=40)
    assert axes.get_ylabel()
    assert any(each.get_xlabel() for each in [axes, *axes.child_axes])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_square_is_cut_at_the_lengths(ax):
    assert plots.generator(MODEL, ax=ax) is ax
    (mesh,) = ax.collections
    assert np.allclose(mesh.get_array(), MODEL.class_probabilities)
    assert np.allclose(np.diff(mesh.get_coordinates()[0, :, 0]), MODEL.class_lengths)


def test_without_axes_a_figure_is_made_and_a_deep_model_is_cut_short():
    pyplot.switch_backend("agg")
    ax = plots.generator(kp.wmgm.Model(MODEL.lengths, MODEL.probabilities, 10))
    assert ax.figure is pyplot.gcf()
    assert ax.get_title() == "Generator, 9 of 10 levels"
    pyplot.close()


def test_the_adjacency_pools_every_edge_in_class_order(ax, fit, graph):
    order, pixels = np.argsort(fit.labels, kind="stable"), np.arange(600) * 200 // 600
    linked = pd.DataFrame(graph.to_scipy().toarray()[np.ix_(order, order)] > 0)
    expected = linked.groupby(pixels).mean().T.groupby(pixels).mean().T
    assert np.allclose(plots.adjacency(fit, graph, ax=ax).images[0].get_array(), expected)


def test_convergence(ax, fit):
    (line,) = plots.convergence(fit, ax=ax).lines
    assert np.array_equal(line.get_ydata(), fit.variational.trace)


def test_draws(ax, fit):
    drawn = plots.draws(fit, ax=ax).lines[0].get_ydata()
    assert ax.yaxis_inverted()
    assert np.corrcoef(-drawn, fit.posterior.lengths[:, 0])[0, 1] == pytest.approx(1)


def test_intervals(ax, fit):
    names = [tick.get_text() for tick in plots.intervals(fit, 0.8, ax=ax).get_yticklabels()]
    ends, interval = ax.collections[0].get_segments()[names.index("p[0,1]")], fit.interval(0.8)
    assert list(ends[:, 0]) == [interval.low.probabilities[0, 1], interval.high.probabilities[0, 1]]


def test_spectra_share_axes_in_styles_of_their_own(ax, fit):
    for label, fitted in (FORMULA, MODEL), ("_fit", fit):
        plots.spectrum(kp.wmgm.spectrum(fitted), label=label, ax=ax)
    first, second = ax.lines
    assert first.get_color() != second.get_color()
    assert first.get_linestyle() != second.get_linestyle()
    assert (first.get_ydata().max(), len(legend(ax))) == (pytest.approx(1), 2)


def test_a_distribution_is_the_share_with_at_least_each_value(ax, fit, graph):
    check = kp.wmgm.check(fit, graph, samples=2, seed=0)
    degrees, shares = plots.distribution(check, "degree", ax=ax).lines[0].get_data()
    assert np.allclose(shares, [(np.diff(graph.indptr) >= k).mean() for k in degrees])
    with pytest.raises(ValueError, match="one of degree, clustering"):
        plots.distribution(check, "girth", ax=ax)


def test_annotations(ax, fit):
    kinds = {node: f"{FORMULA}{label // 4}" for node, label in enumerate(fit.labels)}
    shares = plots.annotations(kp.wmgm.annotate(fit, kinds), ax=ax).images[0].get_array()
    assert (shares.shape, shares.max(axis=0).tolist()) == ((2, 8), [1] * 8)


def test_chromosomes_lie_end_to_end_above_their_track(ax):
    starts = np.tile(np.arange(5, 15), 2) * 10**6
    bins = {"chrom": np.repeat([FORMULA, "chr2"], 10), "start": starts, "end": starts + 10**6}
    matrix = sparse.diags_array([2.0, 2.0], offsets=[-1, 1], shape=(20, 20))
    graph = kp.prepare.with_nodes(kp.as_graph(matrix), pd.DataFrame({"node": range(20)} | bins))
    track = pd.DataFrame(bins).assign(entropy=0.5)
    plots.contact_map(graph, track, track.iloc[[12], :3], ax=ax)
    assert np.array_equal(ax.images[0].get_array(), matrix.toarray())
    assert (ax.get_xlim(), ax.patches[0].get_xy()) == ((5, 25), (17, 17))
    assert ax.child_axes[-1].dataLim.ymax == 0.5


def test_sampling_curves(ax, truth):
    sweep = kp.experiments.sweep(truth, [0.2, 0.6], methods=["cavity", "em"], repeats=2, seed=0)
    assert legend(plots.sampling_curves(sweep, ax=ax)) == ["cavity", "em"]
    assert np.allclose(ax.lines[1].get_ydata(), sweep.summary().query("method == 'em'").mean_auc)


def test_roc(ax, result, truth):
    score = result.score(truth)
    false, true = plots.roc(score, ax=ax).lines[-1].get_data()
    assert np.trapezoid(true, false) == pytest.approx(score.layer_auc[-1])
    assert len(legend(ax)) == 3


def test_calibration_in_one_bin_is_the_two_means(ax, result, truth):
    hidden = result.observation.known == -1
    point = plots.calibration(result.score(truth), 1, ax=ax).lines[-1].get_xydata()
    assert np.allclose(point, [result.probabilities[hidden].mean(), truth.present[hidden].mean()])


def test_confidence_counts_the_unobserved_entries(ax, result):
    bars = plots.confidence(result, ax=ax).patches
    assert sum(bar.get_height() for bar in bars) == (result.observation.known == -1).sum()


def test_a_layer_that_is_known_has_the_true_degrees(ax, truth):
    result = kp.multiplex.reconstruct(truth.observe([1, 0.2], seed=0), "cavity", seed=0)
    drawn, true = plots.degree_distribution(result, FORMULA, truth, ax=ax).lines
    assert np.allclose(drawn.get_xydata(), true.get_xydata())


def test_budget_curves_pass_through_the_even_split(ax, truth):
    theory = kp.multiplex.Theory.of(truth)
    _, line = plots.budget_curves(theory, [0.2, 0.7], ax=ax).lines
    assert np.allclose(line.get_xydata()[50], [0.5, theory.split_accuracy(0.7, 0.7)])


def test_advice(ax):
    advice = kp.multiplex.Advice((FORMULA, 2), np.array([3, 9]), np.array([0.1, 0.3]), 0.9, 0.8, 0)
    assert [bar.get_width() for bar in plots.advice(advice, ax=ax).patches] == [9, 3]


def test_dynamics(ax):
    curve = kp.multiplex.Curve(np.arange(3), np.array([[0, 0.2, 1], [0, 0.4, 1]]), "time", "share")
    assert np.allclose(plots.dynamics(curve, ax=ax).lines[0].get_ydata(), [0, 0.3, 1])
