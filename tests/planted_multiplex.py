"""Small multiplexes whose layers have a known cause."""

import numpy as np

import kronplex as kp


def from_matrices(matrices, directed=False):
    """The multiplex of an (L, n, n) Boolean array, without its diagonal."""
    n = matrices.shape[1]
    allowed = ~np.eye(n, dtype=bool) if directed else np.triu(np.ones((n, n), bool), 1)
    ends = np.argwhere(matrices.any(axis=0) & allowed).astype(np.int32)
    return kp.Multiplex(
        nodes=np.arange(n),
        ends=ends,
        present=matrices[:, ends[:, 0], ends[:, 1]].T.copy(),
        layers=tuple(range(len(matrices))),
        directed=directed,
    )


def with_hubs(n=120, n_layers=3, degree=8, directed=False, seed=0):
    """Layers that each favour their own nodes."""
    random = np.random.default_rng(seed)
    activity = random.exponential(size=(n_layers, n))
    chances = activity[:, :, None] * activity[:, None, :] * degree / n
    return from_matrices(random.random(chances.shape) < chances, directed)


def with_transmitters(n=300, seed=0):
    """Directed edges in the one layer of their source, whose choice of targets betrays it."""
    random = np.random.default_rng(seed)
    kinds = random.choice(3, n, p=[0.5, 0.3, 0.2])
    edges = random.random((n, n)) < np.where(kinds[:, None] == np.arange(n) % 3, 0.08, 0.02)
    return from_matrices(edges & (kinds == np.arange(3)[:, None])[:, :, None], directed=True)


def known_on(truth, edges):
    """The observation of these edges in every layer."""
    return kp.multiplex.Observation.on(truth, np.where(edges[:, None], truth.present, -1))
