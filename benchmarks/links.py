"""Missing and suspect edges, predicted annotations and motifs, on real graphs and on controls."""

import zipfile
from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import kronplex as kp
from kronplex._scores import auc
from kronplex.graph.statistics import Triangles
from kronplex.wmgm.analysis.nulls import NULLS, surrogate

from .cascade import drawn
from .data import GRAPHS, at_hand, data_folder, flywire_annotations, real
from .peers.real import hidden_tenth, scores
from .sizes import QUICK, several, size
from .yardstick import best_time, unit

fit_cascade = partial(kp.wmgm.fit_cascade, seed=0, trees=2 if QUICK else None)
LISTED = 1000


def _compile():
    worm = kp.datasets.celegans()
    cascade = fit_cascade(worm, trees=2)
    kp.wmgm.motifs(cascade, worm, 2)
    kp.wmgm.missing_edges(cascade, worm)


class Speed:
    params = several(["worm", "larva", "flywire"])
    param_names, unit, timeout = ["graph"], "u", 900

    def setup_cache(self):
        _compile()
        for name in at_hand(self.params):
            fit_cascade(real(name)).save(f"{name}.npz")

    setup_cache.timeout = 900

    def setup(self, name):
        graph = real(name)
        self.given = kp.load(f"{name}.npz"), graph

    def _in_units(self, function, *arguments):
        seconds = best_time(partial(function, *self.given, *arguments, threads=2), 1)
        return seconds / unit(self.given[1])

    def track_missing_edges(self, name):
        return self._in_units(kp.wmgm.missing_edges, 10_000)

    def track_suspect_edges(self, name):
        return self._in_units(kp.wmgm.suspect_edges, 10_000)

    def track_motifs(self, name):
        return self._in_units(kp.wmgm.motifs, size(20, 2))

    def time_missing_edges(self, name):
        kp.wmgm.missing_edges(*self.given, LISTED, threads=2)

    peakmem_missing_edges = time_missing_edges

    def track_missing_edges_over_the_cascade(self, name):
        fitting = best_time(partial(fit_cascade, self.given[1], threads=2), 2)
        return best_time(partial(self.time_missing_edges, name), 2) / fitting

    track_missing_edges_over_the_cascade.unit = "ratio"


class Drawn:
    """A graph of 2,000 nodes and 40,000 edges that was drawn from a cascade, and its fit."""

    timeout = 600

    def setup(self):
        self.graph = drawn(size(2000, 60), size(40_000), size(6, 2))
        self.cascade = fit_cascade(self.graph)

    def time_missing_edges(self):
        kp.wmgm.missing_edges(self.cascade, self.graph, LISTED, threads=2)

    def time_suspect_edges(self):
        kp.wmgm.suspect_edges(self.cascade, self.graph, LISTED, threads=2)

    def time_motifs(self):
        kp.wmgm.motifs(self.cascade, self.graph, size(20, 2), threads=2)


class Census:
    params, param_names, unit, timeout = ["kronplex", "networkx"], ["tool"], "u", 900

    def setup(self, tool):
        self.graph = real("larva")

    def track_census(self, tool):
        if tool == "networkx":
            seconds = best_time(partial(nx.triadic_census, self.graph.to_networkx()), 1)
        else:
            seconds = best_time(lambda: Triangles(self.graph).census())
        return seconds / unit(self.graph)


class Missing:
    """A tenth of the edges is hidden, and the weights are dropped."""

    params, param_names, timeout = several(GRAPHS), ["graph"], 900

    def setup(self, name):
        graph = real(name)
        self.problem = hidden_tenth(graph, seed=0)
        self.links = kp.wmgm.learn_links(fit_cascade(self.problem.train), self.problem.train)
        self.table = table = self.links.missing(LISTED)
        self.precision = (graph.to_scipy()[table["source"], table["target"]] > 0).mean()

    def track_ranking_error(self, name):
        """One minus the AUC of `link_scores`."""
        return 1 - scores(self.problem, self.links.scores(*self.problem.pairs))[0]

    def track_wrong_share_of_the_list(self, name):
        return 1 - self.precision

    def track_calibration_error(self, name):
        return abs(self.table["probability"].mean() - self.precision)


class Faint:
    """Each synapse is lost with some chance, and an edge once it is below the least weight."""

    params = [several(["worm", "larva", "flywire"]), several([0.2, 0.1, 0.4])]
    param_names, timeout = ["graph", "loss"], 900

    def setup(self, name, loss):
        graph = real(name)
        true, seen = graph.to_scipy(), graph.to_scipy()
        seen.data = np.random.default_rng(0).binomial(true.data, 1 - loss)
        seen.data[seen.data < true.data.min()] = 0
        seen.eliminate_zeros()
        missed = 1 - seen.nnz / true.nnz
        table = kp.wmgm.missing_edges(fit_cascade(seen), seen, LISTED, missed=missed)
        self.real = true[table["source"], table["target"]] > 0
        self.errors = table["probability"].to_numpy() - self.real

    def track_wrong_share_of_the_list(self, name, loss):
        return 1 - self.real.mean()

    def track_calibration_error(self, name, loss):
        return abs(self.errors.mean())

    def track_calibration_error_of_the_top_hundred(self, name, loss):
        return abs(self.errors[:100].mean())


class Suspect:
    """One false edge is planted for every twenty, each as heavy as a random true one."""

    params = [several(["worm", "larva"]), ["anywhere", "near"], ["rule", "common neighbours"]]
    param_names, timeout = ["graph", "planted", "score"], 600

    def setup(self, name, planted, score):
        true, rng = real(name).to_scipy(), np.random.default_rng(0)
        chances = self._common(true) if planted == "near" else np.ones(true.shape)
        chances = (chances * (true.toarray() == 0) * (1 - np.eye(len(chances)))).ravel()
        places = rng.choice(len(chances), true.nnz // 20, False, chances / chances.sum())
        false = rng.choice(true.data, len(places)), np.unravel_index(places, true.shape)
        self.true, self.noisy = true, true + sparse.csr_array(false, shape=true.shape)

    @staticmethod
    def _common(matrix):
        links = (matrix + matrix.T > 0).astype(float)
        return (links @ links).toarray()

    def track_ranking_error(self, name, planted, score):
        pairs = self.noisy.nonzero()
        found = self._common(self.noisy)[pairs]
        if score == "rule":
            table = kp.wmgm.suspect_edges(fit_cascade(self.noisy), self.noisy)
            pairs, found = (table["source"], table["target"]), table["probability"].to_numpy()
        true = self.true[pairs] > 0
        return 1 - auc(found[true], found[~true])


def annotations(name):
    """A real graph, and an annotation of its nodes."""
    if name == "worm":
        graph, known = real("worm"), kp.datasets.celegans_types()
    elif name == "celltype":
        with zipfile.ZipFile(data_folder() / "larva" / "Supplementary-Data-S1.zip") as archive:
            table = pd.read_csv(archive.open("Supplementary-Data-S1/annotations.csv"))
        table = table.melt("celltype", ["left_id", "right_id"]).drop_duplicates("value")
        table = table[table["value"] != "no pair"]
        graph, known = real("larva"), table.set_index(table["value"].astype(int))["celltype"]
    else:
        file = "neurons.csv.gz" if name == "group" else "classification.csv.gz"
        graph, known = real("flywire"), flywire_annotations(file, name)
    return graph, known[known.index.isin(graph.nodes)]


class Annotations:
    """Half of the annotations are known."""

    params = several(["worm", "celltype", "sub_class", "group"])
    param_names, timeout = ["column"], 900

    def setup(self, name):
        graph, truth = annotations(name)
        known = np.random.default_rng(0).random(len(truth)) < 0.5
        self.predict = partial(kp.wmgm.predict_annotations, fit_cascade(graph), truth[known])
        self.truth = truth[~known]

    def _accuracy_and_confidence(self):
        table = self.predict().loc[self.truth.index]
        return (table["annotation"] == self.truth).mean(), table["confidence"].mean()

    def track_error(self, name):
        return 1 - self._accuracy_and_confidence()[0]

    def track_calibration_error(self, name):
        return abs(np.subtract(*self._accuracy_and_confidence()))


class Controls:
    """The worm, rewired to lack what is looked for."""

    timeout = 900

    def setup(self):
        self.worm = replace(kp.datasets.celegans(), weights=None)
        self.cascade = fit_cascade(self.worm)

    def track_significant_motifs(self):
        """Their share in graphs that were drawn from the null, which should be 0.05."""
        shares = []
        for seed in several(range(20)):
            for null in NULLS:
                graph = surrogate(null, self.cascade, self.worm, 1000 + seed)
                table = kp.wmgm.motifs(self.cascade, graph, seed=seed, nulls=null).table
                shares.append((table["p_value"] <= 0.05).mean())
        return np.mean(shares)

    def track_auc_of_mirrored_noise(self):
        """A random graph that is listed both ways should give 0.5."""
        matrix = nx.to_scipy_sparse_array(nx.gnp_random_graph(size(1000, 100), 0.03, 0))
        graph = kp.as_graph(matrix, directed=True)
        return kp.wmgm.learn_links(fit_cascade(graph), graph).validation()["auc"]["learnt rule"]

    def track_lead_over_the_degrees(self):
        """In AUC, where there is nothing but degrees."""
        graph = surrogate("degrees", self.cascade, self.worm, 0)
        found = kp.wmgm.learn_links(fit_cascade(graph), graph).validation()["auc"]
        return abs(found["learnt rule"] - found["degrees"])


class Mixing:
    """Independent edges are a uniform draw from every null that is made from the data."""

    params = [several([0.5, 0.01, 0.1, 0.9, 0.95]), ["directed", "undirected", "bipartite"]]
    param_names, timeout = ["density", "kind"], 600

    def track_significant_motifs(self, density, kind):
        """Their share among the counts that vary, which should be 0.05."""
        n, rng, significant = size(300 if density < 0.1 else 80, 30), np.random.default_rng(0), []
        for seed in range(size({"directed": 20, "undirected": 60, "bipartite": 120}[kind], 1)):
            edges = (rng.random((n, n)) < density) & ~np.eye(n, dtype=bool)
            if kind == "bipartite":
                edges &= np.arange(n)[:, None] % 2 != np.arange(n) % 2
            if kind == "undirected":
                edges = np.triu(edges) | np.triu(edges).T
            graph = kp.as_graph(edges, directed=kind != "undirected")
            nulls = NULLS[:2] if kind == "directed" else "degrees"
            table = kp.wmgm.motifs(fit_cascade(graph, 0), graph, seed=seed, nulls=nulls).table
            significant += list(table["p_value"][table["sd"] > 0] <= 0.05)
        return np.mean(significant)
