"""Spectral clustering, which finds the faint or many classes that random starts miss."""

import numpy as np
import scipy
from scipy import sparse

from kronplex._jit.parallel import checkpoint, side_by_side
from kronplex._types import Array
from kronplex.graph.adjacency import degrees
from kronplex.graph.core import Graph

_SPARE = 4  # vectors beyond those wanted, which then converge sooner
_SETTLED = 2e-3  # a relative change of the eigenvalues; those of noise keep rising by more
_ROTATIONS = 4


def clusters(graph: Graph, count: int, by_weights: bool, rng: np.random.Generator) -> Array:
    """(n,) labels below `count`, from where the edges are, or else from how heavy they are."""
    values = np.ones(len(graph.indices), np.float32)
    if by_weights:
        assert graph.weights is not None
        np.log(graph.weights, out=values, dtype=np.float32)
        values -= values.mean()
    vectors = _leading_vectors(graph, values, count, rng)
    if by_weights:  # centring took out the direction that all nodes share
        vectors[:, -1] = graph.n_nodes**-0.5
    return _nearest_axes(vectors)


def _leading_vectors(graph: Graph, values: Array, count: int, rng: np.random.Generator) -> Array:
    """Subspace iteration on the walk to a partner and back, along the edges and against them.

    Two steps make opposite sides look like communities. The mean degree is added to every degree,
    or the vectors would dwell on hubs and on loose ends.
    """
    n, index = graph.n_nodes, sparse.get_index_dtype(maxval=max(len(values), graph.n_nodes))
    matrix = sparse.csr_array((values, graph.indices, graph.indptr.astype(index)), (n, n))
    backwards = matrix.T, matrix
    sides = backwards[::-1][: 1 + graph.directed]
    padded = degrees(graph)[: len(sides), :, None].astype(np.float32)
    padded += padded.mean()
    scales = padded.sum(axis=0) ** -0.5
    vectors, sizes = rng.standard_normal((n, count + _SPARE), np.float32), np.zeros(count)

    def walk(side: int) -> Array:
        back: Array = sides[side] @ (backwards[side] @ vectors / padded[-1 - side])
        return back

    # A random start holds 1/√n of any direction, and each step multiplies that.
    for _ in range(2 + int(np.log(n))):
        checkpoint()
        vectors *= scales
        moved = scales * sum(side_by_side(walk, range(len(sides))))
        squares, axes = np.linalg.eigh(np.matmul(moved.T, moved, dtype=np.float64))
        lengths = np.sqrt(squares[::-1].clip(min=1e-12 * squares[-1] + 1e-30))
        vectors = moved @ (axes[:, ::-1] / lengths).astype(np.float32)
        before, sizes = sizes, lengths[:count]
        if np.allclose(before, sizes, rtol=_SETTLED, atol=0):
            break
    return vectors[:, :count]


def _nearest_axes(vectors: Array) -> Array:
    """Turn the rows so that each lies near an axis, and name that axis.

    The first axes are the rows that a pivoted QR picks (Damle, Minden and Ying 2019). Unlike
    k-means, that does not put two centres in one of many classes.
    """
    count = vectors.shape[1]
    pivots = scipy.linalg.qr(vectors.T, mode="r", pivoting=True)[1][:count]
    centres = np.zeros((count, count), np.float32)
    centres[: len(pivots)] = vectors[pivots]
    for _ in range(_ROTATIONS):
        labels: Array = (vectors @ scipy.linalg.polar(centres)[0].T).argmax(axis=1)
        sums = np.array([np.bincount(labels, column, count) for column in vectors.T]).T
        centres = (sums / np.sqrt(1 + np.bincount(labels, minlength=count))[:, None]).astype("f")
    return labels
