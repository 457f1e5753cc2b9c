"""Accuracy of layer reconstruction on real multiplexes, under `KRONPLEX_DATA`.

asv tracks errors, so that rising is worse. `python -m benchmarks.multiplex_accuracy` prints the
scores themselves.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

import kronplex as kp

from . import data
from .sizes import several, size

NETWORKS = several(["celegans", "london", "aarhus", "usair", "sfhh", "collegemsg", "rattus"])
HELD_OUT = ["homo", "larva"]
METHODS = ["layered", "em", "cavity", "stacked", "stacked with classes"]
SHARES = [0.05, 0.25, 0.5]


def layered_link_prediction(seen):
    """The paper's baseline: each layer alone, from its own observed edges and not the aggregate.

    A pair's score is preferential attachment times one plus its common neighbours, scaled to the
    layer's observed share of presences.
    """
    chances = np.empty(seen.known.shape)
    sources, targets = seen.ends.T
    for layer, known in enumerate(seen.known.T):
        held = seen.ends[known == 1]
        graph = sparse.csr_array((np.ones(len(held)), tuple(held.T)), shape=(seen.n_nodes,) * 2)
        graph = graph + graph.T
        degrees = 1 + graph.sum(axis=1)
        common = (graph[sources] * graph[targets]).sum(axis=1)
        scores = degrees[sources] * degrees[targets] * (1 + common)
        rate = (len(held) + 0.5) / ((known >= 0).sum() + 1)
        odds = rate / (1 - rate) * scores / np.exp(np.log(scores[known < 0]).mean())
        chances[:, layer] = odds / (1 + odds)
    return chances


def scores(name, method, seeds):
    """Mean scores over the shares and seeds of vertex sampling."""
    truth, runs = data.multiplex(name), []
    for share, seed in product(SHARES, range(size(seeds, 1))):
        seen = truth.observe(share, seed=seed)
        if method == "layered":
            score, expected = kp.multiplex.score(layered_link_prediction(seen), seen, truth), np.nan
        else:
            options = {"classes": True} if "classes" in method else {}
            result = kp.multiplex.reconstruct(seen, method.split()[0], seed=seed, **options)
            score, expected = result.score(truth), result.expected_accuracy
        gap = abs(expected - score.accuracy)
        runs.append((score.mean_auc, score.pooled_auc, score.log_loss, gap))
    return pd.DataFrame(runs, columns=["mean_auc", "pooled_auc", "log_loss", "accuracy_gap"]).mean()


def table(names, seeds):
    return pd.DataFrame({case: scores(*case, seeds) for case in product(names, METHODS)}).T


class Accuracy:
    params = [[*NETWORKS, "mean"], METHODS]
    param_names = ["network", "method"]
    timeout = 1200

    def setup_cache(self):
        try:
            results = table(NETWORKS, seeds=10)
        except NotImplementedError:
            return pd.DataFrame()  # only `setup` can skip, and asv passes no None on to it
        return pd.concat([results, pd.concat({"mean": results.groupby(level=1).mean()})])

    setup_cache.timeout = 1200

    def setup(self, results, network, method):
        data.data_folder()
        self.scores = results.loc[network, method]

    def track_one_minus_mean_auc(self, *_):
        return 1 - self.scores["mean_auc"]

    def track_one_minus_pooled_auc(self, *_):
        return 1 - self.scores["pooled_auc"]

    def track_log_loss(self, *_):
        return self.scores["log_loss"]

    def track_expected_accuracy_gap(self, *_):
        return self.scores["accuracy_gap"]

    # The baseline expects no accuracy.
    track_expected_accuracy_gap.params = [params[0], METHODS[1:]]


class Stacked:
    """The default method alone. The worm's chemical and electrical layers are bundled."""

    params, param_names, timeout = several(["worm", "london", "usair"]), ["network"], 300

    def setup(self, network):
        self.scores = scores(network, "stacked", seeds=3)

    def track_one_minus_mean_auc(self, network):
        return 1 - self.scores["mean_auc"]

    def track_log_loss(self, network):
        return self.scores["log_loss"]


if __name__ == "__main__":
    results = table(NETWORKS, seeds=10)
    for part in results, results.groupby(level=1, sort=False).mean(), table(HELD_OUT, seeds=2):
        print(part.round(3).to_string(), end="\n\n", flush=True)
