import naive_celltypes as naive
import numpy as np
import pytest
from scipy import sparse

import kronplex as kp
from kronplex.celltypes import sparse_rows
from kronplex.celltypes.kernels import hurdle
from kronplex.celltypes.kernels.cuts import bisect
from kronplex.celltypes.kernels.rows import NEAR_BEST
from kronplex.celltypes.kernels.votes import tally
from kronplex.celltypes.profiles import Partners, log_likelihoods

N = 90
LABELS = np.arange(N) % 7


def rows_of(dense):
    return sparse_rows.as_rows(sparse.csr_array(dense))


def dense(rows):
    return sparse_rows.as_matrix(rows).toarray()


def scattered(shape, density, seed):
    """Its first row is empty."""
    rng = np.random.default_rng(seed)
    values = rng.uniform(1, 9, shape) * (rng.random(shape) < density)
    values[0] = 0
    return values


def partners_and_totals(directed):
    matrix = scattered((N, N), 0.06, 0) * (1 - np.eye(N))
    matrix[:, 0] = 0
    matrix = matrix if directed else matrix + matrix.T
    partners = Partners.of(kp.as_graph(matrix, directed=directed))
    return partners, naive.totals(matrix / matrix[matrix > 0].mean(), LABELS, directed)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("shrinking", [0, 0.8])
def test_profiles(directed, shrinking):
    partners, totals = partners_and_totals(directed)
    found = dense(partners.profiles(LABELS, shrinking))
    assert found == pytest.approx(naive.profiles(totals, shrinking), rel=1e-4)


def test_weighted_means_leave_out_rows_without_a_class():
    values, weights = scattered((N, 30), 0.2, 1), np.arange(1.0, N + 1)
    found = sparse_rows.means(rows_of(values), LABELS - 1, 6, weights)
    right = [np.average(values[c == LABELS], 0, weights[c == LABELS]) for c in range(1, 7)]
    assert dense(found) == pytest.approx(np.array(right), rel=1e-4)


def test_the_entries_of_groups_and_the_room_for_their_means():
    values = scattered((N, 30), 0.08, 1)
    found = sparse_rows.sizes_of(rows_of(values), sparse_rows.groups_of(LABELS - 1, 7), 30)
    counts = np.array([np.count_nonzero(values[c == LABELS]) for c in range(1, 8)])
    assert np.diff(found).tolist() == [counts.tolist(), counts.clip(max=30).tolist()]


@pytest.mark.parametrize(("n_others", "count"), [(3, 5), (16, 1), (53, 4)])
def test_nearest(n_others, count):
    first, second = scattered((N, 25), 0.3, 2), scattered((n_others, 25), 0.3, 3)
    found, similarities = sparse_rows.nearest(rows_of(first), rows_of(second), count)
    every = np.pad(naive.tanimoto(first, second), [(0, 0), (0, count)])
    every[every < NEAR_BEST * every.max(axis=1, keepdims=True)] = 0
    order = np.argsort(-every)[:, :count]
    right = np.take_along_axis(every, order, 1)
    assert similarities == pytest.approx(right, rel=1e-4)
    assert found.tolist() == np.where(right > 0, order, -1).tolist()


@pytest.mark.parametrize("directed", [True, False])
def test_hurdle_likelihoods(directed):
    (partners, totals), weights = partners_and_totals(directed), 1.0 + np.arange(N) % 4
    asked = np.arange(0, N, 2)
    candidates = np.tile([*range(7), -1], (len(asked), 1))
    found = log_likelihoods(partners.totals(LABELS), LABELS, weights, asked, candidates)
    priors = hurdle.CHANCE_PRIOR, hurdle.LAW_PRIOR, hurdle.LEAST_VARIANCE
    right = naive.hurdle(totals, LABELS, weights, *priors)[asked]
    assert found[:, 1:7] - found[:, :1] == pytest.approx(right[:, 1:] - right[:, :1], abs=0.02)
    assert np.isneginf(found[:, -1]).all()


def test_cuts_of_a_small_class_and_of_one_with_local_contrast():
    rng, labels = np.random.default_rng(4), np.repeat([2, 1, 0], [99, 1, 30])
    values = rng.random((130, 12)) + 3 * rng.integers(2, size=(130, 1)) * (np.arange(12) < 4)
    near = scattered((130, 40), 0.3, 5) + 0.01
    scores, sides, gains = rng.random(130, np.float32), np.zeros(130, bool), np.zeros(3)
    classes = sparse_rows.groups_of(labels, 3)
    bisect(1, np.array([0, 3]), rows_of(values), rows_of(near), classes, scores, sides, gains)
    for group, rows, surroundings in (0, labels == 0, None), (2, labels == 2, near[labels == 2]):
        above, gain = naive.cut(values[rows], surroundings)
        assert sides[rows].tolist() in (above.tolist(), (~above).tolist())
        assert gains[group] == pytest.approx(gain, rel=1e-3)
    assert gains[1] == 0


def test_tally():
    rng = np.random.default_rng(6)
    types = rng.integers(9, size=(3, N, 4), dtype=np.int32)
    votes = (rng.random(types.shape) * (rng.random(types.shape) < 0.5)).astype(np.float32)
    candidates, shares = np.full((N, 4), -1, np.int32), np.zeros((3, N, 4), np.float32)
    tally(2, np.array([0, 40, N]), types, votes, 9, candidates, shares)
    every = naive.tally(types, votes, 9)
    order = np.argsort(-every.sum(axis=0))[:, :4]
    right = np.take_along_axis(every, order[None], 2)
    assert candidates.tolist() == np.where(right.sum(axis=0) > 0, order, -1).tolist()
    assert shares == pytest.approx(right, rel=1e-4)
