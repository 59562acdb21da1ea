"""The kernels against brute force over every path."""

import itertools

import numpy as np
import pytest

import tagwright as tw
from tagwright.taggers.crf.confidence import Calibration, confidence
from tagwright.taggers.crf.decoding import FORBIDDEN, UNITS_PER_BIT, Transitions, best_path
from tagwright.taggers.crf.simd import padded
from tagwright.taggers.crf.words import words_of_lists

WORDS = ["New", "York", "is", "it", "Ada", "saw", "Rome", "the", "fox"]
TAG_SETS = {
    "tags": ["A", "B-", "C", "D", "E+", "F", "G", "H", "J", "K"],
    "spans": ["O", "O", "B-LOC", "I-LOC", "B-PER", "I-PER"],
}


def all_paths(transitions, scores, count):
    paths = np.array(list(itertools.product(range(count), repeat=len(scores))))
    totals = scores[np.arange(len(scores)), paths].sum(axis=1, dtype=np.int64)
    totals += transitions.leaving[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    totals += transitions.opening[paths[:, 0]] + transitions.closing[paths[:, -1]]
    legal = totals > FORBIDDEN // 2
    return paths[legal], totals[legal]


@pytest.mark.parametrize("count", [1, 3, 8, 9, 17])
def test_the_pruned_search_finds_the_best_path(count):
    random, width = np.random.default_rng(count), padded(count)
    for _ in range(40):
        leaving = np.full((width, width), FORBIDDEN, np.int32)
        leaving[:count, :count] = random.integers(-60, 60, (count, count))
        leaving[1:count, 1:count][random.random((count - 1, count - 1)) < 0.2] = FORBIDDEN
        edge = np.where(np.arange(width) < count, 0, FORBIDDEN).astype(np.int32)
        transitions = Transitions.of(leaving, edge, edge)
        scores = random.integers(-100, 100, (random.integers(1, 5), width)).astype(np.int32)
        paths, totals = all_paths(transitions, scores, count)
        path = best_path(transitions, scores.copy(), np.array([0, len(scores)]))
        assert totals[(paths == path).all(axis=1)] == totals.max()


@pytest.fixture(scope="module", params=TAG_SETS)
def model(request):
    random = np.random.default_rng(0)
    sentences = [random.choice(WORDS, 5).tolist() for _ in range(60)]
    return tw.train(sentences, [random.choice(TAG_SETS[request.param], 5).tolist() for _ in sentences])


@pytest.mark.parametrize("seed", range(8))
def test_margins_and_probabilities_agree_with_enumeration(model, seed):
    sentence = np.random.default_rng(seed).choice([*WORDS, "unseen"], 1 + seed % 4).tolist()
    network, states, bounds = model.network, model.network.states, np.array([0, len(sentence)])
    words = words_of_lists([sentence], len(sentence))
    scores = network.scores(network.types(words), words.type_of, bounds)
    paths, totals = all_paths(network.transitions, scores, len(states.names))
    best = best_path(network.transitions, scores.copy(), bounds)
    bits = totals * model.calibration.sharpness / UNITS_PER_BIT
    tags = np.array(states.tags)[paths]
    chances = 2 ** (bits - bits.max() + (tags == "O").sum(axis=1) * model.calibration.outside_bonus)
    chances /= chances.sum()

    explanation = model.explain([sentence])
    for token, decision in enumerate(explanation.decisions.to_dicts()):
        agrees = tags[:, token] == states.tags[best[token]]
        assert decision["confidence"] == pytest.approx(chances[agrees].sum(), abs=0.01)
        assert decision["strength"] == pytest.approx(bits.max() - bits[~agrees].max())
        reasons = explanation.reasons.filter(token=token)
        assert reasons["strength"].sum() == pytest.approx(decision["strength"])
    for entity in [] if explanation.entities is None else explanation.entities.to_dicts():
        inside = slice(entity["start"], entity["end"])
        whole = (paths[:, inside] == best[inside]).all(axis=1)
        assert entity["confidence"] == pytest.approx(chances[whole].sum(), abs=0.01)


def test_an_entity_is_as_likely_as_the_paths_that_hold_it():
    network = tw.train([[("New", "B-LOC"), ("York", "I-LOC"), ("is", "O")]]).network
    state = network.states.names.index
    network.transitions = Transitions.of(
        np.where(network.transitions.leaving == FORBIDDEN, FORBIDDEN, 0).astype(np.int32),
        network.transitions.opening,
        network.transitions.closing,
    )
    scores = np.full((2, network.width), -2000, np.int32)
    for name, chance in (("B-LOC", 0.5), ("O", 0.3), ("S-LOC", 0.2)):
        scores[0, state(name)] = round(np.log2(chance) * UNITS_PER_BIT)
    scores[1, [state("E-LOC"), state("O")]] = 0
    bounds = np.array([0, 2])
    path = best_path(network.transitions, scores.copy(), bounds)
    found = confidence(network, Calibration(1.0, 0.0), scores, path, bounds)
    assert found.token == pytest.approx([0.7, 0.5], abs=0.01)
    assert found.span == pytest.approx([0.5, 0.5], abs=0.01)
