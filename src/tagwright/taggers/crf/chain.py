"""Probabilities along a chain of labels: the forward-backward algorithm, within a beam."""

from typing import Any, NamedTuple, Self

import numpy as np

from tagwright.taggers.compiling import inlined
from tagwright.taggers.crf.hashing import Array
from tagwright.taggers.crf.simd import (
    LANES,
    aligned_zeros,
    lanes_at_least,
    larger,
    largest,
    load,
    lowest_bit,
    power_of_two,
    spread,
    store,
    total,
)

# Labels less likely than this, given the words so far, are not followed further.
_BEAM = 1e-4
# Scores are in bits. Floors keep products of odds within float32's range.
_LEAST_SCORE = -36.0
_LEAST_BELIEF = 1e-12


class Chain(NamedTuple):
    """Room for one sentence.

    odds: each token's own evidence for each label. The caller fills it, as scores, and calls `to_odds`.
    belief: after `infer`, the probability of each label at each token.
    link: after `infer`, the probability of the path's label at a token, given its label at the one before.
    expected: `infer` adds each transition's expected count to it.
    """

    odds: Array
    belief: Array
    link: Array
    expected: Array
    followed: Array
    followed_from: Array
    future: Array

    @classmethod
    def sized(cls, longest: int, width: int) -> Self:
        return cls(
            aligned_zeros(longest, width, np.float32),
            aligned_zeros(longest, width, np.float32),
            np.ones(longest, np.float32),
            aligned_zeros(width, width, np.float32),
            np.zeros(longest * width, np.int16),
            np.zeros(longest + 1, np.int64),
            aligned_zeros(2, width, np.float32),
        )


@inlined
def to_odds(odds: Array, token: Any) -> None:
    width = odds.shape[1]
    row = token * width
    top = load(odds, row)
    for lane in range(LANES, width, LANES):
        top = larger(top, load(odds, row + lane))
    best = largest(top)
    for lane in range(0, width, LANES):
        store(odds, row + lane, power_of_two(larger(load(odds, row + lane) - best, _LEAST_SCORE)))


@inlined
def infer(chain: Chain, transition_odds: Array, path: Array) -> None:
    """Fill in the chain for a sentence as long as `path`, whose labels always stay within the beam."""
    _forward(chain, transition_odds, path)
    _backward(chain, transition_odds, path)


@inlined
def _forward(chain: Chain, transition_odds: Array, path: Array) -> None:
    odds, belief, followed, followed_from = chain.odds, chain.belief, chain.followed, chain.followed_from
    width, count = odds.shape[1], 0
    for token in range(len(path)):
        row = token * width
        mass = spread(0.0)
        for lane in range(0, width, LANES):
            arriving = spread(0.0 if token else 1.0)
            for index in range(followed_from[max(token - 1, 0)], count):
                before = followed[index]
                arriving += load(transition_odds, before * width + lane) * belief[token - 1, before]
            arriving = arriving * load(odds, row + lane)
            store(belief, row + lane, arriving)
            mass += arriving
        scale = np.float32(1.0) / total(mass)
        followed_from[token] = count
        for lane in range(0, width, LANES):
            share = load(belief, row + lane) * scale
            store(belief, row + lane, share)
            likely = lanes_at_least(share, _BEAM)
            while likely:
                followed[count] = lane + lowest_bit(likely)
                count += 1
                likely &= likely - 1
        if belief[token, path[token]] < np.float32(_BEAM):
            belief[token, path[token]] = max(belief[token, path[token]], _LEAST_BELIEF)
            followed[count] = path[token]
            count += 1
    followed_from[len(path)] = count


@inlined
def _backward(chain: Chain, transition_odds: Array, path: Array) -> None:
    odds, belief, followed, followed_from = chain.odds, chain.belief, chain.followed, chain.followed_from
    future, expected, width = chain.future, chain.expected, odds.shape[1]
    for lane in range(0, width, LANES):
        store(future, lane, spread(1.0))
    for token in range(len(path) - 1, 0, -1):
        # Row 0 of `future` weighs each label by the words after this token; row 1 adds the token itself.
        for lane in range(0, width, LANES):
            store(future, width + lane, load(future, lane) * load(odds, token * width + lane))
            store(future, lane, spread(0.0))
        mass = np.float32(0.0)
        for index in range(followed_from[token - 1], followed_from[token]):
            before = followed[index]
            leaving = spread(0.0)
            for lane in range(0, width, LANES):
                leaving += load(transition_odds, before * width + lane) * load(future, width + lane)
            future[0, before] = total(leaving)
            mass += future[0, before] * belief[token - 1, before]
        scale = np.float32(1.0) / max(mass, np.float32(1e-36))
        before, after = path[token - 1], path[token]
        chain.link[token] = transition_odds[before, after] * future[1, after] / max(future[0, before], 1e-36)
        for index in range(followed_from[token - 1], followed_from[token]):
            before = followed[index]
            weight = belief[token - 1, before] * scale
            for lane in range(0, width, LANES):
                place = before * width + lane
                pairs = load(transition_odds, place) * load(future, width + lane) * weight
                store(expected, place, load(expected, place) + pairs)
        for lane in range(0, width, LANES):
            ahead = load(future, lane) * scale
            store(future, lane, ahead)
            store(belief, (token - 1) * width + lane, load(belief, (token - 1) * width + lane) * ahead)
