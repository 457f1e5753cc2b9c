import numpy as np
import pytest
from planted_multiplex import with_hubs

import kronplex as kp
from kronplex.multiplex import Observation, reconstruct
from kronplex.multiplex.presences import refuse_presences_only

TRUTH = with_hubs(200)
LISTED = TRUTH.present & (np.random.default_rng(0).random(TRUTH.present.shape) < 0.3)


@pytest.mark.parametrize("method", ["stacked", "cavity", "em"])
@pytest.mark.parametrize("tokens", [0, 1, 2])
def test_presences_with_no_more_than_token_absences_are_refused(method, tokens):
    known = np.where(LISTED, 1, -1)
    for layer in range(3):
        known[np.flatnonzero(~TRUTH.present[:, layer])[:tokens], layer] = 0
    with pytest.raises(ValueError, match=r"surveyed.*complete"):
        reconstruct(Observation(TRUTH.edges, known), method)


def test_a_whole_multiplex_is_pointed_to_observe():
    with pytest.raises(ValueError, match="whole multiplex"):
        reconstruct(Observation(TRUTH.edges, np.where(TRUTH.present, 1, -1)))


def test_one_layer_of_presences_among_sampled_ones_is_named():
    known = TRUTH.observe(0.3, seed=0).known.copy()
    known[:, 2] = np.where(LISTED[:, 2], 1, -1)
    with pytest.raises(ValueError, match="layer 2,"):
        reconstruct(Observation(TRUTH.edges, known))


@pytest.mark.parametrize("method", ["stacked", "cavity", "em"])
def test_a_presence_a_layer_does_not_fill_the_layers(method):
    known = np.full(TRUTH.present.shape, -1)
    known[LISTED.argmax(axis=0), range(3)] = 1
    assert reconstruct(Observation(TRUTH.edges, known), method).probabilities.mean() < 0.45


@pytest.mark.parametrize("options", [{}, {"same_nodes": True}])
def test_a_surveyed_layer_may_hold_every_edge(options):
    known = TRUTH.observe(0.3, seed=0, **options).known.copy()
    known[known[:, 0] == 0, 0] = 1
    assert reconstruct(Observation(TRUTH.edges, known)).probabilities[:, 0].mean() > 0.95


def test_a_small_fair_sample_of_a_large_layer_is_accepted():
    known = np.full(TRUTH.present.shape, -1)
    for layer, held in enumerate([20, 5, 3]):
        known[layer * 200 : layer * 200 + 8 * 23 : 8, layer] = np.arange(23) < held
    assert reconstruct(Observation(TRUTH.edges, known), "cavity").probabilities[:, 0].mean() > 0.7


def test_no_fair_survey_of_london_is_refused(data):
    truth = kp.read_multiplex(data / "multiplex" / "london.edges").undirected()
    for seed in range(200):
        refuse_presences_only(Observation.on(truth, truth.observe(0.05, seed=seed).known))


def test_a_vouched_sample_is_taken_as_it_stands():
    seen = Observation(TRUTH.edges, np.where(LISTED, 1, -1), representative=True)
    assert reconstruct(seen, "cavity").probabilities.mean() > 0.9


@pytest.mark.parametrize("absences_from", ["surveyed", "complete"])
def test_derived_absences_give_a_calibrated_answer(absences_from):
    drawn = np.random.default_rng(0).random((200, 3)) < 0.5
    if absences_from == "surveyed":
        inside = drawn[TRUTH.ends].all(axis=1)
        options = {"surveyed": {layer: np.flatnonzero(drawn[:, layer]) for layer in range(3)}}
    else:
        inside, options = (np.arange(TRUTH.n_edges) % 4 == 0)[:, None], {"complete": True}
    rows, layers = (TRUTH.present & inside).nonzero()
    seen = Observation.from_entries(
        TRUTH.aggregate(), TRUTH.edges[rows], layers, layers=range(3), **options
    )
    np.testing.assert_array_equal(seen.known, np.where(inside, TRUTH.present, -1))
    result = reconstruct(seen, seed=0)
    assert result.expected_accuracy == pytest.approx(result.score(TRUTH).accuracy, abs=0.03)


def test_presences_beyond_the_surveyed_nodes_are_refused():
    rows, layers = LISTED.nonzero()
    surveyed = dict.fromkeys(range(3), range(40))
    with pytest.raises(ValueError, match="neither among its surveyed nodes"):
        Observation.from_entries(TRUTH.aggregate(), TRUTH.edges[rows], layers, surveyed=surveyed)
