"""What is made from a fit, and how well it tells false edges from true ones."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import kronplex as kp
from kronplex.wmgm import Fit, Model, Variational

from .graphs import PAPER, planted
from .scratch import scratch
from .sizes import several, size, sizes
from .warming import rehearse

DEGREE = 12
SPREADS = {"uniform": 0, "heavy-tailed": 1.2}  # of the logarithms of the propensities


def _planted(n, levels, spread):
    """A degree-corrected graph, and a fit that is 90% sure of each true class."""
    rng = np.random.default_rng(0)
    pattern = np.array([[0.9, 0.2], [0.15, 0.7]])
    scale = np.sqrt(DEGREE / n / pattern.mean() ** levels)
    propensities = scale * rng.lognormal(-(spread**2) / 2, spread, (2, n))
    model = Model(
        [0.5, 0.5], pattern, levels, likelihood="binary", directed=True, propensities=propensities
    )
    graph, labels = planted(model, n)
    nodes, others = np.arange(n), rng.integers(model.n_classes, size=n)
    memberships = np.zeros((n, model.n_classes), np.float32)
    memberships[nodes, labels] = 0.9
    memberships[nodes, others] += 0.1
    optimum = Variational(model, memberships, np.zeros(1), 0.0, True, 1)
    return Fit(nodes, graph.n_edges, model, memberships, optimum), graph


def _elbo(fit, graph):
    model = replace(PAPER, levels=fit.model.levels, directed=True)
    return kp.wmgm.elbo(graph, model, fit.memberships)


def _save_and_load(fit, graph):
    with scratch("fit.npz") as path:
        fit.save(path)
        return kp.load(path)


OF_FITS = {
    "annotate": lambda fit, graph: kp.wmgm.annotate(fit, pd.Series(fit.nodes % 50)),
    "check": partial(kp.wmgm.check, samples=size(10, 2), seed=0),
    "denoise": partial(kp.wmgm.denoise, remove=100, add=100),
    "edge_probability": lambda fit, graph: fit.edge_probability(fit.nodes, np.roll(fit.nodes, 1)),
    "elbo": _elbo,
    "explained": lambda fit, graph: kp.wmgm.explained(fit),
    "link_reliability": kp.wmgm.link_reliability,
    "link_scores": lambda fit, graph: kp.wmgm.link_scores(fit, graph, fit.nodes, fit.nodes[::-1]),
    "missing_edges": partial(kp.wmgm.missing_edges, count=1000),
    "motifs": partial(kp.wmgm.motifs, samples=size(20, 2)),
    "node_table": lambda fit, graph: fit.node_table(),
    "predict_annotations": lambda fit, graph: kp.wmgm.predict_annotations(
        fit, pd.Series(fit.labels)[::2], data=graph
    ),
    "sample": lambda fit, graph: fit.sample(seed=0),
    "save and load": _save_and_load,
    "suspect_edges": partial(kp.wmgm.suspect_edges, count=1000),
}
OF_MODELS = {
    "compare": lambda model: kp.wmgm.compare(model, model.reordered([1, 0]), match_density=True),
    "linking": kp.wmgm.linking,
    "spectrum": kp.wmgm.spectrum,
}


class Fits:
    params = [sizes(10_000, 100_000), several(SPREADS), several([3, 10]), list(OF_FITS)]
    param_names = ["nodes", "degrees", "levels", "analysis"]
    timeout = 300

    def setup_cache(self):
        rehearse(self, self.time_analysis, [300], ["heavy-tailed"], [3], OF_FITS)

    def setup(self, n, degrees, levels, analysis):
        self.fit, self.graph = _planted(n, levels, SPREADS[degrees])

    def time_analysis(self, n, degrees, levels, analysis):
        OF_FITS[analysis](self.fit, self.graph)

    peakmem_analysis = time_analysis


class Models:
    params = [several([3, 10]), list(OF_MODELS)]
    param_names = ["levels", "analysis"]

    def time_analysis(self, levels, analysis):
        OF_MODELS[analysis](replace(PAPER, levels=levels))

    peakmem_analysis = time_analysis


class FalseEdges:
    """One minus the AUC of true against false edges: the paper's model, 500 nodes, rate 0.1."""

    params = ["reliability", "probability"]
    param_names = ["score"]
    timeout = 300

    def track_ranking_error(self, score):
        model = replace(PAPER, likelihood="binary")
        rank = kp.wmgm.link_reliability if score == "reliability" else kp.wmgm.suspect_edges
        areas = []
        for seed in several(range(10)):
            true = model.sample(size(500, 100), seed).to_scipy().toarray() > 0
            false = np.triu(np.random.default_rng(100 + seed).random(true.shape) < 0.1, 1)
            noisy = true | false | false.T
            fit = kp.wmgm.fit(noisy, levels=3, method="variational", seed=seed)
            table = rank(fit, noisy)
            areas.append(roc_auc_score(true[table["source"], table["target"]], table[score]))
        return 1 - np.mean(areas)
