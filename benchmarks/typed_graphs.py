"""Graphs whose cell types are known, and the labels that a user might have of them."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree
from scipy.stats import rankdata

import kronplex as kp

from .data import FILES, data_folder, flywire_annotations
from .sizes import QUICK

VISUAL = ["optic", "visual_projection", "visual_centrifugal"]
HUB, LEAST_WEIGHT = 100, 5


def flywire_part(visual):
    """The right hemisphere's visual system, or else the rest of it, with the published types."""
    graph = kp.read_graph(data_folder() / FILES["flywire"])
    broad, finer = (
        flywire_annotations("classification.csv.gz", column).reindex(graph.nodes)
        for column in ("super_class", "class")
    )
    inside = (broad.isin(VISUAL) | (finer == "visual")).to_numpy()
    graph = graph.subgraph(graph.nodes[inside == visual])
    graph = kp.prepare.drop_isolated(graph)
    graph = kp.prepare.best_connected(graph, 3000) if QUICK else graph
    types = flywire_annotations("cell_types.csv.gz", "cell_type")
    return graph, types[types.index.isin(graph.nodes)]


def unevenly_detected(graph, seed):
    """The graph with 40% to 100% of its synapses, by a share that varies from place to place."""
    rng, matrix = np.random.default_rng(seed), graph.to_scipy()
    local = (matrix > 0).sum(axis=0) + (matrix > 0).sum(axis=1) < HUB
    walk = ((matrix + matrix.T) > 0).multiply(local).tocsr() + sparse.eye_array(graph.n_nodes)
    field, steps = rng.normal(size=graph.n_nodes), walk.sum(axis=1)
    for _ in range(60):
        field = walk @ field / steps
    kept = 0.4 + 0.6 * np.minimum(1.5 * rankdata(field) / len(field), 1)
    sources, targets, weights = graph.edges()
    matrix.data = rng.binomial(weights, kept[np.where(local[sources], sources, targets)])
    matrix.data[matrix.data < LEAST_WEIGHT] = 0
    matrix.eliminate_zeros()
    return graph.with_matrix(matrix)


def some_labels(types, share, seed):
    """This share of each type's labels, and at least one."""
    shuffled = types.sample(frac=1, random_state=seed)
    alike = shuffled.groupby(shuffled.to_numpy())
    return shuffled[alike.cumcount() < np.maximum((share * alike.transform("size")).round(), 1)]


def lattice(side, n_types, seed, partners=4):
    """A node of each type in each column of a torus. A type feeds a few, in the columns nearby."""
    rng, columns = np.random.default_rng(seed), np.arange(side * side)
    sources = np.arange(n_types).repeat(partners)
    targets = np.concatenate([rng.choice(n_types, partners, False) for _ in range(n_types)])
    means, parts = rng.uniform(3, 20, len(sources)), []
    for across, along in [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]:
        near = (columns // side + across) % side * side + (columns + along) % side
        ends = columns[:, None] * n_types + sources, near[:, None] * n_types + targets
        weights = rng.poisson(means, ends[0].shape) * (rng.random(ends[0].shape) < 0.7)
        parts.append([each.ravel() for each in (weights, *ends)])
    weights, *ends = np.hstack(parts)
    n = len(columns) * n_types
    graph = kp.as_graph(sparse.csr_array((weights, ends), shape=(n, n)), directed=True)
    return graph, pd.Series(np.arange(n) % n_types)


def geometric(n, degree, seed):
    """Random points on a torus, linked if they are near: it has places, and no types."""
    points = np.random.default_rng(seed).random((n, 2))
    pairs = KDTree(points, boxsize=1).query_pairs(
        np.sqrt(degree / n / np.pi), output_type="ndarray"
    )
    matrix = sparse.csr_array((np.ones(len(pairs)), pairs.T), shape=(n, n))
    return kp.as_graph(matrix + matrix.T)
