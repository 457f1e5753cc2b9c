"""Whether intervals, tests and confidences mean what they say, on real graphs and on null ones."""

from itertools import product

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment

import kronplex as kp

from .data import real
from .pairs import halves
from .sizes import EFFORT, several

FORMS = [{"levels": k, "degree_corrected": c} for k, c in product((3, 6), (False, True))]


def relabelled(graph, rng):
    return graph, graph.subgraph(rng.permutation(graph.nodes))


def other_seed(graph, rng):
    return graph, graph


PAIRS = {each.__name__: each for each in (halves, relabelled, other_seed)}


def compared(graphs, seed, **options):
    """The networks of a pair get the same bins, and a seed each."""
    first = kp.wmgm.fit(graphs[0], seed=2 * seed, **options)
    options |= {"likelihood": first.model.likelihood, "bins": first.model.bins}
    return kp.wmgm.compare(first, kp.wmgm.fit(graphs[1], seed=2 * seed + 1, **options))


def differing(comparison):
    table = comparison.to_pandas()
    return ((table["low"] > 0) | (table["high"] < 0)).mean()


class OneGenerator:
    """Two fits of what is one network. Five pairs of halves in each form make 100 in all."""

    params = [several(PAIRS), several(["worm", "larva", "platynereis", "enron", "neuropil"])]
    param_names, unit, timeout = ["pair", "network"], "%", 3600

    def setup(self, pair, network):
        graph, seeds = real(network), several(range(5 if pair == "halves" else 1))
        self.comparisons = [
            compared(PAIRS[pair](graph, np.random.default_rng(seed)), seed, **form, **EFFORT)
            for form in several(FORMS)
            for seed in seeds
        ]

    def track_parameters_that_differ(self, pair, network):
        return 100 * np.mean([differing(each) for each in self.comparisons])


def kept_by_the_confident(fit, other):
    """For each node of confidence above 0.9, whether it is in the matching class of the other."""
    table = np.zeros((fit.model.n_classes,) * 2)
    np.add.at(table, (fit.labels, other.labels), 1)
    kept = linear_sum_assignment(table, maximize=True)[1][fit.labels] == other.labels
    return kept[fit.confidence > 0.9]


class Confidence:
    params, param_names, unit, timeout = several(["worm", "larva"]), ["network"], "%", 1800

    def setup(self, network):
        self.graph = real(network)

    def track_confident_nodes_that_move(self, network):
        kept = [[True]]
        for form in several([{}, *FORMS]):
            fit = kp.wmgm.fit(self.graph, seed=0, **form, **EFFORT)
            other = kp.wmgm.fit(self.graph, seed=1, **form | {"levels": fit.levels}, **EFFORT)
            kept.append(kept_by_the_confident(fit, other))
        return 100 - 100 * np.concatenate(kept).mean()


def without_structure(number):
    """Erdős–Rényi, regular and complete graphs, of many sizes and densities."""
    n, degree = (60, 200, 500, 1000, 2000)[number % 5], (3, 6, 12, 30)[number % 4]
    if number % 10 == 9:
        return nx.complete_graph(10 + number)
    if number % 3 == 0:
        return nx.random_regular_graph(degree, n, seed=number)
    return nx.fast_gnp_random_graph(n, degree / n, seed=number, directed=number % 3 == 1)


def claims_structure(fit):
    predicts = fit.held_out is not None and fit.held_out.beats_degrees
    return predicts or not np.isnan(kp.wmgm.spectrum(fit).width)


class NoStructure:
    params, param_names, unit, timeout = several([12, 50]), ["graphs"], "graphs", 1800

    def track_said_to_have_structure(self, count):
        forms = {}, {"levels": 3}, {"levels": 2, "degree_corrected": True}
        fits = (
            kp.wmgm.fit(without_structure(number), seed=number, **forms[number // 2 % 3], **EFFORT)
            for number in several(range(count))
        )
        return sum(map(claims_structure, fits))
