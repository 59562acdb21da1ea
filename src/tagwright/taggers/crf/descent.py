"""One pass of stochastic gradient descent, with AdaGrad's step sizes and dropout."""

from typing import Any, NamedTuple, Self

import numpy as np

from tagwright.taggers.compiling import inlined, lean_kernel
from tagwright.taggers.crf.chain import Chain, infer, to_odds
from tagwright.taggers.crf.hashing import Array, mix
from tagwright.taggers.crf.simd import (
    LANES,
    aligned_zeros,
    larger,
    load,
    lowest_bit,
    power_of_two,
    prefetch,
    root,
    spread,
    store,
)
from tagwright.taggers.crf.weights import enqueue

# A block is eight weights and then their sums of squared gradients: one cache line.
BLOCK = 2 * LANES
_DAMPING = 1.0
# A token this close to certain is not worth a step; one this much closer is taken as given for a while.
_NEAR_ENOUGH = 0.05
_SETTLED = 0.02
_VISITS_OFF = 3


class Problem(NamedTuple):
    """What is to be learnt. Nothing here changes in training.

    features: for each token, a feature per template.
    first_block, lane_of: the blocks of feature f are first_block[f] up to first_block[f + 1], and each
        holds the weights of the eight labels from its lane on.
    inputs, input_rows: word vectors, and the rows of them that each token reads. Their weights are the
        blocks after the features', by row read, then lane, then column.
    advice: an encoder's scores for each token, to be built on; or no rows.
    allowed: 1 for a transition that may occur, else 0.
    handicap: added to the scores of a token with that gold label, so that it has to win by a margin.
    kept: random sets of templates, as bits. A token sees one such set on each visit.
    """

    gold: Array
    features: Array
    first_block: Array
    lane_of: Array
    inputs: Array
    input_rows: Array
    advice: Array
    allowed: Array
    handicap: Array
    kept: Array


class Learner(NamedTuple):
    """One run's weights, how many more visits each token will `rest` for, and room to work in."""

    blocks: Array
    transitions: Array
    transition_odds: Array
    rest: Array
    seen: Array
    seen_from: Array
    chain: Chain

    @classmethod
    def fresh(cls, problem: Problem, longest: int) -> Self:
        width = len(problem.allowed)
        input_blocks = problem.input_rows.shape[1] * problem.inputs.shape[1] * width // LANES
        return cls(
            aligned_zeros(len(problem.lane_of) + input_blocks, BLOCK, np.float32),
            aligned_zeros(width * width // LANES, BLOCK, np.float32),
            problem.allowed.copy(),
            np.zeros(len(problem.gold), np.int8),
            np.zeros((2, longest * problem.features.shape[1] * width // LANES + LANES), np.int32),
            np.zeros(longest + 1, np.int64),
            Chain.sized(longest, width),
        )


@lean_kernel
def descend(problem: Problem, learner: Learner, pieces: Array, rate: float, keep: float, salt: int) -> None:
    """Scale the weights by `keep`, then take a step for each piece, a (start, end) run of labelled tokens."""
    chain, blocks = learner.chain, learner.blocks
    for block in range(len(blocks)):
        store(blocks, block * BLOCK, load(blocks, block * BLOCK) * keep)
    for piece in range(len(pieces)):
        start, end = pieces[piece, 0], pieces[piece, 1]
        path = problem.gold[start:end]
        _find_blocks(problem, learner, start, end, salt)
        for token in range(len(path)):
            _score(problem, learner, chain.odds, start, token)
        infer(chain, learner.transition_odds, path)
        for token in range(len(path)):
            doubt = 1.0 - chain.belief[token, path[token]]
            if learner.rest[start + token]:
                learner.rest[start + token] -= 1
            elif doubt > _NEAR_ENOUGH:
                chain.belief[token, path[token]] -= 1.0
                _correct(problem, learner, chain.belief, start, token, np.float32(rate))
            elif doubt < _SETTLED:
                learner.rest[start + token] = _VISITS_OFF
        _correct_transitions(problem, learner, chain, path, np.float32(rate))


@inlined
def _find_blocks(problem: Problem, learner: Learner, start: Any, end: Any, salt: Any) -> None:
    """List the blocks that each token sees this time, and start fetching their weights."""
    count = 0
    for token in range(start, end):
        learner.seen_from[token - start] = count
        kept = problem.kept[mix(mix(salt, token), 0) & (len(problem.kept) - 1)]
        kept = 0 if learner.rest[token] else kept
        while kept:
            feature = np.uint32(problem.features[np.uint64(token), np.uint64(lowest_bit(kept))])
            first = problem.first_block[feature]
            blocks = problem.first_block[feature + np.uint32(1)] - first
            count = enqueue(learner.seen, count, first, blocks, 0)
            prefetch(learner.blocks, first * BLOCK)
            prefetch(learner.blocks, first * BLOCK + BLOCK)
            prefetch(problem.lane_of, first)
            kept &= kept - 1
    learner.seen_from[end - start] = count


@inlined
def _score(problem: Problem, learner: Learner, odds: Array, start: Any, token: Any) -> None:
    width, gold, blocks = odds.shape[1], problem.gold[start + token], learner.blocks
    row = token * width
    if learner.rest[start + token]:
        for lane in range(0, width, LANES):
            store(odds, row + lane, spread(0.0))
        odds[token, gold] = 1.0
        return
    for lane in range(0, width, LANES):
        score = load(problem.handicap, gold * width + lane)
        if len(problem.advice):
            score += load(problem.advice, (start + token) * width + lane)
        store(odds, row + lane, score)
    for index in range(learner.seen_from[token], learner.seen_from[token + 1]):
        seen = np.int64(learner.seen[0, np.uint64(index)])
        place = row + problem.lane_of[np.uint64(seen)]
        store(odds, place, load(odds, place) + load(blocks, seen * BLOCK))
    block = problem.first_block[-1]
    for source in problem.input_rows[start + token]:
        for lane in range(0, width, LANES):
            score = load(odds, row + lane)
            for value in problem.inputs[source]:
                score += load(blocks, block * BLOCK) * value
                block += 1
            store(odds, row + lane, score)
    to_odds(odds, token)


@inlined
def _step(blocks: Array, block: Any, gradient: Any, rate: Any) -> Any:
    squares = load(blocks, block * BLOCK + LANES) + gradient * gradient
    weights = load(blocks, block * BLOCK) - gradient * rate / root(squares + _DAMPING)
    store(blocks, block * BLOCK, weights)
    store(blocks, block * BLOCK + LANES, squares)
    return weights


@inlined
def _correct(problem: Problem, learner: Learner, gradient: Array, start: Any, token: Any, rate: Any) -> None:
    width = gradient.shape[1]
    row = token * width
    for index in range(learner.seen_from[token], learner.seen_from[token + 1]):
        seen = np.int64(learner.seen[0, np.uint64(index)])
        _step(learner.blocks, seen, load(gradient, row + problem.lane_of[np.uint64(seen)]), rate)
    block = problem.first_block[-1]
    for source in problem.input_rows[start + token]:
        for lane in range(0, width, LANES):
            for value in problem.inputs[source]:
                _step(learner.blocks, block, load(gradient, row + lane) * value, rate)
                block += 1


@inlined
def _correct_transitions(problem: Problem, learner: Learner, chain: Chain, path: Array, rate: Any) -> None:
    gradient, width = chain.expected, chain.expected.shape[1]
    for token in range(1, len(path)):
        gradient[path[token - 1], path[token]] -= 1.0
    # Only the rows of labels within the beam have a gradient. A mark in `future` takes each once.
    for index in range(chain.followed_from[len(path) - 1]):
        before = chain.followed[index]
        if chain.future[1, before] != -1.0:
            chain.future[1, before] = -1.0
            for place in range(before * width, (before + 1) * width, LANES):
                weights = _step(learner.transitions, place // LANES, load(gradient, place), rate)
                odds = power_of_two(larger(weights, -30.0)) * load(problem.allowed, place)
                store(learner.transition_odds, place, odds)
                store(gradient, place, spread(0.0))
