"""Generated networks, whose classes or layers are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

import kronplex as kp
from kronplex.graph.layered import merge_edges

PAPER = kp.wmgm.Model([0.7, 0.3], [[0.8, 0.5], [0.5, 0.4]], 3)
BIN, DOMAIN = 5000, 40  # base pairs in a bin, and bins in a domain


def communities(n, levels=3, degree=30, **options):
    """The model of the planted graph."""
    return scaled([0.6, 0.4], [[0.9, 0.15], [0.15, 0.7]], levels, degree / n, **options)


def scaled(lengths, shape, levels, density, **options):
    """A binary model whose probabilities are proportional to `shape`."""
    lengths, shape = np.array(lengths), np.array(shape)
    scale = density ** (1 / levels) / (lengths @ shape @ lengths)
    return kp.wmgm.Model(lengths, shape * scale, levels, **{"likelihood": "binary"} | options)


def planted(model, n, seed=0):
    """A graph and its nodes' classes, which are the first thing that `sample` draws."""
    labels = np.random.default_rng(seed).choice(model.n_classes, n, p=model.class_lengths)
    return model.sample(n, seed), labels


def mostly_isolated(n, core=100):
    """About 200 random edges among the first nodes, and none at the others."""
    ends = np.random.default_rng(0).integers(core, size=(2, 200))
    matrix = sparse.csr_array((np.ones(200), tuple(ends)), shape=(n, n))
    return kp.as_graph((matrix + matrix.T).sign())


def heavy_tailed(n):
    """The model of the planted graph, with log-normal propensities of mean 1."""
    propensities = np.random.default_rng(0).lognormal(-0.5, 1, n)
    return replace(communities(n), propensities=np.array([propensities, propensities]))


DEGREES = {"uniform": communities, "heavy-tailed": heavy_tailed}


def edge_table(n, degrees):
    """Each edge of a drawn graph once, with a weight."""
    source, target = sparse.triu(DEGREES[degrees](n).sample(n, seed=0).to_scipy()).nonzero()
    weight = np.random.default_rng(0).geometric(0.3, len(source))
    return pd.DataFrame({"source": source, "target": target, "weight": weight})


def adjacency(edges):
    """The symmetric matrix of such a table."""
    shape = (edges["target"].max() + 1,) * 2
    upper = sparse.csr_array((edges["weight"], (edges["source"], edges["target"])), shape)
    return upper + upper.T


def layers(n_edges=1_000_000, n_layers=4, hub=0):
    """A multiplex whose layers favour their own nodes. `hub` edges go to node 0."""
    random, n_nodes = np.random.default_rng(0), n_edges // 5
    activity = random.exponential(size=(n_layers, n_nodes))
    size = n_edges // n_layers, 2
    pairs = np.concatenate([random.choice(n_nodes, size, p=own / own.sum()) for own in activity])
    layer = np.repeat(np.arange(n_layers), size[0])
    pairs[random.choice(len(pairs), hub, replace=False)] = np.outer(np.arange(1, hub + 1), [0, 1])
    proper = pairs[:, 0] != pairs[:, 1]
    ends, rows = merge_edges(pairs[proper], directed=False)
    present = np.zeros((len(ends), n_layers), bool)
    present[rows, layer[proper]] = True
    names = tuple(range(n_layers))
    return kp.Multiplex(nodes=np.arange(n_nodes), ends=ends, present=present, layers=names)


def layer_table(multiplex):
    """A row for each edge of each layer."""
    rows, layer = np.nonzero(multiplex.present)
    return pd.DataFrame(multiplex.ends[rows], columns=["source", "target"]).assign(layer=layer)


def contacts(n_bins, reach=60):
    """Counts between bins less than `reach` apart, which are higher within a domain."""
    left = np.repeat(np.arange(n_bins), reach)
    right = left + np.tile(np.arange(reach), n_bins)
    within = left // DOMAIN == right // DOMAIN
    counts = np.random.default_rng(0).geometric(np.where(within, 0.03, 0.1))
    return pd.DataFrame({"source": left, "target": right, "weight": counts})[right < n_bins]
