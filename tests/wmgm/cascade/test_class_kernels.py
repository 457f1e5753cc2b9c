"""The steps of the search for classes, against dense matrices."""

import naive_cascade as naive
import numpy as np
import pytest
from scipy import sparse

import kronplex as kp
from kronplex.graph.adjacency import grouped
from kronplex.wmgm.cascade.classes import merging
from kronplex.wmgm.cascade.classes.blocks import Blocks, as_rows, blocks_of
from kronplex.wmgm.cascade.classes.kernels import evidence, spectral
from kronplex.wmgm.cascade.classes.kernels.evidence import HIGH, RARE, SHAPE

N, Q = 80, 5
LABELS = np.arange(N, dtype=np.int32) % Q


def problem(kind, directed):
    """The blocks of a graph, and its edges, exposures and scores of weights as matrices."""
    rng = np.random.default_rng(0)
    matrix = (rng.random((N, N)) < 0.2) * rng.integers(1, 9 if kind == "weighted" else 2, (N, N))
    matrix = matrix * (1 - np.eye(N)) if directed else np.triu(matrix, 1) + np.triu(matrix, 1).T
    graph = kp.as_graph(matrix, directed=directed)
    if kind == "unobserved":
        graph = graph.with_unobserved(rng.integers(N, size=(300, 2))).proofread(np.arange(0, N, 2))
    blocks, (u, v) = Blocks(graph), np.indices((N, N)).reshape(2, -1)
    seen = u != v
    if graph.unobserved is not None:
        seen &= ~graph.unobserved.hides(u, v, directed)
    exposures = (blocks.layout.baseline(0)(u, v) * seen).reshape(N, N)
    scores = blocks.sides[0][2].toarray() if blocks.weighted else np.zeros((N, N))
    return blocks, blocks.layout.counts.toarray(), exposures, scores


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", ["plain", "weighted", "unobserved"])
def test_a_nodes_chances_are_those_of_the_oracle(kind, directed):
    blocks, *matrices = problem(kind, directed)
    expected = naive.class_chances(*matrices, LABELS, SHAPE, blocks.variance, directed)
    each_apart = np.tile(np.arange(Q, dtype=np.uint8), (Q, 1))
    found = blocks.choices(LABELS, np.random.default_rng(0), kinship=each_apart)
    np.testing.assert_allclose(found.shares, expected, atol=1e-4)
    np.testing.assert_array_equal(found.likeliest, expected.argmax(axis=1))
    gains = np.log(expected.max(axis=1) / expected[np.arange(N), LABELS])
    np.testing.assert_allclose(found.gains, gains, atol=1e-3)


def test_classes_are_drawn_by_their_chances():
    blocks, *matrices = problem("plain", True)
    rng = np.random.default_rng(0)
    drawn = np.array([blocks.choices(LABELS, rng).drawn for _ in range(300)])
    expected = naive.class_chances(*matrices, LABELS, SHAPE, blocks.variance, True)
    np.testing.assert_allclose(np.eye(Q)[drawn].mean(axis=0), expected, atol=0.11)


@pytest.mark.parametrize("directed", [False, True])
def test_the_loss_of_a_join_is_that_of_the_whole_table(directed):
    blocks, counts, exposures, _ = problem("plain", directed)
    cells = np.array(blocks.cells(LABELS)._replace(pairs=np.full((Q, Q), 1e12)), np.float32)
    apart, joined = (
        naive.log_evidence(counts, exposures, labels, SHAPE, [(1 - RARE, 1), (RARE, HIGH)])
        for labels in (LABELS, np.where(LABELS == Q - 1, 1, LABELS))
    )
    found = merging._losses(cells, np.array([[1], [Q - 1]]), 1 + directed)
    assert found[0] == pytest.approx((apart - joined) / (1 if directed else 2), abs=0.01)


@pytest.mark.parametrize("size", [0.1, 10, 1e3, 1e5])
def test_the_evidence_of_cells_is_that_of_the_closed_form(size):
    rng = np.random.default_rng(0)
    exposures = size * rng.random((2, 64))
    edges = rng.poisson(exposures * rng.choice([0, 1, 30], (2, 64)))
    weights, pairs = rng.normal(0, np.sqrt(edges)), np.full((2, 64), 1e15)
    cells = np.float32([edges, exposures, weights, 1.5 * edges, pairs])
    losses, variances = np.empty((2, 64), np.float32)
    evidence.joining_losses(cells, 0.02, losses, variances)
    laws = [(1 - RARE, 1), (RARE, HIGH)]
    apart, joined = (
        naive.cell_evidence(*np.float64(each[:3]), variances, SHAPE, laws)
        for each in (cells, cells.sum(axis=1))
    )
    np.testing.assert_allclose(
        losses, apart.sum(axis=0) - joined, rtol=1e-4, atol=1e-3 + size / 2e4
    )


def test_a_step_of_subspace_iteration():
    rng = np.random.default_rng(0)
    matrix = sparse.random_array((N, N), density=0.2, rng=rng, format="csr")
    points, out = rng.standard_normal((2, N, 8), np.float32)
    scales, kept = rng.random((2, N), np.float32)
    expected = scales[:, None] * (matrix @ points) + kept[:, None] * out
    spectral.multiply(1, blocks_of(as_rows(matrix)), as_rows(matrix), scales, points, kept, out)
    np.testing.assert_allclose(out, expected, atol=1e-5)

    spectral.centre(LABELS, scales, out)
    spectral.orthonormalise(*grouped(LABELS, Q), out)
    for label in range(Q):
        own, weights = expected[label::Q], scales[label::Q]
        basis, triangle = np.linalg.qr(own - np.average(own, axis=0, weights=weights))
        basis *= np.sign(triangle.diagonal()) * np.sqrt(len(own))
        np.testing.assert_allclose(out[label::Q], basis, atol=1e-3)


def test_a_step_of_k_means_keeps_each_point_among_its_own_centres():
    points = np.random.default_rng(0).standard_normal((N, 8), np.float32)
    centres, firsts, pieces = points[:6].copy(), np.arange(N) // 3 % 2 * 3, np.empty(N, np.int32)
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    expected = np.where(np.arange(6) // 3 == firsts[:, None] // 3, distances, np.inf).argmin(axis=1)
    spectral.lloyd(points, firsts, firsts + 3, centres, pieces)
    np.testing.assert_array_equal(pieces, expected)
    means = [points[expected == piece].mean(axis=0) for piece in range(6)]
    np.testing.assert_allclose(centres, means, atol=1e-5)
